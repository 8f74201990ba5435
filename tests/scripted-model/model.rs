//! A stand-in for the DeepSeek API on loopback. Harness, its tools, its sandbox and its storage stay real.
//!
//! The newest user message that is not Harness's own context is the script. One with no directive is answered
//! `echo: <message>`. Directives stand one to a line and run in order:
//!
//! | Directive | Effect |
//! |---|---|
//! | `@say TEXT` | Streams TEXT |
//! | `@big N [UNIT]` | Streams UNIT (default `x`) N times |
//! | `@sleep MS` | Pauses with the stream open |
//! | `@until PATH` | Pauses until that file exists |
//! | `@tool NAME JSON` | Calls a tool; the script resumes after its result |
//! | `@result` | Streams the newest tool result |
//! | `@think TEXT` | Streams TEXT as reasoning |
//! | `@cached N` | Reports N input tokens read from the cache, beside the usual 100 |
//! | `@cut` | Ends the response as if at the output limit |
//! | `@drop` | Closes the stream before the response has ended |
//! | `@fail STATUS [SECONDS]` | Answers with that HTTP error, and SECONDS as `Retry-After` |
//! | `@overflow` | Answers that the conversation is too long, which makes Harness compact it |
//! | `@times N DIRECTIVE` | DIRECTIVE, without its `@`, in the first N responses that it is part of |
//! | `@on TEXT` | Ends the script. What follows answers a later message that contains TEXT, such as a check's failure |
//!
//! Several `@on` that match are used one for each message, in order, and the last of them from then on.

#[path = "dialect.rs"]
mod dialect;

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::dialect::Dialect;

const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n";

const CONTEXT_OPENINGS: [&str; 4] =
    ["<system-reminder", "Current runtime context", "Time sampled", "Your parent agent id"];

/// Starts serving and gives the base URL. `observe` sees each request's body, with its headers added as `headers`.
pub fn serve(observe: impl Fn(&Value) + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let url = format!("http://{}", listener.local_addr().expect("the listener is bound"));
    let observe = Arc::new(observe);
    let counts = Arc::new(Counts::default());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (observe, counts) = (observe.clone(), counts.clone());
            // An error means that Harness hung up, as it does on a cancel.
            thread::spawn(move || while answer(&stream, &*observe, &counts).is_ok() {});
        }
    });
    url
}

/// How often each `@times` has been met, by the steps from it on.
type Counts = Mutex<HashMap<Vec<Step>, u32>>;

fn answer(stream: &TcpStream, observe: &dyn Fn(&Value), counts: &Counts) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (path, request) = read_request(stream)?;
    observe(&request);
    let dialect = Dialect::of(&path);
    let (steps, result) = match (request["tools"].get(0), dialect) {
        (_, None) if !path.contains("/messages") => (vec![step("fail 404")], String::new()),
        (Some(_), None) => pending_steps(&request["messages"]),
        (Some(_), Some(dialect)) => pending_steps(&dialect.messages(&request)),
        _ => (vec![step("say Scripted title")], String::new()),
    };
    let steps = one_response(&steps, counts);
    let Some((verb, argument)) = steps.last().filter(|(verb, _)| verb == "fail" || verb == "overflow") else {
        return match dialect {
            Some(dialect) => dialect.play(stream, &steps, &result),
            None => play(stream, &request["model"], &steps, &result),
        };
    };
    steps.iter().for_each(|(verb, argument)| pause(verb, argument));
    match verb.as_str() {
        "overflow" => refuse(stream, "400", "this model's maximum context length is exceeded"),
        _ => refuse(stream, argument, "scripted failure"),
    }
}

/// The steps as far as the first that ends a response.
fn one_response(steps: &[Step], counts: &Counts) -> Vec<Step> {
    let mut response = Vec::new();
    for (place, mut next) in steps.iter().cloned().enumerate() {
        if next.0 == "times" {
            let (limit, directive) = step(&next.1);
            let mut counts = counts.lock().unwrap();
            let count = counts.entry(steps[place..].to_vec()).or_default();
            *count += 1;
            if *count > limit.parse().expect("@times takes a count") {
                continue;
            }
            next = step(&directive);
        }
        let is_last = ["tool", "fail", "overflow", "cut", "drop"].contains(&next.0.as_str());
        response.push(next);
        if is_last {
            break;
        }
    }
    response
}

fn refuse(mut stream: &TcpStream, status_and_delay: &str, message: &str) -> io::Result<()> {
    let (status, delay) = step(status_and_delay);
    let body = json!({"type": "error", "error": {"type": "api_error", "message": message}}).to_string();
    let mut head = format!("HTTP/1.1 {status} Scripted\r\ncontent-type: application/json");
    if !delay.is_empty() {
        head += &format!("\r\nretry-after: {delay}");
    }
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

pub fn read_request(stream: &TcpStream) -> io::Result<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (first, fields) = head.split_first().ok_or(io::ErrorKind::UnexpectedEof)?;
    let headers: Value = fields
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect();
    let mut body = vec![0; headers["content-length"].as_str().and_then(|size| size.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let mut request = serde_json::from_slice(&body).unwrap_or_else(|_| json!({}));
    request["headers"] = headers;
    Ok((first.clone(), request))
}

type Step = (String, String);

fn step(directive: &str) -> Step {
    let (verb, argument) = directive.split_once(' ').unwrap_or((directive, ""));
    (verb.into(), argument.into())
}

/// The directives not yet played, and the newest tool result.
fn pending_steps(messages: &Value) -> (Vec<Step>, String) {
    let (mut script, mut calls, mut result) = (Script::default(), 0, String::new());
    for message in messages.as_array().into_iter().flatten() {
        for block in blocks(message) {
            let text = block["text"].as_str().unwrap_or_default();
            let is_context = CONTEXT_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening));
            match block["type"].as_str() {
                Some("tool_use") => calls += 1,
                Some("tool_result") => {
                    result = blocks(&block).iter().filter_map(|part| part["text"].as_str()).collect()
                }
                Some("text") if message["role"] == "user" && !is_context => {
                    script.hear(text);
                    calls = 0;
                }
                _ => {}
            }
        }
    }
    let mut steps = script.steps;
    while calls > 0 && !steps.is_empty() {
        calls -= i32::from(steps.remove(0).0 == "tool");
    }
    // Harness takes a response with no content for a failure.
    if steps.iter().all(|(verb, _)| verb == "sleep" || verb == "until") {
        steps.push(step("say done"));
    }
    (steps, result)
}

#[derive(Default)]
struct Script {
    /// What answers the newest message.
    steps: Vec<Step>,
    /// Each `@on`: its text, and its steps.
    answers: Vec<(String, Vec<Step>)>,
}

impl Script {
    fn hear(&mut self, message: &str) {
        let matching: Vec<_> = (0..self.answers.len()).filter(|&at| message.contains(&self.answers[at].0)).collect();
        let directives: Vec<_> = message.lines().filter_map(|line| line.strip_prefix('@')).map(step).collect();
        match matching[..] {
            _ if !directives.is_empty() => self.begin(directives),
            [] => self.steps = vec![("say".into(), format!("echo: {message}"))],
            [only] => self.steps = self.answers[only].1.clone(),
            [first, ..] => self.steps = self.answers.remove(first).1,
        }
    }

    fn begin(&mut self, directives: Vec<Step>) {
        *self = Self::default();
        for (verb, argument) in directives {
            match self.answers.last_mut() {
                _ if verb == "on" => self.answers.push((argument, Vec::new())),
                Some((_, steps)) => steps.push((verb, argument)),
                None => self.steps.push((verb, argument)),
            }
        }
    }
}

fn blocks(holder: &Value) -> Vec<Value> {
    match &holder["content"] {
        Value::Array(blocks) => blocks.clone(),
        text => vec![json!({"type": "text", "text": text})],
    }
}

fn pause(verb: &str, argument: &str) {
    let limit = Instant::now() + Duration::from_secs(300);
    while verb == "until" && !Path::new(argument).exists() && Instant::now() < limit {
        thread::sleep(Duration::from_millis(10));
    }
    if verb == "sleep" {
        thread::sleep(Duration::from_millis(argument.parse().expect("@sleep takes milliseconds")));
    }
}

fn play(mut stream: &TcpStream, model: &Value, steps: &[Step], result: &str) -> io::Result<()> {
    let (id, mut out) = (next_id(), String::from(STREAM_HEAD));
    let cached = steps.iter().find(|(verb, _)| verb == "cached");
    let cached: u64 = cached.map_or(0, |(_, count)| count.parse().expect("@cached takes a count"));
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model,
        "content": [], "usage": {"input_tokens": 100, "cache_read_input_tokens": cached, "output_tokens": 0}});
    event(&mut out, "message_start", json!({"message": message}));
    let (mut index, mut stop) = (0, "end_turn");
    for (verb, argument) in steps {
        let (opening, delta) = match verb.as_str() {
            "sleep" | "until" => {
                stream.write_all(std::mem::take(&mut out).as_bytes())?;
                pause(verb, argument);
                continue;
            }
            "cached" => continue,
            "cut" => {
                stop = "max_tokens";
                continue;
            }
            "drop" => return stream.write_all((out + "0\r\n\r\n").as_bytes()),
            "think" => {
                (json!({"type": "thinking", "thinking": ""}), json!({"type": "thinking_delta", "thinking": argument}))
            }
            "tool" => {
                let (name, input) = argument.split_once(' ').unwrap_or((argument, "{}"));
                stop = "tool_use";
                let opening = json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}});
                (opening, json!({"type": "input_json_delta", "partial_json": input}))
            }
            _ => {
                let text = spoken(verb, argument, result);
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}))
            }
        };
        event(&mut out, "content_block_start", json!({"index": index, "content_block": opening}));
        event(&mut out, "content_block_delta", json!({"index": index, "delta": delta}));
        event(&mut out, "content_block_stop", json!({"index": index}));
        index += 1;
    }
    event(&mut out, "message_delta", json!({"delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}}));
    event(&mut out, "message_stop", json!({}));
    stream.write_all((out + "0\r\n\r\n").as_bytes())
}

/// The text of a directive that says something.
fn spoken(verb: &str, argument: &str, result: &str) -> String {
    match verb {
        "big" => {
            let (count, unit) = argument.split_once(' ').unwrap_or((argument, "x"));
            unit.repeat(count.parse().expect("@big takes a count"))
        }
        "result" => result.into(),
        _ => argument.into(),
    }
}

fn next_id() -> String {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    format!("{}_{}", std::process::id(), NEXT_ID.fetch_add(1, Ordering::Relaxed))
}

/// Appends one server-sent event, as one HTTP chunk.
pub fn event(out: &mut String, kind: &str, mut fields: Value) {
    fields["type"] = kind.into();
    chunk(out, &format!("event: {kind}\ndata: {fields}\n\n"));
}

fn chunk(out: &mut String, text: &str) {
    *out += &format!("{:x}\r\n{text}\r\n", text.len());
}
