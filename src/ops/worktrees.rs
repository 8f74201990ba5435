//! Making a worktree for a send, which does not wait for its files.
//!
//! A helper process brings them. It also stays until the send is over, and removes a worktree whose run was never
//! recorded, so that no way of killing the sender leaves one behind.

use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use crate::error::Result;
use crate::git::{Outcome, Source, Worktree};
use crate::runs::{RunId, store};
use crate::settings::Settings;
use crate::{background, ids, text};

/// Filling takes every core, so it leaves them to the send, unless that takes so long that Harness must be booting.
const HEAD_START: Duration = Duration::from_millis(100);

/// A worktree whose run is being sent. Drop it once that has succeeded or failed.
pub struct NewWorktree<'a> {
    pub worktree: Worktree,
    settings: &'a Settings,
    run: RunId,
    /// Its closing tells the helper that the send is over.
    _helper: Option<ChildStdin>,
}

impl<'a> NewWorktree<'a> {
    pub fn make(settings: &'a Settings, origin: &Path, run: &RunId) -> Result<Self> {
        let source = Source::take(settings, origin)?;
        let name = name_for(&source);
        // Without a helper, whoever first needs the files brings them.
        let helper = background::start(settings, &["worktree", "fill", &name, &run.to_string()], Stdio::piped());
        let mut helper = helper.ok().flatten();
        let worktree = Worktree::create_from(settings, source, &name)?;
        if let Some(helper) = &mut helper {
            let _ = helper.write_all(b"\n");
        }
        Ok(Self { worktree, settings, run: run.clone(), _helper: helper })
    }
}

impl Drop for NewWorktree<'_> {
    fn drop(&mut self) {
        // The send's own error is the one to report.
        let _ = end_if_unused(self.settings, &self.worktree, &self.run);
    }
}

/// The helper's part. Its stdin gives a line once the worktree is there, and ends with the send.
pub fn fill_worktree(settings: &Settings, name: &str, run: &RunId) -> Result<()> {
    let is_made = io::stdin().read_line(&mut String::new()).is_ok_and(|length| length > 0);
    let Some(worktree) = Worktree::containing(settings, &settings.home.join("worktrees").join(name))? else {
        return Ok(());
    };
    let (tell, told) = mpsc::channel();
    let sender = thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let _ = tell.send(());
    });
    let is_over = told.recv_timeout(HEAD_START).is_ok();
    if is_made && (!is_over || store::has(settings, run)) {
        // The run meets the same failure when it waits for the files, and reports it.
        let _ = worktree.wait_ready(settings);
    }
    let _ = sender.join();
    end_if_unused(settings, &worktree, run)
}

/// A worktree of a source that was taken earlier, for a task whose turn has come.
pub fn create_worktree(settings: &Settings, source: Source) -> Result<Worktree> {
    let name = name_for(&source);
    Worktree::create_from(settings, source, &name)
}

fn end_if_unused(settings: &Settings, worktree: &Worktree, run: &RunId) -> Result<()> {
    if store::has(settings, run) { Ok(()) } else { worktree.end(settings, Outcome::Discarded) }
}

/// The name shows in the worktree's path and branch.
fn name_for(source: &Source) -> String {
    let project = source.origin().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let project = project.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    format!("{}-{}", text::head(&project, 24), ids::random(6)).trim_start_matches('-').into()
}
