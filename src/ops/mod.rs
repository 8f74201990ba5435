//! One function for each operation, shared by the CLI and the MCP server. None knows who is calling.

mod attachments;
mod batch;
mod clean;
mod control;
mod diff;
mod history;
mod interrupted;
mod key;
mod list;
mod look;
mod merge;
pub mod queue;
mod send;
mod sessions;
mod stop;
mod undo;
mod wait;
mod worktrees;

use std::path::{Path, PathBuf};

pub use attachments::MAX_ATTACHMENT_BYTES;
pub use batch::{Batch, Entry, MAX_BATCH_BYTES, SentBatch, check_batch_size, send_batch};
pub use clean::{Cleaned, Kind, clean};
pub use control::{answer, cancel};
pub use diff::{Diff, DiffOptions, diff};
pub use list::list_runs;
pub use look::{BatchResult, batch_status, status};
pub use merge::{MergeOptions, Merged, OneOrMany, Resolving, discard, merge, resolve, warnings};
pub use send::{MAX_MESSAGE_BYTES, Sender, Sent, Task, send};
pub use sessions::{
    activity, create_workspace, list_sessions, read_session, rename_session, rename_workspace, workspaces,
};
pub use stop::stop;
pub use undo::{Undo, Undoable, undo};
pub use wait::{End, MAX_RUNS, Wait, Waited, wait};
pub use worktrees::{create_worktree, fill_worktree};

use crate::error::{Code, Error, Result};
use crate::settings::Settings;
use crate::sys;

/// How many entries a list has unless the caller says.
pub const DEFAULT_LIMIT: usize = 20;
/// How many recent texts and tool calls a status has unless the caller says.
pub const DEFAULT_TAIL: usize = 5;

/// The real path of an existing folder, which must be given by an absolute path.
fn folder(path: &Path) -> Result<PathBuf> {
    let bad = |what: &str| Error::new(Code::BadFolder, format!("{} {what}", path.display()));
    let real = sys::real_path(absolute(path)?).ok().filter(|real| real.is_dir());
    let real = real.ok_or_else(|| bad("is not an existing folder; correct the path, or create the folder"))?;
    real.to_str().ok_or_else(|| bad("has a name that is not UTF-8, which Harness cannot use; rename it"))?;
    Ok(real)
}

/// A server's own folder means nothing to its client, so a relative path is refused.
fn absolute(path: &Path) -> Result<&Path> {
    if path.is_absolute() {
        return Ok(path);
    }
    Err(Error::new(Code::BadFolder, format!("{} is a relative path; give the folder's absolute path", path.display())))
}

/// Stops a task from delegating in its turn, which has no natural end, and from answering its own requests.
pub fn refuse_inside_task(settings: &Settings) -> Result<()> {
    match settings.variables.get("DSH_SESSION_ID") {
        Some(_) => Err(Error::new(
            Code::Nested,
            "this is already a Harness task (DSH_SESSION_ID is set), which may not drive Harness; use a sub-agent",
        )),
        None => Ok(()),
    }
}
