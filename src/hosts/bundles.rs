//! The engine's profile in Harness's home, which lists the bundles that it loads: those that make a window, and the
//! official ones that the user has switched on there.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::environment::is_listed;
use super::profile::window_profile;
use crate::error::{Context, Result};
use crate::settings::Settings;
use crate::sys::install;
use crate::{files, ids};

const OFFICIAL: &str = "@deepseek-ai/";
const ALWAYS: [&str; 2] = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"];

/// Bundles that make an app of their own, open a port, or serve only the page.
const NOT_FOR_ENGINES: &str =
    "*/dsh-base *-app *inspector* *voice-input* *cot-translation* *plugin-market* *session-titles*";

#[derive(Debug)]
pub struct Bundles {
    optional: Vec<String>,
    window: Option<PathBuf>,
}

impl Bundles {
    pub fn of_window(settings: &Settings) -> Self {
        let window = window_profile(settings);
        let manifest = window.as_ref().and_then(|window| fs::read_to_string(window.join("package.json")).ok());
        let manifest: Value =
            serde_json::from_str(manifest.unwrap_or_default().trim_start_matches('\u{feff}')).unwrap_or_default();
        let listed = manifest["dsh"]["profile"]["bundles"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let optional: Vec<_> = listed
            .filter(|name| name.starts_with(OFFICIAL) && !is_listed(NOT_FOR_ENGINES, name.as_ref()))
            .map(String::from)
            .collect();
        Self { window: window.filter(|_| !optional.is_empty()), optional }
    }

    /// Makes the profile unless it exists, and gives its name. Each list has its own, since engines with different
    /// lists run side by side.
    pub fn profile(&self, settings: &Settings) -> Result<String> {
        let name = match self.optional[..] {
            [] => "baton".into(),
            _ => format!("baton-{}", ids::digest([format!("{self:?}")])),
        };
        let folder = settings.dsh_home.join("profiles").join(&name);
        for bundle in &self.optional {
            self.link_if_installed(bundle, &folder)?;
        }
        let manifest = folder.join("package.json");
        if !manifest.exists() {
            let bundles: Vec<_> = ALWAYS.into_iter().chain(self.optional.iter().map(String::as_str)).collect();
            let content = json!({"private": true, "dsh": {"profile": {"bundles": bundles}}});
            files::write_json(&manifest, &content)?;
        }
        Ok(name)
    }

    /// Most official bundles come with Harness. The others are installed in the window's profile.
    fn link_if_installed(&self, bundle: &str, profile: &Path) -> Result<()> {
        let place = |profile: &Path| bundle.split('/').fold(profile.join("node_modules"), |path, part| path.join(part));
        let (installed, link) = (self.window.as_deref().map(place), place(profile));
        let Some(installed) = installed.filter(|path| path.exists() && link.symlink_metadata().is_err()) else {
            return Ok(());
        };
        files::create_private_dir(link.parent().unwrap_or(profile))?;
        install::link_folder(&installed, &link).cannot("create", &link)
    }
}
