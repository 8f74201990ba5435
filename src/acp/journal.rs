//! What the agent says and does in a turn, noted on its run.

use std::collections::HashMap;

use serde_json::Value;

use super::run::LiveRun;
use crate::runs::{Denied, LogEvent, Run, ShellCommand};
use crate::text::clip;

const MAX_LOGGED_BYTES: usize = 8000;
const MAX_COMMAND_BYTES: usize = 1000;
const COMMANDS_KEPT: usize = 5;
const NEWEST_KEPT: usize = 2;
const TAIL_LINES: usize = 5;
const TAIL_CHARS: usize = 300;
const MAX_BLOCKED: usize = 10;

pub struct Journal<'a> {
    run: &'a LiveRun,
    /// The latest message that had text.
    message_id: Value,
    /// The reply's length before that text, for as long as a tool call could show it to be a passing remark.
    before_remark: Option<usize>,
    /// Whether that message is over.
    message_ended: bool,
    /// Each call that has no result yet, by its id: the tool, and the command or else all the arguments.
    calls: HashMap<String, (String, String)>,
}

impl<'a> Journal<'a> {
    pub fn new(run: &'a LiveRun) -> Self {
        Self { run, message_id: Value::Null, before_remark: None, message_ended: false, calls: HashMap::new() }
    }

    /// Takes the `update` of a `session/update`.
    pub fn update(&mut self, update: &Value) {
        match text_of(&update["sessionUpdate"]) {
            "agent_message_chunk" => self.said(&update["messageId"], text_of(&update["content"]["text"])),
            // One follows each of the model's responses, and comes before its calls.
            "usage_update" if self.message_ended => self.before_remark = None,
            "usage_update" => self.message_ended = true,
            "tool_call" => self.called(update),
            "tool_call_update" if update["status"] == "completed" || update["status"] == "failed" => self.ended(update),
            _ => {}
        }
    }

    pub fn refused(&self, call_id: &str) {
        let (tool, command) = self.calls.get(call_id).cloned().unwrap_or_default();
        let command = clip(&command, MAX_COMMAND_BYTES).into();
        self.run.with(|run| run.denied.push(Denied { tool, command, unattended: true, ..Denied::default() }));
    }

    fn said(&mut self, message_id: &Value, text: &str) {
        if *message_id == self.message_id {
            self.run.with(|run| run.reply += text);
        } else if !text.trim().is_empty() {
            self.message_id = message_id.clone();
            let length = self.run.with(|run| run.reply.len());
            (self.before_remark, self.message_ended) = (Some(length), false);
            let gap = if length > 0 { "\n\n" } else { "" };
            self.run.with(|run| run.reply += &format!("{gap}{text}"));
        }
        self.run.log(&LogEvent::Text { text: text.into() });
    }

    fn called(&mut self, call: &Value) {
        if let Some(length) = self.before_remark.take() {
            self.run.with(|run| run.reply.truncate(length));
        }
        let (tool, input) = (text_of(&call["title"]), &call["rawInput"]);
        let text = match input["command"].as_str() {
            Some(command) if is_shell(tool) => command.into(),
            _ => input.to_string(),
        };
        self.run.log(&LogEvent::ToolCall { tool: tool.into(), text: clip(&text, MAX_LOGGED_BYTES).into() });
        self.calls.insert(text_of(&call["toolCallId"]).into(), (tool.into(), text));
    }

    fn ended(&mut self, result: &Value) {
        let parts = result["content"].as_array().into_iter().flatten();
        let text: String = parts.map(|part| text_of(&part["content"]["text"])).collect();
        let (tool, command) = self.calls.remove(text_of(&result["toolCallId"])).unwrap_or_default();
        let command = clip(&command, MAX_COMMAND_BYTES).into_owned();
        if text.contains("[sandbox: file access denied") && (is_shell(&tool) || result["status"] == "failed") {
            self.run.with(|run| add_blocked(run, &tool, &command));
        }
        if is_shell(&tool) && result["status"] == "completed" {
            let ran = ShellCommand { command, exit: exit_in(&text), tail: tail_of(&text) };
            self.run.with(|run| add_command(run, ran));
            self.run.save();
        }
        self.run.log(&LogEvent::ToolResult { text: clip(&text, MAX_LOGGED_BYTES).into() });
    }
}

fn add_blocked(run: &mut Run, tool: &str, command: &str) {
    let known: Vec<_> = run.denied.iter().filter(|denied| denied.sandbox).collect();
    if known.len() < MAX_BLOCKED && known.iter().all(|denied| denied.command != command) {
        run.denied.push(Denied { tool: tool.into(), command: command.into(), sandbox: true, ..Denied::default() });
    }
}

/// Keeps the same few as the plugin does: the newest, then failures that still stand, then pipelines.
fn add_command(run: &mut Run, ran: ShellCommand) {
    let shown = &mut run.commands;
    if let Some(previous) = shown.last_mut().filter(|previous| previous.exit == Some(0) && !previous.is_piped()) {
        previous.tail.clear();
    }
    shown.push(ran);
    run.commands_total += 1;
    let weight = |place: &usize| {
        let ran = &shown[*place];
        let passed_later = shown[place + 1..].iter().any(|later| later.command == ran.command && later.exit == Some(0));
        (!passed_later && ran.exit != Some(0), !passed_later && ran.is_piped())
    };
    if shown.len() > COMMANDS_KEPT
        && let Some(least) = (0..shown.len() - NEWEST_KEPT).min_by_key(weight)
    {
        shown.remove(least);
    }
}

/// The end of a command's own output, without the lines that Harness adds.
fn tail_of(output: &str) -> String {
    let is_added = |line: &&str| line.starts_with('[') && line.ends_with(']') || *line == "(no output)";
    let lines = output.lines().rev().skip_while(is_added).filter(|line| *line != "[stderr]");
    let mut lines: Vec<_> = lines.take(TAIL_LINES).collect();
    lines.reverse();
    let text = lines.join("\n");
    match text.char_indices().nth_back(TAIL_CHARS - 1) {
        Some((start, _)) if start > 0 => format!("…{}", &text[start..]),
        _ => text,
    }
}

/// Harness ends a command's output with a line in brackets for each thing that went wrong.
fn exit_in(output: &str) -> Option<i64> {
    let marks: Vec<_> = output.lines().rev().map_while(|line| line.strip_prefix('[')?.strip_suffix(']')).collect();
    if let Some(code) = marks.iter().find_map(|mark| mark.strip_prefix("exit code: ")) {
        return code.parse().ok();
    }
    let was_stopped = marks.iter().any(|mark| mark.starts_with("timed out") || mark.starts_with("killed"));
    (!was_stopped).then_some(0)
}

fn is_shell(tool: &str) -> bool {
    tool == "bash" || tool == "pwsh"
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
