//! The table of tools, from which come `tools/list`, the checking of arguments, and dispatch.
//!
//! Every word here is in each conversation's context. Codex drops `default` and limits from a schema, so they stand in
//! the descriptions.

use serde_json::{Map, Value, json};

use super::call::{Call, Output};
use super::client::Client;
use super::{handlers, merge};
use crate::error::Result;
use crate::wire::Kind::{Boolean, Clearable, Integer, Object, OneOf, Seconds, Tasks, Text, Texts};
use crate::wire::{OPTIONS, Param, param};

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    effect: Effect,
    /// Those that are required come first.
    required: usize,
    params: &'static [&'static [Param]],
    pub run: fn(&Call) -> Result<Output>,
}

/// Clients decide by this what to ask the user, and what to run in parallel.
#[derive(Clone, Copy)]
enum Effect {
    Reads,
    /// Adds or relabels, and loses nothing.
    Tidies,
    /// Can lose work, within this machine.
    Destroys,
    /// Sets an agent going, which may change files and reach the network.
    Delegates,
}

use Effect::{Delegates, Destroys, Reads, Tidies};

const RUN: Param = param("run_id", Text, "");
const RUNS: Param = param("run_ids", Texts, "");
const SESSION: Param = param("session_id", Text, "");
const TITLE: Param = param("title", Text, "");
const LIMIT: Param = param("limit", Integer, "Default 20");
const FOLDER: Param = param("cwd", Text, "Only this folder");
const OFFSET: Param = param("offset", Integer, "Where to go on, as a cut result says");

const TARGET: &[Param] = &[
    param("session_id", Text, "Continue this session or run"),
    param("cwd", Text, "Absolute folder for a new session"),
];

const BATCH: &[Param] = &[
    param("tasks", Tasks, "Up to 256: each a message, or {name, message} with any of these options"),
    param("max_parallel", Integer, "Default 8"),
];

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "dsh_task",
        about: "Give DeepSeek Harness a task, or many as `tasks`, and wait for the result. It sees none of this chat: \
                give the goal and files. With tasks, check and merge, each is done in a worktree, tested and merged; \
                then dsh_diff the batch_id, which works as any run_id. A reply is a claim; only check proves it. \
                Default cwd: this project.",
        effect: Delegates,
        required: 0,
        params: &[&[param("task", Text, "With tasks: goes before each")], TARGET, BATCH, OPTIONS],
        run: handlers::task,
    },
    Tool {
        name: "dsh_send",
        about: "As dsh_task, but returns at once; also steers. Give one of session_id, cwd, workspace_id. Then \
                dsh_wait, or run wait_command in the background.",
        effect: Delegates,
        required: 0,
        params: &[
            &[param("message", Text, "")],
            TARGET,
            BATCH,
            OPTIONS,
            &[
                param("workspace_id", Text, ""),
                param("mode", OneOf(&["followup", "steer"]), "followup (default) queues; steer joins the running turn"),
            ],
        ],
        run: handlers::send,
    },
    Tool {
        name: "dsh_wait",
        about: "Wait for one run or many and return their replies. Ends early if a run needs input or is parked. \
                timed_out means still working: call again, never resend.",
        effect: Reads,
        required: 0,
        params: &[&[
            RUN,
            param("run_ids", Texts, "Up to 256"),
            param("until", OneOf(&["all", "any"]), "Default all"),
            param("timeout_s", Seconds, "Omit to wait as long as possible"),
        ]],
        run: handlers::wait,
    },
    Tool {
        name: "dsh_status",
        about: "A run as it is now, with recent text and tool calls; or the rest of a long reply.",
        effect: Reads,
        required: 1,
        params: &[&[RUN, param("tail", Integer, "Recent entries: default 5, at most 20"), OFFSET]],
        run: handlers::status,
    },
    Tool {
        name: "dsh_cancel",
        about: "Stop a session's turn, sub-agents and jobs; queued messages stay, parked. A queued run is removed \
                alone. Give run_id or session_id.",
        effect: Destroys,
        required: 0,
        params: &[&[RUN, SESSION, param("jobs_only", Boolean, "Stop only background jobs; the run completes")]],
        run: handlers::cancel,
    },
    Tool {
        name: "dsh_answer",
        about: "Settle the request of a run that needs input. approve:false refuses; approve:true asks the user, \
                who alone can grant it.",
        effect: Delegates,
        required: 1,
        params: &[&[RUN, param("answers", Texts, "One for each question, in order"), param("approve", Boolean, "")]],
        run: handlers::answer,
    },
    Tool {
        name: "dsh_diff",
        about: "The patch of finished runs. For a worktree: all that dsh_merge would bring, or did.",
        effect: Reads,
        required: 0,
        params: &[&[
            RUN,
            RUNS,
            param("path", Text, "Only this file or folder"),
            param("own", Boolean, "Only this run's part"),
            OFFSET,
        ]],
        run: handlers::diff,
    },
    Tool {
        name: "dsh_merge",
        about: "Bring runs' worktrees into the checkout as uncommitted edits. A conflict changes nothing.",
        effect: Delegates,
        required: 0,
        params: &[&[
            RUN,
            RUNS,
            param("force", Boolean, "Despite a failed check or another branch"),
            param("resolve", Boolean, "Workers settle conflicts and recheck; returns runs to wait for"),
            param("markers", Boolean, "Leave conflict markers"),
            param("into", Text, "If the checkout moved"),
            param("discard", Boolean, "Drop the work instead"),
        ]],
        run: merge::merge,
    },
    Tool {
        name: "dsh_undo",
        about: "Take back a run's edits, a merge or a discard, keeping later edits.",
        effect: Destroys,
        required: 0,
        params: &[&[RUN, RUNS, param("force", Boolean, "")]],
        run: merge::undo,
    },
    Tool {
        name: "dsh_list_runs",
        about: "Runs, newest first. open, since or state adds token totals.",
        effect: Reads,
        required: 0,
        params: &[&[
            LIMIT,
            FOLDER,
            param("open", Boolean, "All that need somebody: requests, parked, unmerged"),
            param("since", Text, "Such as 12h or 7d"),
            param("state", Text, "Such as failed"),
        ]],
        run: handlers::list_runs,
    },
    Tool {
        name: "dsh_list_sessions",
        about: "Harness's sessions, newest first.",
        effect: Reads,
        required: 0,
        params: &[&[FOLDER, param("query", Text, "Text in the title or folder"), LIMIT]],
        run: handlers::list_sessions,
    },
    Tool {
        name: "dsh_read_session",
        about: "A session's prompts and replies.",
        effect: Reads,
        required: 1,
        params: &[&[SESSION, param("last", Integer, "How many: default 20")]],
        run: handlers::read_session,
    },
    Tool {
        name: "dsh_session_activity",
        about: "A session's running turn, queue, sub-agents and jobs.",
        effect: Reads,
        required: 1,
        params: &[&[SESSION]],
        run: handlers::activity,
    },
    Tool {
        name: "dsh_rename_session",
        about: "Set a session's title.",
        effect: Tidies,
        required: 2,
        params: &[&[SESSION, TITLE]],
        run: handlers::rename_session,
    },
    Tool {
        name: "dsh_list_workspaces",
        about: "The folders in Harness's sidebar.",
        effect: Reads,
        required: 0,
        params: &[],
        run: handlers::list_workspaces,
    },
    Tool {
        name: "dsh_create_workspace",
        about: "Add a folder to the sidebar. Needs a Harness window. Sending to a cwd does this by itself.",
        effect: Tidies,
        required: 1,
        params: &[&[param("path", Text, "Absolute"), TITLE, param("create_dir", Boolean, "Default true")]],
        run: handlers::create_workspace,
    },
    Tool {
        name: "dsh_rename_workspace",
        about: "Set a workspace's title, by workspace_id or path. Needs a Harness window.",
        effect: Tidies,
        required: 1,
        params: &[&[TITLE, param("workspace_id", Text, ""), param("path", Text, "")]],
        run: handlers::rename_workspace,
    },
];

pub fn listed(client: &Client) -> Vec<Value> {
    TOOLS.iter().map(|tool| tool.listed(client)).collect()
}

impl Tool {
    pub fn params(&self) -> impl Iterator<Item = &'static Param> {
        self.params.iter().copied().flatten()
    }

    pub fn required(&self) -> impl Iterator<Item = &'static str> {
        self.params().take(self.required).map(|param| param.name)
    }

    fn listed(&self, client: &Client) -> Value {
        let properties: Map<_, _> = self.params().map(|param| (param.name.into(), schema(param))).collect();
        let input = json!({"type": "object", "properties": properties});
        let mut tool = json!({"name": self.name, "description": self.about, "inputSchema": input});
        if self.required > 0 {
            tool["inputSchema"]["required"] = self.required().collect();
        }
        if client.revision >= "2025-03-26" {
            let is_open = matches!(self.effect, Delegates);
            tool["annotations"] = match self.effect {
                Reads => json!({"readOnlyHint": true, "openWorldHint": false}),
                Tidies => json!({"readOnlyHint": false, "destructiveHint": false, "openWorldHint": false}),
                Destroys | Delegates => {
                    json!({"readOnlyHint": false, "destructiveHint": true, "openWorldHint": is_open})
                }
            };
        }
        tool
    }
}

fn schema(param: &Param) -> Value {
    let mut schema = match param.kind {
        Text | Clearable => json!({"type": "string"}),
        Seconds => json!({"type": "number"}),
        Integer => json!({"type": "integer"}),
        Boolean => json!({"type": "boolean"}),
        Texts => json!({"type": "array", "items": {"type": "string"}}),
        Object => json!({"type": "object"}),
        Tasks => json!({"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "object"}]}}),
        OneOf(words) => json!({"type": "string", "enum": words}),
    };
    if !param.about.is_empty() {
        schema["description"] = param.about.into();
    }
    schema
}
