//! Retry keys: `keys/<digest>` holds the id of the run that a key stands for.

use std::fs::File;
use std::io::{self, Write};

use serde_json::json;

use crate::error::{Context, Result};
use crate::runs::RunId;
use crate::settings::Settings;
use crate::wire::Target;
use crate::{files, ids};

/// Holding it makes any other send with the same key wait.
pub struct Key {
    pub run_id: RunId,
    _lock: File,
}

impl Key {
    /// A key counts for one `target` alone, so that two projects that both say "part-1" do not get each other's run.
    pub fn hold(settings: &Settings, target: &Target, key: &str) -> Result<Self> {
        // Stored keys are named after this form.
        let target = match target {
            Target::Session(id) => json!([id, null, null]),
            Target::Folder(path) => json!([null, path, null]),
            Target::Workspace(id) => json!([null, null, id]),
        };
        let path = settings.home.join("keys").join(ids::digest([&target.to_string(), key]));
        let mut lock = files::lock(&path)?;
        let stored = io::read_to_string(&lock).cannot("read", &path)?;
        let known = stored.strip_suffix('\n').and_then(|text| RunId::try_from(text.lines().last()?.to_owned()).ok());
        let run_id = known.clone().unwrap_or_else(RunId::new);
        if known.is_none() {
            // The first newline ends whatever a full disk left of an earlier attempt.
            lock.write_all(format!("\n{run_id}\n").as_bytes()).cannot("write", &path)?;
        }
        Ok(Self { run_id, _lock: lock })
    }
}
