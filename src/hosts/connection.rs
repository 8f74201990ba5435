//! One request to one Harness. A connection is written once and then only read.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::dial::{PATIENCE, connect};
use super::{Card, PROTOCOL};
use crate::error::{Error, Result};
use crate::interrupt::Interrupt;
use crate::settings::{Settings, VERSION};
use crate::{files, ids, sys};

pub struct Request {
    method: &'static str,
    pub(super) params: Value,
    needs_ticket: bool,
}

impl Request {
    pub fn read(method: &'static str, params: Value) -> Self {
        Self { method, params, needs_ticket: false }
    }

    /// A request that changes something. It travels in a file that a sandboxed task could not have written.
    pub fn change(method: &'static str, params: Value) -> Self {
        Self { method, params, needs_ticket: true }
    }
}

pub enum Frame<T> {
    Progress(T),
    Result(T),
    /// The Harness is leaving, or the connection ended with no result.
    Lost,
}

pub struct Connection {
    card: Card,
    reader: BufReader<Shared>,
    ticket: Option<PathBuf>,
}

impl Connection {
    /// `None` if the Harness is gone.
    pub fn open(settings: &Settings, card: &Card) -> Result<Option<Self>> {
        Self::open_unless(settings, card, &Interrupt::new())
    }

    /// The same, but waiting for a busy Harness ends with an error when `interrupt` fires.
    pub fn open_unless(settings: &Settings, card: &Card, interrupt: &Interrupt) -> Result<Option<Self>> {
        let Some(stream) = connect(settings, card, interrupt)? else {
            card.sweep(settings);
            return Ok(None);
        };
        let _ = stream.set_patience(Some(PATIENCE));
        let reader = BufReader::with_capacity(1 << 16, Shared(Arc::new(stream)));
        Ok(Some(Self { card: card.clone(), reader, ticket: None }))
    }

    /// Lets reads wait for as long as it takes, or until `interrupt` fires.
    pub fn wait_until(&self, interrupt: &Interrupt) {
        let stream = &self.reader.get_ref().0;
        let _ = stream.set_patience(None);
        interrupt.on_fire(stream.closer());
    }

    /// Sends `request` and reads its result; `None` if the Harness left first.
    pub fn call<T: DeserializeOwned>(&mut self, settings: &Settings, request: &Request) -> Result<Option<T>> {
        self.send(settings, request)?;
        Ok(match self.next()? {
            Frame::Result(result) => Some(result),
            Frame::Progress(_) | Frame::Lost => None,
        })
    }

    pub fn send(&mut self, settings: &Settings, request: &Request) -> Result<()> {
        let Card { protocol, version, pid, .. } = &self.card;
        if *protocol != PROTOCOL {
            return Err(Error::unavailable(format!(
                "the plugin in Harness (process {pid}) is version {version}, which dsh-baton {VERSION} cannot talk to; \
                 run `dsh-baton setup` with the newer of the two, then restart Harness"
            )));
        }
        let mut line = json!({"id": 1, "method": request.method, "params": request.params});
        if request.needs_ticket {
            let name = ids::random(20);
            let path = settings.home.join("tickets").join(&name);
            files::write_private(&path, line.to_string().as_bytes()).map_err(|error| {
                Error::failed(format!(
                    "{error}; nothing was sent. Make room there, or leave the sandbox if this is one"
                ))
            })?;
            self.ticket = Some(path);
            line["params"] = json!({"ticket": name});
        }
        if let Some(secret) = &self.card.secret {
            line["secret"] = secret.as_str().into();
        }
        // If the Harness has hung up, the read that follows finds that out.
        let _ = self.reader.get_ref().0.write_all(format!("{line}\n").as_bytes());
        Ok(())
    }

    pub fn next<T: DeserializeOwned>(&mut self) -> Result<Frame<T>> {
        #[derive(Deserialize)]
        struct Line<T> {
            progress: Option<T>,
            result: Option<T>,
            error: Option<Error>,
        }

        let mut bytes = Vec::new();
        let outcome = self.reader.read_until(b'\n', &mut bytes);
        let pid = self.card.pid;
        if outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)) {
            return Err(self.card.does_not_answer());
        }
        if !bytes.ends_with(b"\n") {
            return Ok(Frame::Lost);
        }
        let line: Line<T> = serde_json::from_slice(&bytes).map_err(|cause| {
            Error::failed(format!("cannot read the answer of Harness (process {pid}): {cause}; run `dsh-baton doctor`"))
        })?;
        match line {
            Line { error: Some(error), .. } if error.code != "closing" => Err(error),
            Line { result: Some(result), .. } => Ok(Frame::Result(result)),
            Line { progress: Some(progress), .. } => Ok(Frame::Progress(progress)),
            _ => Ok(Frame::Lost),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The plugin removes a ticket that it has read.
        let _ = self.ticket.as_ref().map(fs::remove_file);
    }
}

struct Shared(Arc<sys::Stream>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}
