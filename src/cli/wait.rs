//! `wait`, and the second half of `run`: progress while runs work, then their replies.

use std::io::{self, IsTerminal, Read};

use super::args::Args;
use super::exit::Exit;
use super::output;
use super::progress::Progress;
use crate::error::{Context, Result};
use crate::interrupt::Interrupt;
use crate::ops::{self, Wait};
use crate::runs::{RunId, State, describe};
use crate::settings::Settings;
use crate::wire::Until;

const MAX_INPUT_BYTES: u64 = 32 << 20;

pub fn wait(args: &Args) -> Result<Exit> {
    let request = Wait {
        until: if args.has("any") { Until::Any } else { Until::All },
        timeout: args.seconds("timeout")?,
        until_needed: args.has("until-needed"),
        ids: ids(args)?,
    };
    wait_and_report(args, &Settings::from_env()?, &request, false)
}

/// With `asks`, an open request is put to the person at the terminal.
pub fn wait_and_report(args: &Args, settings: &Settings, request: &Wait, asks: bool) -> Result<Exit> {
    let mut progress = Progress::new(settings, asks);
    let waited = ops::wait(settings, request, &Interrupt::new(), |runs, changed| progress.show(runs, changed));
    progress.erase();
    let waited = waited?;
    if args.has("json") {
        output::json(&waited.result(request.ids.len() > 1))?;
        return Ok(Exit::for_wait(&waited));
    }
    for run in &waited.runs {
        // A failed run's last words are no result.
        if run.state == State::Completed {
            output::line(&run.reply)?;
        }
        let colour = if run.state.is_unsuccessful() { 31 } else { 32 };
        let state = output::paint(&crate::text::printable(&describe::activity(run)), colour);
        output::to_stderr(&format!("{} {state} ({}, {})\n", run.run_id, run.session_id, describe::place(run.backend)));
        describe::findings(run).iter().for_each(|line| output::note(&format!("  {line}")));
    }
    Ok(Exit::for_wait(&waited))
}

/// The operands, or else what `send` has printed on stdin, with or without `--json`.
fn ids(args: &Args) -> Result<Vec<RunId>> {
    let mut words = args.operands.clone();
    if words.is_empty() && !io::stdin().is_terminal() {
        let input = io::read_to_string(io::stdin().take(MAX_INPUT_BYTES + 1)).cannot("read", "stdin".as_ref())?;
        if input.len() as u64 > MAX_INPUT_BYTES {
            return Err(args.wrong("stdin is longer than 32 MiB; give it run ids alone"));
        }
        for line in input.trim_start_matches('\u{feff}').lines() {
            match serde_json::from_str::<serde_json::Value>(line)
                .ok()
                .and_then(|run| run["run_id"].as_str().map(String::from))
            {
                Some(id) => words.push(id),
                None => words.extend(line.split_whitespace().map(String::from)),
            }
        }
    }
    if words.is_empty() {
        return Err(args.wrong("no run was given, as an argument or on stdin"));
    }
    words.into_iter().map(RunId::try_from).collect()
}
