//! `wait`, and the second half of `run`: progress while runs work, then their replies.

use std::io::{self, IsTerminal, Read};

use serde_json::Value;

use super::args::Args;
use super::exit::Exit;
use super::progress::Progress;
use super::{batch, output};
use crate::error::{Context, Result};
use crate::interrupt::Interrupt;
use crate::ops::{self, BatchResult, End, Wait};
use crate::runs::{BatchId, Named, State, describe};
use crate::settings::Settings;
use crate::wire::Until;

const MAX_INPUT_BYTES: u64 = 32 << 20;

pub fn wait(args: &Args) -> Result<Exit> {
    let (settings, names) = (Settings::from_env()?, Named::parse_all(&ids(args)?)?);
    let request = Wait {
        until: if args.has("any") { Until::Any } else { Until::All },
        timeout: args.seconds("timeout")?,
        until_needed: args.has("until-needed"),
        ids: Named::all_runs(&settings, &names)?,
    };
    let batch = if let [Named::Batch(id)] = &names[..] { Some(id.clone()) } else { None };
    wait_and_report(args, &settings, &request, batch, false)
}

/// With `asks`, an open request is put to the person at the terminal.
pub fn wait_and_report(
    args: &Args,
    settings: &Settings,
    request: &Wait,
    batch: Option<BatchId>,
    asks: bool,
) -> Result<Exit> {
    let mut progress = Progress::new(settings, asks);
    let waited = ops::wait(settings, request, &Interrupt::new(), |runs, changed| progress.show(runs, changed));
    progress.erase();
    let waited = waited?;
    if let Some(batch_id) = batch {
        let exit = Exit::for_wait(&waited);
        batch::print(args, &BatchResult { batch_id, timed_out: waited.end == End::StillGoing, runs: waited.runs })?;
        return Ok(exit);
    }
    if args.has("json") {
        output::json(&waited.result(request.ids.len() > 1))?;
        return Ok(Exit::for_wait(&waited));
    }
    for run in &waited.runs {
        if run.state == State::Completed {
            output::line(&run.answer())?;
        } else if !run.reply.is_empty() {
            // What there is of the reply is worth reading, but is no result.
            output::note(&format!("{}{}", run.reply.trim_end(), if run.reply_cut { describe::CUT } else { "" }));
        }
        let colour = if run.state.is_unsuccessful() { 31 } else { 32 };
        let state = output::paint(&crate::text::printable(&describe::activity(run)), colour);
        output::to_stderr(&format!("{} {state} ({}, {})\n", run.run_id, run.session_id, describe::place(run.backend)));
        let advice = run.waits_for_jobs_alone().then(|| describe::how_to_stop_jobs(&run.run_id));
        for line in describe::findings(run).into_iter().chain(advice) {
            output::note(&format!("  {}", line.replace('\n', "\n  ")));
        }
    }
    Ok(Exit::for_wait(&waited))
}

/// From the operands, or else from stdin.
fn ids(args: &Args) -> Result<Vec<String>> {
    let mut words: Vec<_> = args.operands.iter().flat_map(|operand| ids_in(operand)).collect();
    if args.operands.is_empty() && !io::stdin().is_terminal() {
        let input = io::read_to_string(io::stdin().take(MAX_INPUT_BYTES + 1)).cannot("read", "stdin".as_ref())?;
        if input.len() as u64 > MAX_INPUT_BYTES {
            return Err(args.wrong("stdin is longer than 32 MiB; give it run ids alone"));
        }
        words = ids_in(input.trim_start_matches('\u{feff}'));
    }
    if words.is_empty() {
        return Err(args.wrong("no run was given, as an argument or on stdin"));
    }
    Ok(words)
}

/// The ids in any mix of words and JSON, as `send`, `runs --json` or `jq` print them.
fn ids_in(text: &str) -> Vec<String> {
    let (mut ids, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        let Some(Ok(value)) = values.next() else {
            let word = rest.split_whitespace().next().unwrap_or(rest);
            ids.push(word.into());
            if word.starts_with(['[', '{', '"']) {
                // Broken JSON is refused by its first word. Reading on would parse it again from each of the others.
                break;
            }
            rest = rest[word.len()..].trim_start();
            continue;
        };
        collect_ids(&value, &mut ids);
        rest = rest[values.byte_offset()..].trim_start();
    }
    ids
}

fn collect_ids(value: &Value, ids: &mut Vec<String>) {
    let inner = ["run_id", "batch_id", "runs", "run_ids"].iter().find_map(|name| value.get(name));
    match inner.unwrap_or(value) {
        Value::Array(items) => items.iter().for_each(|item| collect_ids(item, ids)),
        Value::String(id) => ids.push(id.clone()),
        other => ids.push(other.to_string()),
    }
}
