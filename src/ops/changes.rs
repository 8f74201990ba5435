//! A run's patch, and bringing a worktree's work home.

use serde_json::{Value, json};

use super::sessions::at_work;
use super::{refuse_inside_task, status};
use crate::error::{Error, Result};
use crate::git::{self, Worktree};
use crate::runs::{RunId, State, store};
use crate::settings::Settings;

/// The patch of a final run; with `path`, only the part for that file or folder.
pub fn diff(settings: &Settings, id: &RunId, path: Option<&str>) -> Result<Vec<u8>> {
    let run = status(settings, id)?;
    if !run.state.is_final() {
        return Err(Error::new(
            "busy",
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
pub fn merge(settings: &Settings, id: &RunId, discard: bool) -> Result<Value> {
    refuse_inside_task(settings)?;
    let run = status(settings, id)?;
    let worktree = Worktree::containing(settings, run.cwd.as_ref())?.ok_or_else(|| {
        Error::new(
            "no_worktree",
            format!("{id} has no worktree: it ran in the folder itself, or has been merged; see its diff"),
        )
    })?;
    if let Some(session) = at_work(settings)?.iter().find(|session| session.cwd.starts_with(&worktree.path)) {
        return Err(Error::new(
            "busy",
            format!("{} is still working in the worktree; wait for it, or cancel the session", session.session_id),
        ));
    }
    let into = worktree.origin.to_string_lossy().into_owned();
    if discard {
        worktree.discard(settings)?;
        return Ok(json!({"run_id": id, "discarded": true}));
    }
    let mut result = json!({"run_id": id, "merged": true, "into": into, "files": worktree.merge(settings)?});
    let ignored = worktree.ignored_files(settings);
    if ignored.exists() {
        result["ignored_files_in"] = ignored.to_string_lossy().into();
    }
    Ok(result)
}
