//! Dropping a worktree in such a way that it can be brought back.

use std::fs;

use super::InUse;
use super::landing::{self, Landing};
use super::purpose::{Handle, Purpose, Settled};
use super::undo::Undone;
use super::work::Work;
use super::write::{Checkout, Write};
use crate::error::{Code, Error, Result};
use crate::files;
use crate::git::changes::{changes_between, write_patch};
use crate::git::command::text;
use crate::git::paths::{Paths, kind, on_disk, parents};
use crate::git::worktree::{Outcome, Worktree};
use crate::git::worktree_repository::work_set_aside;
use crate::settings::Settings;

/// It is kept only if it has a stash or commits that are not checked out, since it also holds the installers' caches.
const GIT: &[u8] = b".git";

impl Worktree {
    /// Ends the worktree without merging it. `run` is the caller's name for it.
    pub fn discard(&self, settings: &Settings, run: &str, in_use: InUse) -> Result<()> {
        let checkout = Checkout::lock(settings, &self.start.repository.root)?;
        // Whoever stopped a merge and then discards does not want that merge finished.
        checkout.settle(&|path| Ok(path == self.path || in_use(path)?))?;
        let worktree = self.idle(settings, run, in_use)?;
        let base = &worktree.start;
        let mut landing = Landing::new(&base.repository, &base.store, [&base.tree, &base.tree]);
        landing.open = worktree.open_conflicts()?;
        // No task has touched one that is not ready, and a damaged one must still be possible to discard.
        let rest = match worktree.ready.then(|| worktree.record_work(settings, &mut landing)) {
            Some(Ok(rest)) => rest,
            Some(Err(_)) => {
                let all = files::names_in(&worktree.path)?.into_iter().map(String::into_bytes);
                worktree.worth_keeping(&all.filter(|name| name != GIT).collect())
            }
            None => Paths::new(),
        };
        landing.set_aside = rest.iter().map(|path| text(path)).collect();
        landing.save(settings, &worktree)?;
        worktree.set_aside(settings, &rest)?;
        worktree.end(settings, Outcome::Discarded)
    }

    /// Makes a discarded worktree again, with its work.
    pub(super) fn restore(&self, checkout: &Checkout, landing: &Landing, run: &str) -> Result<Undone> {
        let git = landing::git_for_trees(checkout.settings, &landing.store, run)?;
        if Worktree::containing(checkout.settings, &self.path)?.is_some() {
            let message = format!("the session of {run} has a later worktree; merge or discard that one first");
            return Err(Error::new(Code::Busy, message));
        }
        let purpose = Purpose::Restore { run: run.into(), worktree: Handle::of(self) };
        let write = Write::new(&self.repository(), &landing.store, [&landing.before, &landing.after], purpose);
        checkout.open(&write)?;
        let not_restored = bring_back(checkout, &write, self)?;
        Ok(Undone { files: changes_between(&git, &landing.before, &landing.after)?, not_restored })
    }

    /// Stores the worktree's files as `landing.after`, and returns what that tree does not hold.
    fn record_work(&self, settings: &Settings, landing: &mut Landing) -> Result<Paths> {
        let work = Work::of(settings, self)?;
        landing.store.keep(&work.git, &[&landing.before, &work.tree])?;
        write_patch(&work.git, &landing.before, &work.tree, &landing::patch_file(settings, self))?;
        let mut rest = self.worth_keeping(&work.rest);
        if on_disk(&self.path, GIT).is_dir() && !work_set_aside(settings, self, &work.git)?.is_empty() {
            rest.insert(GIT.into());
        }
        landing.after = work.tree;
        Ok(rest)
    }
}

pub fn resume(checkout: &Checkout, write: Write, worktree: &Handle) -> Result<Settled> {
    bring_back(checkout, &write, &worktree.open(checkout.settings)?)?;
    Ok(Settled::Finished(write, None))
}

/// Returns what stays set aside. A failure ends the worktree again, or it would pass for one with no work in it.
fn bring_back(checkout: &Checkout, write: &Write, worktree: &Worktree) -> Result<Vec<String>> {
    let settings = checkout.settings;
    let revived = if worktree.is_live() { worktree.wait_ready(settings) } else { worktree.revive(settings) };
    let strangers = match revived.and_then(|_| checkout.resume(write)) {
        Ok(strangers) => strangers,
        Err(error) => {
            // One that already lived may have had a message since.
            if !worktree.is_live() {
                worktree.end(settings, Outcome::Discarded)?;
            }
            checkout.close()?;
            return Err(error);
        }
    };
    if !strangers.is_empty() {
        // The session has gone on since the interruption. Its work stays, and the patch has the earlier work.
        return Ok(strangers.iter().map(|path| text(path)).collect());
    }
    let mut left = Vec::new();
    if let Some(landing) = Landing::read(settings, worktree)? {
        landing.open.as_ref().map_or(Ok(()), |open| worktree.save_conflicts(open))?;
        left = landing.set_aside.into_iter().filter(|path| !move_back(settings, worktree, path.as_bytes())).collect();
    }
    checkout.close()?;
    Ok(left)
}

fn move_back(settings: &Settings, worktree: &Worktree, path: &[u8]) -> bool {
    let (from, to) = (on_disk(&worktree.ignored_files(settings), path), on_disk(&worktree.path, path));
    if path == GIT && from.exists() && fs::remove_dir_all(&to).is_err() {
        return false;
    }
    let is_reachable = parents(path).all(|folder| kind(&worktree.path, folder).is_none_or(|kind| kind.is_dir()));
    is_reachable && to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(from, to)).is_ok()
}
