//! One `dsh --profile acp` process, and JSON-RPC with it. Its permission is fixed, and any number of sessions share it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use super::run::Ending;
use super::shell;
use crate::error::{Code, Context, Error, Result};
use crate::hosts::boot::last_words;
use crate::hosts::fallback::Launch;
use crate::settings::{Permission, Settings};
use crate::sync::{lock, tell};
use crate::{files, ids, sys};

/// How long Harness may take to start, or over anything else but a prompt. Callers give up after two minutes.
const CALL_LIMIT: Duration = Duration::from_secs(100);
/// How long it may take to stop a session's work, or to exit.
pub const STOP_LIMIT: Duration = Duration::from_secs(20);
const METHOD_NOT_FOUND: i32 = -32601;

pub struct Agent {
    /// Leads to a thread that writes, so that a Harness which does not read holds nobody up. `None` ends its input.
    input: Sender<Option<String>>,
    /// `None` once it has exited.
    routes: Mutex<Option<Routes>>,
    tree: String,
    log: PathBuf,
}

pub enum Event {
    /// The `update` of a `session/update`.
    Update(Value),
    /// The tool call with this id asked for an approval, and has been refused.
    Refused(String),
    Answer(Result<Value>),
    /// The run is to end in this way. This one does not come from Harness.
    Stop(Ending),
}

/// Who awaits what, by the id of a request or a session.
#[derive(Default)]
struct Routes {
    requests: HashMap<String, Sender<Event>>,
    sessions: HashMap<String, Sender<Event>>,
}

impl Agent {
    pub fn start(settings: &Settings, launch: &Launch, permission: Permission) -> Result<Arc<Self>> {
        let name = ids::random(10);
        let (tree, log) = (format!("DSH_BATON_AGENT_{name}"), launch.folder.join(format!("{name}.log")));
        let mut command = Command::new(&launch.dsh);
        command.args(&launch.arguments).env("DSH_PERMISSION_MODE", permission.to_string());
        command.env("BASH_ENV", shell::write_startup_script(settings, &launch.folder)?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(files::append_private(&log)?);
        let mut child = sys::spawn_tree(&mut command, &tree).cannot("run", &launch.dsh)?;
        let (mut stdin, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (input, lines) = mpsc::channel::<Option<String>>();
        thread::spawn(move || {
            while let Ok(Some(line)) = lines.recv() {
                // If Harness has gone, the reader finds that out.
                let _ = stdin.write_all(line.as_bytes());
            }
        });
        let agent = Arc::new(Self { input, routes: Mutex::new(Some(Routes::default())), tree, log });
        let reader = Arc::clone(&agent);
        thread::spawn(move || {
            reader.read(output);
            child.wait()
        });
        if let Err(error) = agent.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}})) {
            agent.kill();
            let (dsh, reason) = (launch.dsh.display(), &launch.reason);
            return Err(Error::unavailable(format!("{reason}, and `{dsh} --profile acp` does not start: {error}")));
        }
        Ok(agent)
    }

    pub fn is_alive(&self) -> bool {
        lock(&self.routes).is_some()
    }

    pub fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.call_within(CALL_LIMIT, method, params)
    }

    /// A Harness that does not answer in time is killed, since nothing else shows that its work has stopped.
    pub fn call_within(&self, limit: Duration, method: &str, params: Value) -> Result<Value> {
        let (sender, answer) = mpsc::channel();
        self.request(method, params, sender);
        if let Ok(Event::Answer(answer)) = answer.recv_timeout(limit) {
            return answer;
        }
        self.kill();
        Err(Error::unavailable(format!("Harness did not answer {method} within {} s; try again", limit.as_secs())))
    }

    /// Sends a request whose answer goes to `listener`.
    pub fn request(&self, method: &str, params: Value, listener: Sender<Event>) {
        let id = ids::random(10);
        match &mut *lock(&self.routes) {
            Some(routes) => routes.requests.insert(id.clone(), listener),
            None => return tell(&listener, Event::Answer(Err(self.stopped()))),
        };
        self.write(json!({"id": id, "method": method, "params": params}));
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.write(json!({"method": method, "params": params}));
    }

    /// Gives a session's events to `listener` from now on, or to nobody.
    pub fn route(&self, session_id: &str, listener: Option<Sender<Event>>) {
        let Some(Routes { sessions, .. }) = &mut *lock(&self.routes) else { return };
        match listener {
            Some(listener) => sessions.insert(session_id.into(), listener),
            None => sessions.remove(session_id),
        };
    }

    /// Has it exit, and returns once nothing of it is left.
    pub fn stop(&self) {
        // Harness exits at the end of its input. A request after that is never written, and fails once it has exited.
        let _ = self.input.send(None);
        let _ = self.call_within(STOP_LIMIT, "exit", Value::Null);
        self.kill();
    }

    fn kill(&self) {
        // What cannot be killed cannot be helped.
        let _ = sys::kill_tree(&self.tree);
    }

    fn write(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // It fails only after `stop`.
        let _ = self.input.send(Some(format!("{message}\n")));
    }

    fn read(&self, output: ChildStdout) {
        for line in BufReader::new(output).split(b'\n').map_while(|line| line.ok()) {
            // A plugin of the user's may print too.
            if let Ok(message) = serde_json::from_slice(&line) {
                self.take(&message);
            }
        }
        let routes = lock(&self.routes).take().unwrap_or_default();
        for listener in routes.requests.values() {
            tell(listener, Event::Answer(Err(self.stopped())));
        }
    }

    fn take(&self, message: &Value) {
        let (id, params) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            None => self.settle(message),
            Some("session/update") => self.tell_session(params, Event::Update(params["update"].clone())),
            Some("session/request_permission") => {
                let call_id = params["toolCall"]["toolCallId"].as_str().unwrap_or_default();
                self.tell_session(params, Event::Refused(call_id.into()));
                self.write(json!({"id": id, "result": {"outcome": refusal(&params["options"])}}));
            }
            Some(_) if id.is_null() => {}
            Some(_) => self.write(json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "not offered"}})),
        }
    }

    fn settle(&self, response: &Value) {
        let Some(routes) = &mut *lock(&self.routes) else { return };
        let Some(listener) = routes.requests.remove(response["id"].as_str().unwrap_or_default()) else { return };
        let answer = match response["error"]["message"].as_str() {
            Some(message) => Err(Error::failed(message.trim_start_matches("Internal error: "))),
            None => Ok(response["result"].clone()),
        };
        tell(&listener, Event::Answer(answer));
    }

    fn tell_session(&self, params: &Value, event: Event) {
        let Some(routes) = &*lock(&self.routes) else { return };
        if let Some(listener) = routes.sessions.get(params["sessionId"].as_str().unwrap_or_default()) {
            tell(listener, event);
        }
    }

    fn stopped(&self) -> Error {
        let said = fs::read_to_string(&self.log).unwrap_or_default();
        Error::new(Code::Interrupted, format!("Harness stopped. It said:\n{}", last_words(&said)))
    }
}

fn refusal(options: &Value) -> Value {
    match options.as_array().into_iter().flatten().find(|option| option["kind"] == "reject_once") {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    }
}
