//! The protocol's methods.

use serde_json::{Value, json};

use super::client::{Client, MODERN, TASKS};
use super::rpc::{Fault, METHOD_NOT_FOUND};
use super::server::Server;
use super::{call, tasks, tools};
use crate::interrupt::Interrupt;
use crate::settings::VERSION;
use crate::sync::lock;

/// Codex shows a model only the first 250 characters up front.
const INSTRUCTIONS: &str = "Delegate coding work to DeepSeek Harness, an agent with its own shell and file tools. \
    dsh_task sends one task, or many as `tasks`, and returns the result. It sees none of this chat: give the goal and \
    files, and a test command as `check`.\n\
    For a larger job make one dsh_task call with tasks, check and merge:true. Each task works in a worktree, passes \
    the check and is merged as uncommitted edits. Then read one dsh_diff of the batch_id; dsh_undo takes it back. \
    Point to a plan file rather than repeating context.\n\
    A reply is the agent's own claim; we run `check` ourselves. `changes`, `commands` and `denied` are what we saw: \
    `commands` is a selection, and a pipe's exit is only its last program's. Continue with session_id. A wait that \
    times out is not a failure: wait again, never resend. If you can run a shell command in the background, run \
    wait_command instead and be woken once. You may answer a run's questions; only the user can grant an approval.";

pub fn may_block(method: &str) -> bool {
    method == "tools/call" || method.starts_with("tasks/")
}

pub fn answer(server: &Server, method: &str, params: Value, interrupt: &Interrupt) -> Result<Value, Fault> {
    let info = json!({"name": "dsh-baton", "version": VERSION});
    if method == "initialize" {
        let client = Client::from_initialize(&params);
        let revision = client.revision;
        *lock(&server.client) = client;
        return Ok(json!({
            "protocolVersion": revision,
            "capabilities": {"tools": {}},
            "serverInfo": info,
            "instructions": INSTRUCTIONS,
        }));
    }
    let client = Client::from_meta(&params["_meta"])?.unwrap_or_else(|| lock(&server.client).clone());
    let mut result = match method {
        "ping" => json!({}),
        "server/discover" => json!({
            "supportedVersions": [MODERN],
            "capabilities": {"tools": {}, "extensions": {TASKS: {}}},
            "instructions": INSTRUCTIONS,
        }),
        "tools/list" => json!({"tools": tools::listed(&client)}),
        "tools/call" => call::call_tool(server, &client, params, interrupt)?,
        "tasks/get" | "tasks/update" | "tasks/cancel" if client.is_modern() => {
            client.require_tasks()?;
            tasks::answer(server, &client, method, &params)?
        }
        _ => return Err(Fault::new(METHOD_NOT_FOUND, format!("there is no method {method:.100}"))),
    };
    if client.is_modern() || method == "server/discover" {
        if result["resultType"].is_null() {
            result["resultType"] = "complete".into();
        }
        // Codex silently drops a server that leaves these out.
        if method == "server/discover" || method == "tools/list" {
            (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
        }
        result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": info});
    }
    Ok(result)
}
