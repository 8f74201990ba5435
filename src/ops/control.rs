//! Acting on work under way: cancelling it and answering it.

use serde::Serialize;
use serde_json::{Value, json};

use super::look::{ask_host, orphan, with_worktree};
use super::refuse_inside_task;
use crate::error::{Error, Result};
use crate::hosts::{self, Request};
use crate::runs::{Run, RunId, store};
use crate::settings::Settings;

/// What settles a request.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    /// Refusing also declines a question.
    Approve(bool),
    /// One for each question, in order.
    Answers(Vec<String>),
}

/// Cancels the run or the session that is given. The result lists the runs that it ended and the messages still queued.
pub fn cancel(settings: &Settings, run_id: Option<&RunId>, session_id: Option<&str>) -> Result<Value> {
    match (run_id, session_id) {
        (Some(id), None) => cancel_run(settings, id),
        (None, Some(id)) => {
            Ok(hosts::ask_holder(settings, Request::change("cancel", json!({"session_id": id})))?.result)
        }
        _ => Err(Error::usage("give either a run or a session (run_id, session_id)")),
    }
}

/// Settles a run's open request. With `request_id` it is refused if another has taken that one's place.
pub fn answer(settings: &Settings, id: &RunId, request_id: Option<&str>, reply: &Reply) -> Result<Run> {
    refuse_inside_task(settings)?;
    let mut params = json!(reply);
    (params["run_id"], params["request_id"]) = (json!(id), json!(request_id));
    let stored = store::load(settings, id)?;
    let answered =
        if stored.state.is_final() { None } else { ask_host(settings, &stored, &Request::change("answer", params))? };
    let run = answered.ok_or_else(|| {
        Error::new("no_request", format!("{id} has ended, so it has no request open; check its status"))
    })?;
    Ok(with_worktree(settings, Run { recent: Vec::new(), ..run }))
}

fn cancel_run(settings: &Settings, id: &RunId) -> Result<Value> {
    let stored = store::load(settings, id)?;
    if !stored.state.is_final()
        && let Some(result) = ask_host(settings, &stored, &Request::change("cancel", json!({"run_id": id})))?
    {
        return Ok(result);
    }
    let Run { session_id, state, .. } = orphan(settings, id)?;
    Ok(json!({"run_id": id, "session_id": session_id, "state": state, "cancelled": []}))
}
