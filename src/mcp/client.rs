//! Who is calling, in which revision of the protocol, and what follows from that.

use std::time::Duration;

use serde_json::{Value, json};

use super::rpc::{Fault, INVALID_PARAMS};
use crate::settings::Settings;
use crate::text;

/// The stateless revision, in which every request says who sends it.
pub const MODERN: &str = "2026-07-28";
/// The revisions that begin with `initialize`, newest first.
const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const MISSING_CAPABILITY: i32 = -32021;
const UNSUPPORTED_VERSION: i32 = -32022;

/// How each one's name begins, and what Harness's chat calls it.
const TERMINAL_AGENTS: [(&str, &str); 6] = [
    ("claude-code", "Claude"),
    ("codex", "ChatGPT"),
    ("copilot-cli", "Copilot"),
    ("gemini-cli", "Gemini"),
    ("opencode", "OpenCode"),
    ("qwen-cli", "Qwen"),
];

pub const TASKS: &str = "io.modelcontextprotocol/tasks";

#[derive(Clone)]
pub struct Client {
    /// Revisions are dates, so they compare as text.
    pub revision: &'static str,
    pub name: String,
    capabilities: Value,
}

impl Default for Client {
    fn default() -> Self {
        Self::from_initialize(&Value::Null)
    }
}

impl Client {
    pub fn from_initialize(params: &Value) -> Self {
        let revision = LEGACY.into_iter().find(|known| params["protocolVersion"] == *known).unwrap_or(LEGACY[0]);
        Self::new(revision, &params["clientInfo"], &params["capabilities"])
    }

    /// The client of a modern request; `None` for a legacy one. A client may use both eras on one pipe.
    pub fn from_meta(meta: &Value) -> Result<Option<Self>, Fault> {
        let field = |name| &meta[format!("io.modelcontextprotocol/{name}")];
        let (requested, capabilities) = (field("protocolVersion"), field("clientCapabilities"));
        if requested.is_null() {
            return Ok(None);
        }
        if requested != MODERN {
            let data = Some(json!({"supported": [MODERN], "requested": requested}));
            return Err(Fault { data, ..Fault::new(UNSUPPORTED_VERSION, "Unsupported protocol version") });
        }
        if !capabilities.is_object() {
            return Err(Fault::new(INVALID_PARAMS, "_meta lacks io.modelcontextprotocol/clientCapabilities"));
        }
        Ok(Some(Self::new(MODERN, field("clientInfo"), capabilities)))
    }

    pub fn is_modern(&self) -> bool {
        self.revision == MODERN
    }

    pub fn takes_tasks(&self) -> bool {
        self.is_modern() && self.capabilities["extensions"][TASKS].is_object()
    }

    /// Refuses a client that has not declared the extension for tasks.
    pub fn require_tasks(&self) -> Result<(), Fault> {
        if self.takes_tasks() {
            return Ok(());
        }
        let data = Some(json!({"requiredCapabilities": {"extensions": {TASKS: {}}}}));
        Err(Fault { data, ..Fault::new(MISSING_CAPABILITY, format!("declare the extension {TASKS} to use tasks")) })
    }

    /// An empty `elicitation` stands for forms.
    pub fn shows_forms(&self) -> bool {
        self.capabilities["elicitation"].as_object().is_some_and(|modes| modes.is_empty() || modes.contains_key("form"))
    }

    pub fn lists_roots(&self) -> bool {
        !self.is_modern() && self.capabilities["roots"].is_object()
    }

    /// Codex runs shell commands in a sandbox that bars the socket, and is not woken when one ends.
    pub fn is_codex(&self) -> bool {
        self.name.starts_with("codex")
    }

    /// Whether it starts its servers in the project. Desktop apps start them anywhere.
    pub fn starts_in_project(&self) -> bool {
        self.terminal_agent().is_some()
    }

    /// For the caption in Harness's chat.
    pub fn sender(&self) -> &str {
        match self.name.as_str() {
            "" => "an MCP client",
            name if name.starts_with("claude") => "Claude",
            name => self.terminal_agent().unwrap_or(name),
        }
    }

    /// The longest that one call may wait: a little less than the client does.
    pub fn longest_wait(&self, settings: &Settings) -> Duration {
        settings.wait.unwrap_or(Duration::from_secs(if self.is_codex() { 270 } else { 50 }))
    }

    /// Its caption, if it is one of the agents that run in a terminal.
    fn terminal_agent(&self) -> Option<&'static str> {
        TERMINAL_AGENTS.iter().find(|(opening, _)| self.name.starts_with(opening)).map(|(_, caption)| *caption)
    }

    fn new(revision: &'static str, info: &Value, capabilities: &Value) -> Self {
        let name = text::one_line(info["name"].as_str().unwrap_or_default(), 60);
        Self { revision, name, capabilities: capabilities.clone() }
    }
}
