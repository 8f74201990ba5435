//! The end of a wait, worded for a model: what came of it, and what to do next.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::batch;
use super::budget::{self, BUDGET};
use super::call::Output;
use super::client::Client;
use crate::ops::{End, Waited};
use crate::runs::{Request, Run, describe};
use crate::settings::Settings;
use crate::sys;
use crate::text::{clip, head, shell_word};
use crate::wire::Until;

/// How much of a request `dsh_task` shows. The dialog that can grant one shows all of it.
const MAX_REQUEST_BYTES: usize = 8000;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Plain text, for `dsh_task`.
    Text,
    Run,
    Runs,
    /// Plain text, for a `dsh_wait` on a batch.
    Batch,
}

pub fn report(settings: &Settings, client: &Client, shape: Shape, until: Until, waited: &Waited) -> Output {
    let command = wait_command(settings, client, &waited.runs, until);
    let text = match (shape, &waited.runs[0].batch_id) {
        (Shape::Text | Shape::Batch, Some(id)) => {
            let command = command.and_then(|_| command_for(settings, client, &id.to_string()));
            let word = if waited.end == End::Finished { batch::in_words } else { batch::so_far };
            word(id, &waited.runs, command)
        }
        (Shape::Text | Shape::Batch, None) => in_words(&waited.runs[0], command),
        (Shape::Run | Shape::Runs, _) => {
            let mut result = json!(waited.result(shape == Shape::Runs));
            if waited.end == End::NeedsCaller || waited.runs.iter().any(Run::waits_for_jobs_alone) {
                result["next"] = next_step(&waited.runs).into();
            }
            budget::fit(&with_command(result, command))
        }
    };
    Output::Text { text, is_error: waited.runs.iter().all(|run| run.state.is_unsuccessful()) }
}

/// A command that waits for the unfinished among `runs` from any shell, whatever its variables.
pub fn wait_command(settings: &Settings, client: &Client, runs: &[Run], until: Until) -> Option<String> {
    let ids: Vec<_> = runs.iter().filter(|run| !run.state.is_final()).map(|run| run.run_id.to_string()).collect();
    let any = if until == Until::Any && ids.len() > 1 { "--any " } else { "" };
    command_for(settings, client, &format!("{any}{}", ids.join(" "))).filter(|_| !ids.is_empty())
}

/// That command with these operands, unless the client cannot use one.
pub fn command_for(settings: &Settings, client: &Client, operands: &str) -> Option<String> {
    let [home, binary] = [&settings.home, &settings.binary].map(|path| shell_word(&sys::shell_path(path)));
    (!client.is_codex()).then(|| format!("DSH_BATON_HOME={home} {binary} wait --until-needed {operands}"))
}

pub fn with_command(mut result: Value, command: Option<String>) -> Value {
    if let Some(command) = command {
        result["wait_command"] = command.into();
    }
    result
}

pub fn request_in_words(request: &Request) -> String {
    clip(&describe::request(request), MAX_REQUEST_BYTES).into()
}

fn next_step(runs: &[Run]) -> String {
    if runs.iter().any(|run| run.request.is_some()) {
        "settle the request with dsh_answer, then wait again".into()
    } else if runs.iter().any(|run| run.parked) {
        "the session's queue has stopped: send it a message to start it again, or dsh_cancel the parked run".into()
    } else if let Some(run) = runs.iter().find(|run| run.waits_for_jobs_alone()) {
        format!("wait again; {}", describe::how_to_stop_jobs(&run.run_id))
    } else {
        "still running, so do not send it again: call dsh_wait with this run_id".into()
    }
}

fn in_words(run: &Run, command: Option<String>) -> String {
    let mut lines = describe::findings(run);
    lines.extend((!run.phase.is_empty()).then(|| format!("phase: {}", run.phase)));
    lines.extend(run.request.iter().map(request_in_words));
    if !run.state.is_final() {
        lines.push(format!("next: {}", next_step(std::slice::from_ref(run))));
        lines.extend(command.map(|command| format!("wait_command: {command}")));
    }
    lines.extend([
        format!("cwd: {}", run.cwd),
        format!("run_id: {}", run.run_id),
        format!("session_id: {}", run.session_id),
        format!("state: {}", run.state),
        describe::place(run.backend).into(),
    ]);
    let footer = lines.join("\n");
    let (reply, mark) = (&run.answer(), if run.reply_cut { describe::CUT } else { "" });
    let part = head(reply, BUDGET.saturating_sub(footer.len() + 100));
    match (part.len(), reply.len()) {
        (_, 0) => footer,
        (shown, all) if shown == all => format!("{reply}{mark}\n\n{footer}"),
        (shown, all) => {
            format!("{part}\n\n[cut at {shown} of {all} bytes; the rest: dsh_status with offset {shown}]\n{footer}")
        }
    }
}
