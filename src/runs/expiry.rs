//! Which records have had their time. The plugin prunes by the same rules whenever it starts.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{RunId, store};
use crate::error::Result;
use crate::git::Worktree;
use crate::settings::Settings;
use crate::{files, time};

const DAY_MS: u64 = 24 * 3600 * 1000;
const KEEP_DAYS: u64 = 30;

/// Other folders that would grow for ever, with the days for which each keeps a file.
const PASSING: [(&str, u64); 5] = [("tickets", 1), ("keys", 30), ("tasks", 30), ("writers", 30), ("merges", 30)];

/// The files to remove, in this order: a record that no day names could never be found again.
pub fn expired(settings: &Settings) -> Result<Vec<PathBuf>> {
    let before = time::now().saturating_sub(KEEP_DAYS * DAY_MS);
    let (days, first_kept) = (settings.home.join("days"), time::iso(before));
    let mut expired = Vec::new();
    for day in files::names_in(&days)?.into_iter().filter(|day| day[..] < first_kept[..10]) {
        let lines = files::read_if_present(&days.join(&day))?.unwrap_or_default();
        let entries = lines.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let (kept, over): (Vec<(RunId, PathBuf)>, _) = entries.partition(|(id, _)| is_kept(settings, id, before));
        for (id, _) in &over {
            expired.extend(["patch", "log", "json"].map(|kind| store::path_of(settings, id, kind)));
        }
        if kept.is_empty() {
            expired.push(days.join(day));
        }
    }
    expired.retain(|path| path.exists());
    for (name, days) in PASSING {
        let folder = settings.home.join(name);
        let paths = files::names_in(&folder)?.into_iter().map(|name| folder.join(name));
        expired.extend(paths.filter(|path| is_older(path, Duration::from_millis(days * DAY_MS))));
    }
    Ok(expired)
}

fn is_kept(settings: &Settings, id: &RunId, before: u64) -> bool {
    // One that cannot be read may be a newer version's.
    let Ok(run) = store::load(settings, id) else { return store::has(settings, id) };
    let may_be_at_work = !run.state.is_final() && settings.home.join(format!("hosts/{}.json", run.host)).exists();
    let worktree = Worktree::of_run(settings, run.cwd.as_ref(), run.worktree_id.as_deref());
    let has_worktree = worktree.map_or(true, |own| own.is_some_and(|own| own.is_live()));
    may_be_at_work || has_worktree || run.ended_at.unwrap_or(run.sent_at) > before
}

fn is_older(path: &Path, age: Duration) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time + age < SystemTime::now())
}
