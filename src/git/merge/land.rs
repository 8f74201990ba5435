//! Merging a worktree into its checkout.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edits::edits_between;
use super::landing::{self, Landing};
use super::purpose::{Handle, Purpose, Settled};
use super::replace::Modes;
use super::three_way::{CHECKOUT, Conflict, TASK, three_way};
use super::work::{Work, nothing_merged};
use super::write::{Checkout, Write};
use super::{InUse, Refusal, some_of};
use crate::error::{Code, Context, Error, Result};
use crate::git::changes::{FileChange, Snapshot, write_patch};
use crate::git::command::{Git, text};
use crate::git::index::Index;
use crate::git::paths::{Paths, on_disk};
use crate::git::repository::Repository;
use crate::git::worktree::{Outcome, Worktree};
use crate::git::worktree_repository::branch_of;
use crate::settings::Settings;
use crate::{files, ready, sys};

pub struct MergeParams<'a> {
    /// The caller's name for the work, for messages.
    pub run: &'a str,
    /// Even if the check failed, or a conflict that has no markers was never resolved.
    pub force: bool,
    pub any_branch: bool,
    pub markers: bool,
    /// A folder of the checkout, if that has moved.
    pub into: Option<&'a Path>,
    pub check_failed: bool,
    /// The tree that passed a check, if one did.
    pub passed: Option<&'a str>,
    pub moves: Moves,
    pub in_use: InUse<'a>,
    /// Called once the checkout has the work, while the worktree is still there.
    pub written: &'a dyn Fn(),
}

/// How the checkout may differ from the worktree's base. More than that is refused as `checkout_busy`.
#[derive(Clone, Copy, PartialEq)]
pub enum Moves {
    Any,
    /// In files that the task did not touch.
    Elsewhere,
    None,
}

/// What a merge did.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Arrival {
    pub into: PathBuf,
    pub files: Vec<FileChange>,
    /// The checkout's files are now exactly those that passed the check.
    pub checked: bool,
    #[serde(flatten)]
    pub remarks: Remarks,
}

/// What the user has to hear about a merge.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Remarks {
    /// The files in which the checkout differs from what passed the check.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked_with: Vec<String>,
    /// Deleted files that git does not have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deleted_untracked: Vec<String>,
    /// Merged files that say what to install, which is in the worktree alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs_install: Vec<String>,
    /// What was in the worktree and was not merged. It is in `ignored_files_in`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored_files_in: Option<PathBuf>,
    /// Those that were left in the checkout on request or, of a run, those that kept it from being merged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
}

impl Worktree {
    /// Merges the worktree's changes into the checkout as uncommitted edits, and ends the worktree.
    pub fn merge(&self, settings: &Settings, params: &MergeParams) -> std::result::Result<Arrival, Refusal> {
        let target = self.wait_ready(settings)?.target(settings, params.into)?;
        let checkout = Checkout::lock(settings, &target.root)?;
        let again = format!("{} Look at them, move aside what is in the way, and merge again", nothing_merged(self));
        match checkout.settle(params.in_use)? {
            Some(Settled::Finished(write, Some(arrival))) if write.purpose.merges(self) => return Ok(arrival),
            Some(Settled::TakenBack(write, strangers)) if write.purpose.merges(self) && !strangers.is_empty() => {
                return Err(Refusal::of_strangers(&strangers, &again));
            }
            _ => {}
        }
        let worktree = self.idle(settings, params.run, params.in_use)?.aimed_at(target)?;
        let mut write = worktree.plan(settings, params)?;
        let strangers = checkout.write(&mut write)?;
        if !strangers.is_empty() {
            return Err(Refusal::of_strangers(&strangers, &again));
        }
        (params.written)();
        Ok(finish(&checkout, &write, &worktree)?)
    }

    /// Waits for a turn in the queue of the worktree's checkout. Dropping the file, or dying, gives it up.
    pub fn queue(&self, settings: &Settings) -> Result<File> {
        Checkout::queue(settings, &self.start.repository.root)
    }

    /// Fails unless the checkout is on the branch that it was on at the send.
    pub fn check_branch(&self, settings: &Settings) -> Result<()> {
        // A worktree that 0.4.0 made has recorded neither.
        let Some(then) = self.sent_on.as_ref().or(self.head.as_ref()) else { return Ok(()) };
        let now = branch_of(settings, &self.start.repository)?;
        if now == self.sent_on {
            return Ok(());
        }
        let (now, kept) = (now.unwrap_or_else(|| "no branch".into()), nothing_merged(self));
        let remedy = format!("Switch back to {then} and merge, or merge with force");
        Err(Error::new(
            Code::BranchChanged,
            format!("the task was sent on {then}, and the checkout is now on {now}. {kept} {remedy}"),
        ))
    }

    /// The record as it is now, provided that the worktree lives and nobody works in it.
    pub fn idle(&self, settings: &Settings, run: &str, in_use: InUse) -> Result<Self> {
        let now = Handle::of(self).open(settings)?;
        if let Some(outcome) = now.outcome {
            let what = match outcome {
                Outcome::Merged => "merged; undo takes that back",
                Outcome::Discarded => "discarded; undo brings it back",
                Outcome::Undone => "merged and undone; its diff still has the work",
            };
            return Err(Error::new(Code::NoWorktree, format!("the worktree of {run} has already been {what}")));
        }
        if in_use(&now.path)? {
            let message = format!("the session of {run} is still working in its worktree; wait for it, or cancel it");
            return Err(Error::new(Code::Busy, message));
        }
        Ok(now)
    }

    /// The checkout to merge into.
    pub(super) fn target(&self, settings: &Settings, into: Option<&Path>) -> Result<Repository> {
        let own = &self.start.repository;
        let Some(into) = into else {
            let is_there = sys::real_path(&own.root).is_ok_and(|real| real == own.root) && own.git_dir.exists();
            let (root, kept) = (own.root.display(), nothing_merged(self));
            let message = format!("{root} has been moved or deleted. {kept} Merge with --into and its new folder");
            return if is_there { Ok(own.clone()) } else { Err(Error::new(Code::CheckoutMoved, message)) };
        };
        let folder = sys::real_path(into).cannot("find", into)?;
        let home = sys::real_path(&settings.home).cannot("find", &settings.home)?;
        // A merge into one that holds our own folder, or lies in it, could rewrite our records.
        let is_apart = |root: &Path| !root.starts_with(&home) && !home.starts_with(root);
        let found = Repository::holding(&folder).filter(|found| found == own || is_apart(&found.root));
        found.ok_or_else(|| {
            Error::usage(format!("{} is not in a project's git checkout; name the checkout's folder", into.display()))
        })
    }

    fn aimed_at(mut self, target: Repository) -> Result<Self> {
        if target != self.start.repository {
            let store = self.start.store.serving(&target)?;
            self.origin = files::below(&target.root, &self.start.subfolder);
            self.start = Snapshot { repository: target, store, ..self.start };
        }
        Ok(self)
    }

    /// The write that would merge the worktree.
    fn plan(&self, settings: &Settings, params: &MergeParams) -> std::result::Result<Write, Refusal> {
        let base = &self.start;
        let (mut work, ours) = Work::beside_checkout(settings, self)?;
        if !params.any_branch && !work.edits.is_empty() {
            self.check_branch(settings)?;
        }
        if !params.force && !work.edits.is_empty() {
            self.check_passed(params)?;
        }
        work.check_whole(settings, self)?;
        let mut conflicts = self.unresolved(&work)?;
        conflicts.retain(|conflict| conflict.has_markers() || !params.force);
        if !conflicts.is_empty() && !params.markers {
            return Err(self.refuse_conflicts("the worktree has conflicts that nobody has resolved", conflicts));
        }
        let git = base.store.git(settings, &base.repository.root)?;
        self.check_moves(&git, &work, &ours, params.moves)?;

        let theirs = work.without_stray_links(self)?;
        let merged = three_way(&git, &base.store, &base.tree, [(CHECKOUT, &ours), (TASK, &theirs)])?;
        if !merged.conflicts.is_empty() && !params.markers {
            self.note_conflict()?;
            return Err(
                self.refuse_conflicts("the worktree and the checkout have conflicting changes", merged.conflicts)
            );
        }
        // Where there can be no markers, the checkout's version may be the one that stays.
        let unmarked = merged.conflicts.iter().filter(|conflict| !conflict.has_markers());
        work.rest.extend(unmarked.map(|conflict| conflict.path.clone().into_bytes()));
        work.rest.retain(|path| on_disk(&self.path, path).symlink_metadata().is_ok());
        conflicts.extend(merged.conflicts);

        let files = write_patch(&git, &ours, &merged.tree, &landing::patch_file(settings, self))?;
        let unchecked = params.passed.map(|passed| edits_between(&git, passed, &merged.tree)).transpose()?;
        let modes = modes_of_new_files(&base.repository.root, &self.path, &files);
        let remarks = Remarks {
            unchecked_with: unchecked.iter().flatten().map(|edit| text(&edit.path)).collect(),
            deleted_untracked: deleted_untracked(settings, base, &work, &files)?,
            needs_install: files.iter().map(|file| file.path.clone()).filter(|at| ready::lists_packages(at)).collect(),
            set_aside: self.worth_keeping(&work.rest).iter().map(|path| text(path)).collect(),
            ignored_files_in: None,
            conflicts,
        };
        let checked = unchecked.is_some_and(|edits| edits.is_empty());
        let arrival = Arrival { into: self.origin.clone(), files, checked, remarks };
        let purpose = Purpose::Merge { run: params.run.into(), worktree: Handle::of(self), work: work.tree, arrival };
        let mut write = Write::new(&base.repository, &base.store, [&ours, &merged.tree], purpose);
        write.modes = modes;
        Ok(write)
    }

    fn check_passed(&self, params: &MergeParams) -> Result<()> {
        let (run, kept) = (params.run, nothing_merged(self));
        let remedy = "Merge with resolve to have the worker mend it, or with force to take it as it is";
        let message = format!("the last check in the worktree of {run} failed. {kept} {remedy}");
        if params.check_failed { Err(Error::new(Code::CheckFailed, message)) } else { Ok(()) }
    }

    fn check_moves(&self, git: &Git, work: &Work, ours: &str, allowed: Moves) -> Result<()> {
        if allowed == Moves::Any {
            return Ok(());
        }
        let touched: BTreeSet<_> = work.edits.iter().map(|edit| &edit.path).collect();
        let mut moved = edits_between(git, &self.start.tree, ours)?;
        moved.retain(|edit| allowed == Moves::None || touched.contains(&edit.path));
        if moved.is_empty() {
            return Ok(());
        }
        let (names, kept) = (some_of(moved.iter().map(|edit| text(&edit.path))), nothing_merged(self));
        let remedy = "Once the editing has stopped, merge with resolve";
        Err(Error::new(
            Code::CheckoutBusy,
            format!("files kept changing in the checkout during the check: {names}. {kept} {remedy}"),
        ))
    }

    fn refuse_conflicts(&self, cause: &str, conflicts: Vec<Conflict>) -> Refusal {
        let remedy = "Merge with resolve to have the worker settle them, or with markers to do that yourself";
        Refusal::of_conflicts(cause, conflicts, &format!("{} {remedy}", nothing_merged(self)))
    }
}

/// Goes on with an interrupted merge, unless more has happened in the worktree since, which ending it would lose.
pub fn resume(checkout: &Checkout, write: Write, worktree: &Handle, tree: &str, in_use: InUse) -> Result<Settled> {
    let settings = checkout.settings;
    let Purpose::Merge { arrival, .. } = &write.purpose else { unreachable!("the caller has matched it") };
    let worktree = worktree.open(settings)?;
    if worktree.outcome == Some(Outcome::Merged) {
        checkout.close()?;
        let mut arrival = arrival.clone();
        arrival.remarks.ignored_files_in = set_aside_in(settings, &worktree);
        return Ok(Settled::Finished(write, Some(arrival)));
    }
    let is_idle = worktree.is_live() && !in_use(&worktree.path)?;
    if !is_idle || !Work::of(settings, &worktree).is_ok_and(|work| work.tree == tree) {
        checkout.take_back(&write)?;
        return Ok(Settled::TakenBack(write, Paths::new()));
    }
    let strangers = checkout.resume(&write)?;
    if !strangers.is_empty() {
        return Ok(Settled::TakenBack(write, strangers));
    }
    // Other files may have been edited since the interruption.
    let arrival = Arrival { checked: false, ..finish(checkout, &write, &worktree)? };
    Ok(Settled::Finished(write, Some(arrival)))
}

/// Ends the worktree once its work is in the checkout.
fn finish(checkout: &Checkout, write: &Write, worktree: &Worktree) -> Result<Arrival> {
    let settings = checkout.settings;
    let Purpose::Merge { arrival, work, .. } = &write.purpose else { unreachable!("only a merge is finished so") };
    let steps = || {
        let mut landing = Landing::new(&write.repository, &write.store, [&write.before, &write.after]);
        landing.modes = write.modes.clone();
        landing.save(settings, worktree)?;
        files::write_private(&checkout.file("last-merge"), worktree.id.as_bytes())?;

        // The look comes this late so that it finds what anybody has saved there during the merge.
        let mut rest = worktree.beyond(settings, work)?;
        rest.extend(arrival.remarks.set_aside.iter().map(|path| path.clone().into_bytes()));
        worktree.set_aside(settings, &rest)?;
        // If the checkout has moved, the session's next worktree comes from its new place.
        let (repository, store) = (write.repository.clone(), write.store.clone());
        worktree.move_base(settings, Snapshot { repository, store, ..worktree.start.clone() })?;
        worktree.end(settings, Outcome::Merged)?;
        checkout.close().map(|()| rest)
    };
    let failed = |error| Error::failed(format!("{error}. The files are merged; remove the cause and merge again"));
    let mut arrival = arrival.clone();
    arrival.remarks.set_aside = steps().map_err(failed)?.iter().map(|path| text(path)).collect();
    arrival.remarks.ignored_files_in = set_aside_in(settings, worktree);
    Ok(arrival)
}

/// The folder with what was set aside, if anything was.
fn set_aside_in(settings: &Settings, worktree: &Worktree) -> Option<PathBuf> {
    Some(worktree.ignored_files(settings)).filter(|folder| folder.exists())
}

/// A renamed file keeps its permissions, and one that the task made private stays so.
fn modes_of_new_files(checkout: &Path, worktree: &Path, files: &[FileChange]) -> Modes {
    let mode_in = |root: &Path, path: &str| sys::mode_of(&root.join(path).symlink_metadata().ok()?);
    let mode = |file: &FileChange| match &file.from {
        Some(from) => mode_in(checkout, from),
        None if checkout.join(&file.path).is_file() => None,
        None => mode_in(worktree, &file.path).filter(|mode| mode & 0o077 == 0),
    };
    files.iter().filter_map(|file| Some((file.path.clone(), mode(file)?))).collect()
}

fn deleted_untracked(settings: &Settings, base: &Snapshot, work: &Work, files: &[FileChange]) -> Result<Vec<String>> {
    let listed: BTreeSet<_> = files.iter().map(|file| &file.path).collect();
    let deletions = work.edits.iter().filter(|edit| edit.new.is_none()).map(|edit| text(&edit.path));
    let mut deleted: BTreeSet<_> = deletions.filter(|path| listed.contains(path)).collect();
    if deleted.is_empty() {
        return Ok(Vec::new());
    }
    let index = Index::lock(settings, &base.store, &base.repository)?;
    let tracked: BTreeSet<_> =
        index.theirs()?.call(&["ls-files", "-z"]).records()?.iter().map(|path| text(path)).collect();
    // A submodule's files are its own repository's to track.
    deleted.retain(|path| !Path::new(path).ancestors().any(|at| at.to_str().is_some_and(|at| tracked.contains(at))));
    Ok(deleted.into_iter().collect())
}
