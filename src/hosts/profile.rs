//! The window's settings, which an engine follows. Harness keeps them in each profile's own patch file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::settings::{Permission, Settings};

const PATCH: &str = "cordis.patch.yml";
/// The row whose settings say whether session logs are uploaded.
const UPLOAD_ROW: &str = "session-log-deepseek";

/// Of the two windows' profiles, the one whose settings changed last. A new profile's empty file does not count.
pub fn window_profile(settings: &Settings) -> Option<PathBuf> {
    let rank = |profile: PathBuf| {
        let changed = profile.join(PATCH).metadata().ok()?.modified().ok()?;
        Some((mentions(&profile, ":"), changed, profile))
    };
    profiles(settings).into_iter().filter_map(rank).max().map(|(_, _, profile)| profile)
}

pub fn window_patch(settings: &Settings) -> Option<PathBuf> {
    window_profile(settings).map(|profile| profile.join(PATCH))
}

/// Whether the user has set uploading in the other profile alone. It is on by default, so that was to opt out.
pub fn opted_out_elsewhere(settings: &Settings) -> bool {
    window_profile(settings).is_some_and(|followed| !mentions(&followed, UPLOAD_ROW))
        && profiles(settings).iter().any(|profile| mentions(profile, UPLOAD_ROW))
}

/// What a task gets unless its sender says, where Harness cannot be asked. A user's default of full access has to be
/// repeated in the send, and one of read-only holds wherever it is written.
pub fn default_permission(settings: &Settings) -> Permission {
    let in_home = [PATCH, "settings.yaml"].map(|name| settings.dsh_home.join(name));
    let mut files = in_home.into_iter().chain(window_patch(settings)).chain(settings.patches.iter().cloned());
    let says_read_only = |line: &str| {
        let value = line.split_once("defaultPreset").map(|(_, rest)| rest.trim_start_matches(['"', '\'', ':', ' ']));
        value.is_some_and(|value| value.starts_with("read-only"))
    };
    let is_read_only = settings.variables.get("DSH_PERMISSION_MODE").is_some_and(|mode| mode == "read-only")
        || files.any(|file| has_line(&file, says_read_only));
    if is_read_only { Permission::ReadOnly } else { Permission::WorkspaceWrite }
}

fn profiles(settings: &Settings) -> [PathBuf; 2] {
    ["web", "desktop"].map(|name| settings.dsh_home.join("profiles").join(name))
}

/// Whether a profile's patch has `text` outside its comments.
fn mentions(profile: &Path, text: &str) -> bool {
    has_line(&profile.join(PATCH), |line| line.contains(text))
}

/// Whether any line of a YAML file, less its comment, passes `test`.
fn has_line(file: &Path, test: impl Fn(&str) -> bool) -> bool {
    let bytes = fs::read(file).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.split('#').next()).any(test)
}
