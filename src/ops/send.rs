//! Sending a message, which starts a run.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::key::Key;
use super::{folder, look, refuse_inside_task, workspaces};
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::hosts::{self, Answer, Connection, Request};
use crate::runs::{Run, RunId, store};
use crate::settings::{Permission, Settings};
use crate::{ids, text};

pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// A message, where it goes, and the send options.
#[derive(Default, Deserialize, Serialize)]
pub struct Order {
    #[serde(alias = "task")]
    pub message: String,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub workspace_id: Option<String>,
    pub mode: Option<Mode>,
    pub title: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub preset: Option<String>,
    pub permission: Option<Permission>,
    pub deadline_s: Option<f64>,
    #[serde(default, skip_serializing)]
    pub worktree: bool,
    #[serde(skip_serializing)]
    pub key: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Followup,
    Steer,
}

/// What the front end knows of whoever is sending.
pub struct Sender {
    /// For the caption in Harness's chat.
    pub name: String,
    /// Whether an approval or question would reach anybody.
    pub attended: bool,
    /// Whether the run is to be cancelled if this process ends first.
    pub tether: bool,
    pub ceiling: Option<Permission>,
}

pub struct Sent {
    pub run: Run,
    /// The key had been used before, so nothing new was sent.
    pub repeated: bool,
    /// Dropping this cancels a tethered run that has not ended.
    pub _tether: Option<Connection>,
}

pub fn send(settings: &Settings, mut order: Order, sender: &Sender) -> Result<Sent> {
    refuse_inside_task(settings)?;
    check(&order)?;
    order.cwd = order.cwd.as_deref().map(folder).transpose()?;
    let target = json!([order.session_id, order.cwd, order.workspace_id]).to_string();
    let key = order.key.as_deref().map(|key| Key::hold(settings, &target, key)).transpose()?;
    let id = key.as_ref().map_or_else(RunId::new, |key| key.run_id.clone());
    if store::has(settings, &id) {
        return Ok(Sent { run: look::status(settings, &id)?, repeated: true, _tether: None });
    }

    let worktree = order.worktree.then(|| move_to_worktree(settings, &mut order)).transpose()?;
    let Answer { result, connection } = deliver(settings, &id, &order, sender).inspect_err(|_| {
        // Nothing has happened in it, and the send's own error is the one to report.
        let _ = worktree.filter(|_| !store::has(settings, &id)).map(|worktree| worktree.discard(settings));
    })?;
    Ok(Sent {
        run: look::with_worktree(settings, result),
        repeated: false,
        _tether: sender.tether.then_some(connection),
    })
}

/// The plugin checks these too, but a mistake should not have to start a Harness to be found.
fn check(order: &Order) -> Result<()> {
    if order.message.len() > MAX_MESSAGE_BYTES {
        return Err(Error::new(
            "too_large",
            "the message is larger than 4 MiB; put it in a file, and name the file in the message",
        ));
    }
    if order.message.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Error::usage("the message is blank; say what Harness should do"));
    }
    let targets = [order.session_id.is_some(), order.cwd.is_some(), order.workspace_id.is_some()];
    if targets.iter().filter(|given| **given).count() != 1 {
        return Err(Error::usage(
            "give exactly one of a session, a folder and a workspace (session_id, cwd, workspace_id)",
        ));
    }
    if order.worktree && order.session_id.is_some() {
        return Err(Error::usage(
            "only a new session can start a worktree; leave that out, and this one stays where it is",
        ));
    }
    Ok(())
}

fn move_to_worktree(settings: &Settings, order: &mut Order) -> Result<Worktree> {
    let origin = match (order.cwd.take(), order.workspace_id.take()) {
        (Some(cwd), _) => cwd,
        (None, id) => workspace_folder(settings, &id.unwrap_or_default())?,
    };
    // The name shows in the sidebar, and in the branch.
    let project = origin
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let name = format!("{}-{}", text::head(&project, 24), ids::random(6));
    let worktree = Worktree::create(settings, &origin, name.trim_start_matches('-'))?;
    order.cwd = Some(worktree.cwd());
    Ok(worktree)
}

fn workspace_folder(settings: &Settings, id: &str) -> Result<PathBuf> {
    let listed = workspaces(settings)?;
    let found = listed["workspaces"].as_array().into_iter().flatten().find(|workspace| workspace["workspace_id"] == id);
    let unknown =
        || Error::new("unknown_workspace", format!("there is no workspace {id}; list the workspaces to find it"));
    folder(found.and_then(|workspace| workspace["path"].as_str()).ok_or_else(unknown)?.as_ref())
}

/// The id is ours, so a send that is repeated after a lost connection still starts one run at most.
fn deliver(settings: &Settings, id: &RunId, order: &Order, sender: &Sender) -> Result<Answer<Run>> {
    let mut params = json!(order);
    let terms = [
        ("run_id", json!(id)),
        ("sender", json!(sender.name)),
        ("attended", json!(sender.attended)),
        ("tether", json!(sender.tether)),
        ("max_permission", json!(sender.ceiling)),
        ("jobs_s", json!(settings.jobs.as_secs_f64())),
        ("account", json!(settings.account)),
        ("binary", json!(settings.binary.to_str())),
    ];
    for (name, value) in terms {
        params[name] = value;
    }
    let request = Request::change("send", params);
    if order.session_id.is_some() { hosts::ask_holder(settings, request) } else { hosts::ask(settings, &request) }
}
