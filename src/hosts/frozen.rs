//! Asking a Harness that may be frozen, when there is somewhere else to go.
//!
//! Giving up must not leave a request behind that it carries out on waking. A Harness takes a ticket by deleting it, so
//! whoever deletes it first decides: if that is us, the request was never sent.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::dial::Dialed;
use super::{Answered, Card, Connection};
use crate::error::Result;
use crate::interrupt::Interrupt;
use crate::settings::Settings;
use crate::sync;
use crate::wire::{Method, Ping};

/// How long a Harness may say nothing before it is asked for a sign of life, and how long it has for that. A busy one
/// is silent for far less, and one that is suspended is not waited for at all.
const SILENCE: Duration = Duration::from_secs(4);

/// How long a Harness that was found frozen is passed over, so that a list or a batch waits for it only once.
const MEMORY: Duration = Duration::from_secs(20);

static FOUND_FROZEN: Mutex<Vec<(String, Instant)>> = Mutex::new(Vec::new());

#[allow(clippy::large_enum_variant, reason = "it is taken apart as soon as it is returned")]
pub enum Heard<T> {
    Answer(Answered<T>),
    Gone,
    /// It has not taken the request, and never will.
    Frozen,
}

pub fn ask_briefly<M: Method>(settings: &Settings, card: &Card, request: &M) -> Result<Heard<M::Reply>> {
    if card.is_suspended() || was_frozen_lately(card) {
        return Ok(Heard::Frozen);
    }
    let mut connection = match Connection::open_within(settings, card, SILENCE, &Interrupt::new())? {
        Dialed::Open(connection) => connection,
        Dialed::Gone => return Ok(Heard::Gone),
        Dialed::Busy => return Ok(note_frozen(card)),
    };
    connection.send(settings, request)?;
    let is_frozen = connection.has_stalled() || !connection.hears_anything() && !shows_life(settings, card);
    if is_frozen && connection.retract() {
        return Ok(note_frozen(card));
    }
    Ok(connection.result::<M>()?.map_or(Heard::Gone, |result| Heard::Answer(Answered { result, connection })))
}

fn shows_life(settings: &Settings, card: &Card) -> bool {
    let Ok(Dialed::Open(mut connection)) = Connection::open_within(settings, card, SILENCE, &Interrupt::new()) else {
        return false;
    };
    connection.send(settings, &Ping { check: false, account: None }).is_ok() && connection.hears_anything()
}

fn was_frozen_lately(card: &Card) -> bool {
    let mut found = sync::lock(&FOUND_FROZEN);
    found.retain(|(_, at)| at.elapsed() < MEMORY);
    found.iter().any(|(id, _)| *id == card.id)
}

fn note_frozen<T>(card: &Card) -> Heard<T> {
    sync::lock(&FOUND_FROZEN).push((card.id.clone(), Instant::now()));
    Heard::Frozen
}
