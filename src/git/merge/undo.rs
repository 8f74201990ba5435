//! Taking back a merge, or a run's edits in a checkout, while keeping what has been edited since.

use std::path::PathBuf;

use super::landing::{self, Landing};
use super::purpose::{Handle, Purpose, Settled};
use super::three_way::{CHECKOUT, UNDONE, three_way};
use super::write::{Checkout, Write};
use super::{InUse, Refusal};
use crate::error::{Code, Error, Result};
use crate::files;
use crate::git::changes::{FileChange, Snapshot, changes_between};
use crate::git::index::Index;
use crate::git::worktree::{Outcome, Worktree};
use crate::settings::Settings;

type Undoing = std::result::Result<Option<Undone>, Refusal>;

#[derive(Debug, Default)]
pub struct Undone {
    /// What the undoing changed.
    pub files: Vec<FileChange>,
    pub not_restored: Vec<String>,
}

impl Worktree {
    /// When it was merged or discarded.
    pub fn ended_at(&self, settings: &Settings) -> Option<u64> {
        Some(Landing::read(settings, self).ok()??.at)
    }

    /// Takes back the worktree's merge or its discard, and says which that was. `None` if there is neither.
    pub fn undo(
        &self,
        settings: &Settings,
        run: &str,
        in_use: InUse,
    ) -> std::result::Result<Option<(Outcome, Undone)>, Refusal> {
        let merged_into = Landing::read(settings, self)?.map(|landing| landing.repository.root);
        let checkout = Checkout::lock(settings, merged_into.as_ref().unwrap_or(&self.start.repository.root))?;
        let is_own = |handle: &Handle| handle.id == self.id;
        if let Some(settled) = checkout.settle(in_use)? {
            let (Settled::Finished(write, _) | Settled::TakenBack(write, _)) = &settled;
            let what = match &write.purpose {
                Purpose::Undo { worktree: Some(handle), .. } if is_own(handle) => Some(Outcome::Merged),
                Purpose::Restore { worktree, .. } if is_own(worktree) => Some(Outcome::Discarded),
                _ => None,
            };
            if let Some(what) = what
                && let Some(undone) = account_of(settings, &settled, run)?
            {
                return Ok(Some((what, undone)));
            }
        }
        let worktree = Handle::of(self).open(settings)?;
        let Some(outcome @ (Outcome::Merged | Outcome::Discarded)) = worktree.outcome else { return Ok(None) };
        let landing = Landing::read(settings, self)?.ok_or_else(|| landing::not_kept(run))?;
        if outcome == Outcome::Discarded {
            return Ok(Some((outcome, worktree.restore(&checkout, &landing, run)?)));
        }
        let purpose = Purpose::Undo { run: run.into(), worktree: Some(Handle::of(self)) };
        Ok(Some((outcome, reverse(&checkout, &landing, run, purpose)?)))
    }
}

/// Takes back the edits that led from `start` to the tree `end`. `None` if that has been done.
pub fn undo_run(settings: &Settings, run: &str, start: &Snapshot, end: &str, in_use: InUse) -> Undoing {
    let checkout = Checkout::lock(settings, &start.repository.root)?;
    if let Some(settled) = checkout.settle(in_use)? {
        let (Settled::Finished(write, _) | Settled::TakenBack(write, _)) = &settled;
        let is_own = matches!(&write.purpose, Purpose::Undo { run: other, .. } if other == run);
        if is_own && let Some(undone) = account_of(settings, &settled, run)? {
            return Ok(Some(undone));
        }
    }
    if is_undone(settings, run) {
        return Ok(None);
    }
    let landing = Landing::new(&start.repository, &start.store, [&start.tree, end]);
    reverse(&checkout, &landing, run, Purpose::Undo { run: run.into(), worktree: None }).map(Some)
}

/// Whether a run in a checkout has been undone.
pub fn is_undone(settings: &Settings, run: &str) -> bool {
    outcome_file(settings, run).exists()
}

pub fn note_undone(settings: &Settings, run: &str) -> Result<()> {
    files::write_private(&outcome_file(settings, run), br#"{"outcome":"undone"}"#)
}

pub fn resume(checkout: &Checkout, write: Write) -> Result<Settled> {
    let is_recorded = match &write.purpose {
        Purpose::Undo { worktree: Some(handle), .. } => {
            handle.open(checkout.settings)?.outcome == Some(Outcome::Undone)
        }
        Purpose::Undo { run, .. } => is_undone(checkout.settings, run),
        _ => unreachable!("the caller has matched it"),
    };
    let strangers = if is_recorded { Default::default() } else { checkout.resume(&write)? };
    if !strangers.is_empty() {
        return Ok(Settled::TakenBack(write, strangers));
    }
    finish(checkout, &write)?;
    Ok(Settled::Finished(write, None))
}

const LOOK_AGAIN: &str = "Nothing was undone. Look at them, move aside what is in the way, and undo again";

/// What an interrupted undo came to; `None` if it is simply to be done again.
fn account_of(settings: &Settings, settled: &Settled, run: &str) -> Undoing {
    match settled {
        Settled::Finished(write, _) => {
            let git = landing::git_for_trees(settings, &write.store, run)?;
            Ok(Some(Undone { files: changes_between(&git, &write.before, &write.after)?, not_restored: Vec::new() }))
        }
        Settled::TakenBack(_, strangers) if strangers.is_empty() => Ok(None),
        Settled::TakenBack(_, strangers) => Err(Refusal::of_strangers(strangers, LOOK_AGAIN)),
    }
}

fn reverse(
    checkout: &Checkout,
    landing: &Landing,
    run: &str,
    purpose: Purpose,
) -> std::result::Result<Undone, Refusal> {
    let Landing { repository, store, before, after, .. } = landing;
    landing::git_for_trees(checkout.settings, store, run)?;
    if !repository.root.exists() {
        let message = format!("{} has been moved or deleted; put it back, and undo again", repository.root.display());
        return Err(Error::new(Code::CheckoutMoved, message).into());
    }
    let index = Index::lock(checkout.settings, store, repository)?;
    let (git, now) = (index.git.clone(), index.capture(Some(after))?.tree);
    drop(index);
    let merged = three_way(&git, store, after, [(CHECKOUT, &now), (UNDONE, before)])?;
    if !merged.conflicts.is_empty() {
        let rest = "Nothing was undone. Undo what came later first, or edit those files yourself";
        return Err(Refusal::of_conflicts("the same lines have been changed again since", merged.conflicts, rest));
    }
    let files = changes_between(&git, &now, &merged.tree)?;
    let mut write = Write::new(repository, store, [&now, &merged.tree], purpose);
    write.modes = landing.modes.clone();
    let strangers = checkout.write(&mut write)?;
    if !strangers.is_empty() {
        return Err(Refusal::of_strangers(&strangers, LOOK_AGAIN));
    }
    finish(checkout, &write)?;
    Ok(Undone { files, not_restored: Vec::new() })
}

fn finish(checkout: &Checkout, write: &Write) -> Result<()> {
    let settings = checkout.settings;
    match &write.purpose {
        Purpose::Undo { worktree: Some(handle), .. } => {
            handle.open(settings)?.set_outcome(settings, Outcome::Undone)?;
        }
        Purpose::Undo { run, .. } => note_undone(settings, run)?,
        _ => unreachable!("only an undo is finished so"),
    }
    checkout.close()
}

fn outcome_file(settings: &Settings, run: &str) -> PathBuf {
    settings.home.join("outcomes").join(format!("{run}.json"))
}
