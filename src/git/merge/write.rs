//! The one way in which files are written to a checkout or caught up in a worktree.
//!
//! A write is recorded before it begins, with both its trees. One that meets a fault, or a file that somebody has
//! changed, is taken back at once. One whose process dies stays on record, and the next holder of the lock settles it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edits::{Edit, edits_between};
use super::purpose::Purpose;
use super::replace::{Folder, Modes};
use crate::error::{Error, Result};
use crate::git::index::Index;
use crate::git::paths::Paths;
use crate::git::repository::Repository;
use crate::git::store::Store;
use crate::settings::Settings;
use crate::{files, ids};

const FORMAT: u32 = 1;

/// The right to write to one checkout and to its worktrees.
pub struct Checkout<'a> {
    pub settings: &'a Settings,
    key: String,
    _lock: File,
}

/// The turning of a working tree's files from one tree into another.
#[derive(Clone, Deserialize, Serialize)]
pub struct Write {
    format: u32,
    pub repository: Repository,
    pub store: Store,
    pub before: String,
    pub after: String,
    pub modes: Modes,
    /// The name of the folder, in the root, where new versions wait.
    staging: String,
    /// It is being taken back.
    pub abandoned: bool,
    pub purpose: Purpose,
}

impl Write {
    pub fn new(repository: &Repository, store: &Store, [before, after]: [&str; 2], purpose: Purpose) -> Self {
        Self {
            format: FORMAT,
            repository: repository.clone(),
            store: store.clone(),
            before: before.into(),
            after: after.into(),
            modes: Modes::new(),
            staging: format!(".dsh-baton-{}", ids::random(8)),
            abandoned: false,
            purpose,
        }
    }
}

impl<'a> Checkout<'a> {
    pub fn lock(settings: &'a Settings, root: &Path) -> Result<Self> {
        let key = key_of(root);
        let checkout = Self { settings, _lock: files::lock(&place(settings, &key, "lock"))?, key };
        // A killed write leaves its indexes behind.
        let _ = fs::remove_dir_all(checkout.scratch());
        files::create_private_dir(&checkout.scratch())?;
        Ok(checkout)
    }

    /// Waits for a turn in the checkout's queue, which lasts until the file is dropped or the process ends.
    pub fn queue(settings: &Settings, root: &Path) -> Result<File> {
        files::lock(&place(settings, &key_of(root), "queue"))
    }

    /// A file of this checkout's, among our own.
    pub fn file(&self, name: &str) -> PathBuf {
        place(self.settings, &self.key, name)
    }

    pub fn scratch(&self) -> PathBuf {
        self.file("scratch")
    }

    pub fn unfinished(&self) -> Result<Option<Write>> {
        files::read_record(&self.record(), FORMAT)
    }

    /// Carries out a new write, and leaves it on record until `close`. If any file is not as in the tree `before`,
    /// nothing is changed, and those files are returned.
    pub fn write(&self, write: &mut Write) -> Result<Paths> {
        let (index, scratch) = (Index::lock(self.settings, &write.store, &write.repository)?, self.scratch());
        let edits = edits_between(&index.git, &write.before, &write.after)?;
        let mut progress = folder(write, &index, &scratch).look(&edits)?;
        // Taking the write back would remove what somebody else has made.
        progress.strangers.extend(progress.done.iter().map(|edit| edit.path.clone()));
        if !progress.strangers.is_empty() {
            return Ok(progress.strangers);
        }
        write.modes.extend(progress.modes_of_deleted());
        // Catching up keeps the new base, and is never undone.
        if !matches!(write.purpose, Purpose::CatchUp { .. }) {
            write.store.keep(&index.git, &[&write.before, &write.after])?;
        }
        self.open(write)?;
        let written = folder(write, &index, &scratch).write(&progress, &write.staging, &write.modes);
        self.conclude(write, &index, &edits, written)
    }

    /// Goes on with a write that is on record, like `write`.
    pub fn resume(&self, write: &Write) -> Result<Paths> {
        let (index, scratch) = (Index::lock(self.settings, &write.store, &write.repository)?, self.scratch());
        let folder = folder(write, &index, &scratch);
        let edits = edits_between(&index.git, &write.before, &write.after)?;
        let progress = folder.look(&edits)?;
        let written = match progress.strangers.is_empty() {
            true => folder.write(&progress, &write.staging, &write.modes),
            false => Ok(progress.strangers),
        };
        self.conclude(write, &index, &edits, written)
    }

    /// Puts back each file that a write on record has replaced, and that nobody has changed since.
    pub fn take_back(&self, write: &Write) -> Result<()> {
        let index = Index::lock(self.settings, &write.store, &write.repository)?;
        self.reverse(write, &index, &edits_between(&index.git, &write.before, &write.after)?)
    }

    pub fn open(&self, write: &Write) -> Result<()> {
        files::write_json(&self.record(), write)
    }

    pub fn close(&self) -> Result<()> {
        files::remove_if_present(&self.record())
    }

    fn conclude(&self, write: &Write, index: &Index, edits: &[Edit], written: Result<Paths>) -> Result<Paths> {
        if written.as_ref().is_ok_and(Paths::is_empty) {
            folder(write, index, &self.scratch()).remove_staging(&write.staging)?;
            let [before, after] = write.foreign_part();
            index.note_write(before, after)?;
            return written;
        }
        match (written, self.reverse(write, index, edits)) {
            (Ok(strangers), Ok(())) => Ok(strangers),
            (Err(error), Ok(())) => {
                Err(Error::failed(format!("{error}. No file was changed; remove the cause and try again")))
            }
            (Err(error), Err(_)) | (Ok(_), Err(error)) => Err(Error::failed(format!(
                "{error}. Some files are in their new version and some in their old; remove the cause and try again"
            ))),
        }
    }

    fn reverse(&self, write: &Write, index: &Index, edits: &[Edit]) -> Result<()> {
        let scratch = self.scratch();
        let folder = folder(write, index, &scratch);
        // First, as this may be what fills the disk.
        folder.remove_staging(&write.staging)?;
        self.open(&Write { abandoned: true, ..write.clone() })?;
        let reversed: Vec<_> = edits.iter().map(Edit::reversed).collect();
        let written = folder.write(&folder.look(&reversed)?, &write.staging, &write.modes);
        folder.remove_staging(&write.staging)?;
        written?;
        self.close()
    }

    fn record(&self) -> PathBuf {
        self.settings.home.join("writing").join(&self.key)
    }
}

/// The writes whose process has died. With none, this costs one look at an empty folder.
pub fn interrupted(settings: &Settings) -> Result<Vec<Write>> {
    let (all, mut writes) = (settings.home.join("writing"), Vec::new());
    for key in files::names_in(&all)?.iter().filter(|name| !name.starts_with('.')) {
        let lock = files::append_private(&place(settings, key, "lock"))?;
        if lock.try_lock_shared().is_ok() {
            writes.extend(files::read_record(&all.join(key), FORMAT)?);
        }
    }
    Ok(writes)
}

fn folder<'a>(write: &'a Write, index: &Index, scratch: &'a Path) -> Folder<'a> {
    Folder { root: &write.repository.root, store: &write.store, git: index.git.clone(), scratch }
}

fn key_of(root: &Path) -> String {
    ids::digest([root.as_os_str().as_encoded_bytes()])
}

fn place(settings: &Settings, key: &str, name: &str) -> PathBuf {
    settings.home.join("checkouts").join(key).join(name)
}
