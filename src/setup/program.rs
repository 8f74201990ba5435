//! Short calls to other programs: `dsh`, and the clipboard.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::error::{Context, Error, Result};
use crate::hosts::dsh;
use crate::ids;
use crate::settings::Settings;
use crate::sys::{self, install};

/// What `dsh` prints when given `arguments`. A failure carries its last line.
pub fn dsh(settings: &Settings, dsh: &Path, arguments: &[&OsStr]) -> Result<String> {
    let (mut reader, writer) = io::pipe().cannot("run", dsh)?;
    let mut command = command(settings, dsh);
    command.args(arguments).env("DSH_HOME", &settings.dsh_home).stdin(Stdio::null());
    command.stdout(writer.try_clone().cannot("run", dsh)?).stderr(writer);
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        let _ = reader.read_to_end(&mut output);
        sender.send(output)
    });
    let succeeded = succeeds(command, b"", Duration::from_secs(90)).cannot("run", dsh)?;
    // Something that it started may hold the pipe for longer.
    let output = receiver.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    if succeeded {
        return Ok(output.trim().into());
    }
    let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed nothing");
    Err(Error::failed(format!("{} failed: {}", dsh.display(), last.trim())))
}

/// Puts `text` on the clipboard, if there is one.
pub fn copy(settings: &Settings, text: &str) -> bool {
    let copy_with = |words: &[&str]| {
        let mut command = command(settings, &dsh::on_path(settings, words[0].as_ref())?);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        succeeds(command, &install::clipboard_bytes(text), Duration::from_secs(5)).ok().filter(|done| *done)
    };
    install::CLIPBOARDS.iter().any(|words| copy_with(words).is_some())
}

fn command(settings: &Settings, program: &Path) -> Command {
    let mut command = Command::new(program);
    // Harness reads, and may refuse, the `.env` of the folder where it starts.
    let folder = Some(&settings.home).filter(|home| home.is_dir()).unwrap_or(&settings.user_home);
    command.env_clear().envs(&settings.variables.0).current_dir(folder);
    command
}

/// Runs a command to its end, or kills it with all that it started once `timeout` is over.
fn succeeds(mut command: Command, input: &[u8], timeout: Duration) -> io::Result<bool> {
    let name = format!("DSH_BATON_CALL_{}", ids::random(10));
    let mut child = sys::spawn_tree(&mut command, &name)?;
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(input)?;
    }
    let (sender, exit) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    match exit.recv_timeout(timeout) {
        Ok(status) => Ok(status?.success()),
        Err(_) => sys::kill_tree(&name).map(|_| false),
    }
}
