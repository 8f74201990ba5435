//! Handing a chore to another process of this program, which nobody waits for.

use std::process::{ChildStdin, Command, Stdio};
use std::{io, thread};

use crate::settings::Settings;
use crate::{ids, sys};

/// Starts it so that it outlives this process and a Ctrl-C. Gives its stdin, if that is piped.
pub fn start(settings: &Settings, arguments: &[&str], stdin: Stdio) -> io::Result<Option<ChildStdin>> {
    let mut command = Command::new(&settings.binary);
    command.args(arguments).env_clear().envs(&settings.variables.0).env("DSH_BATON_HOME", &settings.home);
    // On Windows a process keeps its folder from being renamed.
    command.current_dir(&settings.home).stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = sys::spawn_tree(&mut command, &format!("DSH_BATON_CHORE_{}", ids::random(12)))?;
    let stdin = child.stdin.take();
    // Or a server that lives long would collect dead children.
    thread::spawn(move || child.wait());
    Ok(stdin)
}
