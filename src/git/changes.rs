//! Snapshots, and the changes since one.

use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command::{Git, text};
use super::index::Index;
use super::repository::Repository;
use super::store::Store;
use super::worktree::Worktree;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, sys};

/// A working tree at one moment. It stays usable for at least a week.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Snapshot {
    pub(super) repository: Repository,
    pub(super) store: Store,
    pub(super) tree: String,
    /// The folder that it was taken for, from the root.
    pub(super) subfolder: PathBuf,
    /// Git ignores that folder, so most of what happens there is not seen.
    pub(super) ignored: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Changes {
    pub files: Vec<FileChange>,
    /// More may have changed than is listed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct FileChange {
    /// From the repository's root, with forward slashes.
    pub path: String,
    pub added: u64,
    pub deleted: u64,
    /// It has no lines to count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub binary: bool,
    /// Its path before a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

/// Records the whole working tree that holds `folder`: untracked files included, ignored ones not.
pub fn snapshot(settings: &Settings, folder: &Path) -> Result<Snapshot> {
    let folder = sys::real_path(folder).cannot("find", folder)?;
    // A worktree is known by our record of it, whatever has become of its `.git`.
    let (store, repository) = match Worktree::containing(settings, &folder)? {
        Some(worktree) => (worktree.start.store.clone(), worktree.repository()),
        None => {
            let repository = Repository::holding(&folder).ok_or_else(|| {
                Error::usage(format!("{} is not in a git repository; run `git init` there first", folder.display()))
            })?;
            (Store::open(settings, &repository)?, repository)
        }
    };
    let subfolder = folder.strip_prefix(&repository.root).cannot("place", &folder)?.to_owned();
    let index = Index::lock(settings, &store, &repository)?;
    let tree = index.capture(None)?.tree;
    let ignored = is_ignored(&index.git, &subfolder)?;
    drop(index);
    Ok(Snapshot { repository, store, tree, subfolder, ignored })
}

/// What differs between the snapshot and the working tree now. If anything does, the patch is left in `patch_file`.
pub fn changes_since(settings: &Settings, start: &Snapshot, patch_file: &Path) -> Result<Changes> {
    let index = Index::lock(settings, &start.store, &start.repository)?;
    let end = index.capture(Some(&start.tree))?;
    let mut changes = Changes { files: Vec::new(), partial: start.ignored || !end.unreadable.is_empty() };
    if end.tree == start.tree {
        if patch_file.exists() {
            fs::remove_file(patch_file).cannot("remove", patch_file)?;
        }
        return Ok(changes);
    }
    let diff = index.git.call(&[&COUNT[..], &["--patch", "--binary", &start.tree, &end.tree]].concat());
    let streamed = diff.read(|output| {
        let counts = read_counts(output)?;
        Ok(files::replace(patch_file, |file| io::copy(output, file).map(drop)).map(|()| counts))
    });
    changes.files = streamed.and_then(|written| written).inspect_err(|_| drop(fs::remove_file(patch_file)))?;
    Ok(changes)
}

const COUNT: [&str; 5] = ["diff-tree", "-r", "-z", "--find-renames", "--numstat"];

pub(super) fn changes_between(git: &Git, old_tree: &str, new_tree: &str) -> Result<Vec<FileChange>> {
    git.call(&[&COUNT[..], &[old_tree, new_tree]].concat()).read(read_counts)
}

/// Reads `--numstat -z` records, up to the empty one that comes before a patch.
fn read_counts(output: &mut dyn BufRead) -> io::Result<Vec<FileChange>> {
    let mut records = output.split(0);
    let mut next = || records.next().transpose().map(|record| text(&record.unwrap_or_default()));
    let mut files = Vec::new();
    loop {
        let record = next()?;
        let [added, deleted, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else { return Ok(files) };
        let (from, path) = if path.is_empty() { (Some(next()?), next()?) } else { (None, path.into()) };
        let count = |lines: &str| lines.parse().unwrap_or(0);
        files.push(FileChange { path, added: count(added), deleted: count(deleted), binary: added == "-", from });
    }
}

/// Whether git would ignore a new file of any name in the folder, which covers both `build/` and `build/*`.
fn is_ignored(git: &Git, subfolder: &Path) -> Result<bool> {
    if subfolder.as_os_str().is_empty() {
        return Ok(false);
    }
    // The leading dot keeps a name that starts with a colon from being read as pathspec magic.
    let probe = Path::new(".").join(subfolder).join("dsh-baton.txt");
    let check = git.call(&["check-ignore", "--no-index", "-z", "--stdin"]).may_say_no();
    Ok(!check.input([probe.as_os_str().as_encoded_bytes()], 0).bytes()?.is_empty())
}
