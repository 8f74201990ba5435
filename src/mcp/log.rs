//! `logs/mcp.log`: a line for each call, with no argument and no reply in it.

use std::fs;
use std::time::Duration;

use serde_json::json;

use super::client::Client;
use crate::error::Error;
use crate::settings::Settings;
use crate::{files, time};

/// Past this the file becomes `mcp.log.old`, in place of the one before.
const MAX_BYTES: u64 = 1 << 20;

/// A log that cannot be written must not fail the call.
pub fn record(settings: &Settings, client: &Client, tool: &str, took: Duration, error: Option<&Error>) {
    let path = settings.home.join("logs/mcp.log");
    if path.metadata().is_ok_and(|log| log.len() >= MAX_BYTES) {
        let _ = fs::rename(&path, path.with_extension("log.old"));
    }
    let outcome = error.map_or("ok".into(), |error| error.code.to_string());
    let (at, ms) = (time::iso(time::now()), took.as_millis() as u64);
    let line = json!({"at": at, "client": client.name, "tool": tool, "ms": ms, "outcome": outcome});
    let _ = files::append(&path, format!("{line}\n").as_bytes());
}
