//! The socket's side of the host: a thread for each connection, tickets, and the methods that it has.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::host::Host;
use super::run::{Ending, LiveRun};
use super::send;
use super::session::Session;
use crate::error::{Code, Error, Result};
use crate::interrupt::Interrupt;
use crate::runs::{RunId, State, record, store};
use crate::sync::lock;
use crate::sys::{Listener, Stream};
use crate::wire::{self, Cancelled, Finding, Health, Method, Methods, RunOrSession, SessionAtWork, Stopped};

/// A request holds no more than a ticket's name or a run's id.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// What the card lists. Callers refuse all else by name.
pub fn methods() -> Methods {
    wire::parse_methods(
        "ping check account, at_work, status run_id tail reported, watch run_id, cancel run_id session_id if_held, \
         stop force, send message session_id cwd mode title model effort permission deadline_s run_id sender attended \
         tether max_permission jobs_s account binary if_held in_worktree",
    )
}

pub fn accept_all(host: &Arc<Host>, mut listener: Listener) {
    loop {
        let Ok(stream) = listener.accept() else {
            // We may have no descriptor left, and nothing tells when one is free again.
            thread::sleep(Duration::from_millis(50));
            continue;
        };
        let caller = Caller { host: Arc::clone(host), stream, left: Interrupt::new() };
        thread::spawn(move || caller.serve());
    }
}

#[derive(Deserialize)]
struct Request {
    #[serde(default)]
    id: Value,
    method: String,
    #[serde(default)]
    params: Value,
    secret: Option<String>,
}

struct Caller {
    host: Arc<Host>,
    stream: Stream,
    /// Fires once the caller has hung up.
    left: Interrupt,
}

impl Caller {
    /// Answers the connection's one request, and stays until the caller leaves or the process ends.
    fn serve(&self) {
        let mut input = BufReader::new(self);
        let mut line = Vec::new();
        if !matches!(input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line), Ok(1..)) {
            return;
        }
        thread::scope(|scope| {
            scope.spawn(|| match serde_json::from_slice::<Request>(&line) {
                Ok(request) => self.reply(&request.id, self.dispatch(&request)),
                Err(cause) => self.reply(&Value::Null, Err(Error::usage(format!("the line is no request: {cause}")))),
            });
            while matches!(input.skip_until(b'\n'), Ok(1..)) {}
            self.left.fire();
        });
    }

    fn dispatch(&self, request: &Request) -> Result<Value> {
        let host = &self.host;
        if host.card.secret.is_some() && request.secret != host.card.secret {
            return Err(Error::new(Code::SecretRequired, "add \"secret\" beside \"method\", from this host's card"));
        }
        match request.method.as_str() {
            wire::Send::NAME => self.call(request, |params, if_held| self.send(params, if_held)),
            wire::Status::NAME => self.call(request, |params: wire::Status, _| self.view(&params.run_id)),
            wire::Watch::NAME => self.call(request, |params: wire::Watch, _| self.watch(&request.id, &params.run_id)),
            wire::Cancel::NAME => self.call(request, |params, if_held| self.cancel(params, if_held)),
            wire::AtWork::NAME => Ok(self.at_work()),
            wire::Ping::NAME => self.ping(),
            wire::Stop::NAME => self.call(request, |params, _| Ok(self.stop(&params))),
            other => Err(host.card.lacks(&format!("the method {other:.100}"))),
        }
    }

    /// Gives `serve` the method's parameters, and whether only the holder of their session is to serve them.
    fn call<M: Method + DeserializeOwned>(
        &self,
        request: &Request,
        serve: impl FnOnce(M, bool) -> Result<Value>,
    ) -> Result<Value> {
        let params = if M::TICKET { self.redeem(request)? } else { request.params.clone() };
        self.host.card.check(M::NAME, params.as_object().into_iter().flatten().map(|(name, _)| name))?;
        let if_held = params["if_held"] == true;
        serve(M::deserialize(params).map_err(|cause| Error::usage(format!("{}: {cause}", M::NAME)))?, if_held)
    }

    /// The parameters in the ticket that a request names, which cannot be used again.
    fn redeem(&self, Request { method, params, .. }: &Request) -> Result<Value> {
        let name = params["ticket"].as_str().filter(|name| !name.contains(['/', '\\', ':']));
        let path = self.host.settings.home.join("tickets").join(name.unwrap_or_default());
        let ticket = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Request>(&bytes).ok());
        match ticket {
            Some(ticket) if ticket.method == *method && fs::remove_file(&path).is_ok() => Ok(ticket.params),
            _ => Err(Error::new(Code::TicketRequired, format!("{method} needs a ticket; see docs/protocol.md"))),
        }
    }

    fn send(&self, send: wire::Send, if_held: bool) -> Result<Value> {
        // A follow-up is to have its own sender's environment, so it goes to that sender's host and waits there.
        if if_held {
            return Err(not_held());
        }
        let _sending = lock(&self.host.sending);
        if store::has(&self.host.settings, &send.run_id) {
            return self.view(&send.run_id);
        }
        let cancel_on_disconnect = send.cancel_on_disconnect;
        let run = send::start(&self.host, send)?;
        let view = run.view();
        if cancel_on_disconnect {
            let left = Error::new(Code::SenderLeft, "the command that sent it was stopped");
            self.left.on_fire(move || run.stop(Ending::cancelled(Some(left))));
        }
        Ok(view)
    }

    fn view(&self, id: &RunId) -> Result<Value> {
        if let Some(run) = self.host.find(id) {
            return Ok(run.view());
        }
        let run = store::load(&self.host.settings, id)?;
        if !run.state.is_final() {
            return Err(Error::new(Code::OtherHost, format!("another Harness has {id}; ask hosts/{}.json", run.host)));
        }
        Ok(record::fields(&run, run.sent_at + (run.elapsed_s * 1000.0) as u64))
    }

    fn watch(&self, request_id: &Value, id: &RunId) -> Result<Value> {
        if let Some(run) = self.host.find(id) {
            run.watch(&self.left, |view| self.write(&json!({"id": request_id, "progress": view})));
        }
        self.view(id)
    }

    fn cancel(&self, wire::Cancel { what, .. }: wire::Cancel, if_held: bool) -> Result<Value> {
        let (run_id, session_id) = match what {
            RunOrSession::Run(id) => (Some(id.clone()), store::load(&self.host.settings, &id)?.session_id),
            RunOrSession::Session(id) => (None, id),
        };
        let runs = self.host.unfinished_in(&session_id);
        if if_held && !runs.iter().any(|run| run.holds_session.load(Ordering::Relaxed)) {
            return Err(not_held());
        }
        Session::load(&self.host.settings, &session_id)?;
        let named: Vec<_> = runs.iter().filter(|run| run_id.as_ref().is_none_or(|id| run.id == *id)).collect();
        for run in named.iter().rev() {
            run.stop(Ending::cancelled(None));
        }
        for run in &named {
            run.wait_final(Duration::MAX);
        }
        let cancelled = runs.iter().filter(|run| run.state() == State::Cancelled).map(|run| run.id.clone()).collect();
        let state = run_id.as_ref().map(|id| self.view(id)).transpose()?;
        let state = state.and_then(|view| State::deserialize(&view["state"]).ok());
        Ok(json!(Cancelled { run_id, session_id, state, cancelled, queued: Some(Vec::new()), ..Cancelled::default() }))
    }

    fn at_work(&self) -> Value {
        let session = |run: &Arc<LiveRun>| SessionAtWork {
            session_id: run.session_id.clone(),
            cwd: run.with(|run| run.cwd.clone().into()),
            running: true,
        };
        json!(self.host.unfinished().iter().map(session).collect::<Vec<_>>())
    }

    /// ACP tells neither of credentials nor of the sandbox, so this shows little more than that Harness starts.
    fn ping(&self) -> Result<Value> {
        let _busy = self.host.stay_busy()?;
        self.host.agent(self.host.launch.default_permission)?;
        let key = self.host.settings.variables.get("DEEPSEEK_API_KEY");
        let credentials = key.map(|_| Finding::Provider("deepseek-official".into()));
        Ok(json!(Health { missing: Vec::new(), credentials, sandbox: None, unconfined: false }))
    }

    fn stop(&self, stop: &wire::Stop) -> Value {
        let stopped = self.host.close(stop.force);
        json!(Stopped { stopped, runs: self.host.unfinished().iter().map(|run| run.id.clone()).collect() })
    }

    fn reply(&self, id: &Value, outcome: Result<Value>) {
        self.write(&match outcome {
            Ok(result) => json!({"id": id, "result": result}),
            Err(error) => json!({"id": id, "error": error}),
        });
    }

    fn write(&self, frame: &Value) {
        // If the caller has hung up, the read finds that out.
        let _ = self.stream.write_all(format!("{frame}\n").as_bytes());
    }
}

impl Read for &Caller {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.stream.read(buffer)
    }
}

fn not_held() -> Error {
    Error::new(Code::NotHeld, "this host does not hold the session")
}
