//! Bringing a worktree's work into its checkout, and taking work out again. `docs/merging.md` is the manual.
//!
//! Everything is worked out between trees in the store (`three_way`), and only then written to disk (`write`).

mod catch_up;
mod discard;
mod edits;
mod joint;
mod land;
mod landing;
mod preview;
mod purpose;
mod replace;
mod three_way;
mod undo;
mod unmerged;
mod work;
mod write;

use std::path::Path;

use serde::Serialize;

pub use catch_up::CaughtUp;
pub(super) use edits::{apply_to_index, edits_between};
pub use joint::{Joint, joints};
pub use land::{Arrival, MergeParams, Moves, Remarks};
pub use landing::not_kept;
pub use preview::{Step, patch_of};
pub use purpose::interrupted_writes;
pub use three_way::Conflict;
pub(super) use three_way::{CHECKOUT, TASK, three_way};
pub use undo::{Undone, is_undone, note_undone, undo_run};

use super::command::text;
use super::paths::Paths;
use crate::error::{Code, Error, Result};
use crate::text::first_of;

/// Whether anybody is at work in the worktree at a path.
pub type InUse<'a> = &'a dyn Fn(&Path) -> Result<bool>;

/// Why nothing was merged or undone.
#[derive(Debug, Serialize)]
pub struct Refusal {
    pub error: Error,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, conflicts: Vec::new() }
    }
}

impl Refusal {
    /// The message is `cause`, the paths, and then `rest`.
    fn of_conflicts(cause: &str, conflicts: Vec<Conflict>, rest: &str) -> Self {
        let paths = some_of(conflicts.iter().map(|conflict| conflict.path.clone()));
        Self { error: Error::new(Code::Conflict, format!("{cause}: {paths}. {rest}")), conflicts }
    }

    /// For files that a write did not find as it expected them.
    fn of_strangers(strangers: &Paths, rest: &str) -> Self {
        let hunk = "It was changed while the files were being written, or git ignores it and it is in the way.";
        let conflicts = strangers.iter().map(|path| Conflict { path: text(path), hunk: hunk.into() });
        Self::of_conflicts(
            "some files have just been changed, or are ignored and in the way",
            conflicts.collect(),
            rest,
        )
    }
}

/// The first few names, and a count of the rest.
fn some_of(names: impl IntoIterator<Item = String>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    first_of(names.iter().take(30).cloned(), names.len())
}
