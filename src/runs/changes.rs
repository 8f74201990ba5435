//! A run's changes in words. "No files changed" is said only where that is known.

use super::describe::{list, list_of};
use crate::git::{Changes, FileChange, GitChanges, Moved};
use crate::text::one_line;

/// A line for each kind of change.
pub fn findings(changes: &Changes) -> Vec<String> {
    let mut lines = Vec::new();
    if !changes.files.is_empty() {
        lines.push(format!("changed: {}", list_of(&changes.files, changes.files_total, file)));
    } else if changes.ignored.is_empty() {
        let is_known = !changes.partial && changes.unchecked.is_empty();
        lines.push(if is_known { "no files changed" } else { "no changes were seen" }.into());
    }
    lines.extend(beyond_files(changes));
    lines
}

/// What the run's patch does not show, or shows though it may not be the run's work.
pub fn beyond_patch(changes: &Changes) -> Vec<String> {
    let large: Vec<_> = changes.files.iter().filter(|file| file.large).collect();
    let large = (!large.is_empty()).then(|| format!("changed: {}", list(&large, |large| file(large))));
    large.into_iter().chain(beyond_files(changes)).collect()
}

pub fn file(file: &FileChange) -> String {
    let size = match file {
        FileChange { large: true, .. } => "(too large for the patch)".into(),
        FileChange { binary: true, .. } => "(binary)".into(),
        FileChange { added, deleted, .. } => format!("+{added} -{deleted}"),
    };
    format!("{} {size}{}", file.path, if file.shared { " (maybe not this run's)" } else { "" })
}

pub fn ignored(changes: &Changes) -> Option<String> {
    let name = |path: &String| match changes.ignored_deleted.contains(path) {
        true => format!("{path} (deleted)"),
        false => path.clone(),
    };
    let mut names: Vec<_> = changes.ignored.iter().collect();
    names.sort_by_key(|path| !changes.ignored_deleted.contains(path));
    let names = list_of(&names, changes.ignored_total, |path| name(path));
    (!changes.ignored.is_empty()).then(|| format!("ignored files changed: {names}"))
}

/// Why more may have changed than is listed, if it may.
pub fn gap(changes: &Changes) -> Option<String> {
    let outside_git = "outside git, only what the file tools wrote is seen";
    changes.partial.then(|| one_line(if changes.note.is_empty() { outside_git } else { &changes.note }, 300))
}

/// What a run did in a checkout that `undo` cannot take back.
pub fn beyond_undo(changes: &Changes) -> Vec<String> {
    let in_git = changes.git.as_ref().map(|changes| format!("in git: {}", git(changes)));
    ignored(changes).into_iter().chain(in_git).collect()
}

fn beyond_files(changes: &Changes) -> Vec<String> {
    let mut lines = beyond_undo(changes);
    if !changes.unchecked.is_empty() {
        lines.push(format!("not checked in full: {}", list(&changes.unchecked, String::clone)));
    }
    match gap(changes) {
        Some(why) => lines.push(format!("the changes may be incomplete: {why}")),
        None if !changes.note.is_empty() => lines.push(one_line(&changes.note, 300)),
        None => {}
    }
    if !changes.shared_with.is_empty() {
        let others = list_of(&changes.shared_with, changes.shared_total, String::clone);
        lines.push(format!("other runs worked in this folder meanwhile: {others}"));
    }
    lines
}

fn git(changes: &GitChanges) -> String {
    let mut parts = Vec::new();
    if let Some(Moved { from, to }) = &changes.branch {
        let [from, to] = [from, to].map(|name| one_line(name.as_deref().unwrap_or("no branch"), 100));
        parts.push(format!("switched from {from} to {to}"));
    }
    if let Some(Moved { from, to }) = &changes.head {
        let [from, to] = [from, to].map(|commit| commit.as_deref().unwrap_or("nothing"));
        parts.push(format!("moved HEAD from {from:.10} to {to:.10}"));
    }
    parts.extend(changes.stash.then(|| "changed the stash".into()));
    parts.extend(changes.staged.then(|| "changed what is staged".into()));
    if !changes.other_branches.is_empty() {
        parts.push(format!("made, moved or deleted the branches {}", list(&changes.other_branches, String::clone)));
    }
    parts.extend(changes.settings.iter().map(|name| format!("changed .git/{name}")));
    parts.join("; ")
}
