//! Looking at runs. Final ones come from disk, so this never starts a Harness.

use std::time::Duration;

use serde::Serialize;

use super::merge::own_worktree;
use super::wait::{Wait, Waited, wait};
use crate::empty::is_empty;
use crate::error::{Code, Error, Result};
use crate::git::{self, Outcome, Worktree};
use crate::hosts::{self, Connection, Heard};
use crate::interrupt::Interrupt;
use crate::runs::{BatchId, Run, RunId, store};
use crate::settings::Settings;
use crate::wire::{Method, Status};

/// How many recent entries a run has at most.
const MAX_TAIL: usize = 20;

#[derive(Serialize)]
pub struct BatchResult {
    pub batch_id: BatchId,
    pub runs: Vec<Run>,
    #[serde(skip_serializing_if = "is_empty")]
    pub timed_out: bool,
}

pub fn status(settings: &Settings, id: &RunId) -> Result<Run> {
    Ok(with_worktree(settings, current(settings, store::load(settings, id)?)?))
}

/// A stored run as it is now.
pub(super) fn current(settings: &Settings, stored: Run) -> Result<Run> {
    if stored.state.is_final() { Ok(stored) } else { live(settings, stored) }
}

/// All the runs of a batch as they are now.
pub fn batch_status(settings: &Settings, id: &BatchId) -> Result<BatchResult> {
    let look = Wait { timeout: Some(Duration::ZERO), ..Wait::for_all(id.runs(settings)?) };
    let Waited { runs, .. } = wait(settings, &look, &Interrupt::new(), |_, _| {})?;
    Ok(BatchResult { batch_id: id.clone(), runs, timed_out: false })
}

/// The session that `id` names, by its own id or by that of one of its runs.
pub(super) fn session_of(settings: &Settings, id: &str) -> Result<String> {
    let Ok(run_id) = RunId::try_from(id.to_owned()) else { return Ok(id.into()) };
    let stored = store::load(settings, &run_id)?;
    match if stored.session_id.is_empty() { current(settings, stored)? } else { stored } {
        run if run.awaits_its_turn() => {
            Err(Error::new(Code::Busy, format!("{id} has no session until its turn comes; wait for it, or cancel it")))
        }
        run if run.session_id.is_empty() => {
            Err(Error::new(Code::UnknownSession, format!("{id} never started, so it has no session; send it anew")))
        }
        run => Ok(run.session_id),
    }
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
    let request = Status { run_id: stored.run_id.clone(), tail: Some(MAX_TAIL), reported: None };
    let card = hosts::card(settings, &stored.host)?;
    match card.map_or(Ok(Heard::Gone), |card| hosts::ask_briefly(settings, &card, &request))? {
        Heard::Answer(answer) => Ok(answer.result),
        Heard::Frozen => Ok(stored),
        // It may only have hung up.
        Heard::Gone => ask_host(settings, &stored, &request)?.map_or_else(|| orphan(settings, &stored.run_id), Ok),
    }
}
