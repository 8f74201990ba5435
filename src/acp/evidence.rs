//! What a run changed on disk, by git's account. Outside a repository ACP gives no way to tell.

use std::path::Path;

use serde_json::json;

use crate::error::Error;
use crate::git::Recording;
use crate::runs::{Changes, RunId, store};
use crate::settings::Settings;

/// Takes the first look, and gives the function that takes the last. One that fails gives a partial list that says why.
pub fn begin(settings: &Settings, id: &RunId, cwd: &Path) -> impl FnOnce() -> Changes {
    let name = id.to_string();
    let start = match cwd.ancestors().any(|folder| folder.join(".git").exists()) {
        true => Recording::begin(settings, &name, cwd),
        false => Err(Error::failed("through ACP, changes are seen only in a git repository")),
    };
    let patch_file = store::path_of(settings, id, "patch");
    move || {
        let fields = match start.and_then(|()| Recording::finish(settings, &name, &patch_file)) {
            Ok(changes) => json!(changes),
            Err(error) => json!({"files": [], "partial": true, "note": error.message}),
        };
        serde_json::from_value(fields).expect("git's changes are a run's changes")
    }
}
