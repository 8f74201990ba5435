//! The cards in `hosts/`, on which each Harness with the plugin says how to reach it.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Connection;
use crate::error::{Code, Context, Error, Result};
use crate::settings::{Settings, VERSION};
use crate::wire::{self, Methods};
use crate::{files, sys};

/// Changes when a binary and a plugin could misunderstand each other.
pub const PROTOCOL: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Card {
    pub id: String,
    pub kind: Kind,
    pub socket: PathBuf,
    pub pid: u32,
    pub version: String,
    pub protocol: u32,
    pub dsh_home: PathBuf,
    /// What an engine was started with, as a digest.
    pub key: Option<String>,
    /// `DSH_BATON_SOCKET`, on the window that owns it.
    pub window_socket: Option<PathBuf>,
    /// Goes with every request to a pipe, which has no folder to keep other accounts out.
    pub secret: Option<String>,
    /// Why it works through ACP, on the engine that does.
    pub fallback: Option<String>,
    #[serde(default = "wire::methods_of_0_4")]
    pub methods: Methods,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Window,
    Engine,
}

/// The card of the Harness `id`, if it has one.
pub fn card(settings: &Settings, id: &str) -> Result<Option<Card>> {
    let path = path_of(settings, id);
    files::read_if_present(&path)?.map(|bytes| serde_json::from_slice(&bytes).cannot("read", &path)).transpose()
}

/// Every readable card. A Harness that was killed has left its card behind.
pub fn cards(settings: &Settings) -> Result<Vec<Card>> {
    let names = files::names_in(&settings.home.join("hosts"))?;
    Ok(names.iter().filter_map(|name| card(settings, name.strip_suffix(".json")?).ok()?).collect())
}

/// The cards of the Harnesses that are listening.
pub fn running(settings: &Settings) -> Result<Vec<Card>> {
    let mut running = Vec::new();
    for card in cards(settings)? {
        if Connection::open(settings, &card)?.is_some() {
            running.push(card);
        }
    }
    Ok(running)
}

impl Card {
    /// Whether its host has `method`, and takes `param` there.
    pub fn takes(&self, method: &str, param: &str) -> bool {
        self.methods.get(method).is_some_and(|params| params.iter().any(|known| known == param))
    }

    /// Refuses, by name, whatever part of a request its host does not know.
    pub fn check<'a>(&self, method: &str, mut params: impl Iterator<Item = &'a String>) -> Result<()> {
        let Self { pid, version, .. } = self;
        if self.protocol != PROTOCOL {
            return Err(Error::unavailable(format!(
                "the plugin in Harness (process {pid}) is version {version}, which dsh-baton {VERSION} cannot talk to; \
                 run `dsh-baton setup` with the newer of the two, then restart Harness"
            )));
        }
        if !self.methods.contains_key(method) {
            return Err(self.lacks(&format!("the method {method}")));
        }
        match params.find(|param| !self.takes(method, param)) {
            Some(param) => Err(self.lacks(&format!("the option {param}"))),
            None => Ok(()),
        }
    }

    pub fn lacks(&self, what: &str) -> Error {
        if let Some(reason) = &self.fallback {
            let message = format!(
                "{reason}, so tasks go through ACP, which lacks {what}; do without it, or see `dsh-baton doctor`"
            );
            return Error::new(Code::Unsupported, message);
        }
        let Self { pid, version, .. } = self;
        let cure = match self.kind {
            Kind::Window => "run `dsh-baton setup`, then restart Harness",
            Kind::Engine => "restart Harness, with `dsh-baton stop` once its runs have ended",
        };
        Error::new(
            Code::Unsupported,
            format!("the plugin in Harness (process {pid}, version {version}) lacks {what}; {cure}"),
        )
    }

    /// Writes the card of this very process, and gives the lock that it is to hold for as long as it lives.
    pub fn publish(&self, settings: &Settings) -> Result<Option<File>> {
        let path = path_of(settings, &self.id);
        files::write_json(&path, self)?;
        // On Windows a lock would bar readers.
        sys::SOCKETS_ARE_FILES.then(|| files::lock(&path)).transpose()
    }

    /// Whether its Harness holds the card's lock, as each does on macOS for as long as it lives. There a socket with a
    /// full backlog refuses connections just as a dead one does.
    pub(super) fn is_locked(&self, settings: &Settings) -> bool {
        let file = File::open(path_of(settings, &self.id));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether its Harness has been stopped by a signal, as Ctrl-Z does.
    pub(super) fn is_suspended(&self) -> bool {
        sys::is_suspended(self.pid)
    }

    pub fn does_not_answer(&self) -> Error {
        let cure = match self.kind {
            _ if self.is_suspended() => "it is suspended, so resume it, with `fg` in its terminal",
            Kind::Engine => "end it with `dsh-baton stop --force`",
            Kind::Window => "restart it",
        };
        Error::unavailable(format!("Harness (process {}) does not answer; {cure}", self.pid))
    }

    /// Clears away what a dead Harness left. Its names are never used again, so this cannot hit a successor.
    pub fn sweep(&self, settings: &Settings) {
        // A caller in a sandbox cannot, and the next one will.
        if sys::SOCKETS_ARE_FILES {
            let _ = fs::remove_file(&self.socket);
        }
        let _ = fs::remove_dir_all(super::engine::folder_of(settings, &self.id));
        let _ = fs::remove_file(path_of(settings, &self.id));
    }
}

fn path_of(settings: &Settings, id: &str) -> PathBuf {
    settings.home.join("hosts").join(format!("{id}.json"))
}
