//! How much room files take.

use std::fs;
use std::path::Path;
use std::time::Instant;

use crate::sys;

/// Of a file, or of all in a folder. Links are not followed, and what cannot be read is not counted.
pub fn usage(path: &Path) -> u64 {
    usage_until(path, None).0
}

/// The same as far as it can be counted by `deadline`, and whether that was all.
pub fn usage_until(path: &Path, deadline: Option<Instant>) -> (u64, bool) {
    let Ok(top) = path.symlink_metadata() else { return (0, true) };
    let (mut bytes, mut unread) = (sys::bytes_on_disk(&top), Vec::from_iter(top.is_dir().then(|| path.to_owned())));
    while let Some(folder) = unread.pop() {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return (bytes, false);
        }
        for child in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(metadata) = child.metadata() else { continue };
            bytes += sys::bytes_on_disk(&metadata);
            if metadata.is_dir() {
                unread.push(child.path());
            }
        }
    }
    (bytes, true)
}

pub fn in_words(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
