//! Asking the user, through the client's own dialog, whether to grant an approval. A model can open the dialog, but the
//! answer arrives beside a call's arguments, where no model can put it.

use std::time::Duration;

use serde_json::{Value, json};

use super::call::{Call, Output};
use crate::error::{Code, Error, Result};
use crate::ops;
use crate::runs::{Request, Run, describe};
use crate::settings::{Backend, Settings};
use crate::text::printable;
use crate::wire::{Answer, Decision};

/// The user's decision on `request`, carried out; or a result that has the client ask and then call again.
pub fn approve(call: &Call, run: &Run, request: &Request) -> Result<Output> {
    let response = if !call.client.shows_forms() {
        Value::Null
    } else if !call.client.is_modern() {
        call.server.ask("elicitation/create", form(run, request), call.interrupt, Duration::MAX).unwrap_or_default()
    } else if let Some(response) = call.params["inputResponses"].get(&request.id) {
        response.clone()
    } else {
        let requests = input_requests(run, request);
        let result = json!({"resultType": "input_required", "inputRequests": requests, "requestState": request.id});
        return Ok(Output::Protocol(result));
    };
    let answered = carry_out(call.settings, run, request, &response)?.ok_or_else(|| needs_person(run, request))?;
    Ok(Output::json(&answered))
}

/// The modern form. Its key is the request's id, so that an answer to one request can never settle the next.
pub fn input_requests(run: &Run, request: &Request) -> Value {
    json!({&request.id: {"method": "elicitation/create", "params": form(run, request)}})
}

/// Settles the request as the dialog was answered; `None` if it was dismissed, as unattended clients do.
pub fn carry_out(settings: &Settings, run: &Run, request: &Request, response: &Value) -> Result<Option<Run>> {
    let granted = match response["action"].as_str() {
        // Some clients accept a form on the user's behalf, with nothing filled in.
        Some("accept") => response["content"]["allow"] == true,
        Some("decline") => false,
        _ => return Ok(None),
    };
    let answer = Answer {
        run_id: run.run_id.clone(),
        request_id: Some(request.id.clone()),
        decision: Decision::Approve(granted),
    };
    ops::answer(settings, &answer).map(Some)
}

fn form(run: &Run, request: &Request) -> Value {
    json!({
        "message": printable(&format!("{}\n\nFor the session that began in {}", describe::request(request), run.cwd)),
        "requestedSchema": {
            "type": "object",
            "properties": {"allow": {"type": "boolean", "title": "Allow this once", "default": false}},
            "required": ["allow"],
        },
    })
}

fn needs_person(run: &Run, request: &Request) -> Error {
    let window = if run.backend == Backend::Host { "in the Harness window, or " } else { "" };
    Error::new(
        Code::NeedsPerson,
        format!(
            "only the user can grant this, and the request is still open. Ask them to answer {window}in a terminal \
             with `dsh-baton answer {} --request {} --approve`; or refuse it with approve:false",
            run.run_id, request.id
        ),
    )
}
