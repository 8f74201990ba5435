//! What a worktree is made from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::changes::{Snapshot, snapshot};
use super::{worktree_fill, worktree_repository};
use crate::error::{Code, Error, Result};
use crate::files::below;
use crate::ready::{self, Siblings};
use crate::settings::Settings;

/// A checkout at one moment, from which any number of worktrees can start.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Source {
    pub(super) start: Snapshot,
    #[serde(default)]
    pub(super) head: Option<String>,
    #[serde(default)]
    pub(super) sent_on: Option<String>,
    #[serde(default)]
    pub(super) siblings: Siblings,
    #[serde(default)]
    pub(super) environment: Option<PathBuf>,
}

impl Source {
    /// The checkout that holds `folder`, uncommitted work included. Every refusal of a worktree comes from here.
    pub fn take(settings: &Settings, folder: &Path) -> Result<Self> {
        let start = snapshot(settings, folder)?;
        if start.ignored {
            return Err(Error::usage(format!(
                "git ignores {}, so a worktree would neither hold its files nor bring work back; send without one",
                folder.display()
            )));
        }
        let head = worktree_repository::head_of(settings, &start.repository)?;
        let sent_on = worktree_repository::branch_of(settings, &start.repository)?;
        let siblings = worktree_fill::siblings_of(settings, &start)?;
        let (root, origin) = (&start.repository.root, origin_of(&start));
        let environment = ready::environment_of(root, &origin, &settings.variables, &settings.user_home);
        Ok(Self { start, head, sent_on, siblings, environment })
    }

    /// The same checkout as it is now, provided that it is still on the same branch.
    pub fn again(self, settings: &Settings) -> Result<Self> {
        let now = Self::take(settings, &self.origin())?;
        if now.sent_on != self.sent_on {
            let then = self.sent_on.or(self.head).unwrap_or_default();
            let message = format!("the checkout has left {then}, where this was sent; switch back, and send it anew");
            return Err(Error::new(Code::BranchChanged, message));
        }
        // Only the sender's variables could tell of its virtual environment.
        Ok(Self { environment: self.environment, ..now })
    }

    pub fn origin(&self) -> PathBuf {
        origin_of(&self.start)
    }
}

pub(super) fn origin_of(start: &Snapshot) -> PathBuf {
    below(&start.repository.root, &start.subfolder)
}
