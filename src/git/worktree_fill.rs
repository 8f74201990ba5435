//! Putting the files into a worktree, in two steps: what a session needs in order to start, and then the rest.

use std::fs;

use super::index::Index;
use super::worktree::Worktree;
use super::worktree_repository;
use crate::error::{Context, Result};
use crate::settings::Settings;

pub fn begin(_settings: &Settings, worktree: &Worktree) -> Result<()> {
    fs::create_dir_all(worktree.cwd()).cannot("create", &worktree.cwd())
}

/// Safe to repeat after a kill, as no task works in a worktree until this has ended.
pub fn finish(settings: &Settings, worktree: &mut Worktree) -> Result<()> {
    let repository = worktree.repository();
    let index = Index::lock(settings, &worktree.start.store, &repository)?;
    worktree.start.store.keep(&index.git, &[&worktree.start.tree])?;
    index.git.call(&["read-tree", "--reset", "-u", &worktree.start.tree]).run()?;
    worktree_repository::create(settings, worktree, &index)
}
