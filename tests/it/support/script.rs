//! Lines of script for the model.

use std::path::Path;

use serde_json::{Value, json};

pub fn tool(name: &str, input: Value) -> String {
    format!("@tool {name} {input}\n")
}

pub fn write(path: &str, content: &str) -> String {
    tool("write", json!({"file_path": path, "content": content}))
}

pub fn bash(command: &str) -> String {
    tool("bash", json!({"command": command, "description": "test"}))
}

pub fn background(command: &str) -> String {
    tool("bash", json!({"command": command, "description": "test", "run_in_background": true}))
}

/// A command that needs an approval.
pub fn escalate(command: &str) -> String {
    tool(
        "bash",
        json!({"command": command, "description": "test", "sandbox_permissions": "danger-full-access", "justification": "it must"}),
    )
}

pub fn subagent(script: &str) -> String {
    tool("subagent", json!({"description": "helper", "prompt": script}))
}

pub fn question() -> String {
    let options = json!([{"label": "Red"}, {"label": "Blue"}]);
    tool(
        "ask_user_question",
        json!({"questions": [{"id": "a", "question": "Which colour?", "options": options}, {"id": "b", "question": "Why?"}]}),
    )
}

/// A shell command that blocks until `file` exists.
pub fn shell_until(file: &Path) -> String {
    format!("until [ -e '{}' ]; do sleep 0.02; done", file.display())
}
