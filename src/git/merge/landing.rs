//! What is kept of a merge or discard for `diff` and `undo`: `merges/<worktree id>.json`, and the patch beside it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::catch_up::Open;
use super::replace::Modes;
use crate::error::{Code, Error, Result};
use crate::git::command::Git;
use crate::git::repository::Repository;
use crate::git::store::Store;
use crate::git::worktree::Worktree;
use crate::settings::Settings;
use crate::{files, time};

const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Landing {
    format: u32,
    pub at: u64,
    /// The checkout, and its files before and after a merge. For a discard, the trees are the base and the work.
    pub repository: Repository,
    pub store: Store,
    pub before: String,
    pub after: String,
    /// Of the files that a merge deleted.
    pub modes: Modes,
    /// What was moved from a discarded worktree to its folder in `ignored/`.
    pub set_aside: Vec<String>,
    /// A discarded worktree's unresolved conflicts.
    pub open: Option<Open>,
}

impl Landing {
    pub fn new(repository: &Repository, store: &Store, [before, after]: [&str; 2]) -> Self {
        let (repository, store, before, after) = (repository.clone(), store.clone(), before.into(), after.into());
        let (modes, set_aside) = Default::default();
        Self { format: FORMAT, at: time::now(), repository, store, before, after, modes, set_aside, open: None }
    }

    pub fn read(settings: &Settings, worktree: &Worktree) -> Result<Option<Self>> {
        files::read_record(&place(settings, worktree, "json"), FORMAT)
    }

    pub fn save(&self, settings: &Settings, worktree: &Worktree) -> Result<()> {
        files::write_json(&place(settings, worktree, "json"), self)
    }
}

pub fn patch_file(settings: &Settings, worktree: &Worktree) -> PathBuf {
    place(settings, worktree, "patch")
}

/// Git for trees alone, which works even if their checkout has gone. Fails if the store has.
pub fn git_for_trees(settings: &Settings, store: &Store, run: &str) -> Result<Git> {
    if store.path.exists() { store.git(settings, &store.path) } else { Err(not_kept(run)) }
}

pub fn not_kept(run: &str) -> Error {
    let way_out = format!("`dsh-baton diff {run}` gives its patch, which `git apply` can apply or reverse");
    Error::new(
        Code::NotKept,
        format!("undo needs snapshots from git, which last 7 days, and {run} has none; {way_out}"),
    )
}

fn place(settings: &Settings, worktree: &Worktree, kind: &str) -> PathBuf {
    settings.home.join("merges").join(format!("{}.{kind}", worktree.id))
}
