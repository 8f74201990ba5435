//! What each tool does: arguments in, an operation, a result out.

use std::time::Duration;

use serde_json::json;

use super::budget::BUDGET;
use super::call::{Call, Output};
use super::report::{Shape, report, wait_command, with_command};
use super::{elicit, tasks};
use crate::error::{Error, Result};
use crate::ops::{self, DEFAULT_LIMIT, DEFAULT_TAIL, End, MAX_RUNS, Order, Reply, Sender, Sent, Until, Wait};
use crate::runs::{Ask, RunId, describe};
use crate::settings;
use crate::text::head;

pub fn task(call: &Call) -> Result<Output> {
    let mut order: Order = call.arguments.all()?;
    if order.session_id.is_none() && order.cwd.is_none() {
        order.cwd = Some(call.default_folder()?);
    }
    let id = deliver(call, order)?.run.run_id;
    wait_for(call, vec![id.clone()], Until::All, None, Shape::Text)
        .map_err(|error| Error { message: format!("the task was sent as {id}, but: {error}"), ..error })
}

pub fn send(call: &Call) -> Result<Output> {
    let Sent { mut run, repeated, .. } = deliver(call, call.arguments.all()?)?;
    run.keep_recent(0);
    let mut result = json!(run);
    if repeated {
        result["note"] = "this key was used before, so nothing new was sent".into();
    }
    Ok(Output::json(&with_command(result, wait_command(call.settings, call.client, &[run], Until::All))))
}

pub fn wait(call: &Call) -> Result<Output> {
    let arguments = &call.arguments;
    let (ids, shape) = match (arguments.get::<String>("run_id"), arguments.get::<Vec<String>>("run_ids")) {
        (Some(id), None) => (vec![id], Shape::Run),
        (None, Some(ids)) => (ids, Shape::Runs),
        _ => return Err(Error::usage("give either run_id or run_ids")),
    };
    let ids = ids.into_iter().map(RunId::try_from).collect::<Result<_>>()?;
    let timeout = arguments.get("timeout_s").and_then(settings::seconds);
    wait_for(call, ids, arguments.get("until").unwrap_or_default(), timeout, shape)
}

pub fn status(call: &Call) -> Result<Output> {
    let mut run = ops::status(call.settings, &call.arguments.run_id()?)?;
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
    let run_id = call.arguments.text("run_id").map(|_| call.arguments.run_id()).transpose()?;
    Ok(Output::json(&ops::cancel(call.settings, run_id.as_ref(), call.arguments.text("session_id"))?))
}

pub fn answer(call: &Call) -> Result<Output> {
    let id = call.arguments.run_id()?;
    let reply = match (call.arguments.get("answers"), call.arguments.get("approve")) {
        (Some(answers), _) => Reply::Answers(answers),
        (None, Some(false)) => Reply::Approve(false),
        (None, Some(true)) => {
            let run = ops::status(call.settings, &id)?;
            return match &run.request {
                Some(request) if matches!(request.ask, Ask::Approval { .. }) => elicit::approve(call, &run, request),
                Some(_) => Err(Error::usage("this request is a question; give answers")),
                None => {
                    Err(Error::new("no_request", format!("{id} is {}, with no request open; wait for it", run.state)))
                }
            };
        }
        (None, None) => return Err(Error::usage("give answers for a question, or approve for an approval")),
    };
    Ok(Output::json(&json!(ops::answer(call.settings, &id, None, &reply)?)))
}

pub fn diff(call: &Call) -> Result<Output> {
    let patch = ops::diff(call.settings, &call.arguments.run_id()?, call.arguments.text("path"))?;
    let patch = String::from_utf8_lossy(&patch);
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

pub fn merge(call: &Call) -> Result<Output> {
    let discard = call.arguments.get("discard").unwrap_or(false);
    Ok(Output::json(&ops::merge(call.settings, &call.arguments.run_id()?, discard)?))
}

pub fn list_runs(call: &Call) -> Result<Output> {
    // More would not fit even with ids and states alone.
    let limit = limit(call, "limit").min(MAX_RUNS);
    Ok(Output::json(&json!({"runs": ops::list_runs(call.settings, limit, call.arguments.path("cwd"))?})))
}

pub fn list_sessions(call: &Call) -> Result<Output> {
    let (cwd, query) = (call.arguments.path("cwd"), call.arguments.text("query"));
    Ok(Output::json(&ops::list_sessions(call.settings, cwd, query, limit(call, "limit"))?))
}

pub fn read_session(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::read_session(call.settings, call.arguments.needed("session_id"), limit(call, "last"))?))
}

pub fn activity(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::activity(call.settings, call.arguments.needed("session_id"))?))
}

pub fn rename_session(Call { settings, arguments, .. }: &Call) -> Result<Output> {
    Ok(Output::json(&ops::rename_session(settings, arguments.needed("session_id"), arguments.needed("title"))?))
}

pub fn list_workspaces(call: &Call) -> Result<Output> {
    Ok(Output::json(&ops::workspaces(call.settings)?))
}

pub fn create_workspace(Call { settings, arguments, .. }: &Call) -> Result<Output> {
    let (path, create_dir) = (arguments.needed("path").as_ref(), arguments.get("create_dir").unwrap_or(true));
    Ok(Output::json(&ops::create_workspace(settings, path, arguments.text("title"), create_dir)?))
}

pub fn rename_workspace(Call { settings, arguments, .. }: &Call) -> Result<Output> {
    let (id, path) = (arguments.text("workspace_id"), arguments.path("path"));
    Ok(Output::json(&ops::rename_workspace(settings, id, path, arguments.needed("title"))?))
}

fn deliver(call: &Call, order: Order) -> Result<Sent> {
    let ceiling = Some(call.settings.max_permission);
    ops::send(
        call.settings,
        order,
        &Sender { name: call.client.sender().into(), attended: true, tether: false, ceiling },
    )
}

/// Waits within this call for as long as the client allows, or hands the wait to a client that can background it.
fn wait_for(call: &Call, ids: Vec<RunId>, until: Until, timeout: Option<Duration>, shape: Shape) -> Result<Output> {
    let in_background = call.client.takes_tasks() && timeout != Some(Duration::ZERO);
    let patience = call.client.patience(call.settings).saturating_sub(call.started.elapsed());
    let now = if in_background { Duration::ZERO } else { timeout.unwrap_or(patience).min(patience) };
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

fn limit(call: &Call, name: &str) -> usize {
    call.arguments.get(name).unwrap_or(DEFAULT_LIMIT)
}
