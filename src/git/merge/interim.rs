//! What merging needs of snapshots, until they offer it themselves.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Result;
use crate::files;
use crate::git::changes::{FileChange, Snapshot, changes_between};
use crate::git::command::Git;
use crate::git::index::Index;
use crate::git::repository::Repository;
use crate::git::store::Store;
use crate::settings::Settings;

pub struct Recording {
    pub start: Snapshot,
    pub end: Option<String>,
    pub unrestorable: Vec<String>,
    pub late: bool,
}

impl Recording {
    pub fn open(_settings: &Settings, _run: &str) -> Result<Option<Self>> {
        Ok(None)
    }
}

impl Store {
    pub fn keep(&self, _git: &Git, _trees: &[&str]) -> Result<()> {
        Ok(())
    }

    pub fn serving(&self, _repository: &Repository) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Index<'_> {
    pub fn note_write(&self, _before: &str, _after: &str) -> Result<()> {
        Ok(())
    }
}

pub fn left_out(git: &Git) -> Result<BTreeMap<Vec<u8>, ()>> {
    let ignored = git.call(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    Ok(ignored.records()?.into_iter().map(|path| (path, ())).collect())
}

pub fn write_patch(git: &Git, old: &str, new: &str, file: &Path) -> Result<Vec<FileChange>> {
    files::write_private(file, &git.call(&["diff-tree", "-r", "--find-renames", "-p", "--binary", old, new]).bytes()?)?;
    changes_between(git, old, new)
}
