//! An MCP client that speaks to the real server over its pipes.

use std::process::Command;

use serde_json::{Value, json};

use super::{Running, World, eventually};

pub struct Mcp {
    pub server: Running,
    /// Goes with each request, in the stateless revision.
    meta: Option<Value>,
    last_id: u64,
}

/// A tool's result.
#[derive(Debug)]
pub struct Said {
    pub text: String,
    pub is_error: bool,
}

impl Mcp {
    /// A server that has been told nothing yet.
    pub fn start(command: &mut Command) -> Self {
        Self { server: Running::start(command), meta: None, last_id: 100 }
    }

    /// Claude Code, with no capabilities, in a revision that has `initialize`.
    pub fn new(world: &World) -> Self {
        Self::legacy(&mut world.baton(&["mcp"]), "claude-code", json!({}))
    }

    pub fn legacy(command: &mut Command, name: &str, capabilities: Value) -> Self {
        let mut mcp = Self::start(command);
        let client = json!({"name": name, "version": "1"});
        mcp.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "clientInfo": client, "capabilities": capabilities}),
        );
        mcp.write(json!({"method": "notifications/initialized"}));
        mcp
    }

    pub fn modern(world: &World, capabilities: Value) -> Self {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "claude-code", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
        Self { meta: Some(meta), ..Self::start(&mut world.baton(&["mcp"])) }
    }

    pub fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.server.write(format!("{message}\n"));
    }

    /// Sends a request, and gives its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.write(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Everything that the server has written, which must be lines of JSON.
    pub fn received(&self) -> Vec<Value> {
        let output = self.server.stdout();
        output[..output.rfind('\n').unwrap_or(0)].lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn find(&self, what: &str, matches: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || self.received().into_iter().find(&matches))
    }

    #[track_caller]
    pub fn response(&self, id: u64) -> Value {
        self.find("the server responds", |message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(id)
    }

    #[track_caller]
    pub fn said(&self, id: u64) -> Said {
        Said::from(&self.response(id)["result"])
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Said {
        let id = self.begin_call(tool, arguments);
        self.said(id)
    }

    /// The JSON result of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let said = self.call(tool, arguments);
        assert!(!said.is_error, "{}", said.text);
        said.json()
    }

    /// The message of a call that must fail with `code`.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let said = self.call(tool, arguments);
        assert!(said.is_error && said.json()["error"]["code"] == code, "{}", said.text);
        said.json()["error"]["message"].as_str().unwrap().into()
    }
}

impl Said {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error} in {}", self.text))
    }

    /// The value on one of `dsh_task`'s closing lines.
    #[track_caller]
    pub fn field(&self, name: &str) -> &str {
        let value = self.text.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.text))
    }
}

impl From<&Value> for Said {
    /// Every result is one block of text within 40 KB, and nothing stands elsewhere, since clients show only one field.
    #[track_caller]
    fn from(result: &Value) -> Self {
        let [block] = &result["content"].as_array().unwrap_or_else(|| panic!("{result}"))[..] else {
            panic!("{result}")
        };
        let text = block["text"].as_str().unwrap().to_owned();
        assert!(text.len() <= 40_000 && result["structuredContent"].is_null(), "{} bytes", text.len());
        Self { text, is_error: result["isError"] == true }
    }
}
