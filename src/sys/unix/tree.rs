//! Process trees that outlive their starter, and that any process can end by name. The name is a variable in the root's
//! environment: unlike a pid, it never comes to mean another process.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Command};
use std::{fs, io};

use super::processes;

/// Keeps the handles that this process inherited from its children. Here [`spawn_tree`] sees to that itself.
pub fn withhold_inherited_handles() {}

/// Starts a child that outlives this process and its group, and inherits no handle but those that `command` gives it.
/// `name` must be fit for a variable, and never be used again.
pub fn spawn_tree(command: &mut Command, name: &str) -> io::Result<Child> {
    for entry in fs::read_dir("/dev/fd").into_iter().flatten().flatten() {
        if let Some(descriptor @ 3..) = entry.file_name().to_str().and_then(|name| name.parse().ok()) {
            // SAFETY: the call touches no memory, and merely fails on a descriptor that has been closed since.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    // SAFETY: setsid is async-signal-safe.
    unsafe { command.pre_exec(|| if libc::setsid() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }) };
    command.env(name, "1").spawn()
}

/// Kills the tree `name`, launchers and commands in sessions of their own included. False if there is none.
pub fn kill_tree(name: &str) -> io::Result<bool> {
    let mark = format!("{name}=1");
    let is_marked = |pid| processes::environment(pid).split(|byte| *byte == 0).any(|entry| entry == mark.as_bytes());
    // SAFETY: neither call touches memory.
    let (session, signal) = (|pid| unsafe { libc::getsid(pid) }, |pid, signal| unsafe { libc::kill(pid, signal) });

    // Each member is stopped as it is found, so that it can neither start nor orphan a child behind the search.
    let mut tree = BTreeSet::new();
    let searched = loop {
        let known = tree.len();
        let all = match processes::all() {
            Ok(all) => all,
            Err(error) => break Err(error),
        };
        for pid in all.into_iter().filter(|pid| *pid != process::id() as i32) {
            let is_kin = || [processes::parent(pid), Some(session(pid))].iter().flatten().any(|kin| tree.contains(kin));
            if !tree.contains(&pid) && (is_kin() || is_marked(pid)) {
                signal(pid, libc::SIGSTOP);
                tree.insert(pid);
            }
        }
        if tree.len() == known {
            break Ok(known > 0);
        }
    };
    for pid in tree {
        signal(pid, libc::SIGKILL);
    }
    searched
}
