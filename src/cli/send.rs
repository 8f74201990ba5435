//! `run` and `send`.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::Args;
use super::exit::Exit;
use super::inputs::{self, Spool};
use super::{output, task_list, wait};
use crate::error::{Context, Result};
use crate::ops::{self, Batch, MAX_MESSAGE_BYTES, Sender, Sent, SentBatch, Task, Wait};
use crate::settings::Settings;
use crate::wire::Target;

pub fn run(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    if args.has("batch") {
        let sent = send_batch(args, &settings, true)?;
        return wait::wait_and_report(args, &settings, &Wait::for_all(sent.runs), Some(sent.id), has_terminal());
    }
    let sent = send_message(args, &settings, true)?;
    wait::wait_and_report(args, &settings, &Wait::for_all(vec![sent.run.run_id.clone()]), None, has_terminal())
}

pub fn send(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    if args.has("batch") {
        let sent = send_batch(args, &settings, false)?;
        return args.print(&json!({"batch_id": sent.id, "run_ids": sent.runs}), |_| sent.id.to_string());
    }
    let sent = send_message(args, &settings, false)?;
    args.print(&sent.run, |run| run.run_id.to_string())
}

fn send_message(args: &Args, settings: &Settings, cancel_on_exit: bool) -> Result<Sent> {
    if args.has("jobs") {
        return Err(args.wrong("--jobs goes with --batch"));
    }
    let spool = Spool::new(settings);
    let sent = ops::send(settings, task(args, settings, &spool)?, &sender(args, settings, cancel_on_exit))?;
    note_on_send(args, sent.repeated.then_some(&sent.run.run_id))?;
    Ok(sent)
}

fn send_batch(args: &Args, settings: &Settings, cancel_on_exit: bool) -> Result<SentBatch> {
    let spool = Spool::new(settings);
    let batch = Batch {
        shared: task(args, settings, &spool)?,
        entries: task_list::read(args.values("batch").last().unwrap_or_default().as_ref())?,
        max_parallel: args.count("jobs")?,
    };
    let sent = ops::send_batch(settings, batch, &sender(args, settings, cancel_on_exit))?;
    note_on_send(args, sent.repeated.then_some(&sent.id))?;
    Ok(sent)
}

/// `spool` holds the attachments that only this process can read.
fn task(args: &Args, settings: &Settings, spool: &Spool) -> Result<Task> {
    let here = || default_folder(args, settings).map(Some);
    reads_of_stdin(args)?;
    let mut task = Task {
        target: Target::choose(args.text("session"), args.path("cwd")?, args.text("workspace"), here)?,
        mode: args.keyword("mode")?,
        options: args.send_options()?,
        message: message(args)?,
    };
    spool.resolve(&mut task.options.attach)?;
    Ok(task)
}

/// `earlier` is what the key stood for, if it had been used.
fn note_on_send(args: &Args, earlier: Option<&impl Display>) -> Result<()> {
    if reads_of_stdin(args)? == 0 {
        inputs::note_unread_stdin();
    }
    if let Some(id) = earlier {
        output::note(&format!("this key was used for {id}, so nothing new was sent"));
    }
    Ok(())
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
    let files = ["attach", "batch", "file", "schema"].into_iter().flat_map(|flag| args.values(flag)).map(Path::new);
    let message = args.operands.iter().filter(|text| *text == "-").count();
    match message + files.filter(|path| inputs::is_stdin(path)).count() {
        reads @ (0 | 1) => Ok(reads),
        _ => Err(args.wrong("stdin can be read only once; give the message as an argument, or use a file")),
    }
}

fn message(args: &Args) -> Result<String> {
    if let Some(file) = args.path("file")? {
        args.exactly::<0>()?;
        return inputs::text_file(&file, MAX_MESSAGE_BYTES);
    }
    if args.has("batch") && args.operands.is_empty() {
        return Ok(String::new());
    }
    match args.exactly()? {
        ["-"] => inputs::text(io::stdin(), "stdin".as_ref(), MAX_MESSAGE_BYTES),
        [text] => Ok(text.into()),
    }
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
