//! Snapshots of a working tree, a run's changes and patch, worktrees and merge. `docs/changes.md` is the manual.
//!
//! Git runs outside the sandbox on folders that a task can write, `.git` included. So the user's repository is only
//! ever read (`repository`), and every command that touches files runs in a git folder of our own (`store`).

mod changes;
mod command;
mod hash;
mod index;
mod listing;
mod marks;
mod merge;
mod patch;
mod paths;
mod recording;
mod repository;
mod retention;
mod state;
mod store;
// They script a POSIX shell.
#[cfg(all(test, unix))]
mod tests;
mod tracked;
mod walk;
mod worktree;
mod worktree_fill;
mod worktree_record;
mod worktree_removal;
mod worktree_repository;
mod worktree_source;
mod writes;

pub use changes::{Changes, FileChange, GitChanges, Moved};
pub use merge::{
    Arrival, CaughtUp, Conflict, Joint, MergeParams, Moves, Refusal, Remarks, Step, Undone, interrupted_writes,
    is_undone, joints, not_kept, note_undone, patch_of, undo_run,
};
pub use patch::{patch_for_path, without_binary_data};
pub use recording::Recording;
pub use retention::{expired, remove, unrecorded_worktrees};
pub use worktree::{Outcome, Worktree};
pub use worktree_removal::empty_trash;
pub use worktree_source::Source;
