//! The steps that undo an install. Run records and worktrees are the user's work, and stay.

use std::fs;

use super::clients::Client;
use super::config::Config;
use super::profile::{self, PLUGIN, Profile};
use super::{Setup, Status, Step, app, entry};
use crate::error::{Error, Result};
use crate::files;

impl Setup<'_> {
    /// With clients picked, only their entries go.
    pub fn remove(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for client in self.chosen_clients() {
            for config in client.configs(self.settings) {
                steps.extend(Step::attempt(client.title, || self.unregister(client, &config)));
            }
        }
        if !self.clients.is_empty() {
            return steps;
        }
        for profile in Profile::all(self.settings) {
            let subject = format!("Harness ({})", profile.name);
            steps.extend(Step::attempt(&subject, || self.unlink(&profile, &subject)));
            for link in profile.dead_links() {
                let cleared = Step::new(&subject, Status::Changed, format!("the dead link {}", link.display()));
                steps.extend(Step::attempt(&subject, || {
                    self.act(|| profile::remove_link(&link)).map(|()| Some(cleared))
                }));
            }
        }
        let user = steps.iter().find(|step| step.status != Status::Changed).map(|step| step.subject.clone());
        steps.extend(Step::attempt("dsh-baton", || self.remove_app(user)));
        steps
    }

    fn unregister(&self, client: &Client, config: &Config) -> Result<Option<Step>> {
        // A broken file that was never edited must not hold up the rest.
        if !String::from_utf8_lossy(&files::read_if_present(&config.path)?.unwrap_or_default()).contains(entry::NAME) {
            return Ok(None);
        }
        let original = config.original().unwrap_or_default();
        let edit = self.edit(config, |_| true, |root| entry::unregister(root, client.shape, &original))?;
        if edit.is_empty() {
            return Ok(None);
        }
        self.act(|| config.tidy())?;
        Ok(Some(Step::new(client.title, Status::Changed, config.path.display().to_string()).with_edits(&edit)))
    }

    fn unlink(&self, profile: &Profile, subject: &str) -> Result<Option<Step>> {
        if !profile.lists(PLUGIN) || profile.has_another_copy(&app::plugin(self.settings)) {
            return Ok(None);
        }
        if profile.name == "web" {
            let edit = self.edit(
                &profile.manifest,
                |_| true,
                |manifest| {
                    profile::unlist(manifest);
                    Ok(())
                },
            )?;
            let link = profile.link(PLUGIN);
            self.act(|| if profile::is_link(&link) { profile::remove_link(&link) } else { Ok(()) })?;
            self.act(|| profile.manifest.tidy())?;
            let detail = profile.manifest.path.display().to_string();
            return Ok(Some(Step::new(subject, Status::Changed, detail).with_edits(&edit)));
        }
        let is_gone = profile.name == "desktop"
            && self.manage_desktop("remove", PLUGIN.into()).is_ok()
            && (self.dry_run || !profile.lists(PLUGIN));
        Ok(Some(match is_gone {
            true => Step::new(subject, Status::Changed, "the plugin, through the app's own `dsh plugin remove`"),
            false => Step::new(subject, Status::Todo, profile.how_to_uninstall(PLUGIN)),
        }))
    }

    /// `user` is something that may still need the installed copy.
    fn remove_app(&self, user: Option<String>) -> Result<Option<Step>> {
        let folder = app::folder(self.settings);
        let path = folder.display();
        if !folder.exists() {
            return Ok(None);
        }
        if let Some(user) = user {
            let detail = format!("keeps {path}, which {user} may still list; after that, run `setup --remove` again");
            return Ok(Some(Step::new("dsh-baton", Status::Todo, detail)));
        }
        self.act(|| {
            let advice = "Quit the clients that run dsh-baton, then delete that folder";
            fs::remove_dir_all(&folder)
                .map_err(|cause| Error::failed(format!("cannot remove {path}: {cause}. {advice}")))
        })?;
        let detail = format!("{path}; run records and worktrees stay in {}", self.settings.home.display());
        Ok(Some(Step::new("dsh-baton", Status::Changed, detail)))
    }
}
