//! The steps that install or update.

use super::clients::{Client, Shape};
use super::config::Config;
use super::profile::{self, OLD_PLUGIN, Profile};
use super::{Setup, Status, Step, app, entry, program};
use crate::error::Result;
use crate::hosts::dsh;
use crate::settings::VERSION;
use crate::text;

const WEB: &str = "Harness (web)";
const DESKTOP: &str = "Harness (desktop)";

impl Setup<'_> {
    /// Fails as a whole only if the program cannot be installed, since every other step names it.
    pub fn install(&self) -> Result<Vec<Step>> {
        let mut steps = vec![self.install_app()?];
        let clients = self.chosen_clients();
        if clients.is_empty() {
            let detail = "found none; name one with --client, or use dsh-baton from the command line";
            steps.push(Step::new("MCP clients", Status::Todo, detail));
        }
        for client in clients {
            for config in client.configs(self.settings) {
                steps.extend(Step::attempt(client.title, || self.register(client, &config).map(Some)));
                if client.shape == Shape::ClaudeCode {
                    steps.extend(old_entries_of_folders(&config));
                }
            }
        }
        steps.extend(Step::attempt(WEB, || self.link_web()));
        steps.extend(self.link_desktop());
        steps.extend(self.check_harness());
        for profile in Profile::all(self.settings).iter().filter(|profile| profile.lists(OLD_PLUGIN)) {
            steps.push(Step::new("Old plugin", Status::Todo, profile.how_to_uninstall(OLD_PLUGIN)));
        }
        Ok(steps)
    }

    fn install_app(&self) -> Result<Step> {
        let settings = self.settings;
        let plugin_is_current = app::plugin_is_current(settings);
        let is_current = plugin_is_current && app::program_is_current(settings)?;
        let mut detail = format!("{VERSION} in {}", app::folder(settings).display());
        if !plugin_is_current && app::plugin(settings).exists() {
            detail += "; an open Harness keeps the old plugin until you restart it";
        }
        self.act(|| app::install(settings))?;
        Ok(Step::new("dsh-baton", if is_current { Status::Unchanged } else { Status::Changed }, detail))
    }

    fn register(&self, client: &Client, config: &Config) -> Result<Step> {
        let is_ours =
            |root: &_| entry::ours(root, client.shape).is_some() && entry::outdated(root, client.shape).is_empty();
        let edit = self.edit(config, is_ours, |root| entry::register(root, client, self.settings))?;
        let mut detail = config.path.display().to_string();
        if edit.is_empty() {
            return Ok(Step::new(client.title, Status::Unchanged, detail));
        }
        for name in entry::outdated(&edit.before, client.shape) {
            detail += &format!("; replaces the old {name} entry");
        }
        if client.shape == Shape::ClaudeDesktop {
            detail += "; if the app is open, quit it and run setup again, as it may overwrite this";
        }
        Ok(Step::new(client.title, Status::Changed, detail).with_edits(&edit))
    }

    fn link_web(&self) -> Result<Option<Step>> {
        let (web, plugin) = (Profile::new(self.settings, "web"), app::plugin(self.settings));
        let detail = web.manifest.path.display().to_string();
        if !web.exists() {
            let Ok(dsh) = dsh::find(self.settings) else { return Ok(None) };
            if self.dry_run {
                return Ok(Some(Step::new(WEB, Status::Changed, detail + ", which Harness first creates")));
            }
            // Harness makes a profile from its own template the first time that it reads it.
            program::dsh(self.settings, &dsh, &["--profile", "web", "--dump-default-config"].map(AsRef::as_ref))?;
        }
        if web.loads(&plugin) {
            return Ok(Some(Step::new(WEB, Status::Unchanged, detail)));
        }
        let list = |manifest: &mut _| profile::list(manifest, &plugin);
        let is_linked = web.has_current_link(&plugin);
        web.manifest.plan(list)?;
        // The link comes first: an open window loads the plugin as soon as the manifest lists it.
        if !is_linked {
            self.act(|| web.make_link(&plugin))?;
        }
        let edit = self.edit(&web.manifest, |_| is_linked, list)?;
        Ok(Some(Step::new(WEB, Status::Changed, detail).with_edits(&edit)))
    }

    fn link_desktop(&self) -> Option<Step> {
        let (desktop, plugin) = (Profile::new(self.settings, "desktop"), app::plugin(self.settings));
        if !desktop.exists() && dsh::of_desktop_app(self.settings).is_none() {
            return None;
        }
        if desktop.loads(&plugin) {
            return Some(Step::new(DESKTOP, Status::Unchanged, "has the plugin"));
        }
        let Err(refusal) = self.manage_desktop("add", plugin.clone()) else {
            return Some(Step::new(DESKTOP, Status::Changed, "the plugin, through the app's own `dsh plugin add`"));
        };
        let path = plugin.display().to_string();
        let copied =
            if !self.dry_run && program::copy(self.settings, &path) { " (it is on your clipboard)" } else { "" };
        let detail = format!(
            "add the plugin in the app: Plugins, Add plugin, paste this path{copied}, Install, Enable now\n{path}\n\
             Or quit the app and run setup again. Just now, {refusal}"
        );
        Some(Step::new(DESKTOP, Status::Todo, detail))
    }
}

/// These may hold one project's own settings, so the user decides.
fn old_entries_of_folders(claude_code: &Config) -> Vec<Step> {
    let root = claude_code.read().unwrap_or_default();
    let advice = |(folder, name): (&str, String)| {
        format!("in {folder}, run `claude mcp remove {} --scope local`", text::shell_word(&name))
    };
    entry::outdated_in_folders(&root).into_iter().map(|old| Step::new("Old entry", Status::Todo, advice(old))).collect()
}
