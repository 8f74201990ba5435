//! The window's settings, which an engine follows. Harness keeps them in each profile's own patch file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::settings::Settings;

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

fn profiles(settings: &Settings) -> [PathBuf; 2] {
    ["web", "desktop"].map(|name| settings.dsh_home.join("profiles").join(name))
}

/// Whether a profile's patch has `text` outside its comments.
fn mentions(profile: &Path, text: &str) -> bool {
    let patch = fs::read(profile.join(PATCH)).unwrap_or_default();
    String::from_utf8_lossy(&patch).lines().filter_map(|line| line.split('#').next()).any(|line| line.contains(text))
}
