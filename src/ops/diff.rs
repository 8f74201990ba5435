//! The patch of one run or of several.

use super::history::{has_strangers, joints, latest};
use super::merge::{named_runs, one_for_each_worktree, own_worktree};
use crate::error::{Code, Error, Result};
use crate::git::{self, Outcome, Step};
use crate::runs::{Named, Run, changes, describe, store, summary};
use crate::settings::Settings;

#[derive(Default)]
pub struct DiffOptions<'a> {
    /// Only this file or folder.
    pub path: Option<&'a str>,
    /// Of a run in a worktree, only its own part.
    pub own: bool,
}

pub struct Diff {
    pub patch: Vec<u8>,
    /// What the runs changed that the patch does not hold, and why it may be wrong.
    pub notes: Vec<String>,
}

/// For a run in a worktree, all that a merge would bring or did bring, and for any other, what it changed. Several
/// runs give one patch: first what has been merged, in the order of merging, and then the rest as they are given.
pub fn diff(settings: &Settings, names: &[Named], options: &DiffOptions) -> Result<Diff> {
    let (mut left_out, mut undone) = (Vec::new(), Vec::new());
    let counts = |run: &Run| {
        let is_dropped = match run.outcome {
            Some(outcome) => outcome == Outcome::Discarded,
            None => run.worktree.is_some() && latest(settings, run).is_ok_and(|last| last.state.is_unsuccessful()),
        };
        left_out.extend(is_dropped.then(|| run.name.clone()));
        undone.extend((run.outcome == Some(Outcome::Undone)).then(|| run.name.clone()));
        !is_dropped
    };
    let runs = match options.own {
        true => named_runs(settings, names, counts)?,
        false => one_for_each_worktree(settings, names, counts)?,
    };
    let (mut steps, mut notes, mut unknown) = (Vec::new(), Vec::new(), None);
    if !left_out.is_empty() {
        notes.push(format!("left out, as discarded or not completed: task {}", describe::names(&left_out)));
    }
    if !undone.is_empty() {
        notes.push(format!("in the patch, but undone since: task {}", describe::names(&undone)));
    }
    let (joints, mut own_notes) = (joints(settings, runs.iter())?, Vec::new());
    for run in &runs {
        if !run.state.is_final() {
            let id = &run.run_id;
            let advice = if run.waits_for_jobs_alone() { describe::how_to_stop_jobs(id) } else { "wait for it".into() };
            let message = format!("{id} is {}, and has a patch only once it ends; {advice}", run.state);
            return Err(Error::new(Code::Busy, message));
        }
        let worktree = own_worktree(settings, run)?.filter(|_| !options.own);
        let ended = worktree.as_ref().filter(|worktree| !worktree.is_live());
        let ended_at = ended.and_then(|worktree| worktree.ended_at(settings));
        let mut changes = run.changes.clone().unwrap_or_default();
        let id = run.run_id.to_string();
        let joint = joints.iter().find(|joint| joint.runs.contains(&id));
        if joint.is_some_and(|joint| !has_strangers(&changes, &joint.runs)) {
            changes.shared_with.clear();
        }
        let (step, beyond) = match worktree.map(|worktree| worktree.step(settings)).transpose()?.flatten() {
            // That patch is of the worktree as it is, whatever the run's own snapshots missed.
            Some(step) => (step, Vec::from_iter(changes::ignored(&changes))),
            None => {
                unknown = unknown.or(changes::gap(&changes).map(|why| cannot_tell(run, &why)));
                let step = match joint {
                    Some(joint) if joint.runs[0] == id => joint.step(),
                    Some(_) => Step::Patch(Vec::new()),
                    None => Step::Patch(store::patch(settings, &run.run_id)?),
                };
                (step, changes::beyond_patch(&changes))
            }
        };
        own_notes.extend(beyond.into_iter().map(|note| (run, note)));
        steps.push((ended_at.unwrap_or(u64::MAX), step));
    }
    match runs.len() {
        1 => notes.extend(own_notes.into_iter().map(|(_, note)| note)),
        _ => notes.extend(summary::told_once(own_notes)),
    }
    steps.sort_by_key(|(ended_at, _)| *ended_at);
    let patch = git::patch_of(settings, steps.into_iter().map(|(_, step)| step).collect())?;
    if let Some(error) = unknown.filter(|_| patch.is_empty()) {
        return Err(error);
    }
    let Some(path) = options.path else { return Ok(Diff { patch, notes }) };
    let part = git::patch_for_path(&patch, path);
    if part.is_empty() && !patch.is_empty() {
        return Err(Error::usage(format!(
            "the patch has nothing for {path}; give a path as the run's changes list it"
        )));
    }
    Ok(Diff { patch: part, notes })
}

/// An empty patch would say that nothing changed.
fn cannot_tell(run: &Run, why: &str) -> Error {
    let Run { run_id, cwd, .. } = run;
    Error::failed(format!(
        "{run_id} has no patch, and dsh-baton cannot tell all that it changed ({why}); look in {cwd}"
    ))
}
