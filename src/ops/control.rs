//! Acting on work under way: cancelling it and answering it.

use super::look::{ask_host, orphan, with_worktree};
use super::refuse_inside_task;
use crate::error::{Code, Error, Result};
use crate::hosts;
use crate::runs::{Run, store};
use crate::settings::Settings;
use crate::wire::{Answer, Cancel, Cancelled, RunOrSession};

pub fn cancel(settings: &Settings, params: &Cancel) -> Result<Cancelled> {
    let RunOrSession::Run(id) = &params.what else { return Ok(hosts::ask_onlooker(settings, params)?.result) };
    let stored = store::load(settings, id)?;
    let has_work = !stored.state.is_final() || params.jobs_only && !stored.jobs_left.is_empty();
    if has_work && let Some(result) = ask_host(settings, &stored, params)? {
        return Ok(result);
    }
    let Run { run_id, session_id, state, .. } = orphan(settings, id)?;
    let jobs_stopped = params.jobs_only.then(Vec::new);
    Ok(Cancelled {
        run_id: Some(run_id),
        session_id,
        state: Some(state),
        cancelled: Vec::new(),
        jobs_stopped,
        queued: None,
    })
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
