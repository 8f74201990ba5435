//! What a child takes over from its parent besides variables.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

/// This process's umask. Reading it means setting it for a moment, so the first call should come before any thread.
pub fn umask() -> Option<u32> {
    static UMASK: OnceLock<libc::mode_t> = OnceLock::new();
    // SAFETY: neither call touches memory.
    let read = || unsafe {
        let mask = libc::umask(0o077);
        libc::umask(mask);
        mask
    };
    Some(*UMASK.get_or_init(read) as _)
}

pub fn adopt_umask(mask: u32) {
    // SAFETY: the call touches no memory.
    unsafe { libc::umask(mask as _) };
}

/// This process's nice level, from -20 to 19.
pub fn nice() -> Option<i32> {
    // SAFETY: the call touches no memory, and cannot fail for the process itself.
    Some(unsafe { libc::getpriority(libc::PRIO_PROCESS, 0) })
}

/// Has `command` start with this umask.
pub fn set_umask(command: &mut Command, mask: u32) {
    // SAFETY: umask is async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            libc::umask(mask as _);
            Ok(())
        })
    };
}

/// Makes `link` another name for a program.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, link)
}
