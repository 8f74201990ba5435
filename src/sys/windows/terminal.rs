//! The console, and stdin.

use std::fs::File;
use std::io::{self, IsTerminal, Seek};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Console::{
    CONSOLE_SCREEN_BUFFER_INFO, ENABLE_PROCESSED_OUTPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, FlushConsoleInputBuffer,
    GetConsoleMode, GetConsoleScreenBufferInfo, GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, SetConsoleMode,
};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

/// A terminal that is no console, as Git Bash's, needs no asking.
pub fn enable_escapes() -> bool {
    let mut mode = 0;
    // SAFETY: `mode` is a place for the result, and the calls merely fail on a handle that is no console.
    unsafe {
        let stderr = GetStdHandle(STD_ERROR_HANDLE);
        GetConsoleMode(stderr, &mut mode) == 0
            || SetConsoleMode(stderr, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
    }
}

pub fn terminal_width() -> Option<usize> {
    let mut screen = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: `screen` is a place for the result.
    let is_console = unsafe { GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &mut screen) } != 0;
    usize::try_from(screen.srWindow.Right - screen.srWindow.Left + 1).ok().filter(|_| is_console)
}

pub fn discard_typed_input() {
    // SAFETY: the calls touch no memory.
    unsafe { FlushConsoleInputBuffer(GetStdHandle(STD_INPUT_HANDLE)) };
}

pub fn stdin_may_hold_data() -> bool {
    let Ok(mut stdin) = io::stdin().as_handle().try_clone_to_owned().map(File::from) else { return false };
    // SAFETY: the handle is open, and the peek is given no place to write to. It fails on a closed, empty pipe.
    unsafe {
        if GetFileType(stdin.as_raw_handle()) == FILE_TYPE_PIPE {
            let peeked = PeekNamedPipe(stdin.as_raw_handle(), null_mut(), 0, null_mut(), null_mut(), null_mut());
            return peeked != 0 && !stdin.is_terminal();
        }
    }
    let length = stdin.metadata().map_or(0, |found| found.len());
    stdin.stream_position().is_ok_and(|position| position < length)
}
