//! What each tool does: arguments in, an operation, a result out.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;

use super::budget::{BUDGET, WHOLE_OUTPUT};
use super::call::{Call, Output};
use super::report::{Shape, command_for, report, wait_command, with_command};
use super::{batch, elicit, merge, tasks};
use crate::error::{Code, Error, Result};
use crate::git;
use crate::ops::{self, DEFAULT_TAIL, Diff, DiffOptions, End, MAX_RUNS, Sent, Task, Wait};
use crate::runs::{Ask, Named, RunId, describe};
use crate::settings;
use crate::text::head;
use crate::wire::{self, Answer, Decision, ListRuns, Target, Until};

pub fn task(call: &Call) -> Result<Output> {
    let task = task_of(call, "task", || call.default_folder().map(Some))?;
    let (sent_as, ids) = match call.arguments.get("tasks") {
        Some(tasks) => {
            let sent = ops::send_batch(call.settings, batch::from_arguments(call, tasks, task), &call.sender())?;
            (sent.id.to_string(), sent.runs)
        }
        None => {
            let id = ops::send(call.settings, task, &call.sender())?.run.run_id;
            (id.to_string(), vec![id])
        }
    };
    wait_for(call, ids, Until::All, None, Shape::Text)
        .map_err(|error| Error { message: format!("the task was sent as {sent_as}, but: {error}"), ..error })
}

pub fn send(call: &Call) -> Result<Output> {
    const REPEATED: &str = "this key was used before, so nothing new was sent";
    let task = task_of(call, "message", || Ok(None))?;
    if let Some(tasks) = call.arguments.get("tasks") {
        let sent = ops::send_batch(call.settings, batch::from_arguments(call, tasks, task), &call.sender())?;
        let mut result = json!({"batch_id": sent.id, "tasks": sent.runs.len()});
        if sent.repeated {
            result["note"] = REPEATED.into();
        }
        return Ok(Output::json(&with_command(result, command_for(call.settings, call.client, &sent.id.to_string()))));
    }
    let Sent { mut run, repeated, .. } = ops::send(call.settings, task, &call.sender())?;
    run.keep_recent(0);
    let mut result = json!(run);
    if repeated {
        result["note"] = REPEATED.into();
    }
    Ok(Output::json(&with_command(result, wait_command(call.settings, call.client, &[run], Until::All))))
}

pub fn wait(call: &Call) -> Result<Output> {
    let wire::Wait { run_ids, until, timeout_s, .. } = call.arguments.all()?;
    let is_list = run_ids.is_some();
    let names = merge::run_ids(call)?;
    let shape = match names[..] {
        [Named::Batch(_)] => Shape::Batch,
        _ if is_list => Shape::Runs,
        _ => Shape::Run,
    };
    wait_for(call, Named::all_runs(call.settings, &names)?, until, timeout_s.and_then(settings::seconds), shape)
}

pub fn status(call: &Call) -> Result<Output> {
    let mut run = match Named::parse(call.arguments.needed("run_id"))? {
        Named::Run(id) => ops::status(call.settings, &id)?,
        Named::Batch(id) => {
            let text = batch::in_words(&id, &ops::batch_status(call.settings, &id)?.runs, None);
            return Ok(Output::Text { text, is_error: false });
        }
    };
    let is_paged = call.arguments.get("offset").unwrap_or(0_usize) > 0 || run.answer().len() > WHOLE_OUTPUT;
    if let Some(output) = run.output.take_if(|_| is_paged) {
        run.reply = output.to_string();
    }
    let offset = head(&run.reply, call.arguments.get("offset").unwrap_or(0)).len();
    run.reply.drain(..offset);
    run.keep_recent(call.arguments.get("tail").unwrap_or(if offset > 0 { 0 } else { DEFAULT_TAIL }));
    let mut result = json!(run);
    if offset > 0 {
        result["offset"] = offset.into();
    }
    Ok(Output::json(&result))
}

pub fn cancel(call: &Call) -> Result<Output> {
    let named = call.arguments.text("run_id").map(Named::parse).transpose()?;
    let jobs_only = call.arguments.get("jobs_only").unwrap_or(false);
    Ok(Output::json(&ops::cancel(call.settings, named, call.arguments.text("session_id"), jobs_only)?))
}

pub fn answer(call: &Call) -> Result<Output> {
    let id = call.arguments.run_id()?;
    let decision = match (call.arguments.get("answers"), call.arguments.get("approve")) {
        (Some(answers), _) => Decision::Answers(answers),
        (None, Some(false)) => Decision::Approve(false),
        (None, Some(true)) => {
            let run = ops::status(call.settings, &id)?;
            return match &run.request {
                Some(request) if matches!(request.ask, Ask::Approval { .. }) => elicit::approve(call, &run, request),
                Some(_) => Err(Error::usage("this request is a question; give answers")),
                None => Err(Error::new(
                    Code::NoRequest,
                    format!("{id} is {}, with no request open; wait for it", run.state),
                )),
            };
        }
        (None, None) => return Err(Error::usage("give answers for a question, or approve for an approval")),
    };
    Ok(Output::json(&ops::answer(call.settings, &Answer { run_id: id, request_id: None, decision })?))
}

pub fn diff(call: &Call) -> Result<Output> {
    let options = DiffOptions { path: call.arguments.text("path"), own: call.arguments.get("own").unwrap_or(false) };
    let Diff { patch, notes } = ops::diff(call.settings, &merge::run_ids(call)?, &options)?;
    let notes: String = notes.iter().map(|note| format!("[{note}]\n")).collect();
    let patch = notes + &String::from_utf8_lossy(&git::without_binary_data(&patch));
    let start = head(&patch, call.arguments.get("offset").unwrap_or(0)).len();
    let page = head(&patch[start..], BUDGET - 100);
    let text = if start + page.len() < patch.len() {
        let page = page.rfind('\n').map_or(page, |end| &page[..=end]);
        let next = start + page.len();
        format!("{page}\n[cut at {next} of {} bytes; the rest: dsh_diff with offset {next}]", patch.len())
    } else if page.is_empty() {
        if patch.is_empty() { "no files changed" } else { "the patch ends before that offset" }.into()
    } else {
        page.into()
    };
    Ok(Output::Text { text, is_error: false })
}

pub fn list_runs(call: &Call) -> Result<Output> {
    let mut params: ListRuns = call.arguments.all()?;
    // More would not fit even with ids and states alone.
    params.limit = params.limit.map(|limit| limit.min(MAX_RUNS));
    Ok(Output::json(&ops::list_runs(call.settings, &params)?))
}

pub fn list_sessions(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::list_sessions(call.settings, call.arguments.all()?)?))
}

pub fn read_session(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::read_session(call.settings, call.arguments.all()?)?))
}

pub fn activity(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::activity(call.settings, call.arguments.all()?)?))
}

pub fn rename_session(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::rename_session(call.settings, call.arguments.all()?)?))
}

pub fn create_workspace(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::create_workspace(call.settings, &call.arguments.all()?)?))
}

pub fn rename_workspace(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::rename_workspace(call.settings, &call.arguments.all()?)?))
}

pub fn list_workspaces(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::workspaces(call.settings)?))
}

/// The task in the argument called `message`. `default` gives the folder for a call that names no target.
fn task_of(call: &Call, message: &str, default: impl FnOnce() -> Result<Option<PathBuf>>) -> Result<Task> {
    let arguments = &call.arguments;
    if arguments.text(message).is_none() && arguments.get::<Vec<IgnoredAny>>("tasks").is_none() {
        return Err(Error::usage(format!("this tool needs the argument {message}, or tasks")));
    }
    Ok(Task {
        message: arguments.needed(message).into(),
        target: Target::choose(
            arguments.get("session_id"),
            arguments.get("cwd"),
            arguments.get("workspace_id"),
            default,
        )?,
        mode: arguments.get("mode"),
        options: arguments.all()?,
    })
}

/// Waits within this call for as long as the client allows, or hands the wait to a client that can background it.
fn wait_for(call: &Call, ids: Vec<RunId>, until: Until, timeout: Option<Duration>, shape: Shape) -> Result<Output> {
    let in_background = call.client.takes_tasks() && timeout != Some(Duration::ZERO);
    let longest = call.client.longest_wait(call.settings).saturating_sub(call.started.elapsed());
    let now = if in_background { Duration::ZERO } else { timeout.unwrap_or(longest).min(longest) };
    let wait = Wait { ids, until, timeout: Some(now), until_needed: true };
    let (mut count, mut said) = (0, String::new());
    let waited = ops::wait(call.settings, &wait, call.interrupt, |runs, changed| {
        let message = describe::progress(runs, changed);
        if message != said {
            count += 1;
            call.progress(count, &message);
            said = message;
        }
    })?;
    if in_background && waited.end == End::StillGoing {
        return tasks::start(call.settings, Wait { timeout, ..wait }, shape);
    }
    Ok(report(call.settings, call.client, shape, until, &waited))
}
