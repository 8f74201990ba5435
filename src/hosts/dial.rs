//! Connecting to the Harness of a card: telling gone from busy, and that Harness from an impostor.

use std::io::{self, ErrorKind};
use std::thread;
use std::time::{Duration, Instant};

use super::Card;
use crate::error::{Error, Result};
use crate::interrupt::Interrupt;
use crate::settings::Settings;
use crate::sys::{self, Stream};

/// How long a Harness may take to accept a connection, or over a request that does not wait for a run.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// No system can be woken from waiting for a busy server, so that wait is cut into attempts of this length.
const ATTEMPT: Duration = Duration::from_millis(50);

pub enum Dialed<T> {
    Open(T),
    Gone,
    /// It is there, and did not accept the connection in time.
    Busy,
}

pub fn connect(settings: &Settings, card: &Card, limit: Duration, interrupt: &Interrupt) -> Result<Dialed<Stream>> {
    let started = Instant::now();
    loop {
        match attempt(settings, card) {
            Err(cause) if !is_passing(&cause) => return Err(cannot_connect(card, cause)),
            Err(_) if interrupt.has_fired() || started.elapsed() > limit => return Ok(Dialed::Busy),
            Err(_) => {}
            Ok(stream) => return Ok(stream.map_or(Dialed::Gone, Dialed::Open)),
        }
    }
}

fn attempt(settings: &Settings, card: &Card) -> io::Result<Option<Stream>> {
    match Stream::connect(&card.socket, ATTEMPT)? {
        None if card.is_locked(settings) => {
            thread::sleep(ATTEMPT);
            Err(ErrorKind::WouldBlock.into())
        }
        Some(stream) if is_exposed(settings, card) && !stream.is_served_by(card.pid)? => {
            // A file can be replaced under a live server, but a pipe's name is free only once its server has gone.
            let impostor = "another process has taken its place. Remove that file, and restart Harness";
            if sys::SOCKETS_ARE_FILES { Err(io::Error::other(impostor)) } else { Ok(None) }
        }
        stream => Ok(stream),
    }
}

/// Whether another account or a sandboxed task could listen at the card's socket: a pipe, or the short path under
/// `/tmp`. One in the home is not checked, so that a Harness in a container, with pids of its own, can share that.
fn is_exposed(settings: &Settings, card: &Card) -> bool {
    !sys::real_path(&settings.home).is_ok_and(|home| card.socket.starts_with(home))
}

fn is_passing(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted | ErrorKind::NotConnected)
}

fn cannot_connect(card: &Card, cause: io::Error) -> Error {
    let socket = card.socket.display();
    Error::unavailable(match cause.kind() {
        ErrorKind::PermissionDenied => format!(
            "this process may not connect to {socket}, so it is probably in a sandbox. Harness and its runs are \
             untouched: run the command outside the sandbox, or use the MCP tools"
        ),
        ErrorKind::Other => format!("cannot trust Harness's socket {socket}: {cause}"),
        _ => format!("cannot connect to Harness at {socket}: {cause}; try again"),
    })
}
