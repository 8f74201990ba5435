//! The terminal.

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
