//! A session that was started through ACP. It is open in Harness only while a run of its own is under way.
//!
//! Harness resumes a session with the permission that it had, and ACP neither tells nor changes that. So each session's
//! is kept in `acp-sessions/`, and no other session is continued.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agent::{Agent, Event, STOP_LIMIT};
use super::host::Host;
use super::model;
use crate::error::{Code, Error, Result};
use crate::settings::{Permission, Settings};
use crate::{files, ids, text, wire};

const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Session {
    format: u32,
    pub id: String,
    pub cwd: PathBuf,
    pub permission: Permission,
}

/// Dropping this stops the session's work and closes it.
pub struct OpenSession {
    pub id: String,
    pub model: String,
    agent: Arc<Agent>,
}

impl Session {
    pub fn start(host: &Host, cwd: PathBuf, permission: Permission, send: &wire::Send) -> Result<(Self, OpenSession)> {
        let agent = host.agent(permission)?;
        let made = agent.call("session/new", json!({"cwd": cwd, "mcpServers": []}))?;
        let id = made["sessionId"].as_str().ok_or_else(|| Error::failed("Harness gave the new session no id"))?;
        let open = OpenSession::configure(agent, id, &made, send)?;
        let session = Self { format: FORMAT, id: id.into(), cwd, permission };
        files::write_json(&path_of(&host.settings, id), &session)?;
        Ok((session, open))
    }

    pub fn load(settings: &Settings, id: &str) -> Result<Self> {
        files::read_record(&path_of(settings, id), FORMAT)?.ok_or_else(|| {
            let id = text::clip(id, 100);
            let message =
                format!("no session {id} was started through ACP, which can continue no other; start a new one");
            Error::new(Code::UnknownSession, message)
        })
    }

    /// Waits until no run has the session, in this host or in that of another environment.
    pub fn lock(&self, settings: &Settings) -> Result<File> {
        files::lock(&path_of(settings, &self.id).with_extension("lock"))
    }

    pub fn resume(&self, host: &Host, send: &wire::Send) -> Result<OpenSession> {
        let agent = host.agent(self.permission)?;
        let resumed = agent.call("session/resume", json!({"sessionId": self.id, "cwd": self.cwd, "mcpServers": []}))?;
        OpenSession::configure(agent, &self.id, &resumed, send)
    }
}

impl OpenSession {
    /// Starts a turn, whose events and end go to `listener`.
    pub fn prompt(&self, message: &str, listener: &Sender<Event>) {
        self.agent.route(&self.id, Some(listener.clone()));
        let params = json!({"sessionId": self.id, "prompt": [{"type": "text", "text": message}]});
        self.agent.request("session/prompt", params, listener.clone());
    }

    fn configure(agent: Arc<Agent>, id: &str, opened: &Value, send: &wire::Send) -> Result<Self> {
        let mut session = Self { id: id.into(), model: String::new(), agent };
        let mut options = opened["configOptions"].clone();
        if let Some(model) = model::choose(&options, send.options.model.as_deref(), send.account)? {
            if !model::is_current(&options, &model) {
                options = session.set("model", &model.value)?;
            }
            session.model = model.name;
        }
        if let Some(effort) = &send.options.effort {
            model::check_effort(&options, effort)?;
            session.set("reasoning_effort", effort)?;
        }
        Ok(session)
    }

    /// Gives the options as they are afterwards.
    fn set(&self, option: &str, value: &str) -> Result<Value> {
        let params = json!({"sessionId": self.id, "configId": option, "value": value});
        Ok(self.agent.call("session/set_config_option", params)?["configOptions"].clone())
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        self.agent.notify("session/cancel", json!({"sessionId": self.id}));
        // A Harness that cannot close it has stopped, or is killed for that.
        let _ = self.agent.call_within(STOP_LIMIT, "session/close", json!({"sessionId": self.id}));
        self.agent.route(&self.id, None);
    }
}

fn path_of(settings: &Settings, id: &str) -> PathBuf {
    settings.home.join("acp-sessions").join(format!("{}.json", ids::digest([id])))
}
