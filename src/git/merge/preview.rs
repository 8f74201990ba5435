//! The patch that merging would apply, or did apply, for one worktree or for several together.

use std::path::PathBuf;

use super::joint::Joint;
use super::landing::{self, Landing};
use super::three_way::{CHECKOUT, TASK, three_way};
use super::work::{Work, present_tree};
use crate::error::Result;
use crate::files;
use crate::git::changes::Snapshot;
use crate::git::store::Store;
use crate::git::worktree::Worktree;
use crate::settings::Settings;

/// One piece of work.
pub enum Step {
    Trees {
        store: Store,
        root: PathBuf,
        before: String,
        after: String,
    },
    /// Its trees are gone, or were never stored.
    Patch(Vec<u8>),
}

impl Joint {
    pub fn step(&self) -> Step {
        Step::between(&self.start, &self.start.tree, &self.end)
    }
}

impl Step {
    pub fn between(start: &Snapshot, before: &str, after: &str) -> Self {
        let (store, root) = (start.store.clone(), start.repository.root.clone());
        Self::Trees { store, root, before: before.into(), after: after.into() }
    }
}

impl Worktree {
    /// What a merge would do to the checkout now, or did. For work that cannot be merged as it is, and for a discarded
    /// worktree, it is all that has changed there. `None` if nothing was kept of an ended one.
    pub fn step(&self, settings: &Settings) -> Result<Option<Step>> {
        let worktree = self.wait_ready(settings)?;
        if !worktree.is_live() {
            return Ok(match Landing::read(settings, self)? {
                Some(Landing { store, repository, before, after, .. }) if store.path.exists() => {
                    Some(Step::Trees { store, root: repository.root, before, after })
                }
                Some(_) => {
                    Some(Step::Patch(files::read_if_present(&landing::patch_file(settings, self))?.unwrap_or_default()))
                }
                None => None,
            });
        }
        let base = &worktree.start;
        let mut work = Work::of(settings, &worktree)?;
        let theirs = work.without_stray_links(&worktree)?;
        if theirs != base.tree && worktree.target(settings, None).is_ok() {
            let ours = present_tree(settings, base)?;
            let merged = three_way(&work.git, &base.store, &base.tree, [(CHECKOUT, &ours), (TASK, &theirs)])?;
            if merged.conflicts.is_empty() {
                return Ok(Some(Step::between(base, &ours, &merged.tree)));
            }
        }
        Ok(Some(Step::between(base, &base.tree, &theirs)))
    }
}

/// One patch for these steps in this order. A step that does not combine with those before it follows them whole.
pub fn patch_of(settings: &Settings, steps: Vec<Step>) -> Result<Vec<u8>> {
    let mut combined: Vec<Step> = Vec::new();
    for step in steps {
        match combined.last().map(|last| combine(settings, last, &step)).transpose()?.flatten() {
            Some(sum) => {
                combined.pop();
                combined.push(sum);
            }
            None => combined.push(step),
        }
    }
    let mut patch = Vec::new();
    for step in combined {
        patch.extend(match step {
            Step::Patch(patch) => patch,
            Step::Trees { before, after, .. } if before == after => continue,
            Step::Trees { store, root, before, after } => {
                let git = store.git(settings, if root.exists() { &root } else { &store.path })?;
                git.call(&["diff-tree", "-r", "--find-renames", "--patch", "--binary", &before, &after]).bytes()?
            }
        });
    }
    Ok(patch)
}

fn combine(settings: &Settings, first: &Step, second: &Step) -> Result<Option<Step>> {
    let Step::Trees { store, root, before, after: so_far } = first else { return Ok(None) };
    let Step::Trees { store: its_store, before: base, after, .. } = second else { return Ok(None) };
    if store.path != its_store.path {
        return Ok(None);
    }
    let merged = three_way(&store.git(settings, &store.path)?, store, base, [(CHECKOUT, so_far), (TASK, after)])?;
    let sum = Step::Trees { store: store.clone(), root: root.clone(), before: before.clone(), after: merged.tree };
    Ok(merged.conflicts.is_empty().then_some(sum))
}
