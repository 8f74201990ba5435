//! The variables that a task needs changed, so that they name its copy and caches that it can write.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use super::{Site, cargo, python};
use crate::settings::Variables;
use crate::sys;

/// Each variable and its folder. None moves a configuration file, so the user's registries stay.
const CACHES: [(&str, &str); 8] = [
    ("npm_config_cache", "npm"),
    ("pnpm_config_store_dir", "pnpm-store"),
    ("pnpm_config_cache_dir", "pnpm"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("GOCACHE", "go"),
];

/// What pnpm 10 reads. npm warns about these, so only a project of pnpm's gets them.
const OLDER_PNPM: [(&str, &str); 2] = [("npm_config_store_dir", "pnpm-store"), ("npm_config_cache_dir", "pnpm")];

/// The changes to make to `given`, the variables that the task would have in the checkout.
pub fn variables(site: &Site, given: &Variables) -> BTreeMap<String, String> {
    let texts = || given.0.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    let mut moves = site.moves();
    for (_, value) in texts() {
        moves.learn_aliases(value);
    }
    let mut changes = Changes { given, made: BTreeMap::new() };
    for (name, value) in texts().filter(|(name, _)| !name.starts_with("DSH_")) {
        if let Some(moved) = moves.text(value.as_bytes()) {
            changes.made.insert(name.into(), String::from_utf8_lossy(&moved).into());
        }
    }

    let older_pnpm = if site.nearest("pnpm-lock.yaml").is_some() { &OLDER_PNPM[..] } else { &[] };
    for (name, folder) in CACHES.iter().chain(older_pnpm) {
        changes.set(name, site.cache(folder).into());
    }
    // npm notes in its cache when it last looked for an update, so with a new one it would look and nag each time.
    changes.set("npm_config_update_notifier", "false".into());
    if cargo::shares_target(site, given) {
        changes.set("CARGO_TARGET_DIR", site.cache("target").into());
    }
    if cargo::front_folder(site).is_dir() {
        changes.prepend("PATH", vec![cargo::front_folder(site)]);
    }
    let environment = site.cache("venv");
    if site.environment.is_some() && environment.is_dir() {
        changes.prepend("PATH", vec![environment.join(sys::ENVIRONMENT_PROGRAMS)]);
        changes.set("VIRTUAL_ENV", environment.into());
    }
    // Poetry looks for the project's environment in its cache, unless one is active or in the project.
    if site.environment.is_some() || site.nearest(".venv").is_some() {
        changes.set("POETRY_CACHE_DIR", site.cache("poetry").into());
    }
    changes.prepend("PYTHONPATH", python::search_path(&moves, given, site.user_home));
    changes.made
}

struct Changes<'a> {
    given: &'a Variables,
    made: BTreeMap<String, String>,
}

impl Changes<'_> {
    /// Sets a variable in every spelling that it has, as npm and Windows take any.
    fn set(&mut self, name: &str, value: OsString) {
        let given = self.given.0.keys().filter_map(|own| own.to_str()).filter(|own| own.eq_ignore_ascii_case(name));
        let spellings = Some(given.collect::<Vec<_>>()).filter(|given| !given.is_empty()).unwrap_or(vec![name]);
        for spelling in spellings {
            self.made.insert(spelling.into(), value.to_string_lossy().into());
        }
    }

    fn prepend(&mut self, name: &str, mut folders: Vec<PathBuf>) {
        if folders.is_empty() {
            return;
        }
        let changed = self.made.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_ref());
        folders.extend(changed.or(self.given.get(name)).into_iter().flat_map(env::split_paths));
        if let Ok(value) = env::join_paths(folders) {
            self.set(name, value);
        }
    }
}
