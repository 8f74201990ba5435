//! Linux and macOS.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

pub fn private_dir_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

pub fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// An existing path with its links resolved, in the form that other programs accept.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// A connection to a local socket.
pub struct Stream(UnixStream);

impl Stream {
    /// `None` if nobody is listening, which is the only outcome that shows the server to be gone.
    pub fn connect(path: &Path) -> io::Result<Option<Self>> {
        match UnixStream::connect(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
            outcome => outcome.map(|stream| Some(Self(stream))),
        }
    }

    /// How long a read may block before it fails; `None` is for ever.
    pub fn set_patience(&self, limit: Option<Duration>) -> io::Result<()> {
        self.0.set_read_timeout(limit)
    }

    /// A function with which another thread ends the connection, and any read that is blocked on it.
    pub fn closer(self: &Arc<Self>) -> impl FnOnce() + Send + 'static {
        let stream = Arc::downgrade(self);
        move || drop(stream.upgrade().map(|stream| stream.0.shutdown(Shutdown::Both)))
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buffer)
    }

    pub fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.0).write_all(bytes)
    }
}

/// Starts a child that outlives this process and its group, and inherits no handle but those that `command` gives it.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    for entry in fs::read_dir("/dev/fd").into_iter().flatten().flatten() {
        if let Some(descriptor @ 3..) = entry.file_name().to_str().and_then(|name| name.parse().ok()) {
            // SAFETY: the call touches no memory, and merely fails on a descriptor that has been closed since.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    // SAFETY: setsid is async-signal-safe.
    unsafe { command.pre_exec(|| if libc::setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }) };
    command.spawn()
}

/// Ends a child of `spawn_detached`, with whatever launcher stands between it and the program.
pub fn kill_detached(child: &mut Child) {
    // SAFETY: the call touches no memory, and the group is the child's own for as long as it has not been waited for.
    unsafe { libc::kill(-(child.id() as i32), libc::SIGKILL) };
    let _ = child.wait();
}

/// Lets this process hold as many connections as the system allows. macOS starts one with 256 descriptors.
pub fn allow_many_connections() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a valid struct.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < 4096 {
            limit.rlim_cur = limit.rlim_max.min(4096);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// The columns of the terminal on stderr.
pub fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request writes one winsize.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    (size.ws_col > 0).then_some(size.ws_col.into())
}

/// A path as a POSIX shell on this system wants it, before quoting.
pub fn shell_path(path: &Path) -> String {
    path.to_string_lossy().into()
}

/// The path in a `file:` URI whose escapes have been decoded, given the part after `file://`.
pub fn uri_path(path: &str) -> PathBuf {
    path.into()
}

/// Drops what has been typed at the terminal on stdin and not yet read.
pub fn discard_typed_input() {
    // SAFETY: the call touches no memory.
    unsafe { libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH) };
}
