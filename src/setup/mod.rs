//! `setup`: installs the program and the plugin, and tells Harness and the MCP clients where they are.
//!
//! Steps are independent: one that fails is reported, and the others still run.

pub mod app;
pub mod clients;
pub mod config;
pub mod entry;
pub mod harness;
mod install;
pub mod profile;
pub mod program;
mod remove;
mod report;

use std::path::PathBuf;

use self::clients::Client;
use self::config::{Config, Edit, Object, Outcome};
pub use self::report::{Status, Step};
use crate::error::Result;
use crate::hosts::dsh;
use crate::settings::Settings;

pub struct Setup<'a> {
    pub settings: &'a Settings,
    /// The clients that the user picked; none means all that are installed.
    pub clients: Vec<&'static Client>,
    /// Report the same steps, and change nothing.
    pub dry_run: bool,
}

impl Setup<'_> {
    fn chosen_clients(&self) -> Vec<&'static Client> {
        let is_chosen = |client: &&Client| match self.clients.as_slice() {
            [] => client.is_installed(self.settings),
            picked => picked.iter().any(|other| other.name == client.name),
        };
        clients::CLIENTS.iter().filter(is_chosen).collect()
    }

    /// Changes a file, backing it up unless `is_ours` finds our own earlier work in it.
    fn edit(
        &self,
        config: &Config,
        is_ours: impl Fn(&Object) -> bool,
        change: impl Fn(&mut Object) -> Outcome<()>,
    ) -> Result<Edit> {
        let edit = config.plan(&change)?;
        if self.dry_run || edit.is_empty() { Ok(edit) } else { config.apply(!is_ours(&edit.before), change) }
    }

    /// Does something that a dry run leaves out.
    fn act(&self, action: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.dry_run { Ok(()) } else { action() }
    }

    /// Asks the desktop app's `dsh` to `add` or `remove` a plugin. The profile is the app's, so we never edit it.
    fn manage_desktop(&self, verb: &str, plugin: PathBuf) -> Result<()> {
        let dsh = dsh::of_desktop_app(self.settings).map_or_else(|| dsh::find(self.settings), Ok)?;
        let arguments = ["plugin".as_ref(), "--profile".as_ref(), "desktop".as_ref(), verb.as_ref(), plugin.as_ref()];
        self.act(|| program::dsh(self.settings, &dsh, &arguments).map(drop))
    }
}
