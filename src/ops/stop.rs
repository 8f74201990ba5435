//! Stopping engines.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::error::Result;
use crate::hosts::{self, Card, Connection, Kind, engine};
use crate::interrupt::Interrupt;
use crate::runs::RunId;
use crate::settings::Settings;
use crate::sync::tell;

/// How long a forced stop lets engines leave in good order. One that works at all takes six seconds at most.
const GRACE: Duration = Duration::from_secs(8);

#[derive(Serialize)]
pub struct Engines {
    /// By process id.
    pub stopped: Vec<u32>,
    pub busy: Vec<BusyEngine>,
}

#[derive(Serialize)]
pub struct BusyEngine {
    pub pid: u32,
    pub runs: Vec<RunId>,
}

enum Outcome {
    WasGone,
    Stopped,
    Busy { runs: Vec<RunId> },
}

/// Ends the idle engines, or with `force` all, hung ones too, and returns once they have exited.
pub fn stop(settings: &Settings, force: bool) -> Result<Engines> {
    let (engines, windows): (Vec<_>, Vec<_>) =
        hosts::cards(settings)?.into_iter().partition(|card| card.kind == Kind::Engine);
    let limit = Instant::now() + GRACE;
    let answers: Vec<_> = engines.iter().map(|card| ask_aside(settings.clone(), card.clone(), force)).collect();
    let (mut stopped, mut busy) = (Vec::new(), Vec::new());
    for (card, answer) in engines.iter().zip(answers) {
        let outcome = if force { enforce(settings, card, &answer, limit) } else { answer.recv().expect("it answers") };
        match outcome? {
            Outcome::WasGone => {}
            Outcome::Stopped => stopped.push(card.pid),
            Outcome::Busy { runs } => busy.push(BusyEngine { pid: card.pid, runs }),
        }
    }
    // Opening clears away what a dead window left. A busy one is not worth waiting for.
    let at_once = Interrupt::new();
    at_once.fire();
    for card in &windows {
        let _ = Connection::open_unless(settings, card, &at_once);
    }
    Ok(Engines { stopped, busy })
}

/// Asks an engine to leave, on a thread that a hung engine may keep.
fn ask_aside(settings: Settings, card: Card, force: bool) -> Receiver<Result<Outcome>> {
    let (sender, answer) = mpsc::channel();
    thread::spawn(move || tell(&sender, ask(&settings, &card, force)));
    answer
}

fn ask(settings: &Settings, card: &Card, force: bool) -> Result<Outcome> {
    let Some(connection) = Connection::open(settings, card)? else { return Ok(Outcome::WasGone) };
    Ok(connection.stop_host(settings, force)?.map_or(Outcome::Stopped, |runs| Outcome::Busy { runs }))
}

/// Kills whatever is left of an engine once it has exited, or at `limit`.
fn enforce(settings: &Settings, card: &Card, answer: &Receiver<Result<Outcome>>, limit: Instant) -> Result<Outcome> {
    let in_time = answer.recv_timeout(limit.saturating_duration_since(Instant::now())).ok().transpose()?;
    if !engine::kill(card)? {
        return in_time.map_or_else(|| answer.recv().expect("it answers"), Ok);
    }
    // Its death ends the request, and with that the channel.
    let _ = answer.recv();
    card.sweep(settings);
    Ok(in_time.unwrap_or(Outcome::Stopped))
}
