//! The variables that a worktree's commands need changed, so that they use its copy and not the checkout.
//!
//! All sessions share Harness's environment, and Harness itself must not get a path that a task can write to. So the
//! changes are made inside each command, by the script that bash reads as `BASH_ENV`. PowerShell reads no such script.

use std::fs;
use std::path::{Path, PathBuf};

use super::host::Host;
use crate::error::Result;
use crate::git::Worktree;
use crate::hosts::environment;
use crate::runs::RunId;
use crate::settings::{Settings, Variables};
use crate::text::shell_word;
use crate::{files, sys};

/// One run's changes, which hold until this is dropped.
pub struct WorktreeVariables(PathBuf);

/// Writes the script for `BASH_ENV` in a host's folder, and gives its path. It then reads the sender's own, if any.
pub fn write_startup_script(settings: &Settings, folder: &Path) -> Result<PathBuf> {
    let runs = shell_word(&sys::shell_path(&folder.join("variables")));
    let theirs = shell_word(&settings.variables.get("BASH_ENV").unwrap_or_default().to_string_lossy());
    // Only a task's command has the session's id. A script that this starts keeps whatever the task has set since.
    let script = format!(
        r#"if [ -n "${{DSH_SESSION_ID-}}" ]; then
  for BASH_ENV in {runs}/*.sh; do [ ! -f "$BASH_ENV" ] || . "$BASH_ENV"; done
  BASH_ENV={theirs}
fi
[ ! -f {theirs} ] || . {theirs}
"#
    );
    let path = folder.join("startup.sh");
    files::write_private(&path, script.as_bytes())?;
    Ok(path)
}

impl WorktreeVariables {
    pub fn apply(host: &Host, id: &RunId, worktree: &Worktree) -> Result<Self> {
        let visible = environment::for_task(&host.settings, true).variables;
        let given = Variables::from_iter(visible);
        let mut script = format!("case \"$PWD/\" in {}/*)\n", shell_word(&sys::shell_path(&worktree.path)));
        for (name, value) in worktree.variables(&host.settings, &given) {
            if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                script += &format!("  export {name}={}\n", shell_word(&value));
            }
        }
        let path = host.launch.folder.join("variables").join(format!("{id}.sh"));
        files::write_private(&path, (script + "esac\n").as_bytes())?;
        Ok(Self(path))
    }
}

impl Drop for WorktreeVariables {
    fn drop(&mut self) {
        // One that stays goes with the host's folder.
        let _ = fs::remove_file(&self.0);
    }
}
