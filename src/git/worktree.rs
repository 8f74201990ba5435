//! A session's own copy of a checkout: making, finding and removing one.
//!
//! In `worktrees/`, `<name>` holds the files, `<name>.git` their repository and `<name>.json` our record. A sandboxed
//! task can write only the first.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;

use serde::{Deserialize, Serialize};

use super::changes::{Snapshot, snapshot};
use super::index::Index;
use super::repository::Repository;
use super::worktree_repository;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, sys};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Worktree {
    pub path: PathBuf,
    pub branch: String,
    /// The folder that it was started from.
    pub origin: PathBuf,
    /// The checkout as it was then.
    #[serde(skip)]
    pub(super) start: Snapshot,
}

#[derive(Deserialize, Serialize)]
struct Record<T> {
    format: u32,
    start: T,
}

impl Worktree {
    /// Copies the checkout that holds `folder`, uncommitted work included.
    pub fn create(settings: &Settings, folder: &Path, name: &str) -> Result<Self> {
        if !is_name(name) {
            return Err(Error::usage(format!("{name:?} cannot name a worktree; use letters, digits, - and _")));
        }
        let start = snapshot(settings, folder)?;
        if start.ignored {
            return Err(Error::usage(format!(
                "git ignores {}, so a worktree would neither hold its files nor bring work back; send without one",
                folder.display()
            )));
        }
        let all = settings.home.join("worktrees");
        files::create_private_dir(&all)?;
        let worktree = Self::new(&sys::real_path(&all).cannot("find", &all)?, name, start);
        fs::create_dir(&worktree.path).cannot("create", &worktree.path)?;
        if let Err(error) = worktree.fill(settings) {
            let _ = worktree.delete();
            return Err(error);
        }
        Ok(worktree)
    }

    /// The worktree that a path lies in, even if that path is gone. Starts no process.
    pub fn containing(settings: &Settings, path: &Path) -> Result<Option<Self>> {
        let Ok(all) = sys::real_path(&settings.home.join("worktrees")) else { return Ok(None) };
        let in_all = |folder: &&Path| folder.parent().is_some_and(|at| sys::real_path(at).is_ok_and(|at| at == all));
        let name = path.ancestors().find(in_all).and_then(|folder| folder.file_name()?.to_str());
        let Some(name) = name.filter(|name| is_name(name)) else { return Ok(None) };
        let file = all.join(name).with_extension("json");
        let Some(bytes) = files::read_if_present(&file)? else { return Ok(None) };
        let record: Record<serde_json::Value> = serde_json::from_slice(&bytes).cannot("read", &file)?;
        if record.format != FORMAT {
            return Err("a newer dsh-baton wrote it; upgrade this one").cannot("read", &file);
        }
        Ok(Some(Self::new(&all, name, serde_json::from_value(record.start).cannot("read", &file)?)))
    }

    /// The counterpart of `origin` in the worktree.
    pub fn cwd(&self) -> PathBuf {
        below(&self.path, &self.start.subfolder)
    }

    /// Removes the worktree and its branch, with whatever work is in them.
    pub fn discard(&self, settings: &Settings) -> Result<()> {
        let turn = Self::take_turn(settings)?;
        self.forget()?;
        drop(turn);
        self.delete()
    }

    /// Waits until no other merge or discard is under way.
    pub(super) fn take_turn(settings: &Settings) -> Result<File> {
        files::lock(&settings.home.join("snapshots/merge.lock"))
    }

    pub(super) fn repository(&self) -> Repository {
        let git_dir = self.path.with_extension("git");
        Repository { root: self.path.clone(), common_dir: git_dir.clone(), git_dir }
    }

    pub(super) fn record_file(&self) -> PathBuf {
        self.path.with_extension("json")
    }

    /// Removes the record. This comes before `delete`, or a half-deleted worktree could be merged as deletions.
    pub(super) fn forget(&self) -> Result<()> {
        let record = self.record_file();
        unless_absent(fs::remove_file(&record)).cannot("remove", &record)
    }

    pub(super) fn delete(&self) -> Result<()> {
        let folders = [self.start.store.index_folder(&self.path), self.repository().git_dir, self.path.clone()];
        folders.map(|folder| remove_folder(&folder).cannot("remove", &folder)).into_iter().collect()
    }

    fn new(all: &Path, name: &str, start: Snapshot) -> Self {
        let origin = below(&start.repository.root, &start.subfolder);
        Self { path: all.join(name), branch: format!("dsh-baton/{name}"), origin, start }
    }

    fn fill(&self, settings: &Settings) -> Result<()> {
        let repository = self.repository();
        let index = Index::lock(settings, &self.start.store, &repository)?;
        index.git.call(&["read-tree", "--reset", "-u", &self.start.tree]).run()?;
        fs::create_dir_all(self.cwd()).cannot("create", &self.cwd())?;
        worktree_repository::create(settings, self, &index)?;
        let record = serde_json::to_vec(&Record { format: FORMAT, start: &self.start });
        files::write_private(&self.record_file(), &record.cannot("write", &self.record_file())?)
    }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// `join`, without the trailing slash that an empty path would add.
fn below(root: &Path, subfolder: &Path) -> PathBuf {
    root.components().chain(subfolder.components()).collect()
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    // Deleting waits on the disk, and is most of what a large merge costs. What the threads leave goes afterwards.
    if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        let entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        thread::scope(|scope| {
            for share in entries.chunks(entries.len() / 8 + 1) {
                scope.spawn(move || share.iter().for_each(|path| drop(fs::remove_dir_all(path))));
            }
        });
    }
    unless_absent(fs::remove_dir_all(folder)).or_else(|_| {
        // Some tools, such as Go, leave folders read-only.
        make_writable(folder, &folder.parent().unwrap_or(folder).metadata()?.permissions())?;
        fs::remove_dir_all(folder)
    })
}

fn make_writable(folder: &Path, permissions: &fs::Permissions) -> io::Result<()> {
    if !folder.symlink_metadata()?.is_dir() {
        return Ok(());
    }
    fs::set_permissions(folder, permissions.clone())?;
    fs::read_dir(folder)?.try_for_each(|entry| make_writable(&entry?.path(), permissions))
}

fn unless_absent(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
