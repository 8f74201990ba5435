//! The same scripts over two other APIs, which Harness 0.1 and some MCP clients speak. They have the directives that
//! pause, fail, say something or call a tool.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{STREAM_HEAD, Step, chunk, next_id, pause, spoken, step};

#[derive(Clone, Copy)]
pub enum Dialect {
    /// OpenAI's chat completions.
    Chat,
    Gemini,
}

impl Dialect {
    pub fn of(path: &str) -> Option<Self> {
        let known = [("/chat/completions", Self::Chat), (":streamGenerateContent", Self::Gemini)];
        known.into_iter().find(|(mark, _)| path.contains(mark)).map(|(_, dialect)| dialect)
    }

    /// A request's conversation, in the form of Anthropic's messages.
    pub fn messages(self, request: &Value) -> Value {
        match self {
            Self::Chat => each(&request["messages"], from_chat),
            Self::Gemini => each(&request["contents"], from_gemini),
        }
    }

    pub fn play(self, mut stream: &TcpStream, steps: &[Step], result: &str) -> io::Result<()> {
        let mut out = String::from(STREAM_HEAD);
        for (verb, argument) in steps {
            match verb.as_str() {
                "sleep" | "until" => {
                    stream.write_all(std::mem::take(&mut out).as_bytes())?;
                    pause(verb, argument);
                }
                "tool" => data(&mut out, self.tool_call(step(argument))),
                _ => data(&mut out, self.text(&spoken(verb, argument, result))),
            }
        }
        match self {
            Self::Chat => {
                let reason = if steps.iter().any(|(verb, _)| verb == "tool") { "tool_calls" } else { "stop" };
                data(&mut out, json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
                chunk(&mut out, "data: [DONE]\n\n");
            }
            Self::Gemini => data(&mut out, json!({"candidates": [{"finishReason": "STOP"}]})),
        }
        stream.write_all((out + "0\r\n\r\n").as_bytes())
    }

    fn text(self, text: &str) -> Value {
        match self {
            Self::Chat => json!({"choices": [{"index": 0, "delta": {"role": "assistant", "content": text}}]}),
            Self::Gemini => json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}),
        }
    }

    fn tool_call(self, (name, input): Step) -> Value {
        match self {
            Self::Chat => {
                let function = json!({"name": name, "arguments": input});
                let call = json!({"index": 0, "id": next_id(), "type": "function", "function": function});
                json!({"choices": [{"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}}]})
            }
            Self::Gemini => {
                let input: Value = serde_json::from_str(&input).expect("@tool takes JSON");
                let part = json!({"functionCall": {"name": name, "args": input}});
                json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]})
            }
        }
    }
}

fn from_chat(message: &Value) -> Value {
    if message["role"] == "tool" {
        json!({"content": [{"type": "tool_result", "content": message["content"]}]})
    } else if message["tool_calls"].is_array() {
        json!({"content": each(&message["tool_calls"], |_| json!({"type": "tool_use"}))})
    } else {
        message.clone()
    }
}

fn from_gemini(message: &Value) -> Value {
    let block = |part: &Value| match (part.get("functionCall"), part.get("functionResponse")) {
        (Some(_), _) => json!({"type": "tool_use"}),
        (_, Some(result)) => json!({"type": "tool_result", "content": result["response"].to_string()}),
        _ => json!({"type": "text", "text": part["text"]}),
    };
    json!({"role": message["role"], "content": each(&message["parts"], block)})
}

fn each(list: &Value, translate: impl Fn(&Value) -> Value) -> Value {
    list.as_array().into_iter().flatten().map(translate).collect()
}

fn data(out: &mut String, fields: Value) {
    chunk(out, &format!("data: {fields}\n\n"));
}
