//! The table of commands, from which come dispatch, the flags that each accepts, and help.

use super::args::Args;
use super::exit::Exit;
use super::{acp, clean, doctor, evidence, logs, merge, queue, runs, send, sessions, setup, toml, wait, worktree};
use crate::error::Result;
use crate::hosts::fallback;
use crate::mcp;
use crate::wire::OPTIONS;

pub struct Command {
    pub name: &'static str,
    pub usage: &'static str,
    /// Its first line stands in the overview, which leaves out a command that has none.
    pub about: &'static str,
    pub flags: &'static [&'static [Flag]],
    /// A line each, in which `%` stands for the program and the command.
    pub examples: &'static str,
    pub run: fn(&Args) -> Result<Exit>,
}

#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    /// What its value is called; empty for a switch.
    pub value: &'static str,
    pub about: &'static str,
}

impl Command {
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        self.flags.iter().copied().flatten().copied().chain([JSON])
    }
}

const fn flag(name: &'static str, value: &'static str, about: &'static str) -> Flag {
    Flag { name, value, about }
}

const JSON: Flag = flag("json", "", "Print the result, or the error, as JSON");
const LIMIT: Flag = flag("limit", "N", "How many to list (default: 20)");

const SEND: &[Flag] = &[
    flag("cwd", "DIR", "Start a session in this folder (default: the current one)"),
    flag("session", "ID", "Continue this session, or that of this run"),
    flag("workspace", "ID", "Start a session in this workspace"),
    flag("file", "FILE", "Take the message from a file; a MESSAGE of - takes it from stdin"),
    flag("batch", "PATH", "Many tasks: a folder with one in each file, or a file or - with one on each line"),
    flag("jobs", "N", "How many of a batch work at once (8)"),
    flag("attended", "", "Keep approvals and questions open for `answer`, even with no terminal"),
];

const SEND_OPTIONS: [Flag; OPTIONS.len()] = {
    let mut flags = [JSON; OPTIONS.len()];
    let mut place = 0;
    while place < flags.len() {
        let [name, value, about] = OPTIONS[place].flag;
        flags[place] = flag(name, value, about);
        place += 1;
    }
    flags
};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "run",
        usage: "[--cwd DIR | --session ID | --workspace ID] [options] MESSAGE",
        about: "Send a task, show its progress, and print the reply\nKilling this command cancels the run.",
        flags: &[SEND, &SEND_OPTIONS],
        examples: "% \"Fix the failing test in src/parser.rs\"\n\
                   git diff | % --permission read-only -\n\
                   % --batch plan/ --check \"npm test\" --merge\n\
                   % --session session-… \"Now add a test for it\"",
        run: send::run,
    },
    Command {
        name: "send",
        usage: "[--cwd DIR | --session ID | --workspace ID] [options] MESSAGE",
        about: "Send a task and print the id of its run at once",
        flags: &[
            SEND,
            &SEND_OPTIONS,
            &[flag("mode", "MODE", "followup (default) queues a turn; steer joins the running one")],
        ],
        examples: "% --worktree --file plan/part-1.md\n\
                   % \"Update the changelog\" | dsh-baton wait\n\
                   % --session session-… --mode steer \"Leave the public API alone\"",
        run: send::send,
    },
    Command {
        name: "wait",
        usage: "[--any] [--timeout S] [--until-needed] [RUN...]",
        about: "Wait for runs and print their replies\n\
                With no RUN, the ids come from stdin. Killing this command leaves the runs alone.",
        flags: &[&[
            flag("any", "", "End when the first run has ended"),
            flag("timeout", "S", "Give up after this many seconds, with exit code 3"),
            flag("until-needed", "", "End at each new approval or question, with exit code 6"),
        ]],
        examples: "% hrun-… hrun-…\n% --any --timeout 600 < run-ids.txt",
        run: wait::wait,
    },
    Command {
        name: "status",
        usage: "[--tail N] RUN",
        about: "Show a run as it is now",
        flags: &[&[flag("tail", "N", "How many recent texts and tool calls to show (default: 5, at most 20)")]],
        examples: "% hrun-…\n% --json hrun-… | jq -r .state",
        run: runs::status,
    },
    Command {
        name: "logs",
        usage: "[--follow] RUN",
        about: "Show a run's text, tool calls and results from its start",
        flags: &[&[flag("follow", "", "Go on until the run ends")]],
        examples: "% --follow hrun-…\n% --json hrun-… > events.jsonl",
        run: logs::logs,
    },
    Command {
        name: "runs",
        usage: "[--open] [--since SPAN] [--state STATE] [--cwd DIR] [--limit N]",
        about: "List runs, newest first\n\
                With --open, --since or --state it adds their times, tokens and totals.",
        flags: &[&[
            flag("open", "", "All that need somebody, however old: requests, parked runs, unmerged worktrees"),
            flag("since", "SPAN", "Only those sent within this span, such as 90m, 12h or 7d"),
            flag("state", "STATE", "Only those in this state, such as failed"),
            flag("cwd", "DIR", "Only those in this folder or its worktrees"),
            LIMIT,
        ]],
        examples: "% --open\n% --since 12h --state failed\n% --cwd . --limit 5",
        run: super::list::list,
    },
    Command {
        name: "cancel",
        usage: "[--jobs] (RUN | --session ID)",
        about: "Stop a session's turn, sub-agents and jobs\n\
                Queued messages stay, parked. A queued run is removed alone, and a final one stops nothing.",
        flags: &[&[
            flag("session", "ID", "Cancel whatever this session is doing"),
            flag("jobs", "", "Stop only background jobs, such as a server, and let the run complete"),
        ]],
        examples: "% hrun-…\n% --jobs hrun-…\n% --session session-…",
        run: runs::cancel,
    },
    Command {
        name: "answer",
        usage: "RUN (--approve | --deny | TEXT...)",
        about: "Settle a run's open approval or question\nGive one TEXT for each question, in order.",
        flags: &[&[
            flag("approve", "", "Allow the tool call, once"),
            flag("deny", "", "Refuse the tool call, or decline to answer"),
            flag("request", "ID", "Only if this is still the open request"),
        ]],
        examples: "% hrun-… --approve\n% hrun-… \"Use PostgreSQL\"",
        run: runs::answer,
    },
    Command {
        name: "diff",
        usage: "[--own] [--path PATH] RUN...",
        about: "Print the patch of what runs changed\n\
                For a run in a worktree, it is all that `merge` would bring, or did bring.",
        flags: &[&[
            flag("own", "", "Only the run's own part of what changed in its worktree"),
            flag("path", "PATH", "Only this file or folder, as the run's changes name it"),
        ]],
        examples: "% hrun-… | less\n% --path src hrun-… hrun-…",
        run: merge::diff,
    },
    Command {
        name: "merge",
        usage: "[--force] [--resolve | --markers | --into DIR | --discard] RUN...",
        about: "Bring runs' worktrees into the checkout as uncommitted edits\n\
                A conflict changes nothing and keeps that worktree, and the other runs still merge.",
        flags: &[&[
            flag("force", "", "Even if the last check failed, or the checkout is on another branch"),
            flag("resolve", "", "Go through the queue, where the worker settles conflicts and a failed check"),
            flag("no-wait", "", "With --resolve, print the ids of the new runs at once"),
            flag("markers", "", "Merge despite conflicts, and leave git's markers in the checkout"),
            flag("into", "DIR", "The checkout's new folder, if it has moved"),
            flag("discard", "", "Drop the worktree and its changes instead"),
        ]],
        examples: "% hrun-… hrun-…\n% --resolve hrun-…\n% --discard hrun-…",
        run: merge::merge,
    },
    Command {
        name: "undo",
        usage: "[--force] RUN...",
        about: "Take back a run's edits, a merge or a discard\n\
                Later edits are kept. A conflict with them changes nothing.",
        flags: &[&[flag("force", "", "Even if the run's changes may include those of other runs")]],
        examples: "% hrun-…",
        run: merge::undo,
    },
    Command {
        name: "sessions",
        usage: "[--cwd DIR] [--query TEXT] [--limit N]",
        about: "List sessions, newest first",
        flags: &[&[
            flag("cwd", "DIR", "Only those in this folder"),
            flag("query", "TEXT", "Only those with this in their title, folder or id"),
            LIMIT,
        ]],
        examples: "% --cwd .\n% --query parser",
        run: sessions::list,
    },
    Command {
        name: "read",
        usage: "[--last N] SESSION",
        about: "Print a session's prompts and replies",
        flags: &[&[flag("last", "N", "How many messages (default: 20)")]],
        examples: "% --last 4 session-…",
        run: sessions::read,
    },
    Command {
        name: "activity",
        usage: "SESSION",
        about: "Show a session's turn, queue, sub-agents and jobs",
        flags: &[],
        examples: "% session-…",
        run: sessions::activity,
    },
    Command {
        name: "rename",
        usage: "SESSION TITLE",
        about: "Give a session a title",
        flags: &[],
        examples: "% session-… \"Parser rewrite\"",
        run: sessions::rename,
    },
    Command {
        name: "workspaces",
        usage: "",
        about: "List the folders in Harness's sidebar",
        flags: &[],
        examples: "% --json | jq -r '.workspaces[].path'",
        run: sessions::workspaces,
    },
    Command {
        name: "new-workspace",
        usage: "DIR [--title TEXT]",
        about: "Add a folder to the sidebar of the open window\nA missing folder is created.",
        flags: &[&[flag("title", "TEXT", "Its title (default: the folder's name)")]],
        examples: "% ~/src/shop --title Shop",
        run: sessions::new_workspace,
    },
    Command {
        name: "rename-workspace",
        usage: "(DIR | ID) TITLE",
        about: "Change a workspace's title in the open window\nThe folder stays as it is.",
        flags: &[],
        examples: "% . \"Shop, new checkout\"",
        run: sessions::rename_workspace,
    },
    Command {
        name: "setup",
        usage: "[--remove] [--dry-run] [--client NAME]...",
        about: "Install or update dsh-baton in your MCP clients and in Harness",
        flags: &[&[
            flag("remove", "", "Undo the install; run records and worktrees stay"),
            flag("dry-run", "", "Show the edits and make none"),
            flag("client", "NAME", "Only this one, such as claude-code, codex, claude-desktop, copilot or gemini"),
        ]],
        examples: "%\n% --dry-run --client codex\n% --remove",
        run: setup::setup,
    },
    Command {
        name: "doctor",
        usage: "",
        about: "Check that tasks can run, and say how to fix what is amiss\nIt calls no model.",
        flags: &[],
        examples: "%\n% --json | jq .ready",
        run: doctor::doctor,
    },
    Command {
        name: "clean",
        usage: "[--dry-run]",
        about: "Free the disk of unchanged worktrees and old snapshots\n\
                Worktrees with unmerged work are listed, and stay.",
        flags: &[&[flag("dry-run", "", "Say what would go, and remove nothing")]],
        examples: "% --dry-run\n%",
        run: clean::clean,
    },
    Command {
        name: "stop",
        usage: "[--force]",
        about: "End idle engines now",
        flags: &[&[flag("force", "", "End busy ones too, which interrupts their runs")]],
        examples: "%\n% --force",
        run: runs::stop,
    },
    Command {
        name: "mcp",
        usage: "",
        about: "Serve the MCP tools on stdin and stdout\n\
                This is also what dsh-baton does with no arguments and a pipe on stdin.",
        flags: &[],
        examples: "claude mcp add dsh-baton -- %",
        run: |args| {
            args.exactly::<0>()?;
            mcp::serve();
            Ok(Exit::Completed)
        },
    },
    Command {
        name: fallback::COMMAND,
        usage: "LAUNCH",
        about: "\ndsh-baton runs this for a Harness that cannot run the plugin. It is not a stable interface.",
        flags: &[],
        examples: "% '{…}'",
        run: acp::host,
    },
    Command {
        name: "toml",
        usage: "",
        about: "\nThe plugin runs this to read TOML from stdin. It is not a stable interface.",
        flags: &[],
        examples: "% < config.toml",
        run: toml::toml,
    },
    Command {
        name: "evidence",
        usage: "begin RUN DIR | finish RUN PATCH_FILE",
        about: "\nThe plugin runs this to see what a run changed. It is not a stable interface.",
        flags: &[],
        examples: "% begin hrun-1 .",
        run: evidence::evidence,
    },
    Command {
        name: "queue",
        usage: "turn ENTRY | catch-up DIR | resolved DIR",
        about: "\nThe plugin runs this to merge a run's work. It is not a stable interface.",
        flags: &[],
        examples: "% catch-up .",
        run: queue::queue,
    },
    Command {
        name: "worktree",
        usage: "create (then | now) | open DIR | ready DIR | variables DIR | fill NAME RUN | sweep",
        about: "\nThe plugin and dsh-baton run this to make, fill and delete worktrees. It is not a stable interface.",
        flags: &[],
        examples: "% open .",
        run: worktree::worktree,
    },
];
