//! A git folder of our own for each checkout, which borrows the repository's objects and none of its configuration.
//!
//! Git's own collector cannot bound it, as it would have to walk the borrowed history. Instead each week has a new
//! store, and old ones are deleted whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::command::{Git, text};
use super::repository::Repository;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, ids, sys};

const OBJECT_FORMAT: &str = "extensions.objectformat";

const FIXED: [(&str, &str); 9] = [
    ("core.longpaths", "true"),
    ("core.quotepath", "false"),
    ("core.safecrlf", "false"),
    // Large files are mostly incompressible, and small ones fill a block either way.
    ("core.loosecompression", "0"),
    ("pack.compression", "0"),
    ("checkout.workers", "0"),
    // A new file stays in the folder where the task put it.
    ("merge.directoryrenames", "false"),
    ("user.name", "dsh-baton"),
    ("user.email", "dsh-baton@localhost"),
];

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Store {
    pub path: PathBuf,
    /// The checkout that it serves, along with that checkout's worktrees.
    checkout: PathBuf,
    config: BTreeMap<String, String>,
}

impl Store {
    /// This week's store for the repository, with its present settings and ignore rules.
    pub fn open(settings: &Settings, repository: &Repository) -> Result<Self> {
        let config = repository.config(&Git::find(settings, &repository.root)?)?;
        let format = config.get(OBJECT_FORMAT).map_or("sha1", String::as_str);
        let identity = [repository.root.as_os_str(), repository.common_dir.as_os_str(), format.as_ref()];
        let week = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / (7 * 86_400);
        let stores = settings.home.join("snapshots");
        let path = stores.join(format!("{week}-{}", ids::digest(identity.map(|part| part.as_encoded_bytes()))));
        let store = Self { path, checkout: repository.root.clone(), config };
        let _lock = files::lock(&stores.join("lock"))?;
        if !store.exists() {
            store.lay_out(&store.path, repository, "main", b"")?;
            hide_home(&settings.home, &repository.root)?;
            prune(&stores, week);
        }
        repository.copy_files(&["info/exclude", "info/attributes"], &store.path)?;
        Ok(store)
    }

    /// Writes an empty git folder that borrows the repository's objects. By hand, since `git init` would cost a
    /// process and copy the user's template, hooks included.
    pub fn lay_out(&self, path: &Path, repository: &Repository, branch: &str, more_config: &[u8]) -> Result<()> {
        let extension = if self.is_sha256() { "[extensions]\nobjectformat = sha256\n" } else { "" };
        let version = u8::from(self.is_sha256());
        let config = format!("[core]\nrepositoryformatversion = {version}\nbare = false\n{extension}");
        files::write_private(&path.join("config"), &[more_config, config.as_bytes()].concat())?;
        files::write_private(&path.join("objects/info/alternates"), &quoted(&repository.common_dir.join("objects")))?;
        files::create_private_dir(&path.join("refs"))?;
        files::write_private(&path.join("HEAD"), format!("ref: refs/heads/{branch}\n").as_bytes())
    }

    /// Git for the files under `root`. It reads no configuration file but the store's, so no filter, driver or hook
    /// is defined for an attribute to name.
    pub fn git(&self, settings: &Settings, root: &Path) -> Result<Git> {
        if !self.exists() {
            let path = self.path.display();
            return Err(Error::failed(format!("the snapshots in {path} have been deleted; review the files with git")));
        }
        let honoured = self.config.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let config: Vec<_> = honoured.filter(|(key, _)| *key != OBJECT_FORMAT).chain(FIXED).collect();
        let git = Git::find(settings, &self.checkout)?
            .inside(root)
            .with("GIT_DIR", &self.path)
            .with("GIT_WORK_TREE", root)
            .with("GIT_CONFIG_NOSYSTEM", "1")
            .with("GIT_CONFIG_GLOBAL", self.path.join("config"))
            .with("GIT_CONFIG_COUNT", config.len().to_string());
        Ok(config.iter().enumerate().fold(git, |git, (place, (key, value))| {
            git.with(format!("GIT_CONFIG_KEY_{place}"), key).with(format!("GIT_CONFIG_VALUE_{place}"), value)
        }))
    }

    /// The folder for the index of the files under `root`. A worktree's keeps the store from being pruned.
    pub fn index_folder(&self, root: &Path) -> PathBuf {
        if root == self.checkout {
            return self.path.join("checkout");
        }
        self.path.join("in-use").join(root.file_name().unwrap_or_default())
    }

    /// A well-formed id that names no object.
    pub fn dummy_id(&self) -> String {
        "1".repeat(if self.is_sha256() { 64 } else { 40 })
    }

    pub fn ignores_case(&self) -> bool {
        self.config.get("core.ignorecase").is_some_and(|value| value == "true")
    }

    /// A form of the path that is the same for all its spellings on this file system.
    pub fn fold_case(&self, path: &[u8]) -> Vec<u8> {
        if self.ignores_case() { text(path).to_lowercase().into_bytes() } else { path.into() }
    }

    fn is_sha256(&self) -> bool {
        self.config.get(OBJECT_FORMAT).is_some_and(|format| format == "sha256")
    }

    fn exists(&self) -> bool {
        self.path.join("HEAD").exists()
    }
}

/// A path in the quotes that both a configuration file and a list of alternates accept.
pub fn quoted(path: &Path) -> Vec<u8> {
    let escaped = path.as_os_str().as_encoded_bytes().iter().flat_map(|&byte| match byte {
        b'\n' => vec![b'\\', b'n'],
        b'"' | b'\\' => vec![b'\\', byte],
        _ => vec![byte],
    });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

/// Copies an index with its time, by which git knows the entries that were too fresh to trust.
pub fn copy_index(source: &Path, target: &Path) -> Result<()> {
    let mut original = fs::File::open(source).cannot("read", source)?;
    files::replace(target, |copy| {
        std::io::copy(&mut original, copy)?;
        copy.set_modified(original.metadata()?.modified()?)
    })
}

/// Where our own folder lies in the checkout, makes git ignore it, or each snapshot would hold the ones before it.
fn hide_home(home: &Path, checkout: &Path) -> Result<()> {
    let rules = home.join(".gitignore");
    let inside = sys::real_path(home).is_ok_and(|home| home.parent().is_some_and(|at| at.starts_with(checkout)));
    if inside && !rules.exists() { files::write_private(&rules, b"*\n") } else { Ok(()) }
}

/// Deletes the stores from before last week that no worktree uses. One that resists is tried again next time.
fn prune(stores: &Path, this_week: u64) {
    for entry in fs::read_dir(stores).into_iter().flatten().flatten() {
        let week = entry.file_name().to_str().and_then(|name| name.split_once('-')?.0.parse::<u64>().ok());
        let in_use = || fs::read_dir(entry.path().join("in-use")).is_ok_and(|mut users| users.next().is_some());
        if week.is_some_and(|week| week + 1 < this_week) && !in_use() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
