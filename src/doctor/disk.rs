//! How many worktrees there are, and how much room dsh-baton takes.

use std::time::{Duration, Instant};

use super::{Check, Status};
use crate::git::Worktree;
use crate::settings::Settings;
use crate::{disk, text};

/// Thirty worktrees can hold millions of files.
const COUNTING_TIME: Duration = Duration::from_secs(2);
const MANY_BYTES: u64 = 10_000_000_000;

pub fn check(settings: &Settings) -> Check {
    let count = match Worktree::all(settings) {
        Ok(worktrees) => worktrees.len(),
        Err(error) => return Status::Warning.of("Disk", error.message),
    };
    let (bytes, is_all) = disk::usage_until(&settings.home, Some(Instant::now() + COUNTING_TIME));
    let (more, size, home) = (if is_all { "" } else { "over " }, disk::in_words(bytes), settings.home.display());
    let mut detail = format!("{more}{size} in {home}, with {}", text::counted(count, "worktree"));
    if count > 0 || bytes > MANY_BYTES {
        detail += "; `dsh-baton clean` frees what nothing needs, and lists the unmerged ones";
    }
    if bytes > MANY_BYTES { Status::Warning } else { Status::Ok }.of("Disk", detail)
}
