//! Acting on work under way: cancelling it and answering it.

use super::look::{ask_host, orphan, session_of, with_worktree};
use super::refuse_inside_task;
use crate::error::{Code, Error, Result};
use crate::hosts;
use crate::runs::{BatchId, Named, Run, RunId, store};
use crate::settings::Settings;
use crate::wire::{Answer, Cancel, CancelBatch, Cancelled, RunOrSession};

/// Cancels the run or batch, or else the session, that is given.
pub fn cancel(settings: &Settings, named: Option<Named>, session: Option<&str>, jobs_only: bool) -> Result<Cancelled> {
    match (named, session) {
        (Some(Named::Run(id)), None) => cancel_run(settings, &id, jobs_only),
        (Some(Named::Batch(id)), None) if jobs_only => stop_jobs_of_batch(settings, id),
        (Some(Named::Batch(id)), None) => cancel_batch(settings, id),
        (None, Some(id)) => {
            let what = RunOrSession::Session(session_of(settings, id)?);
            Ok(hosts::ask_onlooker(settings, &Cancel { what, jobs_only })?.result)
        }
        _ => Err(Error::usage("give either a run or a session (run_id, session_id)")),
    }
}

fn cancel_batch(settings: &Settings, batch_id: BatchId) -> Result<Cancelled> {
    let mut result = Cancelled { batch_id: Some(batch_id.clone()), ..Cancelled::default() };
    let mut asked = Vec::new();
    for id in batch_id.runs(settings)? {
        let run = store::load(settings, &id)?;
        if !run.state.is_final() && !asked.contains(&run.host) {
            let answer = ask_host(settings, &run, &CancelBatch { batch_id: batch_id.clone() })?;
            result.cancelled.extend(answer.unwrap_or_default().cancelled);
            asked.push(run.host);
        }
    }
    Ok(result)
}

fn stop_jobs_of_batch(settings: &Settings, batch_id: BatchId) -> Result<Cancelled> {
    let mut jobs = Vec::new();
    for id in batch_id.runs(settings)? {
        jobs.extend(cancel_run(settings, &id, true)?.jobs_stopped.unwrap_or_default());
    }
    Ok(Cancelled { batch_id: Some(batch_id), jobs_stopped: Some(jobs), ..Cancelled::default() })
}

fn cancel_run(settings: &Settings, id: &RunId, jobs_only: bool) -> Result<Cancelled> {
    let params = &Cancel { what: RunOrSession::Run(id.clone()), jobs_only };
    let stored = store::load(settings, id)?;
    let has_work = !stored.state.is_final() || params.jobs_only && !stored.jobs_left.is_empty();
    if has_work && let Some(result) = ask_host(settings, &stored, params)? {
        return Ok(result);
    }
    let Run { run_id, session_id, state, .. } = orphan(settings, id)?;
    let jobs_stopped = params.jobs_only.then(Vec::new);
    Ok(Cancelled { run_id: Some(run_id), session_id, state: Some(state), jobs_stopped, ..Cancelled::default() })
}

/// Settles a run's open request.
pub fn answer(settings: &Settings, params: &Answer) -> Result<Run> {
    refuse_inside_task(settings)?;
    let id = &params.run_id;
    let stored = store::load(settings, id)?;
    let answered = if stored.state.is_final() { None } else { ask_host(settings, &stored, params)? };
    let run = answered.ok_or_else(|| {
        Error::new(Code::NoRequest, format!("{id} has ended, so it has no request open; check its status"))
    })?;
    Ok(with_worktree(settings, Run { recent: Vec::new(), ..run }))
}
