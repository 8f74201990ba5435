mod acp;
mod aftermath;
mod answers;
mod batches;
mod changes;
mod check;
mod engine;
mod environment;
mod evidence;
mod faults;
mod frozen;
mod git_guard;
mod interrupted;
mod lists;
mod mcp_tasks;
mod mcp_tools;
mod merge_mix;
mod newer;
mod options;
mod projects;
mod queue;
mod replies;
mod requests;
mod runs;
mod sessions;
mod snapshots;
mod socket;
mod stress;
mod walkthrough;
mod watching;
mod window;
mod worktrees;

use std::fs;

use serde_json::{Value, json};

use crate::support::mcp::{Mcp, Said};
use crate::support::script::{self, background, bash, escalate, shell_until, subagent};
use crate::support::stage::{Sent, Stage, exchange, on_both_backends, signal};
use crate::support::{Running, Succeed, assert_contains, eventually, until};

/// Python that runs its arguments on a terminal.
const SPAWN: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/// One field of each item in a list.
fn pluck(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter().map(|item| item[field].clone()).collect()
}

/// Runs the binary on a terminal of its own, whose screen is the child's stdout.
fn on_terminal(stage: &Stage, arguments: &[&str]) -> Running {
    Running::start(stage.command("python3").args(["-c", SPAWN, env!("CARGO_BIN_EXE_dsh-baton")]).args(arguments))
}
