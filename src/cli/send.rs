//! `run` and `send`.

use std::env;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::args::Args;
use super::exit::Exit;
use super::inputs::{self, Spool};
use super::{output, wait};
use crate::error::{Context, Error, Result};
use crate::ops::{self, MAX_MESSAGE_BYTES, Sender, Sent, Task, Wait};
use crate::settings::Settings;
use crate::wire::{Target, Until};

pub fn run(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    let sent = send_message(args, &settings, true)?;
    let request = Wait { ids: vec![sent.run.run_id.clone()], until: Until::All, timeout: None, until_needed: false };
    wait::wait_and_report(args, &settings, &request, has_terminal())
}

pub fn send(args: &Args) -> Result<Exit> {
    let sent = send_message(args, &Settings::from_env()?, false)?;
    args.print(&sent.run, |run| run.run_id.to_string())
}

fn send_message(args: &Args, settings: &Settings, cancel_on_exit: bool) -> Result<Sent> {
    let here = || default_folder(args, settings).map(Some);
    let reads_of_stdin = reads_of_stdin(args)?;
    let mut task = Task {
        target: Target::choose(args.text("session"), args.path("cwd")?, args.text("workspace"), here)?,
        mode: args.keyword("mode")?,
        options: args.send_options()?,
        message: message(args)?,
    };
    let spool = Spool::new(settings);
    spool.resolve(&mut task.options.attach)?;
    let sender = sender(args, settings, cancel_on_exit);
    let sent = ops::send(settings, task, &sender)?;
    if reads_of_stdin == 0 {
        inputs::note_unread_stdin();
    }
    if sent.repeated {
        output::note(&format!("this key was used for {}, so nothing new was sent", sent.run.run_id));
    }
    Ok(sent)
}

/// The current folder, unless the task could then write all over the home. One in a worktree writes only there.
fn default_folder(args: &Args, settings: &Settings) -> Result<PathBuf> {
    let here = env::current_dir().cannot("find", "the current folder".as_ref())?;
    if !settings.is_too_wide(&here) || args.has("worktree") || args.has("merge") {
        return Ok(here);
    }
    let scratch = settings.scratch()?;
    output::note(&format!(
        "this folder holds your whole home, so the task runs in {}; give `--cwd .` to run it here",
        scratch.display()
    ));
    Ok(scratch)
}

fn reads_of_stdin(args: &Args) -> Result<usize> {
    let files = ["attach", "file", "schema"].into_iter().flat_map(|flag| args.values(flag)).map(Path::new);
    let message = args.operands.iter().filter(|text| *text == "-").count();
    match message + files.filter(|path| inputs::is_stdin(path)).count() {
        reads @ (0 | 1) => Ok(reads),
        _ => Err(args.wrong("stdin can be read only once; give the message as an argument, or use a file")),
    }
}

fn message(args: &Args) -> Result<String> {
    if let Some(file) = args.path("file")? {
        args.exactly::<0>()?;
        return File::open(&file)
            .cannot("read", &file)
            .map_err(|error| args.wrong(error))
            .and_then(|source| read(source, &file));
    }
    match args.exactly()? {
        ["-"] => read(io::stdin(), "stdin".as_ref()),
        [text] => Ok(text.into()),
    }
}

/// Reads just enough past the limit for the send to refuse it.
fn read(source: impl Read, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).cannot("read", name)?;
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Ok(String::from_utf8_lossy(&bytes).into());
    }
    String::from_utf8(bytes)
        .map_err(|cause| Error::usage(format!("{} is not UTF-8 text ({cause}); save it as UTF-8", name.display())))
}

pub fn sender(args: &Args, settings: &Settings, cancel_on_exit: bool) -> Sender {
    let attended = args.has("attended") || has_terminal();
    Sender { name: sender_name(settings).into(), attended, cancel_on_exit, ceiling: None, in_project: true }
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Agents that have a shell mark it with a variable.
fn sender_name(settings: &Settings) -> &'static str {
    let marks = [("CLAUDECODE", "Claude"), ("CODEX_THREAD_ID", "ChatGPT"), ("CI", "CI")];
    marks.iter().find(|(variable, _)| settings.variables.get(variable).is_some()).map_or("dsh-baton", |(_, name)| name)
}
