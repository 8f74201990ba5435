//! How well the plugin fits a Harness, as a boot has proven. That is remembered, so that no later send pays for the
//! boots that failed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files;
use crate::settings::Settings;

/// An engine's key changes when `dsh` does, but not when a launcher comes to start another Harness.
const REMEMBERED_FOR: Duration = Duration::from_secs(24 * 3600);

/// From best to worst, which is the order in which they are tried.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    Trimmed,
    /// Some row that `trim.yml` leaves out is needed.
    Untrimmed,
    /// Tasks go through ACP, for this reason.
    Acp(String),
}

impl Fit {
    pub fn recall(settings: &Settings, key: &str) -> Option<Self> {
        let path = folder(settings).join(key);
        serde_json::from_slice(&fs::read(&path).ok().filter(|_| is_fresh(&path))?).ok()
    }

    pub fn remember(&self, settings: &Settings, key: &str) -> Result<()> {
        let folder = folder(settings);
        for old in files::names_in(&folder)?.iter().map(|name| folder.join(name)).filter(|path| !is_fresh(path)) {
            let _ = fs::remove_file(old);
        }
        files::write_json(&folder.join(key), self)
    }

    /// What to try once the plugin has given `reason` why this will not do.
    pub fn next(&self, reason: &str) -> Self {
        match self {
            Self::Trimmed => Self::Untrimmed,
            _ => Self::Acp(format!("dsh-baton's plugin cannot run in this Harness ({reason})")),
        }
    }
}

fn folder(settings: &Settings) -> PathBuf {
    settings.home.join("engines").join("fits")
}

fn is_fresh(path: &Path) -> bool {
    let written = path.metadata().and_then(|found| found.modified());
    written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age < REMEMBERED_FOR))
}
