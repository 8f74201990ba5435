//! Telling by size and time whether what a snapshot leaves out has changed. No content is read.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, Metadata};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::command::text;
use super::hash::hash;
use super::paths::on_disk;
use super::walk::{LeftOut, Why};
use crate::sys;

/// How many entries are looked at in one folder, and about how many in all. The shallowest come first, so what a
/// package manager does to `node_modules` is seen though most of it is passed over.
const PER_FOLDER: usize = 3_000;
const IN_ALL: usize = 20_000;
const AT_LEAST: usize = 20;

pub type Marks = BTreeMap<String, Mark>;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Mark {
    digest: u64,
    /// How many entries of a folder the digest could cover, where it does not cover them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_at: Option<usize>,
}

/// Marks what is left out. A folder is looked at as far as it was for `earlier`, so that the two can be compared.
pub fn mark_all(root: &Path, left_out: &LeftOut<Vec<u8>>, earlier: &Marks) -> Marks {
    let mut marks = Marks::new();
    let mut folders = Vec::new();
    for (path, note) in left_out {
        let (name, place) = (text(path), on_disk(root, path));
        let is_folder = path.ends_with(b"/");
        match note.why {
            // A worktree's dependencies are its own affair.
            Why::Copied if is_folder => {}
            // Reading a repository can write in it, so only its coming and going counts.
            Why::Repository => marks.extend([(name, Mark { digest: 0, cut_at: None })]),
            _ if is_folder => folders.push((name, place)),
            _ => marks.extend([(name, mark(&place, 0))]),
        }
    }
    let share = (IN_ALL / folders.len().max(1)).clamp(AT_LEAST, PER_FOLDER);
    let mut spare = IN_ALL;
    for (name, place) in folders {
        let limit = match earlier.get(&name) {
            Some(mark) => mark.cut_at.unwrap_or(PER_FOLDER),
            None => spare.clamp(share, PER_FOLDER),
        };
        let (mark, seen) = survey(&place, limit);
        spare = spare.saturating_sub(seen);
        marks.insert(name, mark);
    }
    marks
}

/// The mark of a file, or of a folder by up to `limit` of its entries.
pub fn mark(path: &Path, limit: usize) -> Mark {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => survey(path, limit).0,
        found => Mark { digest: found.as_ref().map_or(0, size_and_time), cut_at: None },
    }
}

/// A folder's mark, and how many entries it took.
fn survey(top: &Path, limit: usize) -> (Mark, usize) {
    let (mut files, mut folders, mut seen, mut whole) = (0_u64, 0_u64, 0, true);
    let mut unread = VecDeque::from([top.to_owned()]);
    while let Some(folder) = unread.pop_front() {
        let Ok(children) = fs::read_dir(&folder) else {
            whole = false;
            continue;
        };
        let place = hash(&folder);
        for child in children.flatten() {
            if seen == limit {
                // A folder's own time tells of names that came or went beyond the limit.
                let own = folder.metadata().as_ref().map_or(0, size_and_time);
                return (Mark { digest: hash((files, folders, own)), cut_at: Some(limit) }, seen);
            }
            seen += 1;
            let Ok(metadata) = child.metadata() else { continue };
            if metadata.is_dir() {
                folders = folders.wrapping_add(size_and_time(&metadata));
                unread.push_back(child.path());
            }
            let content = if metadata.is_dir() { 0 } else { size_and_time(&metadata) };
            files = files.wrapping_add(hash((place, child.file_name(), content)));
        }
    }
    (Mark { digest: files, cut_at: (!whole).then_some(limit) }, seen)
}

fn size_and_time(metadata: &Metadata) -> u64 {
    hash((metadata.len(), metadata.modified().ok(), sys::file_number(metadata)))
}
