//! What callers know of the host that works through ACP, which `crate::acp` implements.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::settings::Permission;

/// The hidden command that is such a host.
pub const COMMAND: &str = "acp-host";

/// What such a host lacks, in words that go with each of its runs.
const MISSING: &str = "steering, questions, approvals, token counts, checks, schemas, attachments, budgets, \
    batches, the merge queue, and reading sessions";

/// What its starter tells it, as its one argument.
#[derive(Deserialize, Serialize)]
pub struct Launch {
    pub id: String,
    pub key: String,
    /// Why tasks go this way.
    pub reason: String,
    /// Its own, for logs.
    pub folder: PathBuf,
    pub idle: Duration,
    pub dsh: PathBuf,
    pub arguments: Vec<OsString>,
    pub default_permission: Permission,
}

/// The line that says why tasks go through ACP, and what they lack there.
pub fn note(reason: &str) -> String {
    format!("{reason}, so tasks go through ACP, without {MISSING}")
}
