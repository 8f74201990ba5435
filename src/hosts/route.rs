//! Which Harness gets a request. One that is lost on the way is sent again, so each must be safe to repeat.

use super::{Card, Connection, Kind, PROTOCOL, cards, engine};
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
    for _ in 0..ATTEMPTS {
        if settings.uses_windows()
            && let Some(answer) = try_windows(settings, request)?
        {
            return Ok(answer);
        }
        if settings.backend == Some(Backend::Host) {
            return Err(no_window("DSH_BATON_BACKEND is host"));
        }
        if let Some(answer) = try_card(settings, &engine::start(settings)?, request)? {
            return Ok(answer);
        }
    }
    Err(Error::unavailable("Harness keeps stopping before it answers; run `dsh-baton doctor`"))
}

/// Asks a window, whatever the backend.
pub fn ask_window<M: Method>(settings: &Settings, request: &M) -> Result<Answered<M::Reply>> {
    try_windows(settings, request)?.ok_or_else(|| no_window("only a window can do this"))
}

/// Asks the Harness that holds the request's session, or if none does, the one that the settings choose.
pub fn ask_holder<M: Method>(settings: &Settings, request: &M) -> Result<Answered<M::Reply>> {
    let mut attempts = 1..;
    loop {
        // One that cannot take the request cannot say whether it holds the session either.
        let mut unable = None;
        for card in cards(settings)?.iter().filter(|card| shares_sessions(settings, card)) {
            match try_card(settings, card, &IfHeld::new(request)) {
                Ok(Some(answer)) => return Ok(answer),
                Err(error) if error.code == Code::Unsupported || card.protocol != PROTOCOL => unable = Some(error),
                Err(error) if error.code != Code::NotHeld => return Err(error),
                _ => {}
            }
        }
        match (ask(settings, request), unable) {
            (Err(error), Some(unable)) if error.code == Code::SessionHeld => return Err(unable),
            (Err(error), None) if error.code == Code::SessionHeld && attempts.next() < Some(ATTEMPTS) => {}
            (outcome, _) => return outcome,
        }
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

fn try_windows<M: Method>(settings: &Settings, request: &M) -> Result<Option<Answered<M::Reply>>> {
    let windows = windows_for(settings, cards(settings)?);
    windows.iter().find_map(|card| try_card(settings, card, request).transpose()).transpose()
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
