//! A connection over a Unix socket.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// Whether a socket is a file, which outlasts its server and which its folder can protect.
pub const SOCKETS_ARE_FILES: bool = true;

/// A connection to a local socket.
pub struct Stream(pub(super) UnixStream);

impl Stream {
    /// `None` if nobody is listening, which is also how macOS reports a server with a full backlog. Elsewhere such a
    /// server is waited for, and after `limit` the error is `WouldBlock`.
    pub fn connect(path: &Path, limit: Duration) -> io::Result<Option<Self>> {
        match with_address(path, |address| connect_within(address, limit)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
            outcome => outcome.map(|stream| Some(Self(stream))),
        }
    }

    /// Whether the server is the process `pid`. From a pid namespace that hides the server, its user has to do.
    #[cfg(target_os = "linux")]
    pub fn is_served_by(&self, pid: u32) -> io::Result<bool> {
        let peer = self.option(libc::SOL_SOCKET, libc::SO_PEERCRED, libc::ucred { pid: 0, uid: 0, gid: 0 })?;
        // SAFETY: the call touches no memory.
        Ok([0, pid].contains(&(peer.pid as u32)) && peer.uid == unsafe { libc::geteuid() })
    }

    /// Whether the server is the process `pid`. The error is `NotConnected` if it has hung up.
    #[cfg(target_os = "macos")]
    pub fn is_served_by(&self, pid: u32) -> io::Result<bool> {
        Ok(self.option(libc::SOL_LOCAL, libc::LOCAL_PEERPID, 0)? == pid)
    }

    /// How long a read or a write may block before it fails; `None` is for ever.
    pub fn set_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.0.set_read_timeout(limit)?;
        self.0.set_write_timeout(limit)
    }

    /// A function with which another thread ends the connection, and any read that is blocked on it.
    pub fn closer(self: &Arc<Self>) -> impl FnOnce() + Send + 'static {
        let stream = Arc::downgrade(self);
        move || {
            if let Some(stream) = stream.upgrade() {
                let _ = stream.0.shutdown(Shutdown::Both);
            }
        }
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buffer)
    }

    pub fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.0).write_all(bytes)
    }

    fn option<T: Copy>(&self, level: i32, name: i32, mut value: T) -> io::Result<T> {
        let mut size = size_of::<T>() as libc::socklen_t;
        // SAFETY: the call writes at most `size` bytes, and each caller's type is made of integers.
        let status = unsafe { libc::getsockopt(self.0.as_raw_fd(), level, name, (&raw mut value).cast(), &mut size) };
        checked(status).map(|_| value)
    }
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

/// The longest path of a socket that both macOS and Linux take.
const MAX_PATH_BYTES: usize = 103;

/// Whether [`with_address`] can reach `path`.
pub(super) fn is_reachable(path: &Path) -> bool {
    cfg!(target_os = "linux") || path.as_os_str().len() <= MAX_PATH_BYTES
}

/// Gives `act` what to bind or connect to for the socket at `path`. On Linux an open folder has a short name too.
pub(super) fn with_address<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let is_long = cfg!(target_os = "linux") && path.as_os_str().len() > MAX_PATH_BYTES;
    let (true, Some(folder), Some(name)) = (is_long, path.parent(), path.file_name()) else { return act(path) };
    let folder = File::open(folder)?;
    let short = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
    // Without /proc the socket would seem to be missing, and its server gone.
    if !short.exists() {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    act(&short.join(name))
}

/// Linux holds `connect` for as long as the backlog is full, unless the socket has a write timeout by then.
#[cfg(target_os = "linux")]
fn connect_within(path: &Path, limit: Duration) -> io::Result<UnixStream> {
    use std::os::fd::FromRawFd;

    let mut address = libc::sockaddr_un { sun_family: libc::AF_UNIX as _, sun_path: [0; 108] };
    let name = path.as_os_str().as_encoded_bytes();
    if name.len() >= address.sun_path.len() {
        return Err(ErrorKind::InvalidFilename.into());
    }
    address.sun_path.iter_mut().zip(name).for_each(|(place, byte)| *place = *byte as _);
    // SAFETY: the descriptor is new, so nothing else owns it.
    let stream = unsafe {
        UnixStream::from_raw_fd(checked(libc::socket(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0))?)
    };
    stream.set_write_timeout(Some(limit))?;
    // SAFETY: the size is that of `address`.
    checked(unsafe { libc::connect(stream.as_raw_fd(), (&raw const address).cast(), size_of_val(&address) as _) })?;
    stream.set_write_timeout(None).map(|()| stream)
}

#[cfg(target_os = "macos")]
fn connect_within(path: &Path, _limit: Duration) -> io::Result<UnixStream> {
    UnixStream::connect(path)
}

fn checked(status: i32) -> io::Result<i32> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}
