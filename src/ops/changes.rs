//! A run's patch, and bringing a worktree's work home.

use std::path::PathBuf;

use serde::Serialize;

use super::sessions::at_work;
use super::{refuse_inside_task, status};
use crate::error::{Code, Error, Result};
use crate::git::{self, FileChange, Worktree};
use crate::runs::{RunId, State, store};
use crate::settings::Settings;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Merged {
    Done {
        run_id: RunId,
        merged: bool,
        into: PathBuf,
        files: Vec<FileChange>,
        #[serde(skip_serializing_if = "Option::is_none")]
        ignored_files_in: Option<PathBuf>,
    },
    Discarded {
        run_id: RunId,
        discarded: bool,
    },
}

/// The patch of a final run; with `path`, only the part for that file or folder.
pub fn diff(settings: &Settings, id: &RunId, path: Option<&str>) -> Result<Vec<u8>> {
    let run = status(settings, id)?;
    if !run.state.is_final() {
        return Err(Error::new(
            Code::Busy,
            format!("{id} is {}, and has a patch only once it ends; wait for it", run.state),
        ));
    }
    if run.changes.is_none() && run.state == State::Interrupted {
        return Err(Error::failed(format!("Harness stopped before it took the patch of {id}; look in {}", run.cwd)));
    }
    let patch = store::patch(settings, id)?;
    let Some(path) = path else { return Ok(patch) };
    let part = git::patch_for_path(&patch, path);
    if part.is_empty() && !patch.is_empty() {
        return Err(Error::usage(format!(
            "the patch of {id} has nothing for {path}; give a path as its changes list it"
        )));
    }
    Ok(part)
}

/// Brings the changes in a run's worktree into the checkout that it came from, or drops them.
pub fn merge(settings: &Settings, id: &RunId, discard: bool) -> Result<Merged> {
    refuse_inside_task(settings)?;
    let run = status(settings, id)?;
    let worktree = Worktree::containing(settings, run.cwd.as_ref())?.ok_or_else(|| {
        Error::new(
            Code::NoWorktree,
            format!("{id} has no worktree: it ran in the folder itself, or has been merged; see its diff"),
        )
    })?;
    if let Some(session) = at_work(settings)?.iter().find(|session| session.cwd.starts_with(&worktree.path)) {
        return Err(Error::new(
            Code::Busy,
            format!("{} is still working in the worktree; wait for it, or cancel the session", session.session_id),
        ));
    }
    let run_id = id.clone();
    if discard {
        worktree.discard(settings)?;
        return Ok(Merged::Discarded { run_id, discarded: true });
    }
    let files = worktree.merge(settings)?;
    let ignored_files_in = Some(worktree.ignored_files(settings)).filter(|folder| folder.exists());
    Ok(Merged::Done { run_id, merged: true, into: worktree.origin, files, ignored_files_in })
}
