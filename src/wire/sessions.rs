//! The methods for sessions and workspaces.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::method;
use crate::empty::is_empty;
use crate::runs::RunId;

#[derive(Deserialize, Serialize)]
pub struct ListSessions {
    pub cwd: Option<PathBuf>,
    pub query: Option<String>,
    pub limit: Option<usize>,
}
method!(ListSessions, "list_sessions", ticket: false, SessionList);

#[derive(Deserialize, Serialize)]
pub struct SessionList {
    pub sessions: Vec<Session>,
}

#[derive(Deserialize, Serialize)]
pub struct Session {
    pub session_id: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub title: String,
    pub cwd: String,
    pub running: bool,
    pub updated_at: String,
}

#[derive(Deserialize, Serialize)]
pub struct ReadSession {
    pub session_id: String,
    pub last: Option<usize>,
}
method!(ReadSession, "read_session", ticket: false, Transcript);

#[derive(Deserialize, Serialize)]
pub struct Transcript {
    pub session_id: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub cwd: String,
    pub archived: bool,
    /// How many messages it has, of which these are the last.
    pub total: usize,
    pub messages: Vec<Message>,
}

#[derive(Deserialize, Serialize)]
pub struct Message {
    pub role: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sender: Option<String>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub tools: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Activity {
    pub session_id: String,
}
method!(Activity, "activity", ticket: false, SessionActivity);

#[derive(Deserialize, Serialize)]
pub struct SessionActivity {
    pub session_id: String,
    pub running: bool,
    pub runs: Vec<RunId>,
    pub queued: Vec<Queued>,
    pub subagents: Vec<Subagent>,
    pub jobs: Vec<Job>,
    pub archived: bool,
}

/// A message in a session's queue. One that a person typed has no run.
#[derive(Deserialize, Serialize)]
pub struct Queued {
    #[serde(default, skip_serializing_if = "is_empty")]
    pub run_id: String,
    pub text: String,
}

#[derive(Deserialize, Serialize)]
pub struct Subagent {
    pub session_id: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub label: String,
    pub parent_id: Option<String>,
    pub depth: Option<u32>,
}

#[derive(Deserialize, Serialize)]
pub struct Job {
    pub job_id: String,
    pub label: String,
}

/// Asks for the sessions that have a turn, sub-agents, jobs or a queue in one Harness.
#[derive(Deserialize, Serialize)]
pub struct AtWork {}
method!(AtWork, "at_work", ticket: false, Vec<SessionAtWork>);

#[derive(Deserialize, Serialize)]
pub struct SessionAtWork {
    pub session_id: String,
    pub cwd: PathBuf,
    /// False if all that it has is a parked queue.
    pub running: bool,
}

#[derive(Deserialize, Serialize)]
pub struct RenameSession {
    pub session_id: String,
    pub title: String,
}
method!(RenameSession, "rename_session", ticket: true, Renamed);

#[derive(Deserialize, Serialize)]
pub struct Renamed {
    pub session_id: String,
    /// As Harness keeps it, which may be shorter.
    pub title: String,
}

#[derive(Deserialize, Serialize)]
pub struct ListWorkspaces {}
method!(ListWorkspaces, "workspaces", ticket: false, WorkspaceList);

#[derive(Deserialize, Serialize)]
pub struct WorkspaceList {
    pub workspaces: Vec<Workspace>,
}

#[derive(Deserialize, Serialize)]
pub struct Workspace {
    pub workspace_id: String,
    pub path: String,
    pub title: String,
}

#[derive(Deserialize, Serialize)]
pub struct CreateWorkspace {
    pub path: PathBuf,
    pub title: Option<String>,
    /// Whether a missing folder is made, as it is by default.
    pub create_dir: Option<bool>,
}
method!(CreateWorkspace, "create_workspace", ticket: true, Workspace);

#[derive(Deserialize, Serialize)]
pub struct RenameWorkspace {
    pub workspace_id: Option<String>,
    pub path: Option<PathBuf>,
    pub title: String,
}
method!(RenameWorkspace, "rename_workspace", ticket: true, Workspace);
