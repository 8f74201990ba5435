//! `run` and `send`.

use std::env;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::args::Args;
use super::exit::Exit;
use super::{output, wait};
use crate::error::{Context, Error, Result};
use crate::ops::{self, MAX_MESSAGE_BYTES, Order, Sender, Sent, Until, Wait};
use crate::settings::Settings;

pub fn run(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    let sent = deliver(args, &settings, true)?;
    let request = Wait { ids: vec![sent.run.run_id.clone()], until: Until::All, timeout: None, until_needed: false };
    wait::wait_and_report(args, &settings, &request, has_terminal())
}

pub fn send(args: &Args) -> Result<Exit> {
    let sent = deliver(args, &Settings::from_env()?, false)?;
    args.print(&sent.run, |run| run.run_id.to_string())
}

fn deliver(args: &Args, settings: &Settings, tether: bool) -> Result<Sent> {
    let mut order = Order {
        session_id: args.text("session"),
        cwd: args.path("cwd")?,
        workspace_id: args.text("workspace"),
        mode: args.keyword("mode")?,
        title: args.text("title"),
        model: args.text("model"),
        effort: args.text("effort"),
        preset: args.text("preset"),
        permission: args.keyword("permission")?,
        deadline_s: args.seconds("deadline")?.map(|span| span.as_secs_f64()),
        worktree: args.has("worktree"),
        key: args.text("key"),
        message: message(args)?,
    };
    if order.session_id.is_none() && order.workspace_id.is_none() && order.cwd.is_none() {
        order.cwd = Some(env::current_dir().cannot("find", "the current folder".as_ref())?);
    }
    let attended = args.has("attended") || has_terminal();
    let sent = ops::send(settings, order, &Sender { name: sender(settings).into(), attended, tether, ceiling: None })?;
    if sent.repeated {
        output::note(&format!("this key was used for {}, so nothing new was sent", sent.run.run_id));
    }
    Ok(sent)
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

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Agents that have a shell mark it with a variable.
fn sender(settings: &Settings) -> &'static str {
    let marks = [("CLAUDECODE", "Claude"), ("CODEX_THREAD_ID", "ChatGPT"), ("CI", "CI")];
    marks.iter().find(|(variable, _)| settings.variables.get(variable).is_some()).map_or("dsh-baton", |(_, name)| name)
}
