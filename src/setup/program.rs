//! Short calls to other programs: `dsh`, and the clipboard.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Context, Error, Result};
use crate::hosts::dsh;
use crate::settings::Settings;
use crate::sys::install;

/// What `dsh` prints when given `arguments`. A failure carries its last line.
pub fn dsh(settings: &Settings, dsh: &Path, arguments: &[&OsStr]) -> Result<String> {
    let (mut reader, writer) = io::pipe().cannot("run", dsh)?;
    let mut child = command(settings, dsh)
        .args(arguments)
        .env("DSH_HOME", &settings.dsh_home)
        .stdin(Stdio::null())
        .stdout(writer.try_clone().cannot("run", dsh)?)
        .stderr(writer)
        .spawn()
        .cannot("run", dsh)?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        let _ = reader.read_to_end(&mut output);
        sender.send(output)
    });
    let succeeded = succeeds(&mut child, Duration::from_secs(90));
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
        let mut child = command.spawn().ok()?;
        let written = child.stdin.take()?.write_all(&install::clipboard_bytes(text));
        written.ok().filter(|()| succeeds(&mut child, Duration::from_secs(5)))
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

/// Waits for the child, and ends it if it takes longer than `patience`.
fn succeeds(child: &mut Child, patience: Duration) -> bool {
    let limit = Instant::now() + patience;
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < limit {
        thread::sleep(Duration::from_millis(10));
    }
    let _ = child.kill();
    child.wait().is_ok_and(|status| status.success())
}
