//! A Harness profile, as far as plugins go: `package.json` lists each one, and `node_modules` links to it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::config::{Config, Lock, Object, Outcome, add_to_list, object_at, value_at};
use crate::error::{Context, Result};
use crate::settings::Settings;
use crate::sys::{self, install};
use crate::{embedded, files, ids, text};

pub const PLUGIN: &str = "dsh-baton-host";
pub const OLD_PLUGIN: &str = "dsh-bridge-host";
pub const OLD_PANEL: &str = "dsh-harness-panel";

/// On a drive that cannot hold a link, a copy stands in for it, with the link's target in a file of this name.
const COPY_OF: &str = "copy-of.json";

pub struct Profile {
    pub name: String,
    pub manifest: Config,
    folder: PathBuf,
}

impl Profile {
    pub fn new(settings: &Settings, name: &str) -> Self {
        let folder = settings.dsh_home.join("profiles").join(name);
        Self {
            name: name.into(),
            manifest: Config { path: folder.join("package.json"), lock: Some(Lock::PidFile) },
            folder,
        }
    }

    pub fn all(settings: &Settings) -> Vec<Self> {
        let names = files::names_in(&settings.dsh_home.join("profiles")).unwrap_or_default();
        names.iter().map(|name| Self::new(settings, name)).filter(Self::exists).collect()
    }

    pub fn exists(&self) -> bool {
        self.manifest.path.is_file()
    }

    /// The plugins that are switched on.
    pub fn bundles(&self) -> Vec<String> {
        let manifest = self.manifest.read().unwrap_or_default();
        let bundles = value_at(&manifest, &["dsh", "profile", "bundles"]).and_then(Value::as_array);
        bundles.into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
    }

    /// Whether `package` is installed, on or off. A manifest that cannot be read may well list it.
    pub fn lists(&self, package: &str) -> bool {
        self.manifest
            .read()
            .map_or(package == PLUGIN, |manifest| value_at(&manifest, &["dependencies", package]).is_some())
            || self.bundles().iter().any(|bundle| bundle == package)
    }

    /// Whether Harness will load our plugin from `plugin`.
    pub fn loads(&self, plugin: &Path) -> bool {
        self.bundles().iter().any(|bundle| bundle == PLUGIN) && self.has_current_link(plugin)
    }

    /// Whether it links to `plugin`, and not by a copy that is out of date.
    pub fn has_current_link(&self, plugin: &Path) -> bool {
        let link = self.link(PLUGIN);
        self.links_to(plugin) && (original_of(&link).is_none() || embedded::is_unpacked("host-plugin", &link))
    }

    pub fn link(&self, package: &str) -> PathBuf {
        self.folder.join("node_modules").join(package)
    }

    fn links_to(&self, plugin: &Path) -> bool {
        let link = self.link(PLUGIN);
        let target = sys::real_path(&original_of(&link).unwrap_or(link));
        target.is_ok_and(|target| sys::real_path(plugin).is_ok_and(|real| real == target))
    }

    /// Whether our plugin is listed as a copy other than `plugin`, such as a developer's checkout.
    pub fn has_another_copy(&self, plugin: &Path) -> bool {
        self.link(PLUGIN).exists() && !self.links_to(plugin)
    }

    /// Links to our plugins that the manifest does not list: pnpm leaves them behind.
    pub fn dead_links(&self) -> Vec<PathBuf> {
        let unlisted = [PLUGIN, OLD_PLUGIN].into_iter().filter(|package| !self.lists(package));
        unlisted.map(|package| self.link(package)).filter(|link| is_link(link)).collect()
    }

    pub fn how_to_uninstall(&self, package: &str) -> String {
        match text::shell_word(&self.name).as_str() {
            "desktop" => format!("uninstall {package} on the desktop app's Plugins page"),
            name => format!(
                "uninstall {package} on the Plugins page, or run `dsh plugin --profile {name} remove {package}`"
            ),
        }
    }

    pub fn make_link(&self, plugin: &Path) -> Result<()> {
        let link = self.link(PLUGIN);
        if is_link(&link) {
            remove_link(&link)?;
        } else if link.exists() {
            let aside = link.with_file_name(format!(".{PLUGIN}-{}.bak-dsh-baton", ids::random(4)));
            fs::rename(&link, aside).cannot("move", &link)?;
        }
        files::create_private_dir(&self.folder.join("node_modules"))?;
        match install::link_folder(plugin, &link) {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => {
                files::write_private(
                    &link.join(COPY_OF),
                    Value::from(plugin.to_string_lossy()).to_string().as_bytes(),
                )?;
                embedded::unpack("host-plugin", &link)
            }
            outcome => outcome.cannot("create", &link),
        }
    }
}

/// Whether `path` is a link, or a copy that stands in for one.
pub fn is_link(path: &Path) -> bool {
    path.is_symlink() || original_of(path).is_some()
}

pub fn remove_link(link: &Path) -> Result<()> {
    // It removes a link or a junction without following it.
    fs::remove_dir_all(link).cannot("remove", link)
}

fn original_of(copy: &Path) -> Option<PathBuf> {
    serde_json::from_slice(&fs::read(copy.join(COPY_OF)).ok()?).ok()
}

/// Makes the edits to a manifest that `dsh plugin add` would.
pub fn list(manifest: &mut Object, plugin: &Path) -> Outcome<()> {
    if value_at(manifest, &["dsh", "profile", "bundles"]).is_none() {
        return Err("it has no `dsh.profile.bundles`; Harness writes a new file if you delete this one".into());
    }
    object_at(manifest, &["dependencies"])?.insert(PLUGIN.into(), format!("link:{}", plugin.display()).into());
    add_to_list(object_at(manifest, &["dsh", "profile"])?, "bundles", &[PLUGIN])
}

pub fn unlist(manifest: &mut Object) {
    if let Some(Value::Object(dependencies)) = manifest.get_mut("dependencies") {
        dependencies.shift_remove(PLUGIN);
    }
    if let Some(Value::Array(bundles)) = manifest.get_mut("dsh").and_then(|dsh| dsh.pointer_mut("/profile/bundles")) {
        bundles.retain(|bundle| bundle != PLUGIN);
    }
}
