//! What other runs mean for a run's work: follow-ups in its worktree, and neighbours in its checkout.

use super::look::current;
use crate::error::{Code, Result};
use crate::git::{self, Changes, Joint, Recording, Worktree};
use crate::runs::{Run, RunId, store};
use crate::settings::Settings;

/// What the latest check in a worktree found.
#[derive(Default)]
pub struct LastCheck {
    pub failed: bool,
    /// The tree that passed.
    pub passed: Option<String>,
}

/// `known` is any run of the worktree's.
pub fn last_check(settings: &Settings, known: &RunId, worktree: &Worktree) -> Result<LastCheck> {
    // A run that ended before its check says nothing, and one with no check has cleared it.
    let has_a_say = |run: &Run| run.check.as_ref().is_none_or(|check| check.passed.is_some());
    let Some(Run { run_id, check: Some(check), .. }) = newest(settings, known, worktree, has_a_say)? else {
        return Ok(LastCheck::default());
    };
    if check.passed == Some(false) {
        return Ok(LastCheck { failed: true, passed: None });
    }
    let recording = Recording::open(settings, &run_id.to_string())?.filter(|recording| !recording.late);
    Ok(LastCheck { failed: false, passed: recording.and_then(|recording| recording.end) })
}

/// The newest run in the living worktree of `run`, or else `run` itself.
pub fn latest(settings: &Settings, run: &Run) -> Result<Run> {
    let Some(worktree) = &run.worktree else { return Ok(run.clone()) };
    match newest(settings, &run.run_id, worktree, |_| true)? {
        Some(later) if later.run_id != run.run_id => current(settings, later),
        _ => Ok(run.clone()),
    }
}

/// Whether it ended before its worker had finished, and not at the check or in the queue.
pub fn is_half_done(run: &Run) -> bool {
    let came_later = [Code::CheckFailed, Code::Conflict, Code::CheckoutBusy, Code::BranchChanged, Code::CheckoutMoved];
    run.state.is_unsuccessful() && run.error.as_ref().is_none_or(|error| !came_later.contains(&error.code))
}

/// The groups among `runs` that worked in one checkout at the same time.
pub fn joints<'a>(settings: &Settings, runs: impl Iterator<Item = &'a Run>) -> Result<Vec<Joint>> {
    let in_checkout = runs.filter(|run| run.origin.is_none() && run.state.is_final());
    git::joints(settings, &in_checkout.map(|run| run.run_id.to_string()).collect::<Vec<_>>())
}

/// Whether a run other than `known` worked in the folder while these changes were made.
pub fn has_strangers(changes: &Changes, known: &[String]) -> bool {
    changes.shared_with.iter().any(|id| !known.contains(id)) || changes.shared_total >= Some(known.len())
}

fn newest(
    settings: &Settings,
    known: &RunId,
    worktree: &Worktree,
    counts: impl Fn(&Run) -> bool,
) -> Result<Option<Run>> {
    // A task of a batch is indexed under its checkout, and is the first run in its worktree.
    let may_be_first = |id: &RunId| if known.is_in_a_batch() { id == known } else { id.is_in_a_batch() };
    let mut found = None;
    store::newest_first(settings, |id, folder| {
        let may_be_here = id == *known || folder.starts_with(&worktree.path);
        if !(may_be_here || folder == worktree.origin && may_be_first(&id)) {
            return true;
        }
        let is_here = |run: &Run| match &run.worktree_id {
            Some(own) => *own == worktree.id,
            None => may_be_here && worktree.name() == worktree.id,
        };
        let Some(run) = store::load(settings, &id).ok().filter(is_here) else { return true };
        found = counts(&run).then_some(run);
        found.is_none() && !id.is_in_a_batch()
    })?;
    Ok(found)
}
