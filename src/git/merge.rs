//! Bringing a worktree's changes into its checkout. The merge is worked out in the store, and files are written only
//! once it is known to be clean.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::changes::{FileChange, changes_between};
use super::command::{Git, text};
use super::index::{Index, Paths, is_file_in, kind, on_disk, parents};
use super::worktree::{Outcome, Worktree};
use super::worktree_repository::work_set_aside;
use crate::error::{Code, Context, Error, Result};
use crate::files;
use crate::settings::Settings;

impl Worktree {
    /// Merges the worktree's changes into the checkout as uncommitted edits, then removes the worktree. Returns what
    /// changed in the checkout. A `conflict` error means that nothing did.
    pub fn merge(&self, settings: &Settings) -> Result<Vec<FileChange>> {
        let _turn = Self::take_turn(settings)?;
        if !self.wait_ready(settings)?.is_live() {
            return Err(Error::usage(format!("{} has already been merged or discarded", self.path.display())));
        }
        let start = &self.start;
        let checkout = Index::lock(settings, &start.store, &start.repository)?;
        let theirs = self.collect(settings)?;
        let mut changes = Vec::new();
        if theirs != start.tree {
            let ours = checkout.capture(Some(&start.tree))?.tree;
            let merged = self.merge_trees(&checkout.git, &ours, &theirs)?;
            changes = changes_between(&checkout.git, &ours, &merged)?;
            self.write(&checkout.git, &ours, &merged)?;
        }
        drop(checkout);
        self.set_aside_ignored(settings)?;
        self.end(settings, Outcome::Merged)?;
        Ok(changes)
    }

    /// Where a merge leaves the worktree's ignored files, if it had any.
    pub fn ignored_files(&self, settings: &Settings) -> PathBuf {
        settings.home.join("ignored").join(self.path.file_name().unwrap_or_default())
    }

    /// These are mostly build output, which the checkout should not get, but an `.env` or a note may be among them.
    fn set_aside_ignored(&self, settings: &Settings) -> Result<()> {
        let repository = self.repository();
        let index = Index::lock(settings, &self.start.store, &repository)?;
        let ignored = index.git.call(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
        for path in ignored.records()? {
            let path = path.strip_suffix(b"/").unwrap_or(&path);
            let (from, to) = (on_disk(&self.path, path), on_disk(&self.ignored_files(settings), path));
            // Git may list a folder and then what was in it.
            if from.symlink_metadata().is_ok() {
                to.parent().map_or(Ok(()), files::create_private_dir)?;
                fs::rename(&from, to).cannot("move", &from).map_err(|error| {
                    Error::failed(format!(
                        "{error}. The changes are merged; remove the cause and merge again, or discard"
                    ))
                })?;
            }
        }
        Ok(())
    }

    /// The worktree's files as a tree, provided that they are all of its work.
    fn collect(&self, settings: &Settings) -> Result<String> {
        let repository = self.repository();
        let index = Index::lock(settings, &self.start.store, &repository)?;
        let end = index.capture(Some(&self.start.tree))?;
        let unreadable = end.unreadable.iter().map(|path| text(path));
        self.refuse(Code::Failed, unreadable, "some files in the worktree cannot be read", "Make them readable")?;

        let changed = paths_between(&index.git, &self.start.tree, &end.tree, "AMT")?;
        let folders: BTreeSet<_> = changed.iter().flat_map(|path| parents(path)).collect();
        self.refuse(
            Code::Conflict,
            folders.into_iter().filter(|folder| on_disk(&self.path, folder).join(".git").exists()).map(text),
            "the worktree holds repositories whose history would be lost",
            "Move each into the checkout yourself, or delete its .git to keep just the files",
        )?;
        self.refuse(
            Code::Conflict,
            work_set_aside(settings, self, &index.git)?,
            "the worktree has commits that are not checked out and would be lost",
            "Merge or delete them there",
        )?;
        Ok(end.tree)
    }

    fn merge_trees(&self, git: &Git, ours: &str, theirs: &str) -> Result<String> {
        if ours == self.start.tree {
            return Ok(theirs.into());
        }
        // Before 2.45, `merge-tree` takes only commits.
        let base = git.call(&["commit-tree", "-m", "base", &self.start.tree]).line()?;
        let side = |tree| git.call(&["commit-tree", "-m", "side", "-p", &base, tree]).line();
        let (ours, theirs) = (side(ours)?, side(theirs)?);
        let merge = git.call(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours, &theirs]);
        let records = merge.may_say_no().records();
        let records = records.map_err(|error| Error::failed(format!("{error}. Merging needs git 2.39 or later")))?;
        let mut records = records.iter().map(|record| text(record));
        let tree = records.next().unwrap_or_default();
        // Where a file meets a folder, git names it `<path>~<commit>`.
        let plain = |path: String| path.replace(&format!("~{ours}"), "").replace(&format!("~{theirs}"), "");
        self.refuse(
            Code::Conflict,
            records.map(plain).collect::<BTreeSet<_>>(),
            "the worktree and the checkout have conflicting changes",
            "Make the two agree where they clash, by editing either or by telling the session to",
        )?;
        Ok(tree)
    }

    /// Turns the checkout's files from the tree `ours` into `merged`.
    fn write(&self, git: &Git, ours: &str, merged: &str) -> Result<()> {
        let root = &self.start.repository.root;
        let fold = |path: &Vec<u8>| self.start.store.fold_case(path);
        let (added, deleted) = (paths_between(git, ours, merged, "A")?, paths_between(git, ours, merged, "D")?);
        let (coming, leaving): (Paths, Paths) = (added.iter().map(fold).collect(), deleted.iter().map(fold).collect());

        // Git overwrites an ignored file without a word.
        let mut in_the_way = Paths::new();
        for path in &added {
            let blocked = parents(path).find(|folder| !kind(root, folder).is_some_and(|kind| kind.is_dir()));
            files_at(root, blocked.unwrap_or(path), &mut in_the_way);
        }
        let in_the_way = in_the_way.iter().filter(|path| !leaving.contains(&fold(path))).map(|path| text(path));
        self.refuse(Code::Conflict, in_the_way, "the checkout has ignored files in the way", "Move them aside")?;

        let written = git.call(&["read-tree", "-m", "-u", ours, merged]).run().and_then(|()| {
            // Git only warns when it cannot delete a file.
            let stuck = deleted.iter().find(|path| is_file_in(root, path) && !coming.contains(&fold(path)));
            stuck.map_or(Ok(()), |path| Err("it is in use or protected").cannot("delete", &on_disk(root, path)))
        });
        written.map_err(|error| {
            Error::failed(format!("{error}. Some files may have been merged; remove the cause and merge again"))
        })
    }

    /// Fails if there are any culprits.
    fn refuse(&self, code: Code, culprits: impl IntoIterator<Item = String>, cause: &str, remedy: &str) -> Result<()> {
        let mut culprits = culprits.into_iter();
        let mut names: Vec<_> = culprits.by_ref().take(30).collect();
        if names.is_empty() {
            return Ok(());
        }
        names.extend(Some(culprits.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
        let (names, path) = (names.join(", "), self.path.display());
        let message = format!(
            "{cause}: {names}. Nothing was merged, and the worktree is still at {path}. {remedy}, then merge again; \
             or discard the worktree"
        );
        Err(Error::new(code, message))
    }
}

/// The paths whose change between two trees is one of `kinds`, in the letters of `--diff-filter`.
fn paths_between(git: &Git, old_tree: &str, new_tree: &str, kinds: &str) -> Result<Vec<Vec<u8>>> {
    git.call(&["diff-tree", "-r", "-z", "--name-only", &format!("--diff-filter={kinds}"), old_tree, new_tree]).records()
}

/// Adds whatever is at or under `path`, folders aside, to `found`.
fn files_at(root: &Path, path: &[u8], found: &mut Paths) {
    let Some(kind) = kind(root, path) else { return };
    match kind.is_dir().then(|| fs::read_dir(on_disk(root, path))) {
        Some(Ok(entries)) => {
            for entry in entries.flatten() {
                files_at(root, &[path, b"/", entry.file_name().as_encoded_bytes()].concat(), found);
            }
        }
        _ => found.extend([path.to_vec()]),
    }
}
