//! What a worktree holds: the tree that a merge brings, and the rest, which is set aside and named.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use super::edits::{Edit, apply_to_index, edits_between};
use super::some_of;
use crate::error::{Code, Context, Error, Result};
use crate::git::changes::Snapshot;
use crate::git::command::{Git, text};
use crate::git::index::Index;
use crate::git::paths::{Paths, bare, kind, on_disk, parents};
use crate::git::worktree::Worktree;
use crate::git::worktree_repository::work_set_aside;
use crate::settings::Settings;
use crate::{files, ids, sys};

pub struct Work {
    pub git: Git,
    /// The files as they are.
    pub tree: String,
    /// From the base to `tree`.
    pub edits: Vec<Edit>,
    /// What is on disk and is not to be merged.
    pub rest: Paths,
    unreadable: Paths,
}

impl Work {
    pub fn of(settings: &Settings, worktree: &Worktree) -> Result<Self> {
        Self::since(settings, worktree, &worktree.start.tree)
    }

    fn since(settings: &Settings, worktree: &Worktree, earlier: &str) -> Result<Self> {
        let repository = worktree.repository();
        let index = Index::lock(settings, &worktree.start.store, &repository)?;
        let end = index.capture(Some(earlier))?;
        let rest = end.left_out.keys().map(|path| bare(path).to_vec()).collect();
        let edits = edits_between(&index.git, earlier, &end.tree)?;
        Ok(Self { git: index.git.clone(), tree: end.tree, edits, rest, unreadable: end.unreadable })
    }

    /// The same, and the tree of the checkout's present files.
    pub fn beside_checkout(settings: &Settings, worktree: &Worktree) -> Result<(Self, String)> {
        thread::scope(|scope| {
            let checkout = scope.spawn(|| present_tree(settings, &worktree.start));
            let work = Self::of(settings, worktree);
            let checkout = checkout.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((work?, checkout?))
        })
    }

    /// Fails if deleting the worktree after a merge would lose work.
    pub fn check_whole(&self, settings: &Settings, worktree: &Worktree) -> Result<()> {
        let refuse = |code, culprits: Vec<String>, cause: &str, remedy: &str| {
            if culprits.is_empty() {
                return Ok(());
            }
            let (names, kept) = (some_of(culprits), nothing_merged(worktree));
            Err(Error::new(code, format!("{cause}: {names}. {kept} {remedy}, then merge again")))
        };
        let unreadable = self.unreadable.iter().map(|path| text(path)).collect();
        refuse(Code::Failed, unreadable, "some files in the worktree cannot be read", "Make them readable")?;

        let written = self.edits.iter().filter(|edit| edit.new.is_some());
        let folders: BTreeSet<_> = written.flat_map(|edit| parents(&edit.path)).collect();
        let holds_history = |folder: &&[u8]| on_disk(&worktree.path, folder).join(".git/objects").exists();
        refuse(
            Code::Conflict,
            folders.into_iter().filter(holds_history).map(text).collect(),
            "the worktree holds repositories whose history would be lost",
            "Move each into the checkout yourself, or delete its .git to keep just the files",
        )?;
        refuse(
            Code::Conflict,
            work_set_aside(settings, worktree, &self.git)?,
            "the worktree has commits that are not checked out and would be lost",
            "Merge or delete them there",
        )
    }

    /// The tree to merge. A link that leads to the checkout or the worktree by way of where they lie would, in the
    /// checkout, dangle or lead to itself. So its path stays as it was in the base, and the link joins `rest`.
    pub fn without_stray_links(&mut self, worktree: &Worktree) -> Result<String> {
        let links = self.edits.iter().filter(|edit| edit.new.as_ref().is_some_and(|new| new.is_link()));
        let stray: Paths = links.map(|edit| edit.path.clone()).filter(|path| is_stray(worktree, path)).collect();
        if stray.is_empty() {
            return Ok(self.tree.clone());
        }
        let is_affected = |edit: &&Edit| parents(&edit.path).chain([&edit.path[..]]).any(|path| stray.contains(path));
        let reversed: Vec<_> = self.edits.iter().filter(is_affected).map(Edit::reversed).collect();
        let index = worktree.own_folder().join(format!("index-{}", ids::random(8)));
        let git = self.git.clone().with("GIT_INDEX_FILE", &index);
        git.call(&["read-tree", &self.tree]).run()?;
        apply_to_index(&git, &reversed)?;
        let tree = git.call(&["write-tree"]).line()?;
        fs::remove_file(&index).cannot("remove", &index)?;
        self.rest.extend(stray);
        Ok(tree)
    }
}

impl Worktree {
    /// Where what was set aside is kept.
    pub fn ignored_files(&self, settings: &Settings) -> PathBuf {
        settings.home.join("ignored").join(&self.id)
    }

    /// What is worth keeping of all that the worktree holds and `tree` does not.
    pub(super) fn beyond(&self, settings: &Settings, tree: &str) -> Result<Paths> {
        let Work { edits, mut rest, .. } = Work::since(settings, self, tree)?;
        rest.extend(edits.into_iter().filter(|edit| edit.new.is_some()).map(|edit| edit.path));
        Ok(self.worth_keeping(&rest))
    }

    /// Leaves out the copies that were made for the task, which nobody will miss.
    pub(super) fn worth_keeping(&self, paths: &Paths) -> Paths {
        let mut kept = Paths::new();
        let mut pending: Vec<_> = paths.iter().cloned().collect();
        while let Some(path) = pending.pop() {
            let folder = [&path[..], b"/"].concat();
            if self.is_spare(&path) {
                continue;
            } else if self.copies.iter().any(|copy| copy.as_bytes().starts_with(&folder)) {
                let entries = fs::read_dir(on_disk(&self.path, &path)).into_iter().flatten().flatten();
                pending.extend(entries.map(|entry| [&folder, entry.file_name().as_encoded_bytes()].concat()));
            } else {
                kept.insert(path);
            }
        }
        kept
    }

    /// Moves files out before the worktree is deleted. They are mostly build output, but an `.env` may be among them.
    pub(super) fn set_aside(&self, settings: &Settings, paths: &Paths) -> Result<()> {
        let aside = self.ignored_files(settings);
        for path in paths.iter().filter(|path| kind(&self.path, path).is_some()) {
            let (from, mut to) = (on_disk(&self.path, path), on_disk(&aside, path));
            if to.symlink_metadata().is_ok() {
                to.as_mut_os_string().push(format!("~{}", ids::random(4)));
            }
            to.parent().map_or(Ok(()), files::create_private_dir)?;
            // A file stays where it is too, or after a kill it could read as deleted.
            if fs::hard_link(&from, &to).is_err() {
                sys::despite_sharing(|| fs::rename(&from, &to)).cannot("move", &from)?;
            }
        }
        Ok(())
    }
}

/// The tree of the files that are now where a snapshot was taken.
pub fn present_tree(settings: &Settings, earlier: &Snapshot) -> Result<String> {
    Ok(Index::lock(settings, &earlier.store, &earlier.repository)?.capture(Some(&earlier.tree))?.tree)
}

pub fn nothing_merged(worktree: &Worktree) -> String {
    format!("Nothing was merged, and the worktree is still at {}.", worktree.path.display())
}

fn is_stray(worktree: &Worktree, path: &[u8]) -> bool {
    let link = on_disk(&worktree.path, path);
    let Ok(target) = fs::read_link(&link) else { return false };
    let leads_into = |root: &Path| {
        let folder = link.parent().unwrap_or(&link).join(&target);
        folder.ancestors().find_map(|at| sys::real_path(at).ok()).is_some_and(|real| real.starts_with(root))
    };
    let checkout = &worktree.start.repository.root;
    if target.is_absolute() {
        [checkout, &worktree.path].iter().any(|root| target.starts_with(root) || leads_into(root))
    } else {
        leads_into(checkout) && !leads_into(&worktree.path)
    }
}
