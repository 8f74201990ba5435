//! The tasks extension: a wait that the client keeps in the background. Each is a file in `tasks/`, since after a
//! restart the client asks a new server process about it.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::Output;
use super::client::Client;
use super::elicit;
use super::report::{Shape, report};
use super::rpc::{Fault, INTERNAL_ERROR, INVALID_PARAMS};
use super::server::Server;
use crate::error::{Error, Result};
use crate::interrupt::Interrupt;
use crate::ops::{self, End, Wait};
use crate::runs::{Ask, Named, RunId, describe, store};
use crate::settings::Settings;
use crate::wire::Until;
use crate::{files, ids, time};

const FORMAT: u32 = 1;
/// The least that Claude Code honours.
const POLL_MS: u64 = 250;

#[derive(Deserialize, Serialize)]
struct Task {
    format: u32,
    id: String,
    run_ids: Vec<RunId>,
    until: Until,
    shape: Shape,
    created_at: u64,
    timeout_at: Option<u64>,
    /// Requests whose dialog the user has closed without an answer.
    dismissed: Vec<String>,
    /// The fields of its last state, once it has one, which never changes again.
    ended: Option<Value>,
}

/// Starts a task for `wait`, and gives the result that stands in for the tool's.
pub fn start(settings: &Settings, wait: Wait, shape: Shape) -> Result<Output> {
    let now = time::now();
    let batch_id =
        store::load(settings, &wait.ids[0])?.batch_id.filter(|_| matches!(shape, Shape::Text | Shape::Batch));
    let subject = batch_id.map_or_else(|| wait.ids[0].to_string(), |id| id.to_string());
    let task = Task {
        format: FORMAT,
        // The client tells its model this id and nothing else, and the model may want to steer or cancel the run.
        id: format!("{subject}-{}", ids::random(8)),
        timeout_at: wait.timeout.map(|timeout| now + timeout.as_millis() as u64),
        run_ids: wait.ids,
        until: wait.until,
        shape,
        created_at: now,
        dismissed: Vec::new(),
        ended: None,
    };
    task.save(settings)?;
    Ok(Output::Protocol(task.shown(json!({"resultType": "task", "status": "working"}))))
}

pub fn answer(server: &Server, client: &Client, method: &str, params: &Value) -> std::result::Result<Value, Fault> {
    let internal = |error: Error| Fault::new(INTERNAL_ERROR, error.message);
    let settings = server.settings.as_ref().map_err(|error| internal(error.clone()))?;
    let task = params["taskId"].as_str().and_then(|id| Task::load(settings, id));
    let mut task = task.ok_or_else(|| Fault::new(INVALID_PARAMS, "there is no such task; list the runs instead"))?;
    match method {
        "tasks/get" => task.look(settings, client).map(|state| task.shown(state)),
        "tasks/update" => task.update(settings, &params["inputResponses"]).map(|()| json!({})),
        _ => task.cancel(settings).map(|()| json!({})),
    }
    .map_err(internal)
}

impl Task {
    fn look(&mut self, settings: &Settings, client: &Client) -> Result<Value> {
        if let Some(ended) = &self.ended {
            return Ok(ended.clone());
        }
        let mut wait =
            Wait { ids: self.run_ids.clone(), until: self.until, timeout: Some(Duration::ZERO), until_needed: false };
        let now = ops::wait(settings, &wait, &Interrupt::new(), |_, _| {})?;
        let requests = now.runs.iter().filter_map(|run| Some((run, run.new_request()?)));
        let (for_user, for_model): (Vec<_>, Vec<_>) = requests.partition(|(_, request)| {
            matches!(request.ask, Ask::Approval { .. }) && client.shows_forms() && !self.dismissed.contains(&request.id)
        });
        if now.end == End::StillGoing && for_model.is_empty() && self.timeout_at.is_none_or(|at| time::now() < at) {
            return Ok(match for_user.first() {
                Some((run, request)) => {
                    json!({"status": "input_required", "inputRequests": elicit::input_requests(run, request)})
                }
                None => json!({"status": "working", "statusMessage": describe::progress(&now.runs, 0)}),
            });
        }
        // This second look marks the requests as reported, which only one that reaches the model may do.
        wait.until_needed = true;
        let waited = ops::wait(settings, &wait, &Interrupt::new(), |_, _| {})?;
        let mut result = report(settings, client, self.shape, self.until, &waited).into_result();
        result["resultType"] = "complete".into();
        self.end(settings, json!({"status": "completed", "result": result}))
    }

    fn update(&mut self, settings: &Settings, responses: &Value) -> Result<()> {
        for id in &self.run_ids {
            let run = ops::status(settings, id)?;
            let Some((request, response)) =
                run.request.as_ref().and_then(|request| Some((request, responses.get(&request.id)?)))
            else {
                continue;
            };
            if elicit::carry_out(settings, &run, request, response)?.is_none() {
                self.dismissed.push(request.id.clone());
            }
        }
        self.save(settings)
    }

    /// Stopping a `dsh_task` stops its run or batch. Stopping a `dsh_wait` only stops the waiting.
    fn cancel(&mut self, settings: &Settings) -> Result<()> {
        if self.ended.is_none() {
            if self.shape == Shape::Text {
                let first = ops::status(settings, &self.run_ids[0])?;
                let named = first.batch_id.map_or(Named::Run(first.run_id), Named::Batch);
                ops::cancel(settings, Some(named), None, false)?;
            }
            self.end(settings, json!({"status": "cancelled"}))?;
        }
        Ok(())
    }

    fn end(&mut self, settings: &Settings, mut state: Value) -> Result<Value> {
        state["lastUpdatedAt"] = time::iso(time::now()).into();
        self.ended = Some(state.clone());
        // The result matters more than its copy, which a later look could make again.
        let _ = self.save(settings);
        Ok(state)
    }

    fn shown(&self, mut state: Value) -> Value {
        if state["lastUpdatedAt"].is_null() {
            state["lastUpdatedAt"] = time::iso(time::now()).into();
        }
        (state["taskId"], state["createdAt"]) = (json!(self.id), time::iso(self.created_at).into());
        (state["ttlMs"], state["pollIntervalMs"]) = (Value::Null, POLL_MS.into());
        state
    }

    fn load(settings: &Settings, id: &str) -> Option<Self> {
        // A task's id has the form of a run's or a batch's, and is as safe in a path.
        Named::parse(id).ok()?;
        files::read_record(&path_of(settings, id), FORMAT).ok()?
    }

    fn save(&self, settings: &Settings) -> Result<()> {
        files::write_json(&path_of(settings, &self.id), self)
    }
}

fn path_of(settings: &Settings, id: &str) -> PathBuf {
    settings.home.join("tasks").join(format!("{id}.json"))
}
