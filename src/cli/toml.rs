//! `toml`: reads Codex's configuration for the plugin's Hooks tab, as Harness has no parser for it.

use std::io;

use serde_json::json;

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::error::{Context, Error, Result};
use crate::setup::config::toml::parse;

pub fn toml(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let text = io::read_to_string(io::stdin()).cannot("read", "stdin".as_ref())?;
    output::json(&json!({"table": parse(&text).map_err(Error::usage)?}))?;
    Ok(Exit::Completed)
}
