//! Looking at runs. Final ones come from disk, so this never starts a Harness.

use std::path::{Path, PathBuf};

use super::merge::own_worktree;
use super::{DEFAULT_LIMIT, absolute};
use crate::error::{Code, Error, Result};
use crate::git::{self, Outcome, Worktree};
use crate::hosts::{self, Connection, Heard};
use crate::interrupt::Interrupt;
use crate::runs::{Run, RunId, store};
use crate::settings::Settings;
use crate::sys;
use crate::wire::{ListRuns, Method, RunList, Status};

pub fn status(settings: &Settings, id: &RunId) -> Result<Run> {
    let stored = store::load(settings, id)?;
    let run = if stored.state.is_final() { stored } else { live(settings, stored)? };
    Ok(with_worktree(settings, run))
}

/// The newest runs, without their replies. A run in a worktree also counts for the folder that the worktree came from.
pub fn list_runs(settings: &Settings, params: &ListRuns) -> Result<RunList> {
    let (limit, cwd) = (params.limit.unwrap_or(DEFAULT_LIMIT), params.cwd.as_deref());
    // The runs of a folder outlast the folder.
    let wanted = cwd.map(absolute).transpose()?.map(|cwd| sys::real_path(cwd).unwrap_or_else(|_| cwd.into()));
    let (mut runs, mut fault) = (Vec::new(), None);
    store::newest_first(settings, |id, folder| {
        let is_from = |wanted| origin_of(settings, folder).is_some_and(|origin| origin == wanted);
        if runs.len() < limit && wanted.as_deref().is_none_or(|wanted| folder == wanted || is_from(wanted)) {
            match status(settings, &id) {
                Ok(run) => runs.push(Run { reply: String::new(), recent: Vec::new(), ..run }),
                // A record that is pruned or damaged must not hide the others.
                Err(error) if error.code == Code::UnknownRun || error.code == Code::BadRecord => {}
                Err(error) => fault = Some(error),
            }
        }
        runs.len() < limit && fault.is_none()
    })?;
    fault.map_or(Ok(RunList { runs }), Err)
}

/// A connection to the Harness that tracks a run; `None` if it is gone.
pub(super) fn host_of(settings: &Settings, run: &Run, interrupt: &Interrupt) -> Result<Option<Connection>> {
    hosts::card(settings, &run.host)?.map_or(Ok(None), |card| Connection::open_unless(settings, &card, interrupt))
}

/// What became of a run whose Harness is gone. It may have finished the run on its way out.
pub(super) fn orphan(settings: &Settings, id: &RunId) -> Result<Run> {
    let mut run = store::load(settings, id)?;
    if !run.state.is_final() {
        run.interrupt();
        run.changes = Some(super::interrupted::changes(settings, &run));
    }
    Ok(run)
}

pub(super) fn with_worktree(settings: &Settings, run: Run) -> Run {
    // A worktree whose record is damaged is reported by merge, and must not hide the run.
    match own_worktree(settings, &run).ok().flatten() {
        Some(own) => Run {
            origin: Some(own.origin.clone()),
            outcome: own.outcome,
            worktree: Some(own).filter(Worktree::is_live),
            ..run
        },
        None => Run { outcome: git::is_undone(settings, &run.run_id.to_string()).then_some(Outcome::Undone), ..run },
    }
}

/// Asks the Harness that tracks a run for as long as it is there; `None` once it is gone.
pub(super) fn ask_host<M: Method>(settings: &Settings, run: &Run, request: &M) -> Result<Option<M::Reply>> {
    for _ in 0..RECONNECTS {
        let Some(mut connection) = host_of(settings, run, &Interrupt::new())? else { return Ok(None) };
        if let Some(result) = connection.call(settings, request)? {
            return Ok(Some(result));
        }
    }
    Err(keeps_hanging_up())
}

/// How often a connection may end without a word before we stop making new ones.
pub(super) const RECONNECTS: usize = 20;

pub(super) fn keeps_hanging_up() -> Error {
    Error::unavailable("Harness keeps closing the connection; the run is untouched, so try again")
}

/// An unfinished run as its Harness sees it, or if that is frozen, as it last recorded it.
fn live(settings: &Settings, stored: Run) -> Result<Run> {
    let request = Status { run_id: stored.run_id.clone(), reported: None };
    let card = hosts::card(settings, &stored.host)?;
    match card.map_or(Ok(Heard::Gone), |card| hosts::ask_briefly(settings, &card, &request))? {
        Heard::Answer(answer) => Ok(answer.result),
        Heard::Frozen => Ok(stored),
        // It may only have hung up.
        Heard::Gone => ask_host(settings, &stored, &request)?.map_or_else(|| orphan(settings, &stored.run_id), Ok),
    }
}

/// Where the worktrees at this path came from, living or not.
fn origin_of(settings: &Settings, folder: &Path) -> Option<PathBuf> {
    Some(Worktree::of_run(settings, folder, None).ok()??.origin)
}
