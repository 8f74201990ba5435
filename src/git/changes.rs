//! Snapshots, and what differs between two.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command::{Git, text};
use super::index::{Capture, Index};
use super::paths::folder_path;
use super::repository::Repository;
use super::store::Store;
use super::walk::{LeftOut, ignored_among, named};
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
    #[serde(default)]
    pub(super) left_out: LeftOut<String>,
}

/// What a run changed. `docs/changes.md` describes each field.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Changes {
    pub files: Vec<FileChange>,
    /// How many there are, where `files` lists only some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files_total: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored_total: Option<usize>,
    /// Those of `ignored` that are gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored_deleted: Vec<String>,
    /// Folders outside the snapshots that showed no change, but could not be looked at in full.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<GitChanges>,
    /// More may have changed than is listed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// Why the list may be wrong.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The runs that worked in the folder at the same time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared_with: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_total: Option<usize>,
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
    /// It is known by size and time alone, and is not in the patch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub large: bool,
    /// The change may be another's, in whole or in part.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct GitChanges {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<Moved>,
    /// The commit that is checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<Moved>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stash: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub staged: bool,
    /// Made, moved or deleted, other than the one that is checked out now.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_branches: Vec<String>,
    /// `config` and `hooks`, if they changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Moved {
    pub from: Option<String>,
    pub to: Option<String>,
}

/// A folder in a working tree, and the store for its snapshots.
pub struct Place {
    pub store: Store,
    pub repository: Repository,
    subfolder: PathBuf,
    /// A worktree's base. It may hold files that only a submodule tracks, which the worktree does not know of.
    base: Option<String>,
}

/// Records the whole working tree that holds `folder`: untracked files included, ignored and large ones not.
pub fn snapshot(settings: &Settings, folder: &Path) -> Result<Snapshot> {
    let place = Place::of(settings, folder)?;
    let index = Index::lock(settings, &place.store, &place.repository)?;
    place.snapshot(&index, &place.capture(&index)?)
}

impl Place {
    pub fn of(settings: &Settings, folder: &Path) -> Result<Self> {
        let folder = sys::real_path(folder).cannot("find", folder)?;
        // A worktree is known by our record of it, whatever has become of its `.git`.
        let worktree = Worktree::containing(settings, &folder)?;
        let repository = worktree.as_ref().map(Worktree::repository).or_else(|| Repository::holding(&folder));
        let repository = repository.ok_or_else(|| {
            Error::usage(format!("{} is not in a git repository; run `git init` there first", folder.display()))
        })?;
        let subfolder = folder.strip_prefix(&repository.root).cannot("place", &folder)?.to_owned();
        let (store, base) = match worktree {
            Some(worktree) => (worktree.start.store, Some(worktree.start.tree)),
            None => (Store::open(settings, &repository, &subfolder)?, None),
        };
        Ok(Self { store, repository, subfolder, base })
    }

    pub fn capture(&self, index: &Index) -> Result<Capture> {
        index.capture(self.base.as_deref())
    }

    pub fn snapshot(&self, index: &Index, capture: &Capture) -> Result<Snapshot> {
        Ok(Snapshot {
            repository: self.repository.clone(),
            store: self.store.clone(),
            tree: capture.tree.clone(),
            subfolder: self.subfolder.clone(),
            ignored: self.is_ignored(index, capture)?,
            left_out: named(&capture.left_out),
        })
    }

    /// Whether a new file of any name in the folder would be left out, which covers both `build/` and `build/*`.
    fn is_ignored(&self, index: &Index, capture: &Capture) -> Result<bool> {
        let folder = folder_path(&self.subfolder);
        if index.tracked_only || capture.left_out.keys().any(|path| path.ends_with(b"/") && folder.starts_with(path)) {
            return Ok(true);
        }
        let probe = [&folder, &b"dsh-baton.txt"[..]].concat();
        Ok(!folder.is_empty() && !ignored_among(&index.git, [&probe[..]])?.is_empty())
    }
}

const COUNT: [&str; 5] = ["diff-tree", "-r", "-z", "--find-renames", "--numstat"];

pub(super) fn changes_between(git: &Git, old_tree: &str, new_tree: &str) -> Result<Vec<FileChange>> {
    Ok(git.call(&[&COUNT[..], &[old_tree, new_tree]].concat()).read(read_counts)?.0)
}

/// Leaves the patch between two trees in `file`, and returns its files.
pub(super) fn write_patch(git: &Git, old: &str, new: &str, file: &Path) -> Result<Vec<FileChange>> {
    Ok(patch_and_versions(git, old, new, file)?.0)
}

/// The same, with the ids of those files' old and new versions.
pub(super) fn patch_and_versions(
    git: &Git,
    old: &str,
    new: &str,
    file: &Path,
) -> Result<(Vec<FileChange>, Vec<String>)> {
    let diff = git.call(&[&COUNT[..], &["--raw", "--patch", "--binary", old, new]].concat());
    let streamed = diff.read(|output| {
        let counts = read_counts(output)?;
        Ok(files::replace(file, |file| io::copy(output, file).map(drop)).map(|()| counts))
    });
    let written = streamed.and_then(|written| written);
    if written.is_err() {
        // Git may have died after part of the patch.
        let _ = std::fs::remove_file(file);
    }
    written
}

/// Reads any `--raw -z` records and then those of `--numstat`, up to the empty one that comes before a patch.
fn read_counts(output: &mut dyn BufRead) -> io::Result<(Vec<FileChange>, Vec<String>)> {
    let mut records = output.split(0);
    let mut next = || records.next().transpose().map(|record| text(&record.unwrap_or_default()));
    let (mut files, mut versions) = (Vec::new(), Vec::new());
    loop {
        let record = next()?;
        if let Some([_, _, old, new, status]) = record.strip_prefix(':').map(words).as_deref() {
            versions.extend([old, new].into_iter().filter(|id| id.contains(|c| c != '0')).map(|id| id.to_string()));
            for _ in 0..if status.starts_with('R') { 2 } else { 1 } {
                next()?;
            }
            continue;
        }
        let [added, deleted, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            return Ok((files, versions));
        };
        let (from, path) = if path.is_empty() { (Some(next()?), next()?) } else { (None, path.into()) };
        let (binary, count) = (added == "-", |lines: &str| lines.parse().unwrap_or(0));
        files.push(FileChange {
            path,
            added: count(added),
            deleted: count(deleted),
            binary,
            from,
            ..Default::default()
        });
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}
