//! Rows that take a fifth of an engine's boot, and that few tasks need. The plugin turns them on when one does.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::error::Result;
use crate::files;

/// Other makers' models, which do nothing until a patch configures them, and the presets that are not the default.
const ROWS: [&str; 5] = ["llm-pi-ai", "plugin-manager", "preset-cordis", "preset-minimal", "preset-ptc"];

/// Those that none of the user's patches names. What the user has said of a row stands.
pub fn rows(patches: &[Vec<u8>]) -> Vec<&'static str> {
    let patches: Vec<_> = patches.iter().map(|patch| String::from_utf8_lossy(patch)).collect();
    ROWS.into_iter().filter(|row| !patches.iter().any(|patch| patch.contains(row))).collect()
}

/// Writes the patch that turns them off in an engine's own folder.
pub fn write_patch(rows: &[&str], folder: &Path) -> Result<PathBuf> {
    let file = folder.join("deferred.yml");
    let patch: Vec<_> = rows.iter().map(|id| json!({"id": id, "disabled": true})).collect();
    files::write_json(&file, &patch)?;
    Ok(file)
}
