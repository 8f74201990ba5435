//! The terminal, and stdin.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

/// Whether the terminal on stderr obeys ANSI escapes, once asked to.
pub fn enable_escapes() -> bool {
    true
}

/// The columns of the terminal on stderr.
pub fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request writes one winsize.
    unsafe { libc::ioctl(libc::STDERR_FILENO, libc::TIOCGWINSZ, &mut size) };
    (size.ws_col > 0).then_some(size.ws_col.into())
}

/// Drops what has been typed at the terminal on stdin and not yet read.
pub fn discard_typed_input() {
    // SAFETY: the call touches no memory.
    unsafe { libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH) };
}

/// Whether stdin is a file with something left in it, or a pipe that is not both empty and closed. Nothing is read.
pub fn stdin_may_hold_data() -> bool {
    let Ok(mut stdin) = io::stdin().as_fd().try_clone_to_owned().map(File::from) else { return false };
    let Ok(found) = stdin.metadata() else { return false };
    if !found.file_type().is_fifo() {
        return found.is_file() && stdin.stream_position().is_ok_and(|position| position < found.len());
    }
    let mut waiting: libc::c_int = 0;
    let mut pipe = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLIN, revents: 0 };
    // SAFETY: the first call reads and writes one pollfd, and the second writes one int.
    unsafe {
        libc::poll(&mut pipe, 1, 0);
        libc::ioctl(libc::STDIN_FILENO, libc::FIONREAD, &mut waiting);
    }
    waiting > 0 || pipe.revents & libc::POLLHUP == 0
}
