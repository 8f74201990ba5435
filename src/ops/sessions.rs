//! Sessions and workspaces, which only a running Harness can tell about. Its answers are passed on as they are.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::folder;
use crate::error::Result;
use crate::hosts::{self, Connection, Request};
use crate::settings::Settings;

pub fn list_sessions(settings: &Settings, cwd: Option<&Path>, query: Option<&str>, limit: usize) -> Result<Value> {
    let params = json!({"cwd": cwd.map(folder).transpose()?, "query": query, "limit": limit});
    let mut listed: Value = hosts::ask(settings, &Request::read("list_sessions", params))?.result;
    let at_work = at_work(settings)?;
    for session in listed["sessions"].as_array_mut().into_iter().flatten() {
        if at_work.iter().any(|other| other.running && session["session_id"] == other.session_id) {
            session["running"] = true.into();
        }
    }
    Ok(listed)
}

pub fn read_session(settings: &Settings, id: &str, last: usize) -> Result<Value> {
    Ok(hosts::ask(settings, &Request::read("read_session", json!({"session_id": id, "last": last})))?.result)
}

pub fn activity(settings: &Settings, id: &str) -> Result<Value> {
    Ok(hosts::ask_holder(settings, Request::read("activity", json!({"session_id": id})))?.result)
}

pub fn rename_session(settings: &Settings, id: &str, title: &str) -> Result<Value> {
    Ok(hosts::ask_holder(settings, Request::change("rename_session", json!({"session_id": id, "title": title})))?
        .result)
}

pub fn workspaces(settings: &Settings) -> Result<Value> {
    Ok(hosts::ask(settings, &Request::read("workspaces", json!({})))?.result)
}

pub fn create_workspace(settings: &Settings, path: &Path, title: Option<&str>, create_dir: bool) -> Result<Value> {
    let params = json!({"path": path.to_str(), "title": title, "create_dir": create_dir});
    Ok(hosts::ask_window(settings, &Request::change("create_workspace", params))?.result)
}

pub fn rename_workspace(settings: &Settings, id: Option<&str>, path: Option<&Path>, title: &str) -> Result<Value> {
    let params = json!({"workspace_id": id, "path": path.and_then(Path::to_str), "title": title});
    Ok(hosts::ask_window(settings, &Request::change("rename_workspace", params))?.result)
}

#[derive(Deserialize)]
pub(super) struct AtWork {
    pub session_id: String,
    pub cwd: PathBuf,
    /// False if all that it has is a parked queue.
    running: bool,
}

/// The sessions that have a turn, sub-agents, jobs or a queue in any Harness, since each knows only of its own.
pub(super) fn at_work(settings: &Settings) -> Result<Vec<AtWork>> {
    let mut sessions = Vec::new();
    for card in hosts::cards(settings)?.iter().filter(|card| card.protocol == hosts::PROTOCOL) {
        let Some(mut connection) = Connection::open(settings, card)? else { continue };
        let found: Option<Vec<AtWork>> = connection.call(settings, &Request::read("at_work", json!({})))?;
        sessions.extend(found.into_iter().flatten());
    }
    Ok(sessions)
}
