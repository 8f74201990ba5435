//! Bringing the work in runs' worktrees home, or dropping it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::history::{is_half_done, last_check, latest};
use super::sessions::at_work;
use super::{Sender, Sent, Task, batch_status, refuse_inside_task, send, status};
use crate::error::{Code, Error, Result};
use crate::git::{self, Arrival, MergeParams, Moves, Refusal, Worktree};
use crate::runs::{Named, Run, RunId};
use crate::settings::Settings;
use crate::wire::{Options, Target};

#[derive(Default)]
pub struct MergeOptions {
    pub force: bool,
    pub markers: bool,
    pub into: Option<PathBuf>,
}

/// What came of one run of a `merge`.
#[derive(Serialize)]
pub struct Merged {
    pub run_id: RunId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discarded: Option<bool>,
    #[serde(flatten)]
    pub arrival: Option<Arrival>,
    #[serde(flatten)]
    pub refusal: Option<Refusal>,
}

pub struct Resolving {
    pub sent: Vec<Sent>,
    /// Why each of a batch's other worktrees stays as it is.
    pub passed_over: Vec<String>,
}

/// The result for one run as it is, and for several as `{runs}`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum OneOrMany<'a, T> {
    One(&'a T),
    Many { runs: &'a [T] },
}

impl<'a, T> OneOrMany<'a, T> {
    pub fn of(runs: &'a [T], as_list: bool) -> Self {
        match runs {
            [one] if !as_list => Self::One(one),
            _ => Self::Many { runs },
        }
    }
}

/// Merges in the given order, with no model call. One that is refused holds up no other.
pub fn merge(settings: &Settings, names: &[Named], options: &MergeOptions) -> Result<Vec<Merged>> {
    refuse_inside_task(settings)?;
    let merge_one = |run: &Run| {
        let worktree = worktree_of(settings, run)?;
        let check = last_check(settings, &run.run_id, &worktree)?;
        if !options.force {
            check_finished(settings, run, names)?;
        }
        let params = MergeParams {
            run: &run.run_id.to_string(),
            force: options.force,
            any_branch: options.force,
            markers: options.markers,
            into: options.into.as_deref(),
            check_failed: check.failed,
            passed: check.passed.as_deref(),
            moves: Moves::Any,
            in_use: &|path| is_in_use(settings, path),
            written: &|| {},
        };
        worktree.merge(settings, &params)
    };
    let mut results = Vec::new();
    for run in with_worktrees(settings, names)? {
        let (arrival, refusal) = match merge_one(&run) {
            Ok(arrival) => (Some(arrival), None),
            Err(refusal) => (None, Some(refusal)),
        };
        results.push(Merged { run_id: run.run_id, merged: Some(refusal.is_none()), discarded: None, arrival, refusal });
    }
    Ok(results)
}

/// Puts each worktree through the queue, as a new run of its session. Those that have been merged or discarded are
/// passed over, unless that is all of them.
pub fn resolve(settings: &Settings, names: &[Named], force: bool, sender: &Sender) -> Result<Resolving> {
    refuse_inside_task(settings)?;
    let mut runs = with_worktrees(settings, names)?;
    if runs.iter().any(|run| run.outcome.is_none()) {
        runs.retain(|run| run.outcome.is_none());
    }
    let (mut finished, mut passed_over) = (Vec::new(), Vec::new());
    for run in runs {
        worktree_of(settings, &run)?.idle(settings, &run.run_id.to_string(), &|path| is_in_use(settings, path))?;
        match check_finished(settings, &run, names) {
            Err(error) if !force => passed_over.push(format!("{}: {error}", run.run_id)),
            _ => finished.push(run),
        }
    }
    if finished.is_empty() {
        return Err(Error::failed(passed_over.join("\n")));
    }
    let mut sent: Vec<Sent> = Vec::new();
    for run in finished {
        let task = Task {
            message: format!("Merge the work of {}", run.run_id),
            target: Target::Session(run.session_id),
            mode: None,
            options: Options { merge: true, resolve: true, any_branch: force, ..Options::default() },
        };
        match send(settings, task, sender) {
            Ok(next) => sent.push(next),
            Err(error) if sent.is_empty() => return Err(error),
            Err(error) => {
                let earlier: Vec<_> = sent.iter().map(|sent| sent.run.run_id.to_string()).collect();
                let message = format!("{} were sent, but for {}: {error}", earlier.join(" "), run.run_id);
                return Err(Error { message, ..error });
            }
        }
    }
    Ok(Resolving { sent, passed_over })
}

/// A batch's id stands only for the tasks that their workers finished.
fn check_finished(settings: &Settings, run: &Run, names: &[Named]) -> Result<()> {
    let id = &run.run_id;
    if names.contains(&Named::Run(id.clone())) {
        return Ok(());
    }
    let last = latest(settings, run)?;
    let message = format!("it ended as {}, so its work may be half done; merge {id} by name to take it", last.state);
    if is_half_done(&last) { Err(Error::failed(message)) } else { Ok(()) }
}

pub fn discard(settings: &Settings, names: &[Named]) -> Result<Vec<Merged>> {
    refuse_inside_task(settings)?;
    let discard_one = |run: &Run| {
        worktree_of(settings, run)?.discard(settings, &run.run_id.to_string(), &|path| is_in_use(settings, path))
    };
    let mut results = Vec::new();
    for run in with_worktrees(settings, names)? {
        let refusal = discard_one(&run).err().map(Refusal::from);
        let discarded = Some(refusal.is_none());
        results.push(Merged { run_id: run.run_id, merged: None, discarded, arrival: None, refusal });
    }
    Ok(results)
}

/// What every caller should hear, whatever they asked: that a merge or undo was interrupted.
pub fn warnings(settings: &Settings) -> Vec<String> {
    git::interrupted_writes(settings).unwrap_or_else(|error| vec![error.message])
}

/// The runs that are named, and of a batch those whose worktree still stands.
fn with_worktrees(settings: &Settings, names: &[Named]) -> Result<Vec<Run>> {
    let runs = one_for_each_worktree(settings, names, |run| run.worktree.is_some())?;
    if runs.is_empty() {
        return Err(Error::new(Code::NoWorktree, "no task of this batch has a worktree now; its status says why"));
    }
    Ok(runs)
}

/// The runs that are named, and those of each batch that `counts`. An unknown id fails before anything is done.
pub(super) fn named_runs(
    settings: &Settings,
    names: &[Named],
    mut counts: impl FnMut(&Run) -> bool,
) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for name in names {
        match name {
            Named::Run(id) => runs.push(status(settings, id)?),
            Named::Batch(id) => runs.extend(batch_status(settings, id)?.runs.into_iter().filter(&mut counts)),
        }
    }
    Ok(runs)
}

/// The same, less each that shares its worktree with an earlier one.
pub(super) fn one_for_each_worktree(
    settings: &Settings,
    names: &[Named],
    counts: impl FnMut(&Run) -> bool,
) -> Result<Vec<Run>> {
    let (mut runs, mut seen) = (Vec::new(), BTreeSet::new());
    for run in named_runs(settings, names, counts)? {
        let id = &run.run_id;
        let worktree = own_worktree(settings, &run).ok().flatten();
        if seen.insert(worktree.map_or_else(|| id.to_string(), |worktree| worktree.id)) {
            runs.push(run);
        }
    }
    Ok(runs)
}

/// The worktree that a run had, which is not always the one that stands at its path now.
pub(super) fn own_worktree(settings: &Settings, run: &Run) -> Result<Option<Worktree>> {
    Worktree::of_run(settings, run.cwd.as_ref(), run.worktree_id.as_deref())
}

pub(super) fn is_in_use(settings: &Settings, worktree: &Path) -> Result<bool> {
    Ok(at_work(settings)?.iter().any(|session| session.cwd.starts_with(worktree)))
}

fn worktree_of(settings: &Settings, run: &Run) -> Result<Worktree> {
    own_worktree(settings, run)?.ok_or_else(|| {
        let id = &run.run_id;
        Error::new(Code::NoWorktree, format!("{id} has no worktree, so its changes are in its folder; see its diff"))
    })
}
