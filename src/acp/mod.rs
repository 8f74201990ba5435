//! The fallback for a Harness that cannot load the plugin: this program as a host of its own, which carries runs
//! through Harness's public Agent Client Protocol. To callers it is an engine whose card lists fewer methods.
//!
//! A host serves one environment, which it has inherited from its starter and passes on to Harness.

mod agent;
mod evidence;
mod host;
mod journal;
mod model;
mod run;
mod send;
mod session;
mod shell;
mod socket;
mod writers;

use std::sync::Arc;
use std::{process, thread};

use self::host::Host;
use crate::error::{Context, Result};
use crate::hosts::fallback::Launch;
use crate::hosts::{Card, Kind, PROTOCOL, boot};
use crate::runs::expiry;
use crate::settings::{Settings, VERSION};
use crate::{files, git, ids, sys};

/// Serves until it has been idle for long enough, or is told to stop. `announce` gets the line that its starter awaits.
pub fn serve(mut settings: Settings, launch: Launch, announce: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    sys::allow_many_connections();
    settings.home = sys::real_path(&settings.home).cannot("find", &settings.home)?;
    let hosts = settings.home.join("hosts");
    files::create_private_dir(&hosts)?;
    let (listener, socket) = sys::Listener::bind(&hosts, "dsh-baton", &launch.id).cannot("listen in", &hosts)?;
    let card = Card {
        id: launch.id.clone(),
        kind: Kind::Engine,
        socket,
        pid: process::id(),
        version: VERSION.into(),
        protocol: PROTOCOL,
        dsh_home: settings.dsh_home.clone(),
        key: Some(launch.key.clone()),
        window_socket: None,
        secret: (!sys::SOCKETS_ARE_FILES).then(|| ids::random(25)),
        fallback: Some(launch.reason.clone()),
        methods: socket::methods(),
    };
    let _lock = card.publish(&settings)?;
    let host = Arc::new(Host::new(settings, launch, card));
    let serving = Arc::clone(&host);
    thread::spawn(move || socket::accept_all(&serving, listener));
    announce(&boot::ready_line(&host.card.id))?;

    // What resists is tried again next time, and `clean` says why.
    for path in expiry::expired(&host.settings).unwrap_or_default() {
        let _ = git::remove(&path);
    }
    host.wait_until_closing();
    host.shut_down();
    Ok(())
}
