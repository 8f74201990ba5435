//! One run's turn in its checkout's merge queue: catch up, have the check run, and merge. The plugin starts a process
//! for each turn, so the turn ends with that process whatever happens.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::history::last_check;
use super::merge::is_in_use;
use super::sessions::at_work;
use crate::error::{Code, Error, Result};
use crate::git::{Arrival, CaughtUp, MergeParams, Moves, Refusal, Worktree};
use crate::runs::RunId;
use crate::settings::Settings;
use crate::sync::lock;

const ROUNDS: usize = 3;

/// A run that has finished its work.
#[derive(Deserialize)]
pub struct Entry {
    run_id: RunId,
    session_id: String,
    cwd: PathBuf,
    has_check: bool,
    /// The check has just passed on the worktree's present files.
    passed: bool,
    /// The worker has been told of every conflict so far.
    told: bool,
    /// Merge on whichever branch the checkout is.
    any_branch: bool,
}

/// What the plugin has to do before the turn can go on.
#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Need {
    /// Run the check, and go on only if it passes.
    Check { incoming: Vec<String> },
    /// Hold back a cancel until the next step.
    Write,
    /// Take the run's last look at the worktree, which is about to be deleted.
    Evidence,
}

#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Turn {
    Merged(Arrival),
    Conflicts(CaughtUp),
    Failed(Refusal),
}

/// The other side of a turn.
pub struct Plugin<'a> {
    /// Returns once the need is met, and fails if the plugin has given up.
    pub ask: &'a dyn Fn(Need) -> Result<()>,
    /// Held while files are written, so that the process is not ended then.
    pub writing: &'a Mutex<()>,
}

pub fn take_turn(settings: &Settings, entry: &Entry, plugin: &Plugin) -> Turn {
    try_turn(settings, entry, plugin).unwrap_or_else(Turn::Failed)
}

/// Catches up the worktree that holds `cwd`, ahead of a turn of the worker's.
pub fn catch_up(settings: &Settings, cwd: &Path) -> Result<CaughtUp> {
    living(settings, cwd)?.catch_up(settings, &|path| is_in_use(settings, path))
}

/// Notes that the worker has finished a turn in which it was told of the conflicts.
pub fn accept_resolution(settings: &Settings, cwd: &Path) -> Result<()> {
    Worktree::containing(settings, cwd)?.map_or(Ok(()), |worktree| worktree.accept_resolution(settings))
}

fn try_turn(settings: &Settings, entry: &Entry, plugin: &Plugin) -> std::result::Result<Turn, Refusal> {
    let worktree = living(settings, &entry.cwd)?;
    if entry.told {
        worktree.accept_resolution(settings)?;
    }
    let in_use = |path: &Path| {
        let sessions = at_work(settings)?;
        let is_this_run = |id: &str| id == entry.session_id && path == worktree.path;
        Ok(sessions.iter().any(|session| session.cwd.starts_with(path) && !is_this_run(&session.session_id)))
    };
    let tree = entry.has_check.then(|| worktree.tree(settings)).transpose()?;
    let mut passed = match &tree {
        Some(_) if entry.passed => tree.clone(),
        Some(_) => last_check(settings, &entry.run_id, &worktree)?.passed,
        None => None,
    };
    // With no check, only a conflict is worth catching up for. Nor can work that changes nothing break anything.
    let is_checked = tree.is_some_and(|tree| tree != worktree.base());
    let run = entry.run_id.to_string();

    let _turn = worktree.queue(settings)?;
    for round in 1.. {
        if is_checked || round > 1 {
            if !entry.any_branch {
                worktree.check_branch(settings)?;
            }
            let writing = lock(plugin.writing);
            let caught_up = worktree.catch_up(settings, &in_use)?;
            drop(writing);
            if !caught_up.conflicts.is_empty() {
                return Ok(Turn::Conflicts(caught_up));
            }
            if is_checked && passed.as_ref() != Some(&caught_up.tree) {
                (plugin.ask)(Need::Check { incoming: caught_up.incoming })?;
                // What the check itself wrote, such as a formatter's output, is part of what passed.
                passed = Some(worktree.tree(settings)?);
            }
        }
        let params = MergeParams {
            run: &run,
            force: false,
            any_branch: entry.any_branch,
            markers: false,
            into: None,
            check_failed: false,
            passed: passed.as_deref(),
            moves: match round {
                _ if !is_checked => Moves::Any,
                1 => Moves::None,
                _ => Moves::Elsewhere,
            },
            in_use: &in_use,
            // The work is in the checkout by now, so the merge goes on even if the plugin has gone.
            written: &|| (plugin.ask)(Need::Evidence).unwrap_or_default(),
        };
        (plugin.ask)(Need::Write)?;
        let _writing = lock(plugin.writing);
        match worktree.merge(settings, &params) {
            Ok(arrival) => return Ok(Turn::Merged(arrival)),
            Err(refusal) if round < ROUNDS && may_pass(&refusal) => {}
            Err(refusal) => return Err(refusal),
        }
    }
    unreachable!("the last round returns")
}

fn may_pass(refusal: &Refusal) -> bool {
    refusal.error.code == Code::CheckoutBusy || !refusal.conflicts.is_empty()
}

fn living(settings: &Settings, cwd: &Path) -> Result<Worktree> {
    let gone = || Error::new(Code::NoWorktree, "the session's worktree is gone; send the message again");
    Worktree::containing(settings, cwd)?.ok_or_else(gone)?.wait_ready(settings)
}
