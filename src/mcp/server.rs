//! The server's loop. It reads on one thread and gives each call that may block another, so that pings and
//! cancellations get through during a wait.

use std::collections::HashMap;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::Client;
use super::methods;
use super::rpc::{self, Fault, INTERNAL_ERROR, INVALID_REQUEST, Id, Line, Message};
use crate::error::Result;
use crate::interrupt::Interrupt;
use crate::settings::Settings;
use crate::sync::{lock, tell};

const MAX_CALLS: usize = 512;
/// How long calls may take to finish after the client has closed our input. Waits end at once.
const LAST_CALLS: Duration = Duration::from_secs(10);

pub struct Server {
    /// A bad variable is reported by each call, where the user will see it, rather than by failing to start.
    pub settings: Result<Settings>,
    /// What `initialize` said, for the revisions that have it.
    pub client: Mutex<Client>,
    /// The requests under way that have not been cancelled.
    calls: Mutex<HashMap<Id, Interrupt>>,
    /// Who is waiting for the client's answer to each request of ours.
    questions: Mutex<HashMap<Id, mpsc::Sender<Option<Value>>>>,
    next_id: AtomicU64,
}

/// Gives the response to one message, if it has one.
type Work = Box<dyn FnOnce(&Server) -> Option<String> + Send>;

/// Serves until stdin ends.
pub fn serve() {
    let server = Arc::new(Server {
        settings: Settings::from_env(),
        client: Mutex::default(),
        calls: Mutex::default(),
        questions: Mutex::default(),
        next_id: AtomicU64::new(1),
    });
    let (at_work, all_done) = mpsc::channel::<()>();
    while let Some(line) = rpc::read(&mut io::stdin().lock()) {
        let (work, blocks): (Work, _) = match line {
            Line::One(message) => {
                let blocks = matches!(&message, Message::Request { method, .. } if methods::may_block(method));
                (server.accept(message), blocks)
            }
            Line::Batch(messages) => {
                let parts: Vec<_> = messages.into_iter().map(|message| server.accept(message)).collect();
                (Box::new(|server| batch(server, parts)), true)
            }
        };
        let (server, at_work) = (Arc::clone(&server), at_work.clone());
        let finish = move || {
            if let Some(response) = work(&server) {
                write(&response);
            }
            drop(at_work);
        };
        if blocks {
            thread::spawn(finish);
        } else {
            finish();
        }
    }
    lock(&server.calls).values().for_each(Interrupt::fire);
    drop(at_work);
    let _ = all_done.recv_timeout(LAST_CALLS);
}

impl Server {
    pub fn notify(&self, method: &str, params: Value) {
        write(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends the client a request. `None` if it fails, or if `interrupt` fires or `limit` passes first.
    pub fn ask(&self, method: &str, params: Value, interrupt: &Interrupt, limit: Duration) -> Option<Value> {
        let number = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (id, (sender, answer)) = (Id(number.to_string()), mpsc::channel());
        lock(&self.questions).insert(id.clone(), sender.clone());
        interrupt.on_fire(move || tell(&sender, None));
        write(&json!({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).to_string());
        let result = answer.recv_timeout(limit).ok().flatten();
        if lock(&self.questions).remove(&id).is_some() {
            self.notify("notifications/cancelled", json!({"requestId": number}));
        }
        result
    }

    /// Does what must happen in the order of reading, and gives the rest.
    fn accept(&self, message: Message) -> Work {
        let refuse = |id: Id, fault| -> Work { Box::new(move |_| Some(rpc::response(&id, Err(fault)))) };
        match message {
            Message::Invalid { id, fault } => return refuse(id, fault),
            Message::Request { id, method, params } => {
                let (mut calls, interrupt) = (lock(&self.calls), Interrupt::new());
                if calls.contains_key(&id) {
                    return refuse(
                        id,
                        Fault::new(INVALID_REQUEST, "a request with this id is under way; use a new id"),
                    );
                }
                if calls.len() >= MAX_CALLS && methods::may_block(&method) {
                    return refuse(
                        id,
                        Fault::new(INTERNAL_ERROR, format!("{MAX_CALLS} calls are under way; wait for some")),
                    );
                }
                calls.insert(id.clone(), interrupt.clone());
                return Box::new(move |server| server.respond(&id, &method, params, &interrupt));
            }
            Message::Notification { method, params } if method == "notifications/cancelled" => {
                if let Some(call) = lock(&self.calls).remove(&Id(params["requestId"].to_string())) {
                    call.fire();
                }
            }
            Message::Notification { .. } => {}
            Message::Response { id, result } => {
                if let Some(asker) = lock(&self.questions).remove(&id) {
                    tell(&asker, result);
                }
            }
        }
        Box::new(|_| None)
    }

    fn respond(&self, id: &Id, method: &str, params: Value, interrupt: &Interrupt) -> Option<String> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| methods::answer(self, method, params, interrupt)));
        let outcome = outcome
            .unwrap_or_else(|_| Err(Fault::new(INTERNAL_ERROR, "dsh-baton hit a bug; the server's stderr has it")));
        // A request that was cancelled gets no response.
        lock(&self.calls).remove(id).map(|_| rpc::response(id, outcome))
    }
}

/// A batch's parts run in order, since their responses leave together anyway.
fn batch(server: &Server, parts: Vec<Work>) -> Option<String> {
    let responses: Vec<_> = parts.into_iter().filter_map(|work| work(server)).collect();
    (!responses.is_empty()).then(|| format!("[{}]", responses.join(",")))
}

/// A client that has gone is noticed at the end of stdin.
fn write(line: &str) {
    let _ = io::stdout().lock().write_all(format!("{line}\n").as_bytes());
}
