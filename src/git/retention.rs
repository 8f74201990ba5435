//! What a store keeps, and for how long.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::command::Git;
use super::recording;
use super::store::Store;
use super::worktree_removal::remove_folder;
use crate::error::{Context, Result};
use crate::files::{self, children};
use crate::settings::Settings;

const DAY: Duration = Duration::from_secs(86_400);
const WEEK: Duration = DAY.saturating_mul(7);

/// Its time is when the store was last used.
const KEPT: &str = "kept";

const SMALL_PACK_BYTES: u64 = 1 << 20;
const MAX_SMALL_PACKS: usize = 12;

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
        self.write_packs(git, &[&["--honor-pack-keep"], options].concat(), ids)?;
        self.join_small_packs(git)
    }

    /// Every git that we start opens every pack, so their number must not grow with that of the merges.
    fn join_small_packs(&self, git: &Git) -> Result<()> {
        let folder = self.path.join("objects/pack");
        let lock = files::append_private(&self.path.join("joining.lock"))?;
        if lock.try_lock().is_err() {
            return Ok(());
        }
        let names = files::names_in(&folder)?;
        let packs = names.iter().filter_map(|name| Some(format!("{}.pack", name.strip_suffix(".keep")?)));
        let is_small = |name: &String| folder.join(name).metadata().is_ok_and(|pack| pack.len() < SMALL_PACK_BYTES);
        let small: Vec<_> = packs.filter(is_small).collect();
        if small.len() <= MAX_SMALL_PACKS {
            return Ok(());
        }
        let joined = self.write_packs(git, &["--stdin-packs"], &small)?;
        for name in small.iter().filter(|name| !joined.contains(name)) {
            // One that resists, as an open file does on Windows, only holds a second copy.
            for kind in ["keep", "idx", "rev", "pack"] {
                let _ = fs::remove_file(folder.join(name).with_extension(kind));
            }
        }
        Ok(())
    }

    /// Returns their file names.
    fn write_packs(&self, git: &Git, options: &[&str], input: &[impl AsRef<[u8]>]) -> Result<Vec<String>> {
        let folder = self.path.join("objects/pack");
        files::create_private_dir(&folder)?;
        let prefix = folder.join("pack");
        let prefix = prefix.to_string_lossy();
        let pack = ["pack-objects", "--quiet", "--window=0", "--non-empty"];
        let ids = git.call(&[&pack, options, &[&prefix]].concat()).input(input, b'\n').line()?;
        ids.lines().try_for_each(|id| files::write_private(&folder.join(format!("pack-{id}.keep")), b""))?;
        Ok(ids.lines().map(|id| format!("pack-{id}.pack")).collect())
    }

    pub fn extend_life(&self) -> Result<()> {
        let file = self.path.join(KEPT);
        File::create(&file).and_then(|kept| kept.set_modified(SystemTime::now())).cannot("write", &file)
    }
}

pub fn this_week() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / WEEK.as_secs()
}

/// Deletes the snapshots that have expired. What resists is tried again next time.
pub fn prune(settings: &Settings) {
    for path in expired_snapshots(settings) {
        let _ = remove(&path);
    }
}

/// The files and folders that nothing needs any longer.
pub fn expired(settings: &Settings) -> Vec<PathBuf> {
    let set_aside = children(&settings.home.join("ignored")).into_iter().filter(|folder| !is_younger(folder, WEEK));
    [expired_snapshots(settings), set_aside.collect(), children(&settings.home.join("trash"))].concat()
}

pub fn remove(path: &Path) -> Result<()> {
    let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    match if is_folder { remove_folder(path) } else { fs::remove_file(path) } {
        // Another process may be removing it too.
        Err(_) if path.symlink_metadata().is_err_and(|cause| cause.kind() == ErrorKind::NotFound) => Ok(()),
        outcome => outcome.cannot("remove", path),
    }
}

/// The folders among the worktrees that have no record, as a killed 0.4.0 could leave.
pub fn unrecorded_worktrees(settings: &Settings) -> Vec<PathBuf> {
    let mut folders = children(&settings.home.join("worktrees"));
    folders.retain(|path| path.extension().is_none() && path.is_dir() && !path.with_extension("json").exists());
    folders
}

fn expired_snapshots(settings: &Settings) -> Vec<PathBuf> {
    let mut expired = Vec::new();
    for store in children(&settings.home.join("snapshots")).into_iter().filter(|store| is_idle(store)) {
        let mut users = children(&store.join("in-use"));
        let records = settings.home.join("worktrees");
        users.retain(|user| records.join(user.file_name().unwrap_or_default()).with_extension("json").exists());
        if users.is_empty() {
            expired.push(store);
        } else if store.join("whole").exists() && store.join("trees").exists() {
            // Its worktrees need only the packs that hold their bases, since their own files can be read again.
            let indexes = users.iter().map(|user| user.join("index")).chain([store.join("checkout")]);
            let is_loose = |folder: &PathBuf| folder.file_name().is_some_and(|name| name.len() == 2);
            expired.extend(indexes.filter(|index| index.exists()));
            expired.extend(children(&store.join("objects")).into_iter().filter(is_loose));
        }
    }
    let recordings = children(&recording::folder(settings)).into_iter();
    expired.extend(recordings.filter(|file| !is_younger(file, 30 * DAY)));
    expired
}

/// Whether this is a store that has not been used for a week. One of format 1 knows only the week that it is for.
fn is_idle(store: &Path) -> bool {
    let week = store.file_name().and_then(|name| name.to_str()?.split_once('-')?.0.parse::<u64>().ok());
    let kept = store.join(KEPT);
    week.is_some_and(|week| !is_younger(&kept, WEEK) && (kept.exists() || week + 1 < this_week()))
}

fn is_younger(file: &Path, age: Duration) -> bool {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time + age > SystemTime::now())
}
