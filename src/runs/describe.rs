//! A run in words, for people and models alike. Each text is bounded, except where a person must see all of it.

use std::path::{MAIN_SEPARATOR, Path};

use super::run::{Check, Denied, ShellCommand, Usage};
use super::{Ask, Question, Request, Run, RunId, State, changes};
use crate::git::{Outcome, Remarks};
use crate::settings::Backend;
use crate::text::{clip, first_of, one_line};

const MAX_LISTED: usize = 20;

/// Follows a reply that the model did not finish.
pub const CUT: &str = "\n[the reply was cut off here]";

/// What the run is doing now, on one line.
pub fn activity(run: &Run) -> String {
    let detail = if run.parked {
        "parked until the session's next message".into()
    } else if !run.phase.is_empty() {
        run.phase.clone()
    } else if run.waiting_on.is_empty() {
        run.recent.last().cloned().unwrap_or_default()
    } else {
        run.waiting_on.join(", ")
    };
    if detail.is_empty() || run.state.is_final() {
        run.state.to_string()
    } else {
        format!("{}: {}", run.state, one_line(&detail, 160))
    }
}

/// How a wait is going, on one line, with what the run at `place` is doing.
pub fn progress(runs: &[Run], place: usize) -> String {
    let ended = runs.iter().filter(|run| run.state.is_final()).count();
    let count = if runs.len() > 1 { format!("{ended} of {} ended; ", runs.len()) } else { String::new() };
    format!("{count}{} {}", runs[place].run_id, activity(&runs[place]))
}

/// The evidence and the warnings, a line each.
pub fn findings(run: &Run) -> Vec<String> {
    let mut lines = Vec::from_iter(error(run));
    if !run.fallback.is_empty() {
        lines.push(run.fallback.clone());
    }
    if !run.waiting_on.is_empty() {
        lines.push(format!("waiting on: {}", names(&run.waiting_on)));
    }
    lines.extend(run.check.iter().map(check));
    if !run.cleared_check.is_empty() {
        let command = one_line(&run.cleared_check, 200);
        lines.push(format!("not checked: an empty check cleared the session's check `{command}`"));
    }
    lines.extend(denials(run));
    match &run.changes {
        Some(own) if own.files.is_empty() && !run.merged_files.is_empty() => lines.extend(changes::beyond_patch(own)),
        own => lines.extend(own.iter().flat_map(changes::findings)),
    }
    if run.commands_total > run.commands.len() {
        lines.push(format!("{} of {} commands:", run.commands.len(), run.commands_total));
    }
    lines.extend(run.commands.iter().map(command));
    if !run.jobs_left.is_empty() {
        lines.push(format!("jobs still running: {}", names(&run.jobs_left)));
    }
    lines.extend(interference(run));
    if let Some(worktree) = &run.worktree {
        lines.push(format!("in the worktree {} until merged", worktree.path.display()));
        lines.extend(worktree.prepared.left_out.iter().map(|sentence| one_line(sentence, 400)));
    }
    lines.extend(run.outcome.map(|outcome| match (outcome, &run.origin) {
        (Outcome::Merged, Some(origin)) if !run.merged_files.is_empty() => {
            format!("merged into {}, uncommitted: {}", origin.display(), list(&run.merged_files, changes::file))
        }
        (Outcome::Merged, Some(origin)) => format!("merged into {}, uncommitted", origin.display()),
        (Outcome::Merged, None) => "merged".into(),
        (Outcome::Discarded, _) => "its worktree was discarded".into(),
        (Outcome::Undone, _) => "its changes were undone".into(),
    }));
    lines.extend(remarks(&run.merge));
    if let Some(Usage { input_tokens, cached_input_tokens, output_tokens }) = run.usage {
        lines.push(format!("{}, {} s", tokens(input_tokens, cached_input_tokens, output_tokens), run.elapsed_s));
    }
    lines
}

/// The findings that a line in a list of runs does not give, and that a caller should not miss. They leave out
/// what only tells one worktree from another, so that runs which fared alike read alike.
pub fn warnings(run: &Run) -> Vec<String> {
    let mut lines = Vec::from_iter(error(run));
    let failed = run.check.iter().filter(|check| check.passed == Some(false)).map(check);
    lines.extend(failed.map(|words| words.replace(&format!("{}{MAIN_SEPARATOR}", run.cwd), "")));
    lines.extend(denials(run));
    lines.extend(run.changes.iter().filter(|_| run.origin.is_none()).flat_map(changes::beyond_undo));
    lines.extend(interference(run));
    let ignored_files_in = run.merge.ignored_files_in.as_deref().and_then(Path::parent).map(Path::to_owned);
    lines.extend(remarks(&Remarks { ignored_files_in, ..run.merge.clone() }));
    lines
}

pub fn tokens(input: u64, cached: u64, output: u64) -> String {
    let cached = if cached > 0 { format!(" ({cached} cached)") } else { String::new() };
    format!("{input} tokens in{cached}, {output} out")
}

fn error(run: &Run) -> Option<String> {
    let error = run.error.as_ref()?;
    let message = match run.state {
        State::Interrupted if run.session_id.is_empty() => "Harness stopped before its turn came; send it again",
        _ => &error.message,
    };
    Some(format!("error {}: {}", error.code, clip(message, 2000)))
}

fn denials(run: &Run) -> Vec<String> {
    let mut lines = Vec::new();
    let (blocked, refused): (Vec<_>, Vec<_>) = run.denied.iter().partition(|denied| denied.sandbox);
    let call = |denied: &&Denied| format!("{} `{}{}`", denied.tool, denied.command, denied.question);
    if !refused.is_empty() {
        let why = if refused.iter().any(|denied| denied.unattended) { " (nobody could be asked)" } else { "" };
        lines.push(format!("refused{why}: {}", list(&refused, call)));
    }
    if !blocked.is_empty() {
        lines.push(format!("the sandbox blocked: {}", list(&blocked, call)));
    }
    lines
}

/// What a person did to the run's instructions.
fn interference(run: &Run) -> Vec<String> {
    let mut lines = Vec::new();
    if run.human_interjections > 0 {
        lines.push(format!("a person added {} message(s) to this turn", run.human_interjections));
    }
    if !run.edited_message.is_empty() {
        lines.push(format!("a person rewrote the message to: {}", one_line(&run.edited_message, 1000)));
    }
    lines
}

/// How to let a run complete that only background jobs hold up.
pub fn how_to_stop_jobs(id: &RunId) -> String {
    format!(
        "if its jobs are servers, stop them so that it completes: \
         `dsh-baton cancel --jobs {id}`, or jobs_only in dsh_cancel"
    )
}

fn check(check: &Check) -> String {
    let verdict = match (check.passed, check.exit) {
        (Some(true), _) => format!("passed on attempt {}", check.attempts),
        (Some(false), Some(exit)) => format!("failed with exit {exit} on attempt {}", check.attempts),
        (Some(false), None) => format!("failed on attempt {}", check.attempts),
        (None, _) => "no result".into(),
    };
    format!("check `{}`: {verdict}{}", one_line(&check.command, 200), quoted(&check.tail))
}

fn command(ran: &ShellCommand) -> String {
    let status = match ran.exit {
        Some(0) if ran.is_piped() => "exit 0 of the pipe's last program".into(),
        Some(exit) => format!("exit {exit}"),
        None => "no exit status".into(),
    };
    format!("ran `{}`: {status}{}", one_line(&ran.command, 200), quoted(&ran.tail))
}

/// Output on lines of its own, marked so that none of them can pass for a finding.
fn quoted(output: &str) -> String {
    output.lines().map(|line| format!("\n  | {line}")).collect()
}

/// What the user has to hear about a merge, a line each, conflicts aside.
pub fn remarks(remarks: &Remarks) -> Vec<String> {
    let mut lines = Vec::new();
    if !remarks.deleted_untracked.is_empty() {
        let deleted = names(&remarks.deleted_untracked);
        lines.push(format!("it deleted files that git does not have, which undo restores: {deleted}"));
    }
    if let Some(folder) = &remarks.ignored_files_in {
        lines.push(format!("not merged, and kept for 7 days in {}: {}", folder.display(), names(&remarks.set_aside)));
    }
    if !remarks.needs_install.is_empty() {
        let files = names(&remarks.needs_install);
        lines.push(format!("nothing was installed in the checkout; run your installer if these ask for more: {files}"));
    }
    if !remarks.unchecked_with.is_empty() {
        let files = names(&remarks.unchecked_with);
        lines.push(format!("this combination has not been checked; changed since the check: {files}"));
    }
    lines
}

pub fn names(names: &[String]) -> String {
    list(names, String::clone)
}

pub fn place(backend: Backend) -> &'static str {
    match backend {
        Backend::Host => "ran in the open Harness window",
        Backend::Headless => "ran headless",
        Backend::Acp => "ran through ACP",
    }
}

/// An open request, whole: what is approved must be what was shown.
pub fn request(request: &Request) -> String {
    match &request.ask {
        Ask::Approval { tool, command, cwd, reason } => {
            let place = if cwd.is_empty() { String::new() } else { format!(" in {cwd}") };
            format!("Harness asks to use {tool}{place} ({reason}):\n{command}")
        }
        Ask::Question { questions } => questions.iter().map(question).collect::<Vec<_>>().join("\n"),
    }
}

pub fn question(question: &Question) -> String {
    let mut text = format!("Harness asks: {}", question.question);
    if !question.detail.is_empty() {
        text += &format!("\n{}", question.detail);
    }
    if !question.options.is_empty() {
        let how = if question.multiple { "any of these, separated by commas" } else { "one of these" };
        text += &format!("\nAnswer freely, or with {how}: {}", question.options.join(" | "));
    }
    text
}

pub(super) fn list<T>(items: &[T], word: impl Fn(&T) -> String) -> String {
    list_of(items, None, word)
}

/// The same for items that may be only the first of `total`.
pub(super) fn list_of<T>(items: &[T], total: Option<usize>, word: impl Fn(&T) -> String) -> String {
    let words = items.iter().take(MAX_LISTED).map(|item| one_line(&word(item), 200));
    first_of(words, total.unwrap_or(items.len()))
}
