//! The repository that a task finds in its worktree.
//!
//! `git worktree add` would write into the user's repository, at places that a task can choose by rewriting `.git`.
//! This one borrows the user's objects and configuration, and has a copy of the refs. It is inside the worktree, so
//! that a sandboxed task can commit. We write it only before the task's first tool call, and trust it no more than
//! we do the user's.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::command::{Git, text};
use super::index::{Entries, Index, update_index};
use super::paths::{kind, on_disk, parents};
use super::repository::Repository;
use super::store::{copy_index, quoted};
use super::worktree::Worktree;
use crate::error::{Context, Result};
use crate::settings::Settings;
use crate::{files, sys};

/// The refs as they were copied, for telling later which ones the task made.
const FIRST_REFS: &str = "first-refs";

/// Makes the `.git` by which Harness knows the project's root, on a new branch.
pub fn begin(worktree: &Worktree) -> Result<()> {
    let origin = &worktree.start.repository;
    let include = [b"[include]\npath = ", &quoted(&origin.common_dir.join("config"))[..], b"\n"].concat();
    worktree.start.store.lay_out(&worktree.repository().git_dir, origin, &worktree.branch, &include)
}

/// Gives it its refs, with the branch at the checkout's `HEAD`. `index` lists the files just written.
pub fn finish(settings: &Settings, worktree: &Worktree, index: &Index) -> Result<()> {
    let (origin, git_dir) = (&worktree.start.repository, worktree.repository().git_dir);
    let reader = Git::find(settings, &origin.root)?;
    origin.copy_files(&["info/attributes", "shallow"], &git_dir)?;
    origin.copy_file("info/exclude", b"\n.dsh-baton/\n", &git_dir)?;
    copy_identity(&origin.reader(&reader), &git_dir)?;
    let refs = origin.refs(&reader, &["refs/heads", "refs/tags", "refs/remotes"])?;
    files::write_private(&git_dir.join("packed-refs"), &refs)?;
    files::write_private(&worktree.own_folder().join(FIRST_REFS), &refs)?;
    let start_at = |head: &str| {
        files::write_private(&git_dir.join("refs/heads").join(&worktree.branch), format!("{head}\n").as_bytes())?;
        write_index(settings, worktree, index, head)
    };
    // Format 1 did not record the commit, and the user may have rewritten and pruned it since.
    if worktree.head.as_deref().is_some_and(|head| start_at(head).is_ok()) {
        return Ok(());
    }
    origin.head(&reader)?.map_or(Ok(()), |head| start_at(&head))
}

pub fn head_of(settings: &Settings, repository: &Repository) -> Result<Option<String>> {
    repository.head(&Git::find(settings, &repository.root)?)
}

pub fn branch_of(settings: &Settings, repository: &Repository) -> Result<Option<String>> {
    repository.branch(&Git::find(settings, &repository.root)?)
}

/// The branches and stashes made in the worktree whose commits are not part of what is checked out there.
pub fn work_set_aside(settings: &Settings, worktree: &Worktree, git: &Git) -> Result<Vec<String>> {
    let Some(repository) = Repository::at(&worktree.path) else { return Ok(Vec::new()) };
    let reader = Git::find(settings, &worktree.start.repository.root)?;
    let first = files::read_if_present(&worktree.own_folder().join(FIRST_REFS))?.unwrap_or_default();
    let (first, now) = (text(&first), text(&repository.refs(&reader, &["refs/heads", "refs/stash"])?));
    let head = repository.head(&reader)?;
    let known: BTreeSet<_> = first.lines().filter_map(|line| line.split(' ').next()).chain(head.as_deref()).collect();
    let objects = sys::path_from_bytes(&quoted(&repository.common_dir.join("objects")));
    let git = git.clone().with("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects);
    let mut aside = Vec::new();
    for (commit, name) in now.lines().filter_map(|line| line.split_once(' ')).filter(|(id, _)| !known.contains(id)) {
        let own_commits = git.call(&["rev-list", "--max-count=1", "--ignore-missing", commit, "--stdin"]);
        if !own_commits.input(known.iter().map(|id| format!("^{id}")), b'\n').bytes()?.is_empty() {
            aside.push(name.into());
        }
    }
    Ok(aside)
}

/// The user's name may come from an `includeIf` that holds for the checkout's folder alone.
fn copy_identity(origin: &Git, git_dir: &Path) -> Result<()> {
    let found = origin.call(&["config", "-z", "--get-regexp", r"^user\.(name|email)$"]).may_say_no().records()?;
    let mut section = b"[user]\n".to_vec();
    for setting in found.iter().map(|setting| text(setting)) {
        if let Some((key, value)) = setting.trim_start_matches("user.").split_once('\n') {
            section.extend([key.as_bytes(), b" = ", &quoted(value.as_ref()), b"\n"].concat());
        }
    }
    files::append(&git_dir.join("config"), &section)
}

/// Gives the task an index at `head`, with a warm stat cache.
fn write_index(settings: &Settings, worktree: &Worktree, ours: &Index, head: &str) -> Result<()> {
    let (root, start) = (&worktree.path, &worktree.start);
    let file = worktree.repository().git_dir.join("index");
    // A git that was killed leaves its own lock behind.
    let _ = fs::remove_file(file.with_extension("lock"));
    copy_index(&ours.file, &file)?;
    let git = ours.git.clone().with("GIT_INDEX_FILE", &file);
    git.call(&["read-tree", "--reset", head]).run()?;
    let entries = Entries::read(&git)?;
    let skipped = Entries::read(&Index::lock(settings, &start.store, &start.repository)?.theirs()?)?.skipped;
    update_index(&git, &["--skip-worktree"], skipped.intersection(&entries.all))?;
    // To compare such a file git runs its filter, and LFS fails if the task's folder does not hold the repository.
    if !start.subfolder.as_os_str().is_empty() {
        update_index(&git, &["--assume-unchanged"], &entries.filtered)?;
    }
    // A submodule that is not checked out is an empty folder; without it git reports a deletion.
    for path in &entries.submodules {
        if parents(path).chain([&path[..]]).all(|folder| kind(root, folder).is_none_or(|kind| kind.is_dir())) {
            let folder = on_disk(root, path);
            fs::create_dir_all(&folder).cannot("create", &folder)?;
        }
    }
    Ok(())
}
