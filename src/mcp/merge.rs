//! `dsh_merge` and `dsh_undo`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::budget;
use super::call::{Call, Output};
use super::report::{wait_command, with_command};
use crate::error::{Code, Error, Result};
use crate::ops::{self, MergeOptions, OneOrMany, Resolving};
use crate::runs::Named;
use crate::settings::Permission;
use crate::wire::Until;

pub fn merge(call: &Call) -> Result<Output> {
    let (ids, is_set) = (run_ids(call)?, |name| call.arguments.get(name).unwrap_or(false));
    let into: Option<PathBuf> = call.arguments.get("into");
    if let Some(into) = &into {
        may_write(call)?;
        if !into.is_absolute() {
            return Err(Error::usage("into is a relative path; give the folder's absolute path"));
        }
    }
    let options = MergeOptions { force: is_set("force"), markers: is_set("markers"), into };
    let results = match [is_set("discard"), is_set("resolve"), options.markers || options.into.is_some()] {
        [false, true, false] => return resolve(call, &ids, options.force),
        [true, false, false] => ops::discard(call.settings, &ids)?,
        [false, false, _] => ops::merge(call.settings, &ids, &options)?,
        _ => return Err(Error::usage("discard and resolve go neither together nor with markers or into")),
    };
    Ok(output(call, &results, results.iter().all(|result| result.refusal.is_some())))
}

pub fn undo(call: &Call) -> Result<Output> {
    may_write(call)?;
    let results = ops::undo(call.settings, &run_ids(call)?, call.arguments.get("force").unwrap_or(false))?;
    Ok(output(call, &results, results.iter().all(|result| result.refusal.is_some())))
}

/// The argument `run_id` or `run_ids`.
pub fn run_ids(call: &Call) -> Result<Vec<Named>> {
    match (call.arguments.get::<String>("run_id"), call.arguments.get::<Vec<String>>("run_ids")) {
        (Some(id), None) => Ok(vec![Named::parse(&id)?]),
        (None, Some(ids)) if !ids.is_empty() => Named::parse_all(&ids),
        _ => Err(Error::usage("give either run_id or run_ids")),
    }
}

/// Returns at once, since a worker may take longer than a client waits.
fn resolve(call: &Call, ids: &[Named], force: bool) -> Result<Output> {
    let Resolving { sent, passed_over } = ops::resolve(call.settings, ids, force, &call.sender())?;
    let runs: Vec<_> = sent.into_iter().map(|sent| sent.run).collect();
    let mut result = json!({"runs": runs, "next": "call dsh_wait with these run_ids"});
    if !passed_over.is_empty() {
        result["passed_over"] = passed_over.into();
    }
    Ok(Output::json(&with_command(result, wait_command(call.settings, call.client, &runs, Until::All))))
}

fn may_write(call: &Call) -> Result<()> {
    if call.settings.max_permission != Permission::ReadOnly {
        return Ok(());
    }
    let message =
        "this writes to the checkout, and DSH_BATON_MAX_PERMISSION is read-only; ask the user to run it in a shell";
    Err(Error::new(Code::PermissionCeiling, message))
}

fn output<T: Serialize>(call: &Call, results: &[T], is_error: bool) -> Output {
    let result = OneOrMany::of(results, call.arguments.run_id().is_err());
    Output::Text { text: budget::fit(&json!(result)), is_error }
}
