//! Which Harness gets a request. One that is lost on the way is sent again, so each must be safe to repeat.

use super::{Card, Connection, Heard, Kind, PROTOCOL, ask_briefly, cards, engine};
use crate::error::{Code, Error, Result};
use crate::settings::{Backend, Settings};
use crate::sys;
use crate::wire::{IfHeld, Method};

/// Engines may idle out, and sessions change hands, between a look and the request that follows it.
const ATTEMPTS: usize = 5;

pub struct Answered<T> {
    pub result: T,
    /// Still open, for requests that give its closing a meaning.
    pub connection: Connection,
}

/// Asks the Harness that the settings choose, starting an engine if that is the choice and none is running.
pub fn ask<M: Method>(settings: &Settings, request: &M) -> Result<Answered<M::Reply>> {
    if settings.backend == Some(Backend::Host) {
        return ask_a_window(settings, request, "DSH_BATON_BACKEND is host");
    }
    for _ in 0..ATTEMPTS {
        if settings.uses_windows()
            && let Some(answer) = try_windows(settings, request, &mut Vec::new())?
        {
            return Ok(answer);
        }
        if let Some(answer) = try_card(settings, &engine::start(settings)?, request)? {
            return Ok(answer);
        }
    }
    Err(Error::unavailable("Harness keeps stopping before it answers; run `dsh-baton doctor`"))
}

/// Asks a window, whatever the backend.
pub fn ask_window<M: Method>(settings: &Settings, request: &M) -> Result<Answered<M::Reply>> {
    ask_a_window(settings, request, "only a window can do this")
}

/// Asks the Harness that holds the request's session, or if none does, has the one that the settings choose take it.
pub fn ask_holder<M: Method>(settings: &Settings, request: &M) -> Result<Answered<M::Reply>> {
    let mut attempts = 1..;
    loop {
        let unknown = match try_holders(settings, request)? {
            Ok(answer) => return Ok(answer),
            Err(unknown) => unknown,
        };
        // Harness's lock on the session tells whether one of those has it.
        let held = match ask(settings, request) {
            Err(error) if error.code == Code::SessionHeld => error,
            outcome => return outcome,
        };
        if let Some(answer) = await_holder(settings, &unknown.frozen, request)? {
            return Ok(answer);
        }
        if unknown.unable.is_some() || attempts.next() >= Some(ATTEMPTS) {
            return Err(unknown.unable.unwrap_or(held));
        }
    }
}

/// The same for a request that leaves a session which nobody holds alone. Any Harness would call such a session idle,
/// so each that may hold it has to be heard first.
pub fn ask_onlooker<M: Method>(settings: &Settings, request: &M) -> Result<Answered<M::Reply>> {
    match try_holders(settings, request)? {
        Ok(answer) => Ok(answer),
        Err(unknown) => await_holder(settings, &unknown.frozen, request)?.map_or_else(|| ask(settings, request), Ok),
    }
}

/// The windows among some cards that these settings may use, best first.
pub fn windows_for(settings: &Settings, mut windows: Vec<Card>) -> Vec<Card> {
    windows.retain(|card| {
        let is_named = |socket| card.window_socket.as_ref().is_some_and(|own| same_file(own, socket));
        card.kind == Kind::Window
            && settings.socket.as_deref().map_or_else(|| shares_sessions(settings, card), is_named)
    });
    windows.sort_by_key(|card| (!same_file(&card.dsh_home, &settings.dsh_home), card.window_socket.is_none()));
    windows
}

/// The Harnesses that could not say whether they hold a session.
#[derive(Default)]
struct Unknown {
    frozen: Vec<Card>,
    /// Why one cannot take the request at all.
    unable: Option<Error>,
}

fn try_holders<M: Method>(
    settings: &Settings,
    request: &M,
) -> Result<std::result::Result<Answered<M::Reply>, Unknown>> {
    let mut unknown = Unknown::default();
    for card in cards(settings)?.into_iter().filter(|card| shares_sessions(settings, card)) {
        match ask_briefly(settings, &card, &IfHeld::new(request)) {
            Ok(Heard::Answer(answer)) => return Ok(Ok(answer)),
            Ok(Heard::Frozen) => unknown.frozen.push(card),
            Err(error) if error.code == Code::Unsupported || card.protocol != PROTOCOL => unknown.unable = Some(error),
            Err(error) if error.code != Code::NotHeld => return Err(error),
            Ok(Heard::Gone) | Err(_) => {}
        }
    }
    Ok(Err(unknown))
}

fn await_holder<M: Method>(settings: &Settings, frozen: &[Card], request: &M) -> Result<Option<Answered<M::Reply>>> {
    for card in frozen {
        match await_frozen(settings, card, &IfHeld::new(request)) {
            Err(error) if error.code == Code::NotHeld => {}
            Ok(None) => {}
            outcome => return outcome,
        }
    }
    Ok(None)
}

/// With nowhere else to go, a Harness that seems frozen gets all the time that any has. A suspended one cannot use it.
fn await_frozen<M: Method>(settings: &Settings, card: &Card, request: &M) -> Result<Option<Answered<M::Reply>>> {
    if card.is_suspended() { Err(card.does_not_answer()) } else { try_card(settings, card, request) }
}

fn ask_a_window<M: Method>(settings: &Settings, request: &M, reason: &str) -> Result<Answered<M::Reply>> {
    let mut frozen = Vec::new();
    if let Some(answer) = try_windows(settings, request, &mut frozen)? {
        return Ok(answer);
    }
    let answer = frozen.first().map_or(Ok(None), |card| await_frozen(settings, card, request))?;
    answer.ok_or_else(|| no_window(reason))
}

/// Asks the best window that answers, and adds those that were passed over to `frozen`.
fn try_windows<M: Method>(
    settings: &Settings,
    request: &M,
    frozen: &mut Vec<Card>,
) -> Result<Option<Answered<M::Reply>>> {
    for card in windows_for(settings, cards(settings)?) {
        match ask_briefly(settings, &card, request)? {
            Heard::Answer(answer) => return Ok(Some(answer)),
            Heard::Frozen => frozen.push(card),
            Heard::Gone => {}
        }
    }
    Ok(None)
}

fn try_card<M: Method>(settings: &Settings, card: &Card, request: &M) -> Result<Option<Answered<M::Reply>>> {
    let Some(mut connection) = Connection::open(settings, card)? else { return Ok(None) };
    Ok(connection.call(settings, request)?.map(|result| Answered { result, connection }))
}

/// A caller that names no `DSH_HOME`, as under a client that strips the environment, accepts any window's.
fn shares_sessions(settings: &Settings, card: &Card) -> bool {
    same_file(&card.dsh_home, &settings.dsh_home)
        || card.kind == Kind::Window && settings.variables.get("DSH_HOME").is_none()
}

fn same_file(one: &std::path::Path, other: &std::path::Path) -> bool {
    one == other || sys::real_path(one).is_ok_and(|one| sys::real_path(other).is_ok_and(|other| one == other))
}

fn no_window(reason: &str) -> Error {
    Error::unavailable(format!(
        "{reason}, and no Harness window with the plugin is open; open Harness, after `dsh-baton setup` if it is new"
    ))
}
