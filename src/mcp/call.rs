//! One `tools/call`: its surroundings, and its result in the protocol's form.

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::client::Client;
use super::rpc::{Fault, INVALID_PARAMS};
use super::server::Server;
use super::tools::TOOLS;
use super::{budget, log};
use crate::error::{Error, Result};
use crate::interrupt::Interrupt;
use crate::ops::Sender;
use crate::settings::Settings;
use crate::{ops, sys};

const ROOTS_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Call<'a> {
    pub server: &'a Server,
    pub settings: &'a Settings,
    pub client: &'a Client,
    pub arguments: Arguments,
    /// The request's parameters beside the arguments. These come from the client, never from its model.
    pub params: &'a Value,
    pub interrupt: &'a Interrupt,
    pub started: Instant,
}

pub enum Output {
    /// One block of text. Clients show only one of `content` and `structuredContent`, so there is just this.
    Text { text: String, is_error: bool },
    /// A result that is not the tool's own: a task, or a request for input.
    Protocol(Value),
}

impl Output {
    pub fn json(result: &impl Serialize) -> Self {
        Self::Text { text: budget::fit(&json!(result)), is_error: false }
    }

    pub fn error(error: &Error) -> Self {
        Self::Text { text: budget::fit(&json!({"error": error})), is_error: true }
    }

    /// Adds them as a field of a JSON result, and as closing lines of any other.
    fn with_warnings(self, warnings: Vec<String>) -> Self {
        match self {
            Self::Text { text, is_error } if !warnings.is_empty() => match serde_json::from_str(&text) {
                Ok(Value::Object(mut fields)) => {
                    fields.insert("warnings".into(), warnings.into());
                    Self::Text { text: budget::fit(&fields.into()), is_error }
                }
                _ => Self::Text { text: format!("{text}\nwarning: {}", warnings.join("\nwarning: ")), is_error },
            },
            output => output,
        }
    }

    pub fn into_result(self) -> Value {
        match self {
            Self::Text { text, is_error } => json!({"content": [{"type": "text", "text": text}], "isError": is_error}),
            Self::Protocol(result) => result,
        }
    }
}

pub fn call_tool(
    server: &Server,
    client: &Client,
    mut params: Value,
    interrupt: &Interrupt,
) -> std::result::Result<Value, Fault> {
    let tool = TOOLS.iter().find(|tool| params["name"] == tool.name);
    let tool = tool.ok_or_else(|| {
        Fault::new(INVALID_PARAMS, format!("there is no tool {:.100}; list the tools", params["name"].to_string()))
    })?;
    let started = Instant::now();
    let settings = match &server.settings {
        Ok(settings) => settings,
        Err(error) => return Ok(Output::error(error).into_result()),
    };
    let outcome = Arguments::check(tool, params["arguments"].take()).and_then(|arguments| {
        (tool.run)(&Call { server, settings, client, arguments, params: &params, interrupt, started })
    });
    log::record(settings, client, tool.name, started.elapsed(), outcome.as_ref().err());
    let output = outcome.unwrap_or_else(|error| Output::error(&error));
    Ok(output.with_warnings(ops::warnings(settings)).into_result())
}

impl Call<'_> {
    /// Tells the client how the call is going, if it asked to be told. `count` must rise.
    pub fn progress(&self, count: u64, message: &str) {
        let token = &self.params["_meta"]["progressToken"];
        if token.is_null() || self.interrupt.has_fired() {
            return;
        }
        let mut params = json!({"progressToken": token, "progress": count});
        if self.client.revision >= "2025-03-26" {
            params["message"] = message.into();
        }
        self.server.notify("notifications/progress", params);
    }

    pub fn sender(&self) -> Sender {
        let ceiling = Some(self.settings.max_permission);
        Sender {
            name: self.client.sender().into(),
            attended: true,
            cancel_on_exit: false,
            ceiling,
            in_project: self.client.starts_in_project(),
        }
    }

    /// Where a task with no folder goes: the client's project if it has one, or else a scratch folder.
    pub fn default_folder(&self) -> Result<PathBuf> {
        let project = (self.settings.variables.get("CLAUDE_PROJECT_DIR").map(PathBuf::from))
            .or_else(|| self.first_root())
            .or_else(|| env::current_dir().ok().filter(|_| self.client.starts_in_project()));
        let project = project.and_then(|folder| sys::real_path(&folder).ok());
        project.filter(|folder| !self.settings.is_too_wide(folder)).map_or_else(|| self.settings.scratch(), Ok)
    }

    fn first_root(&self) -> Option<PathBuf> {
        if !self.client.lists_roots() {
            return None;
        }
        let listed = self.server.ask("roots/list", json!({}), self.interrupt, ROOTS_TIMEOUT)?;
        let mut pieces = listed["roots"][0]["uri"].as_str()?.strip_prefix("file://")?.split('%');
        let mut bytes = pieces.next()?.as_bytes().to_vec();
        for piece in pieces {
            let (escape, rest) = piece.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(escape, 16).ok()?);
            bytes.extend(rest.as_bytes());
        }
        Some(sys::uri_path(&String::from_utf8(bytes).ok()?))
    }
}
