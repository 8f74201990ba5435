//! JSON-RPC over lines: reading messages, and wording responses.

use std::io::{BufRead, Read};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub const MAX_LINE_BYTES: usize = 32 << 20;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

/// A request's id as the client wrote it, so that it is echoed untouched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub String);

#[derive(Debug)]
pub struct Fault {
    pub code: i32,
    pub message: String,
    pub data: Option<Value>,
}

#[derive(Debug)]
pub enum Message {
    Request {
        id: Id,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// The client's answer to a request of ours; an error has no result.
    Response {
        id: Id,
        result: Option<Value>,
    },
    /// Something that can only be answered with an error.
    Invalid {
        id: Id,
        fault: Fault,
    },
}

#[derive(Debug)]
pub enum Line {
    One(Message),
    Batch(Vec<Message>),
}

impl Fault {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }
}

/// The next line that is not blank; `None` at the end of the input. One over the limit is skipped, never held.
pub fn read(input: &mut impl BufRead) -> Option<Line> {
    loop {
        let mut bytes = Vec::new();
        if input.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes).ok()? == 0 {
            return None;
        }
        if bytes.len() > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
            return Some(Line::One(invalid(None, INVALID_REQUEST, "the line is longer than 32 MiB; send less".into())));
        }
        let line = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        if !line.is_empty() {
            return Some(parse_line(line));
        }
    }
}

pub fn response(id: &Id, outcome: Result<Value, Fault>) -> String {
    let (field, value) = match outcome {
        Ok(result) => ("result", result),
        Err(Fault { code, message, data: None }) => ("error", json!({"code": code, "message": message})),
        Err(Fault { code, message, data }) => ("error", json!({"code": code, "message": message, "data": data})),
    };
    // JSON-RPC has `null` for an id that could not be read, but MCP's schemas forbid that.
    let id = if *id == no_id() { String::new() } else { format!(r#""id":{},"#, id.0) };
    format!(r#"{{"jsonrpc":"2.0",{id}"{field}":{value}}}"#)
}

fn parse_line(line: &[u8]) -> Line {
    match serde_json::from_slice::<Vec<&RawValue>>(line) {
        Ok(batch) if !batch.is_empty() => Line::Batch(batch.iter().map(|item| parse(item.get().as_bytes())).collect()),
        _ => Line::One(parse(line)),
    }
}

/// Parses in two steps, so that a request whose parameters are bad, as with half an emoji, is still answered by its id.
fn parse(text: &[u8]) -> Message {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        #[serde(borrow)]
        id: Option<&'a RawValue>,
        method: Option<&'a RawValue>,
        params: Option<&'a RawValue>,
        result: Option<&'a RawValue>,
        error: Option<&'a RawValue>,
    }

    let Envelope { id, method, params, result, error } = match serde_json::from_slice(text) {
        Ok(envelope) if text.starts_with(b"{") => envelope,
        Err(cause) if !cause.is_data() => return invalid(None, PARSE_ERROR, format!("the line is not JSON: {cause}")),
        _ => return invalid(None, INVALID_REQUEST, "send one JSON-RPC object on each line".into()),
    };
    if id.is_some_and(|id| !id.get().starts_with(|first: char| first == '"' || first == '-' || first.is_ascii_digit()))
    {
        return invalid(None, INVALID_REQUEST, "an id must be a string or a number".into());
    }
    let id = id.map(|id| Id(id.get().into()));
    let Some(method) = method.and_then(|method| serde_json::from_str(method.get()).ok()) else {
        if result.is_none() && error.is_none() {
            return invalid(id, INVALID_REQUEST, "a request needs a method, as a string".into());
        }
        let result = result.and_then(|result| serde_json::from_str(result.get()).ok());
        return Message::Response { id: id.unwrap_or_else(no_id), result };
    };
    match (id, params.map_or(Ok(Value::Null), |params| serde_json::from_str(params.get()))) {
        (Some(id), Ok(params)) => Message::Request { id, method, params },
        (None, params) => Message::Notification { method, params: params.unwrap_or_default() },
        (id, Err(cause)) => {
            invalid(id, PARSE_ERROR, format!("params cannot be read: {cause}; send whole Unicode characters"))
        }
    }
}

fn invalid(id: Option<Id>, code: i32, message: String) -> Message {
    Message::Invalid { id: id.unwrap_or_else(no_id), fault: Fault::new(code, message) }
}

fn no_id() -> Id {
    Id("null".into())
}
