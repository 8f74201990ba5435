//! What a write is for, so that any process can finish one that was interrupted.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::land::Arrival;
use super::three_way::Conflict;
use super::write::{self, Checkout, Write};
use super::{InUse, catch_up, discard, land, undo};
use crate::error::{Error, Result};
use crate::git::paths::Paths;
use crate::git::worktree::Worktree;
use crate::settings::Settings;

/// `run` is the caller's name for what is merged or undone.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// `work` is the tree of the worktree's files.
    Merge { run: String, worktree: Handle, work: String, arrival: Arrival },
    /// Of a merge if there is a worktree, and otherwise of a run in a checkout.
    Undo { run: String, worktree: Option<Handle> },
    /// The undoing of a discard.
    Restore { run: String, worktree: Handle },
    /// `bases` are the worktree's base before and after.
    CatchUp { worktree: Handle, bases: [String; 2], conflicts: Vec<Conflict> },
}

/// Enough to find a worktree's record.
#[derive(Clone, Deserialize, Serialize)]
pub struct Handle {
    path: PathBuf,
    pub id: String,
}

/// How an interrupted write ended.
pub enum Settled {
    /// With what had arrived, if it was a merge.
    Finished(Write, Option<Arrival>),
    /// With the files that were in neither of their versions, if that was the reason.
    TakenBack(Write, Paths),
}

impl Handle {
    pub fn of(worktree: &Worktree) -> Self {
        Self { path: worktree.path.clone(), id: worktree.id.clone() }
    }

    pub fn open(&self, settings: &Settings) -> Result<Worktree> {
        let lost = || Error::failed(format!("the record of {} is gone; restore it", self.path.display()));
        Worktree::of_run(settings, &self.path, Some(&self.id))?.ok_or_else(lost)
    }
}

impl Purpose {
    pub fn merges(&self, wanted: &Worktree) -> bool {
        matches!(self, Self::Merge { worktree, .. } if worktree.id == wanted.id)
    }
}

impl Write {
    /// The trees between which lies all that no run may be credited with. Of a conflict, that is the checkout's side.
    pub fn foreign_part(&self) -> [&str; 2] {
        match &self.purpose {
            Purpose::CatchUp { bases: [before, after], .. } => [before, after],
            _ => [&self.before, &self.after],
        }
    }
}

impl Checkout<'_> {
    /// Finishes the write that a dead process left here, if there is one, or takes it back if it no longer fits.
    pub fn settle(&self, in_use: InUse) -> Result<Option<Settled>> {
        let Some(write) = self.unfinished()? else { return Ok(None) };
        let is_restore = matches!(write.purpose, Purpose::Restore { .. });
        // With its files or its trees gone it can go neither way, and must not hold up every later merge.
        if !write.store.path.exists() || (!is_restore && !write.repository.root.exists()) {
            return self.close().map(|()| None);
        }
        if write.abandoned && !is_restore {
            self.take_back(&write)?;
            return Ok(Some(Settled::TakenBack(write, Paths::new())));
        }
        match write.purpose.clone() {
            Purpose::Merge { worktree, work, .. } => land::resume(self, write, &worktree, &work, in_use),
            Purpose::Undo { .. } => undo::resume(self, write),
            Purpose::Restore { worktree, .. } => discard::resume(self, write, &worktree),
            Purpose::CatchUp { worktree, bases: [_, base], conflicts } => {
                catch_up::resume(self, write, &worktree, &base, conflicts)
            }
        }
        .map(Some)
    }
}

/// A sentence for each checkout or worktree in which a write was interrupted, and how to finish that.
pub fn interrupted_writes(settings: &Settings) -> Result<Vec<String>> {
    let sentence = |write: &Write| {
        let (what, command) = match &write.purpose {
            Purpose::Merge { run, .. } => ("a merge", format!("merge {run}")),
            Purpose::Undo { run, .. } | Purpose::Restore { run, .. } => ("an undo", format!("undo {run}")),
            // The session's next message finishes it, and until then its files are nobody's concern.
            Purpose::CatchUp { .. } => return None,
        };
        let root = &write.repository.root;
        root.exists().then(|| {
            let root = root.display();
            format!(
                "{what} in {root} was interrupted, so only some files are new; finish it with `dsh-baton {command}`"
            )
        })
    };
    Ok(write::interrupted(settings)?.iter().filter_map(sentence).collect())
}
