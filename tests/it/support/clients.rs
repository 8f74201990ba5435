//! The real MCP clients from `node_modules`, each with a scripted model of its own.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};

use super::{World, model, repository};

/// What a client's model has been sent, oldest first.
pub type Requests = Arc<Mutex<Vec<Value>>>;

impl World {
    /// A Node program from `node_modules`, after any `prefix` that starts it.
    pub fn node(&self, prefix: &[&str], script: &str) -> Command {
        let script = repository().join("node_modules").join(script);
        assert!(script.exists(), "{} is not installed; run scripts/test once", script.display());
        let words = [prefix, &["node"]].concat();
        let mut command = self.command(words[0]);
        command.args(&words[1..]).arg(script);
        command
    }

    /// Makes Claude Code a program that has been through its first run, with the scripted model as its API.
    pub fn with_claude_code(&mut self) -> Requests {
        let requests = Requests::default();
        let seen = Arc::clone(&requests);
        self.set("ANTHROPIC_BASE_URL", model::serve(move |request| seen.lock().unwrap().push(request.clone())))
            .set("ANTHROPIC_API_KEY", "dummy")
            .set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .set("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1");
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {self.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        self.save(".claude.json", format!("{state:#}"));
        requests
    }

    pub fn claude(&self, prefix: &[&str]) -> Command {
        self.node(prefix, "@anthropic-ai/claude-code/cli-wrapper.cjs")
    }

    /// How many turns interactive Claude Code has finished, by its transcripts.
    #[cfg(unix)]
    pub fn claude_turns(&self) -> usize {
        use std::path::PathBuf;

        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let transcripts = entries(self.home.join(".claude/projects")).flat_map(entries).flat_map(fs::read_to_string);
        transcripts.map(|text| text.matches("\"turn_duration\"").count()).sum()
    }

    /// Gives Codex a model that calls our `tool` once and then repeats its result.
    pub fn with_codex(&mut self, tool: &str, arguments: &Value) -> Requests {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = format!(
            r#"model_provider = "mock"
check_for_update_on_startup = false
analytics = {{ enabled = false }}
features = {{ plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "http://{}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
"#,
            listener.local_addr().unwrap()
        );
        // On Windows Codex asks the system for the home folder, and would find the developer's own.
        self.set("CODEX_HOME", self.home.join(".codex"));
        self.set("MOCK_KEY", "dummy").save(".codex/config.toml", config);
        let call = json!({"type": "function_call", "call_id": "call_1", "namespace": "mcp__dsh_baton", "name": tool,
            "arguments": arguments.to_string()});
        let requests = Requests::default();
        let seen = Arc::clone(&requests);
        thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(respond(&stream, &call, &seen))));
        requests
    }

    pub fn codex(&self) -> Command {
        self.node(&[], "@openai/codex/bin/codex.js")
    }

    /// Gemini CLI, past its first run, with a scripted model and nothing else to reach.
    pub fn gemini(&self) -> Command {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        self.save(".gemini/settings.json", settings.to_string());
        let mut command = self.node(&[], "@google/gemini-cli/bundle/gemini.js");
        command.env("GEMINI_API_KEY", "dummy").env("GOOGLE_GEMINI_BASE_URL", model::serve(|_| {}));
        // Without a model's name, it first asks another model which to use.
        command.args(["--model", "gemini-2.5-flash"]);
        command
    }

    /// Copilot CLI in its offline mode, with a scripted model.
    pub fn copilot(&self) -> Command {
        fs::create_dir_all(self.home.join(".copilot")).unwrap();
        let mut command = self.node(&[], "@github/copilot/npm-loader.js");
        command.env("COPILOT_OFFLINE", "true").env("COPILOT_MODEL", "mock");
        command.env("COPILOT_PROVIDER_BASE_URL", model::serve(|_| {}));
        command
    }

    /// OpenCode, with a scripted model and nothing else to reach.
    pub fn opencode(&self) -> Command {
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model::serve(|_| {})},
            "models": {"mock": {}}});
        let settings = json!({"model": "mock/mock", "enabled_providers": ["mock"], "provider": {"mock": provider}});
        self.save(".config/opencode/opencode.json", settings.to_string());
        // Unless these two say that it has done so, it fetches its library for plugins.
        let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
        self.save(".config/opencode/package-lock.json", lock.to_string());
        self.save(".config/opencode/node_modules/.keep", "");

        // Its launcher is made by an install script, and none of those is run.
        let system = OS.replace("macos", "darwin");
        let processor = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
        let program = format!("node_modules/opencode-{system}-{processor}/bin/opencode{EXE_SUFFIX}");
        let mut command = self.command(repository().join(program));
        for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
            command.env(format!("OPENCODE_DISABLE_{feature}"), "1");
        }
        command
    }
}

/// Answers one request of OpenAI's Responses API.
fn respond(mut stream: &TcpStream, call: &Value, seen: &Requests) -> io::Result<()> {
    let (first, request) = model::read_request(stream)?;
    if !first.contains("/responses") {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
    }
    let mut input = request["input"].as_array().into_iter().flatten();
    let item = input.find(|item| item["type"] == "function_call_output").map_or(call.clone(), |result| {
        let content = json!([{"type": "output_text", "text": result["output"].to_string()}]);
        json!({"type": "message", "role": "assistant", "id": "msg_1", "content": content})
    });
    seen.lock().unwrap().push(request);
    let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked";
    let mut out = format!("{head}\r\n\r\n");
    model::event(&mut out, "response.created", json!({"response": {"id": "resp_1"}}));
    model::event(&mut out, "response.output_item.done", json!({"item": item}));
    model::event(&mut out, "response.completed", json!({"response": {"id": "resp_1"}}));
    stream.write_all((out + "0\r\n\r\n").as_bytes())
}
