//! Batches over MCP: reading `tasks`, and wording the result so that thirty tasks cost a caller little to read.

use serde_json::Value;

use super::budget::BUDGET;
use super::call::Call;
use super::report::request_in_words;
use crate::ops::{Batch, Entry, Task};
use crate::runs::{BatchId, Run, summary};
use crate::text::clip;

/// The most of a reply that a task's line has.
const OPENING_BYTES: usize = 70;
/// What the rest of a line may take.
const LINE_BYTES: usize = 110;
const TROUBLE_BYTES: usize = 1500;

/// The call's batch, in which `shared` goes with each task.
pub fn from_arguments(call: &Call, tasks: Vec<Value>, shared: Task) -> Batch {
    let entries = (1..).zip(tasks).map(|(number, task)| Entry { place: format!("task {number}"), task });
    Batch { shared, entries: entries.collect(), max_parallel: call.arguments.get("max_parallel") }
}

/// A line for each task, then what went wrong and the totals. `command` waits for the batch from a shell.
pub fn in_words(id: &BatchId, runs: &[Run], command: Option<String>) -> String {
    let opening = (BUDGET * 3 / 4 / runs.len()).saturating_sub(LINE_BYTES).min(OPENING_BYTES);
    let line = |run| {
        let cells: Vec<_> = summary::row(run, opening).into_iter().filter(|cell| !cell.is_empty()).collect();
        cells.join(" | ")
    };
    let lines: Vec<_> = runs.iter().map(line).collect();
    with_closing(lines, id, runs, command)
}

/// For a wait that ends before the batch does. The caller will see every line at the end, so it gets none now.
pub fn so_far(id: &BatchId, runs: &[Run], command: Option<String>) -> String {
    with_closing(Vec::new(), id, runs, command)
}

fn with_closing(mut lines: Vec<String>, id: &BatchId, runs: &[Run], command: Option<String>) -> String {
    let mut closing = vec![format!("batch_id: {id}"), summary::totals(runs)];
    if !runs.iter().all(|run| run.state.is_final()) {
        closing.push(format!("next: {}", next_step(runs)));
        closing.extend(command.map(|command| format!("wait_command: {command}")));
    }
    let asking = runs.iter().filter_map(|run| Some((run, run.request.as_ref()?)));
    let requests =
        asking.map(|(run, request)| format!("task {}, {}: {}", run.name, run.run_id, request_in_words(request)));
    let troubles = if lines.is_empty() { Vec::new() } else { summary::troubles(runs) };
    let details = requests.chain(troubles.iter().map(|trouble| clip(trouble, TROUBLE_BYTES).into()));

    let size = |lines: &[String]| lines.iter().map(|line| line.len() + 1).sum::<usize>();
    let mut room = (BUDGET - 100).saturating_sub(size(&lines) + size(&closing));
    for detail in details {
        let Some(left) = room.checked_sub(detail.len() + 1) else {
            lines.push("[more is left out; dsh_status has each run]".into());
            break;
        };
        room = left;
        lines.push(detail);
    }
    [lines, closing].concat().join("\n")
}

fn next_step(runs: &[Run]) -> &'static str {
    if runs.iter().any(|run| run.request.is_some()) {
        "the other tasks go on; settle each request with dsh_answer, then dsh_wait with the batch_id as run_id"
    } else {
        "still working, so do not send it again: dsh_wait with the batch_id as run_id"
    }
}
