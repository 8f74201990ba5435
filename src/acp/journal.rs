//! What the agent says and does in a turn, noted on its run.

use std::collections::HashMap;

use serde_json::Value;

use super::run::LiveRun;
use crate::runs::{Denied, LogEvent, ShellCommand};
use crate::text::clip;

const MAX_LOGGED_BYTES: usize = 8000;
const MAX_COMMAND_BYTES: usize = 1000;
const COMMANDS_KEPT: usize = 5;

pub struct Journal<'a> {
    run: &'a LiveRun,
    /// The message whose text is the reply so far.
    message_id: Value,
    /// Each call that has no result yet, by its id: the tool, and the command or else all the arguments.
    calls: HashMap<String, (String, String)>,
}

impl<'a> Journal<'a> {
    pub fn new(run: &'a LiveRun) -> Self {
        Self { run, message_id: Value::Null, calls: HashMap::new() }
    }

    /// Takes the `update` of a `session/update`.
    pub fn update(&mut self, update: &Value) {
        match text_of(&update["sessionUpdate"]) {
            "agent_message_chunk" => self.said(&update["messageId"], text_of(&update["content"]["text"])),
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
            self.run.with(|run| run.reply = text.into());
        }
        self.run.log(&LogEvent::Text { text: text.into() });
    }

    fn called(&mut self, call: &Value) {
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
        if is_shell(&tool) && result["status"] == "completed" {
            let ran = ShellCommand {
                command: clip(&command, MAX_COMMAND_BYTES).into(),
                exit: exit_in(&text),
                tail: String::new(),
            };
            self.run.with(|run| {
                run.commands.push(ran);
                run.commands.drain(..run.commands.len().saturating_sub(COMMANDS_KEPT));
            });
        }
        self.run.log(&LogEvent::ToolResult { text: clip(&text, MAX_LOGGED_BYTES).into() });
    }
}

/// Harness ends a command's output with a line in brackets for each thing that went wrong, and with none if all is well.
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
