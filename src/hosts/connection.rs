//! One request to one Harness. A connection is written once and then only read.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Card;
use super::dial::{Dialed, TIMEOUT, connect};
use crate::error::{Code, Error, Result};
use crate::interrupt::Interrupt;
use crate::runs::RunId;
use crate::settings::{Settings, VERSION};
use crate::wire::{ENCLOSED, Method, Stop};
use crate::{files, ids, sys};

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
    /// The Harness stopped reading before it had the whole request.
    stalled: bool,
}

impl Connection {
    /// `None` if the Harness is gone.
    pub fn open(settings: &Settings, card: &Card) -> Result<Option<Self>> {
        Self::open_unless(settings, card, &Interrupt::new())
    }

    /// The same, but waiting for a busy Harness ends with an error when `interrupt` fires.
    pub fn open_unless(settings: &Settings, card: &Card, interrupt: &Interrupt) -> Result<Option<Self>> {
        match Self::open_within(settings, card, TIMEOUT, interrupt)? {
            Dialed::Open(connection) => Ok(Some(connection)),
            Dialed::Gone => Ok(None),
            Dialed::Busy => Err(card.does_not_answer()),
        }
    }

    /// `limit` also holds for each read and write.
    pub(super) fn open_within(
        settings: &Settings,
        card: &Card,
        limit: Duration,
        interrupt: &Interrupt,
    ) -> Result<Dialed<Self>> {
        let stream = match connect(settings, card, limit, interrupt)? {
            Dialed::Open(stream) => stream,
            Dialed::Busy => return Ok(Dialed::Busy),
            Dialed::Gone => {
                card.sweep(settings);
                return Ok(Dialed::Gone);
            }
        };
        let _ = stream.set_timeout(Some(limit));
        let reader = BufReader::with_capacity(1 << 16, Shared(Arc::new(stream)));
        Ok(Dialed::Open(Self { card: card.clone(), reader, ticket: None, stalled: false }))
    }

    /// Whether the Harness answers or hangs up within the limit that this was opened with. Later reads have the usual
    /// limit.
    pub(super) fn hears_anything(&mut self) -> bool {
        let is_silent = self.reader.fill_buf().is_err_and(|error| is_timeout(&error));
        let _ = self.reader.get_ref().0.set_timeout(Some(TIMEOUT));
        !is_silent
    }

    pub(super) fn has_stalled(&self) -> bool {
        self.stalled
    }

    /// Takes the request back. False if it changes something, and the Harness has it already.
    pub(super) fn retract(&mut self) -> bool {
        self.ticket.take().is_none_or(|ticket| fs::remove_file(ticket).is_ok())
    }

    /// Lets reads wait for as long as it takes, or until `interrupt` fires.
    pub fn wait_until(&self, interrupt: &Interrupt) {
        let stream = &self.reader.get_ref().0;
        let _ = stream.set_timeout(None);
        interrupt.on_fire(stream.closer());
    }

    /// Sends a request and reads its result; `None` if the Harness left first.
    pub fn call<M: Method>(&mut self, settings: &Settings, params: &M) -> Result<Option<M::Reply>> {
        self.send(settings, params)?;
        self.result::<M>()
    }

    pub(super) fn result<M: Method>(&mut self) -> Result<Option<M::Reply>> {
        Ok(match self.next::<M>()? {
            Frame::Result(result) => Some(result),
            Frame::Progress(_) | Frame::Lost => None,
        })
    }

    /// Asks an engine to leave, and waits until it has exited. If it stays instead, gives the runs that keep it.
    pub fn stop_host(mut self, settings: &Settings, force: bool) -> Result<Option<Vec<RunId>>> {
        match self.call(settings, &Stop { force })? {
            Some(answer) if !answer.stopped => Ok(Some(answer.runs)),
            // The engine leaves this connection for its exit to close.
            _ => self.next::<Stop>().map(|_| None),
        }
    }

    pub fn send<M: Method>(&mut self, settings: &Settings, params: &M) -> Result<()> {
        let params = serde_json::to_value(params).and_then(serde_json::from_value);
        self.write(
            settings,
            M::NAME,
            params.map_err(|cause| Error::usage(format!("cannot send that: {cause}")))?,
            M::TICKET,
        )
    }

    fn write(
        &mut self,
        settings: &Settings,
        method: &str,
        mut params: Map<String, Value>,
        needs_ticket: bool,
    ) -> Result<()> {
        params.retain(|_, value| !value.is_null());
        let enclosed = params.remove(ENCLOSED).filter(|_| self.card.takes(method, ENCLOSED));
        self.card.check(method, params.keys())?;
        let mut line = json!({"id": 1, "method": method, "params": params});
        if needs_ticket {
            // With the salt, the digest in the ticket cannot confirm a guess at a value.
            let enclosure =
                enclosed.map(|value| json!({"salt": ids::random(25), "params": {ENCLOSED: value}}).to_string());
            if let Some(text) = &enclosure {
                line["enclosure_sha256"] = ids::sha256(text.as_bytes()).into();
            }
            let name = ids::random(20);
            let path = settings.home.join("tickets").join(&name);
            files::write_private(&path, line.to_string().as_bytes()).map_err(|error| {
                Error::failed(format!(
                    "{error}; nothing was sent. Make room there, or leave the sandbox if this is one"
                ))
            })?;
            self.ticket = Some(path);
            line = json!({"id": 1, "method": method, "params": {"ticket": name, "enclosure": enclosure}});
        }
        if let Some(secret) = &self.card.secret {
            line["secret"] = secret.as_str().into();
        }
        // If the Harness has hung up, the read that follows finds that out.
        let written = self.reader.get_ref().0.write_all(format!("{line}\n").as_bytes());
        self.stalled = written.is_err_and(|error| is_timeout(&error));
        Ok(())
    }

    /// The next frame of the answer to a request of method `M`.
    pub fn next<M: Method>(&mut self) -> Result<Frame<M::Reply>> {
        #[derive(Deserialize)]
        struct Line<T> {
            progress: Option<T>,
            result: Option<T>,
            error: Option<Error>,
        }

        let mut bytes = Vec::new();
        let outcome = self.reader.read_until(b'\n', &mut bytes);
        let Card { pid, version, .. } = &self.card;
        if outcome.is_err_and(|error| is_timeout(&error)) {
            return Err(self.card.does_not_answer());
        }
        if !bytes.ends_with(b"\n") {
            return Ok(Frame::Lost);
        }
        let line: Line<M::Reply> = serde_json::from_slice(&bytes).map_err(|cause| {
            let cure = if version == VERSION { "run `dsh-baton doctor`" } else { "use the newer version for both" };
            Error::failed(format!(
                "cannot read the answer of Harness (process {pid}, plugin {version}): {cause}; {cure}"
            ))
        })?;
        match line {
            Line { error: Some(error), .. } if error.code != Code::Closing => Err(error),
            Line { result: Some(result), .. } => Ok(Frame::Result(result)),
            Line { progress: Some(progress), .. } => Ok(Frame::Progress(progress)),
            _ => Ok(Frame::Lost),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The plugin removes a ticket that it has read.
        if let Some(ticket) = &self.ticket {
            let _ = fs::remove_file(ticket);
        }
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

struct Shared(Arc<sys::Stream>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}
