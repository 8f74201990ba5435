//! Catching up: the checkout's present files come into a worktree three-way, and become its base.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::edits::edits_between;
use super::purpose::{Handle, Purpose, Settled};
use super::three_way::{CHECKOUT, Conflict, TASK, marked_hunks, three_way};
use super::work::{Work, nothing_merged};
use super::write::{Checkout, Write};
use super::{InUse, Refusal};
use crate::error::{Code, Context, Error, Result};
use crate::files;
use crate::git::changes::Snapshot;
use crate::git::command::text;
use crate::git::paths::{is_file_in, on_disk};
use crate::git::worktree::Worktree;
use crate::settings::Settings;

#[derive(Debug, Serialize)]
pub struct CaughtUp {
    /// Whether the base has moved.
    pub moved: bool,
    /// The worktree's files now.
    #[serde(skip)]
    pub tree: String,
    /// The files that this changed there.
    pub incoming: Vec<String>,
    /// All that the worker has to resolve, old and new.
    pub conflicts: Vec<Conflict>,
    /// The worktree that was last merged into the checkout.
    pub last_merge: String,
}

/// Kept beside a worktree from its first conflict until none is left. The plugin looks whether it is there.
#[derive(Default, Deserialize, Serialize)]
pub struct Open {
    /// Conflict markers have been written to the worktree.
    markers: bool,
    /// The conflicts that leave no trace in a file. Each counts until the worker has been told, and has finished.
    unmarked: Vec<Conflict>,
}

impl Worktree {
    /// While markers from last time are left, this only reports them, as new ones could fall between them.
    pub fn catch_up(&self, settings: &Settings, in_use: InUse) -> Result<CaughtUp> {
        let checkout = Checkout::lock(settings, &self.wait_ready(settings)?.target(settings, None)?.root)?;
        checkout.settle(in_use)?;
        let worktree = Handle::of(self).open(settings)?;
        if !worktree.is_live() {
            return Err(Error::new(Code::NoWorktree, "the worktree has been merged or discarded meanwhile"));
        }
        let last_merge = text(&files::read_if_present(&checkout.file("last-merge"))?.unwrap_or_default());
        let (work, present) = Work::beside_checkout(settings, &worktree)?;
        let (base, mut conflicts) = (&worktree.start, worktree.unresolved(&work)?);
        if present == base.tree || conflicts.iter().any(Conflict::has_markers) {
            return Ok(CaughtUp { moved: false, tree: work.tree, incoming: Vec::new(), conflicts, last_merge });
        }
        let merged = three_way(&work.git, &base.store, &base.tree, [(TASK, &work.tree), (CHECKOUT, &present)])?;
        base.store.keep(&work.git, &[&present])?;
        let found = merged.conflicts;
        let purpose = Purpose::CatchUp {
            worktree: Handle::of(self),
            bases: [base.tree.clone(), present.clone()],
            conflicts: found.clone(),
        };
        let mut write = Write::new(&worktree.repository(), &base.store, [&work.tree, &merged.tree], purpose);
        let strangers = checkout.write(&mut write)?;
        if !strangers.is_empty() {
            let rest = format!("{} Move them out of the worktree, and merge again", nothing_merged(self));
            return Err(Refusal::of_strangers(&strangers, &rest).error);
        }
        finish(&checkout, &worktree, &present, &found)?;
        conflicts.extend(found);
        let incoming =
            edits_between(&work.git, &work.tree, &merged.tree)?.iter().map(|edit| text(&edit.path)).collect();
        Ok(CaughtUp { moved: true, tree: merged.tree, incoming, conflicts, last_merge })
    }

    /// The tree of the checkout's files at the send, or at the last catching up.
    pub fn base(&self) -> &str {
        &self.start.tree
    }

    /// The tree of the worktree's files.
    pub fn tree(&self, settings: &Settings) -> Result<String> {
        Ok(Work::of(settings, &self.wait_ready(settings)?)?.tree)
    }

    /// Notes that the worker has finished after being told of the conflicts. Markers that it left still count.
    pub fn accept_resolution(&self, settings: &Settings) -> Result<()> {
        let Some(open) = self.open_conflicts()? else { return Ok(()) };
        self.save_conflicts(&Open { unmarked: Vec::new(), ..open })?;
        if self.unresolved(&Work::of(settings, self)?)?.is_empty() {
            fs::remove_file(self.conflicts_file()).cannot("remove", &self.conflicts_file())?;
        }
        Ok(())
    }

    /// What earlier catching up has left for the worker.
    pub(super) fn unresolved(&self, work: &Work) -> Result<Vec<Conflict>> {
        let Some(Open { markers, unmarked: mut conflicts }) = self.open_conflicts()? else { return Ok(Vec::new()) };
        let written = work.edits.iter().filter(|edit| markers && edit.new.as_ref().is_some_and(|new| !new.is_link()));
        for edit in written.filter(|edit| is_file_in(&self.path, &edit.path)) {
            let content = files::read_if_present(&on_disk(&self.path, &edit.path))?.unwrap_or_default();
            conflicts.extend(marked_hunks(&content).map(|hunk| Conflict { path: text(&edit.path), hunk }));
        }
        Ok(conflicts)
    }

    /// Has the session's next message catch up first.
    pub(super) fn note_conflict(&self) -> Result<()> {
        self.save_conflicts(&self.open_conflicts()?.unwrap_or_default())
    }

    pub(super) fn open_conflicts(&self) -> Result<Option<Open>> {
        let file = self.conflicts_file();
        files::read_if_present(&file)?.map(|bytes| serde_json::from_slice(&bytes).cannot("read", &file)).transpose()
    }

    pub(super) fn save_conflicts(&self, open: &Open) -> Result<()> {
        let file = self.conflicts_file();
        files::write_json(&file, open)
    }

    fn conflicts_file(&self) -> PathBuf {
        self.own_folder().join("conflicts.json")
    }
}

pub fn resume(
    checkout: &Checkout,
    write: Write,
    worktree: &Handle,
    base: &str,
    found: Vec<Conflict>,
) -> Result<Settled> {
    let worktree = worktree.open(checkout.settings)?;
    if !worktree.is_live() || worktree.start.tree == base {
        checkout.close()?;
        return Ok(Settled::Finished(write, None));
    }
    let strangers = checkout.resume(&write)?;
    if !strangers.is_empty() {
        return Ok(Settled::TakenBack(write, strangers));
    }
    finish(checkout, &worktree, base, &found)?;
    Ok(Settled::Finished(write, None))
}

fn finish(checkout: &Checkout, worktree: &Worktree, base: &str, found: &[Conflict]) -> Result<()> {
    if !found.is_empty() {
        let mut open = worktree.open_conflicts()?.unwrap_or_default();
        open.markers |= found.iter().any(Conflict::has_markers);
        open.unmarked.retain(|conflict| !found.contains(conflict));
        open.unmarked.extend(found.iter().filter(|conflict| !conflict.has_markers()).cloned());
        worktree.save_conflicts(&open)?;
    }
    // The session's folder may have lost its last file.
    fs::create_dir_all(worktree.cwd()).cannot("create", &worktree.cwd())?;
    worktree.move_base(checkout.settings, Snapshot { tree: base.into(), ..worktree.start.clone() })?;
    checkout.close()
}
