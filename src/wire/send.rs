//! `send`, which starts a run.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Environment, Mode, Options, method};
use crate::empty::is_empty;
use crate::error::{Error, Result};
use crate::runs::{Run, RunId};
use crate::settings::Permission;

#[derive(Deserialize, Serialize)]
pub struct Send {
    /// The sender's choice, so that a send which is repeated after a lost connection starts one run at most.
    pub run_id: RunId,
    pub message: String,
    #[serde(flatten)]
    pub target: Target,
    pub mode: Option<Mode>,
    #[serde(flatten)]
    pub options: Options,
    /// For the caption in Harness's chat.
    pub sender: String,
    /// Whether an approval or question would reach anybody.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub attended: bool,
    #[serde(default, skip_serializing_if = "is_empty", rename = "tether")]
    pub cancel_on_disconnect: bool,
    pub max_permission: Option<Permission>,
    /// How long background jobs alone may keep the run waiting.
    pub jobs_s: f64,
    pub account: Option<bool>,
    /// This program, which the plugin runs for all that needs git.
    pub binary: Option<String>,
    /// The folder is a worktree whose files are still coming. A host that would not wait for them refuses this.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub in_worktree: bool,
    pub environment: Option<Environment>,
}
method!(Send, "send", ticket: true, Run);

/// Where a message goes: to a session, or to a new one in a folder or workspace.
#[derive(Clone, Deserialize, Serialize)]
pub enum Target {
    #[serde(rename = "session_id")]
    Session(String),
    #[serde(rename = "cwd")]
    Folder(PathBuf),
    #[serde(rename = "workspace_id")]
    Workspace(String),
}

impl Target {
    /// The one target that a caller has named, or with none, what `default` gives.
    pub fn choose(
        session: Option<String>,
        folder: Option<PathBuf>,
        workspace: Option<String>,
        default: impl FnOnce() -> Result<Option<PathBuf>>,
    ) -> Result<Self> {
        let wrong =
            || Error::usage("give exactly one of a session, a folder and a workspace (session_id, cwd, workspace_id)");
        match (session, folder, workspace) {
            (Some(id), None, None) => Ok(Self::Session(id)),
            (None, Some(path), None) => Ok(Self::Folder(path)),
            (None, None, Some(id)) => Ok(Self::Workspace(id)),
            (None, None, None) => default()?.map(Self::Folder).ok_or_else(wrong),
            _ => Err(wrong()),
        }
    }
}
