//! What a run did to git itself in the user's checkout, which no list of files shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde::{Deserialize, Serialize};

use super::changes::{GitChanges, Moved};
use super::command::{Git, text};
use super::hash::hash;
use super::marks::{Mark, mark};
use super::repository::Repository;
use crate::error::Result;
use crate::settings::Settings;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct State {
    branch: Option<String>,
    head: Option<String>,
    /// The commit of each branch.
    branches: BTreeMap<String, String>,
    /// The newest stash, and the size of the list of them.
    stash: Option<(String, u64)>,
    /// These two decide which commands the user's own git runs.
    config: u64,
    hooks: Option<Mark>,
    /// Stands for what is staged.
    pub staged: u64,
}

impl State {
    /// All but `staged`, which a capture finds.
    pub fn read(settings: &Settings, repository: &Repository) -> Result<Self> {
        let git = Git::find(settings, &repository.root)?;
        let list = ["for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads", "refs/stash"];
        let mut state = Self::default();
        for line in text(&repository.reader(&git).call(&list).bytes()?).lines() {
            let Some((commit, name)) = line[1..].split_once(' ') else { continue };
            let Some(branch) = name.strip_prefix("refs/heads/") else {
                let size = fs::metadata(repository.common_dir.join("logs/refs/stash")).map_or(0, |log| log.len());
                state.stash = Some((commit.into(), size));
                continue;
            };
            if line.starts_with('*') {
                (state.branch, state.head) = (Some(branch.into()), Some(commit.into()));
            }
            state.branches.insert(branch.into(), commit.into());
        }
        if state.branch.is_none() {
            // `HEAD` is detached, or on a branch with no commit yet.
            state.branch = repository.branch(&git)?;
            state.head = repository.head(&git)?;
        }
        // Git often rewrites it as it was, so its time says nothing.
        let config = repository.common_dir.join("config");
        state.config = hash(if config.is_file() { fs::read(config).ok() } else { None });
        state.hooks = Some(mark(&repository.common_dir.join("hooks"), 200));
        Ok(state)
    }

    pub fn changes_to(&self, end: &Self) -> Option<GitChanges> {
        let moved = |from: &Option<String>, to: &Option<String>| {
            (from != to).then(|| Moved { from: from.clone(), to: to.clone() })
        };
        let names: BTreeSet<_> = self.branches.keys().chain(end.branches.keys()).collect();
        let others = names.into_iter().filter(|name| end.branch.as_ref() != Some(name));
        let head = moved(&self.head, &end.head);
        let stash = self.stash != end.stash;
        let settings = [("config", self.config != end.config), ("hooks", self.hooks != end.hooks)];
        let changes = GitChanges {
            branch: moved(&self.branch, &end.branch),
            // A commit or a stash changes the index too, which is not worth saying.
            staged: self.staged != end.staged && head.is_none() && !stash,
            head,
            stash,
            other_branches: others
                .filter(|name| self.branches.get(*name) != end.branches.get(*name))
                .cloned()
                .collect(),
            settings: settings.iter().filter(|(_, changed)| *changed).map(|(name, _)| name.to_string()).collect(),
        };
        (changes != GitChanges::default()).then_some(changes)
    }
}
