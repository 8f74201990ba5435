//! Where worktrees are recorded: `worktrees/<name>.json` while one lives, and `outcomes/<id>.json` afterwards.
//!
//! An ended one's record is kept for good, as its session is, and is how that session gets its next worktree.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::worktree::{Outcome, Worktree, is_name, name_in};
use super::worktree_source::Source;
use crate::error::{Context, Result};
use crate::ready::Prepared;
use crate::settings::Settings;
use crate::{files, sys};

/// Format 1 has only `start`.
const FORMAT: u32 = 2;

pub struct Records {
    /// The real path of `worktrees/`.
    pub folder: PathBuf,
    outcomes: PathBuf,
}

#[derive(Deserialize, Serialize)]
struct Record {
    format: u32,
    id: Option<String>,
    #[serde(flatten)]
    source: Source,
    outcome: Option<Outcome>,
    #[serde(default)]
    filling: bool,
    #[serde(default)]
    copies: Vec<String>,
    #[serde(flatten)]
    prepared: Prepared,
}

impl Records {
    pub fn create(settings: &Settings) -> Result<Self> {
        let folder = settings.home.join("worktrees");
        files::create_private_dir(&folder)?;
        Self::existing(settings).ok_or("it is not a folder").cannot("open", &folder)
    }

    pub fn existing(settings: &Settings) -> Option<Self> {
        let folder = sys::real_path(&settings.home.join("worktrees")).ok()?;
        Some(Self { folder, outcomes: settings.home.join("outcomes") })
    }

    /// The records, and the name of the worktrees that `path` would lie in.
    pub fn around(settings: &Settings, path: &Path) -> Option<(Self, String)> {
        let records = Self::existing(settings)?;
        let is_ours = |folder: &Path| sys::real_path(folder).is_ok_and(|real| real == records.folder);
        let name = path.ancestors().find(|folder| folder.parent().is_some_and(is_ours))?.file_name()?.to_str()?;
        is_name(name).then(|| (records, name.into()))
    }

    /// Waits until nobody else fills or changes a worktree of this name.
    pub fn lock(&self, name: &str) -> Result<File> {
        files::lock(&self.outcomes.join(format!("{name}.lock")))
    }

    pub fn living(&self, name: &str) -> Result<Option<Worktree>> {
        self.read(&self.living_file(name), name)
    }

    pub fn all_living(&self) -> Result<Vec<Worktree>> {
        let files = files::names_in(&self.folder)?;
        let names = files.iter().filter_map(|file| file.strip_suffix(".json"));
        Ok(names.filter_map(|name| self.living(name).ok()?).collect())
    }

    pub fn find(&self, id: &str) -> Result<Option<Worktree>> {
        match self.living(name_in(id))? {
            Some(living) if living.id == id => Ok(Some(living)),
            _ => self.read(&self.ended_file(id), id),
        }
    }

    /// The living worktree of this name, or else the last one that there was.
    pub fn latest(&self, name: &str) -> Result<Option<Worktree>> {
        if let Some(living) = self.living(name)? {
            return Ok(Some(living));
        }
        let Some(mut last) = self.find(name)? else { return Ok(None) };
        while let Some(next) = self.find(&last.next_id())? {
            last = next;
        }
        Ok(Some(last))
    }

    /// Writes the record where its state puts it. Needs the lock.
    pub fn save(&self, worktree: &Worktree) -> Result<()> {
        let record = Record {
            format: FORMAT,
            id: Some(worktree.id.clone()),
            source: worktree.source(),
            outcome: worktree.outcome,
            filling: !worktree.ready,
            copies: worktree.copies.clone(),
            prepared: worktree.prepared.clone(),
        };
        let (living, ended) = (self.living_file(worktree.name()), self.ended_file(&worktree.id));
        let (file, former) = if worktree.is_live() { (living, ended) } else { (ended, living) };
        files::write_json(&file, &record)?;
        if self.read(&former, worktree.name())?.is_none_or(|other| other.id != worktree.id) {
            return Ok(());
        }
        files::remove_if_present(&former)
    }

    fn living_file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    fn ended_file(&self, id: &str) -> PathBuf {
        self.outcomes.join(format!("{id}.json"))
    }

    fn read(&self, file: &Path, default_id: &str) -> Result<Option<Worktree>> {
        let Some(record) = files::read_record(file, FORMAT)? else { return Ok(None) };
        let Record { id, source, outcome, filling, copies, prepared, .. } = record;
        let worktree = Worktree::new(&self.folder, id.as_deref().unwrap_or(default_id), source);
        Ok(Some(Worktree { outcome, ready: !filling, copies, prepared, ..worktree }))
    }
}
