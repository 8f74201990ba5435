//! What a run changed on disk, by git's account. Outside a repository ACP gives no way to tell.

use std::path::Path;

use super::writers::Stay;
use crate::error::{Error, Result};
use crate::git::{Changes, Recording};
use crate::runs::{RunId, store};
use crate::settings::Settings;

const OTHERS_LISTED: usize = 20;

/// Takes the first look, and gives the function that takes the last. One that fails gives a partial list that says why.
pub fn begin(settings: &Settings, id: &RunId, cwd: &Path) -> impl FnOnce() -> Changes {
    let (name, patch_file) = (id.to_string(), store::path_of(settings, id, "patch"));
    let stay = begin_stay(settings, id, cwd);
    move || {
        let finish = |stay: Stay| {
            let changes = Recording::finish(settings, &name, &patch_file);
            let others = stay.end()?;
            let mut changes = changes?;
            changes.shared_total = Some(others.len()).filter(|total| *total > OTHERS_LISTED);
            changes.shared_with = others.into_iter().take(OTHERS_LISTED).collect();
            Ok(changes)
        };
        let failure = |error: Error| Changes { partial: true, note: error.message, ..Changes::default() };
        stay.and_then(finish).unwrap_or_else(failure)
    }
}

fn begin_stay(settings: &Settings, id: &RunId, cwd: &Path) -> Result<Stay> {
    let root = cwd.ancestors().find(|folder| folder.join(".git").exists());
    let root = root.ok_or_else(|| Error::failed("through ACP, changes are seen only in a git repository"))?;
    let stay = Stay::begin(settings, id, root)?;
    if let Err(error) = Recording::begin(settings, &id.to_string(), cwd) {
        stay.end()?;
        return Err(error);
    }
    Ok(stay)
}
