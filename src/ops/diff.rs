//! The patch of one run or of several.

use super::merge::{one_for_each_worktree, own_worktree};
use super::status;
use crate::error::{Code, Error, Result};
use crate::git::{self, Step};
use crate::runs::{Run, RunId, State, describe, store};
use crate::settings::Settings;

#[derive(Default)]
pub struct DiffOptions<'a> {
    /// Only this file or folder.
    pub path: Option<&'a str>,
    /// Of a run in a worktree, only its own part.
    pub own: bool,
}

/// For a run in a worktree, all that a merge would bring or did bring, and for any other, what it changed. Several
/// runs give one patch: first what has been merged, in the order of merging, and then the rest as they are given.
pub fn diff(settings: &Settings, ids: &[RunId], options: &DiffOptions) -> Result<Vec<u8>> {
    let runs = match options.own {
        true => ids.iter().map(|id| status(settings, id)).collect::<Result<_>>()?,
        false => one_for_each_worktree(settings, ids)?,
    };
    let mut steps = Vec::new();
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
        let step = match worktree.map(|worktree| worktree.step(settings)).transpose()?.flatten() {
            Some(step) => step,
            None => Step::Patch(own_patch(settings, run)?),
        };
        steps.push((ended_at.unwrap_or(u64::MAX), step));
    }
    steps.sort_by_key(|(ended_at, _)| *ended_at);
    let patch = git::patch_of(settings, steps.into_iter().map(|(_, step)| step).collect())?;
    let Some(path) = options.path else { return Ok(patch) };
    let part = git::patch_for_path(&patch, path);
    if part.is_empty() && !patch.is_empty() {
        return Err(Error::usage(format!(
            "the patch has nothing for {path}; give a path as the run's changes list it"
        )));
    }
    Ok(part)
}

fn own_patch(settings: &Settings, run: &Run) -> Result<Vec<u8>> {
    let id = &run.run_id;
    if run.changes.is_none() && run.state == State::Interrupted {
        return Err(Error::failed(format!("Harness stopped before it took the patch of {id}; look in {}", run.cwd)));
    }
    store::patch(settings, id)
}
