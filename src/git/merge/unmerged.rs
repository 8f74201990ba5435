//! Whether a worktree holds anything that its removal would lose.

use super::some_of;
use super::work::Work;
use crate::error::Result;
use crate::git::command::text;
use crate::git::worktree::Worktree;
use crate::git::worktree_repository::work_set_aside;
use crate::settings::Settings;

impl Worktree {
    /// What it holds, in words; `None` if nothing has changed there.
    pub fn unmerged_work(&self, settings: &Settings) -> Result<Option<String>> {
        // No task has touched one that is not ready.
        if !self.ready || self.path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let work = Work::of(settings, self)?;
        if !work.edits.is_empty() {
            let count = work.edits.len();
            return Ok(Some(format!("{count} changed file{} not merged", if count == 1 { " is" } else { "s are" })));
        }
        let commits = work_set_aside(settings, self, &work.git)?;
        if !commits.is_empty() {
            return Ok(Some(format!("it has commits in {}", some_of(commits))));
        }
        let rest: Vec<_> = self.worth_keeping(&work.rest).iter().map(|path| text(path)).collect();
        Ok((!rest.is_empty()).then(|| format!("it has new ignored files: {}", some_of(rest))))
    }
}
