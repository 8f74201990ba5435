//! What a store keeps, and for how long.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::command::Git;
use super::recording;
use super::store::Store;
use crate::error::Result;
use crate::files;
use crate::settings::Settings;

const WEEK: Duration = Duration::from_secs(7 * 86_400);

/// Its time is when something in the store was last asked to be kept.
const KEPT: &str = "kept";

impl Store {
    /// Copies what the trees borrow from the repository, which may then be rewritten, collected or deleted. The store
    /// stays for a week from now, and for as long as a worktree uses it.
    pub fn keep(&self, git: &Git, trees: &[&str]) -> Result<()> {
        let done = |tree: &str| self.path.join("whole").join(tree);
        let new: Vec<_> = trees.iter().filter(|tree| !done(tree).exists()).collect();
        if !new.is_empty() {
            self.pack(git, &["--revs"], &new)?;
        }
        for tree in new {
            files::write_private(&done(tree), b"")?;
        }
        self.extend_life()
    }

    /// The same for single objects.
    pub fn keep_objects(&self, git: &Git, ids: &[String]) -> Result<()> {
        let is_loose = |id: &&String| self.path.join("objects").join(&id[..2]).join(&id[2..]).exists();
        let borrowed: Vec<_> = ids.iter().filter(|id| !is_loose(id)).collect();
        if !borrowed.is_empty() {
            self.pack(git, &[], &borrowed)?;
        }
        self.extend_life()
    }

    /// Each of our packs has a `.keep` file, by which git leaves out of the next one what is in it.
    fn pack(&self, git: &Git, options: &[&str], ids: &[impl AsRef<[u8]>]) -> Result<()> {
        let folder = self.path.join("objects/pack");
        files::create_private_dir(&folder)?;
        let prefix = folder.join("pack");
        let prefix = prefix.to_string_lossy();
        let pack = ["pack-objects", "--quiet", "--window=0", "--honor-pack-keep", "--non-empty"];
        let names = git.call(&[&pack, options, &[&prefix]].concat()).input(ids, b'\n').line()?;
        names.lines().try_for_each(|name| files::write_private(&folder.join(format!("pack-{name}.keep")), b""))
    }

    pub fn extend_life(&self) -> Result<()> {
        files::write_private(&self.path.join(KEPT), b"")
    }
}

pub fn this_week() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / WEEK.as_secs()
}

/// Deletes what has expired. What resists is tried again next time.
pub fn prune(settings: &Settings) {
    for path in expired(settings) {
        let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    }
}

/// The files and folders under `snapshots/` that nothing needs any longer.
pub fn expired(settings: &Settings) -> Vec<PathBuf> {
    let mut expired = Vec::new();
    for store in children(&settings.home.join("snapshots")) {
        let week = store.file_name().and_then(|name| name.to_str()?.split_once('-')?.0.parse::<u64>().ok());
        if week.is_none_or(|week| week + 1 >= this_week()) || is_younger(&store.join(KEPT), WEEK) {
            continue;
        }
        let users = children(&store.join("in-use"));
        if users.is_empty() {
            expired.push(store);
        } else if store.join("trees").exists() && users.iter().all(|user| !is_younger(&user.join("listing"), WEEK)) {
            // Its idle worktrees need only the packs that hold their bases: their files can be read again.
            let indexes = users.iter().map(|user| user.join("index")).chain([store.join("checkout")]);
            let is_loose = |folder: &PathBuf| folder.file_name().is_some_and(|name| name.len() == 2);
            expired.extend(indexes.filter(|index| index.exists()));
            expired.extend(children(&store.join("objects")).into_iter().filter(is_loose));
        }
    }
    let recordings = children(&recording::folder(settings)).into_iter();
    expired.extend(recordings.filter(|file| !is_younger(file, 3 * WEEK)));
    expired
}

fn is_younger(file: &Path, age: Duration) -> bool {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time + age > SystemTime::now())
}

fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
