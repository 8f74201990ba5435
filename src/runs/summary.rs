//! Many runs in few words: a row for each, what went wrong, and the totals.

use std::collections::BTreeMap;

use super::run::Usage;
use super::{Run, describe};
use crate::git::Outcome;
use crate::text::{counted, one_line};

pub const HEADING: [&str; 7] = ["TASK", "RUN", "STATE", "CHECK", "CHANGES", "OUTCOME", "REPLY"];

/// The cells under [`HEADING`], with at most `opening` bytes of the reply.
pub fn row(run: &Run, opening: usize) -> [String; 7] {
    let check = match run.check.as_ref().and_then(|check| check.passed) {
        Some(true) => "check passed",
        Some(false) => "check failed",
        None => "",
    };
    let words = match (&run.output, run.state) {
        (Some(output), _) => output.to_string(),
        (None, state) if state.is_final() => run.reply.clone(),
        (None, _) => run.phase.clone(),
    };
    let outcome = match (run.outcome, &run.worktree) {
        // Its state and check are not those of what was merged.
        (Some(Outcome::Merged), _) if run.state.is_unsuccessful() => "merged later",
        (Some(Outcome::Merged), _) => "merged",
        (Some(Outcome::Discarded), _) => "discarded",
        (Some(Outcome::Undone), _) => "undone",
        (None, Some(_)) if run.state.is_final() => "not merged",
        (None, _) => "",
    };
    let [name, words] = [one_line(&run.name, 40), one_line(words.trim_start(), opening)];
    [name, run.run_id.to_string(), run.state.to_string(), check.into(), changes(run), outcome.into(), words]
}

/// What a caller has to know of the runs that ended badly, or with a warning. Runs with the same story share it.
pub fn troubles(runs: &[Run]) -> Vec<String> {
    let ended = runs.iter().filter(|run| run.state.is_final());
    told_once(ended.map(|run| (run, describe::warnings(run).join("\n"))).filter(|(_, story)| !story.is_empty()))
}

/// Each story once, after the names of all the runs that have it.
pub fn told_once<'a>(stories: impl IntoIterator<Item = (&'a Run, String)>) -> Vec<String> {
    let mut groups: Vec<(String, Vec<&Run>)> = Vec::new();
    for (run, story) in stories {
        match groups.iter_mut().find(|(known, _)| *known == story) {
            Some((_, runs)) => runs.push(run),
            None => groups.push((story, vec![run])),
        }
    }
    let who = |runs: &[&Run]| match runs.iter().all(|run| !run.name.is_empty()) {
        true => format!("task {}", describe::list(runs, |run| run.name.clone())),
        false => describe::list(runs, |run| run.run_id.to_string()),
    };
    groups.iter().map(|(story, runs)| format!("{}: {story}", who(runs))).collect()
}

/// How many runs are in each state, and what they have used.
pub fn totals(runs: &[Run]) -> String {
    let mut states = BTreeMap::new();
    for run in runs {
        *states.entry(run.state.to_string()).or_insert(0) += 1;
    }
    let states: Vec<_> = states.iter().map(|(state, count)| format!("{count} {state}")).collect();
    let merged = runs.iter().filter(|run| run.outcome == Some(Outcome::Merged)).count();
    let merged = if merged > 0 { format!(", {merged} merged") } else { String::new() };
    let seconds = runs.iter().map(|run| run.elapsed_s).fold(0.0, f64::max);
    let sum = |count: fn(&Usage) -> u64| runs.iter().flat_map(|run| &run.usage).map(count).sum();
    let tokens = describe::tokens(
        sum(|used| used.input_tokens),
        sum(|used| used.cached_input_tokens),
        sum(|used| used.output_tokens),
    );
    format!("{}{merged}; {tokens}, {seconds} s", states.join(", "))
}

fn changes(run: &Run) -> String {
    let Some(changes) = run.changes.as_ref().filter(|_| !run.session_id.is_empty()) else { return String::new() };
    // In a folder that tasks share, each one's list holds the others' files too.
    let own: Vec<_> = changes.files.iter().filter(|file| !file.shared).collect();
    let is_shared = own.len() < changes.files.len();
    let count = changes.files_total.filter(|_| !is_shared).unwrap_or(own.len());
    let added: u64 = own.iter().map(|file| file.added).sum();
    let deleted: u64 = own.iter().map(|file| file.deleted).sum();
    let may_be_more = changes.partial || is_shared;
    let files = match count {
        0 if may_be_more => return "changes unknown".into(),
        0 => "0 files".into(),
        _ => format!("{} +{added} -{deleted}", counted(count, "file")),
    };
    if may_be_more { format!("{files} or more") } else { files }
}
