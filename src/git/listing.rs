//! What the last look at a working tree found, so that the next asks git only about what differs.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::command::text;
use super::hash::{Map, hash};
use crate::error::Result;
use crate::{files, sys};

/// A cache: one that is missing or damaged is simply empty.
#[derive(Default, PartialEq)]
pub struct Listing {
    /// Stands for the ignore rules that lie outside the walk.
    pub rules: u64,
    /// Stands for our index as it was when it held the recorded files, and gave `tree`.
    pub index: u64,
    pub tree: String,
    /// By path from the root. A folder's ends in a slash.
    pub entries: Map<Vec<u8>, Entry>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Entry {
    pub stamp: Stamp,
    /// What the ignore rules say of it, if git has been asked.
    pub ignored: Option<bool>,
    /// It is in the tree.
    pub recorded: bool,
}

/// Stands for one version of a file. The default vouches for nothing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp(pub u64);

impl Stamp {
    /// A file that changed just before `now` could change again within the same tick of its file system's clock.
    pub fn of(metadata: &Metadata, now: Duration) -> Self {
        let changed = sys::changed_at(metadata).duration_since(UNIX_EPOCH).unwrap_or_default();
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
        if changed > now.saturating_sub(tick) { Self::default() } else { Self(version(metadata)) }
    }

    pub fn vouches_for(self, other: Self) -> bool {
        self == other && self != Self::default()
    }
}

impl Listing {
    pub fn load(file: &Path) -> Self {
        fs::read(file).ok().and_then(|bytes| Self::parse(&bytes)).unwrap_or_default()
    }

    pub fn holds(&self, path: &[u8]) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.recorded)
    }

    /// A line of text, and then for each entry its stamp, a byte of flags, its path and a zero.
    pub fn save(&self, file: &Path) -> Result<()> {
        let mut bytes = format!("{} {} {} {}\n", self.rules, self.index, self.tree, self.entries.len()).into_bytes();
        for (path, entry) in &self.entries {
            bytes.extend_from_slice(&entry.stamp.0.to_le_bytes());
            bytes.push(u8::from(entry.recorded) | entry.ignored.map_or(0, |ignored| 2 | u8::from(ignored) << 2));
            bytes.extend_from_slice(path);
            bytes.push(0);
        }
        files::write_private(file, &bytes)
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (heading, mut rest) = split_at_first(bytes, b'\n')?;
        let heading = text(heading);
        let [rules, index, tree, count] = heading.split(' ').collect::<Vec<_>>()[..] else { return None };
        let count = count.parse().ok().filter(|count| *count <= rest.len())?;
        let mut entries = Map::with_capacity_and_hasher(count, Default::default());
        for _ in 0..count {
            let (&[stamp @ .., flags], after) = rest.split_first_chunk::<9>()?;
            let (path, after) = split_at_first(after, 0)?;
            let ignored = (flags & 2 != 0).then_some(flags & 4 != 0);
            let stamp = Stamp(u64::from_le_bytes(stamp));
            entries.insert(path.to_vec(), Entry { stamp, ignored, recorded: flags & 1 != 0 });
            rest = after;
        }
        Some(Self { rules: rules.parse().ok()?, index: index.parse().ok()?, tree: tree.into(), entries })
    }
}

/// Differs once the file has been written, replaced or given another mode.
pub fn version(metadata: &Metadata) -> u64 {
    hash((identity(metadata), sys::changed_at(metadata)))
}

/// The same after a rename, a new hard link or a change of mode, but not after a write.
pub fn identity(metadata: &Metadata) -> u64 {
    hash((sys::file_number(metadata), metadata.len(), metadata.modified().ok()))
}

/// The time since 1970.
pub fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn split_at_first(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let place = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..place], &bytes[place + 1..]))
}
