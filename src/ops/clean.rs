//! Freeing the disk of what nothing needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::merge::is_in_use;
use super::refuse_inside_task;
use crate::disk;
use crate::error::Result;
use crate::git::{self, Worktree};
use crate::runs::{RunId, expiry, store};
use crate::settings::Settings;

#[derive(Default, Serialize)]
pub struct Cleaned {
    pub freed_bytes: u64,
    pub removed: Vec<Removed>,
    pub kept: Vec<Kept>,
}

#[derive(Serialize)]
pub struct Removed {
    pub kind: Kind,
    pub path: PathBuf,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// One in which nothing had changed.
    Worktree,
    /// Records, snapshots and set-aside files whose time is up, and what an earlier removal left.
    Expired,
}

/// A worktree, or something that could not be removed.
#[derive(Serialize)]
pub struct Kept {
    pub path: PathBuf,
    pub bytes: u64,
    pub why: String,
    /// Its latest run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
}

pub fn clean(settings: &Settings, dry_run: bool) -> Result<Cleaned> {
    refuse_inside_task(settings)?;
    let mut cleaned = Cleaned::default();
    // These come first, or the worktrees would be counted again in the trash.
    for path in [git::expired(settings), expiry::expired(settings)?].concat() {
        let bytes = disk::usage(&path);
        let removed = if dry_run { Ok(()) } else { git::remove(&path) };
        cleaned.add(Kind::Expired, &path, bytes, None, removed.err().map(|error| error.message));
    }
    let worktrees = Worktree::all(settings)?;
    let mut runs = latest_runs(settings, &worktrees)?;
    for worktree in &worktrees {
        let (run_id, bytes) = (runs.remove(&worktree.id), disk::usage(&worktree.path));
        let why = clean_worktree(settings, worktree, run_id.as_ref(), dry_run);
        cleaned.add(Kind::Worktree, &worktree.path, bytes, run_id, why.unwrap_or_else(|error| Some(error.message)));
    }
    for path in git::unrecorded_worktrees(settings) {
        let why = "no record says where it came from; copy out what you need, and delete it".into();
        cleaned.add(Kind::Worktree, &path, disk::usage(&path), None, Some(why));
    }
    Ok(cleaned)
}

impl Cleaned {
    fn add(&mut self, kind: Kind, path: &Path, bytes: u64, run_id: Option<RunId>, why_kept: Option<String>) {
        match why_kept {
            Some(why) => self.kept.push(Kept { path: path.into(), bytes, why, run_id }),
            None => {
                self.freed_bytes += bytes;
                self.removed.push(Removed { kind, path: path.into(), bytes });
            }
        }
    }
}

/// Removes the worktree, or says why it stays.
fn clean_worktree(
    settings: &Settings,
    worktree: &Worktree,
    run: Option<&RunId>,
    dry_run: bool,
) -> Result<Option<String>> {
    if is_in_use(settings, &worktree.path)? {
        return Ok(Some("its session is at work".into()));
    }
    let work = worktree.unmerged_work(settings)?;
    if work.is_none() && !dry_run {
        // A discard looks again, and can be undone, so work that has arrived since is not lost.
        let name = run.map_or_else(|| worktree.id.clone(), RunId::to_string);
        worktree.discard(settings, &name, &|path| is_in_use(settings, path))?;
    }
    Ok(work)
}

/// By worktree id.
fn latest_runs(settings: &Settings, worktrees: &[Worktree]) -> Result<BTreeMap<String, RunId>> {
    let mut runs = BTreeMap::new();
    store::newest_first(settings, |id, _| {
        if let Ok(run) = store::load(settings, &id)
            && let Some(worktree) = worktrees.iter().find(|worktree| Path::new(&run.cwd).starts_with(&worktree.path))
        {
            runs.entry(worktree.id.clone()).or_insert(id);
        }
        runs.len() < worktrees.len()
    })?;
    Ok(runs)
}
