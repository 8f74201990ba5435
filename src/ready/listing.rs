//! Listing a large folder quickly, and telling whether it has changed.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;
use std::{io, panic, thread};

use crate::ids;

#[derive(Debug, PartialEq)]
pub struct Entry {
    /// From the top of the listing, which itself has the empty path.
    pub path: PathBuf,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Folder,
    File { size: u64, modified: SystemTime },
    Link { modified: SystemTime },
}

/// Says which paths, from the top of a listing, belong in it.
pub type Filter<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// `top` and what `wanted` takes of all below it, each folder before its contents. Links are not followed, and
/// sockets and pipes are passed over. Stops early, with more than `limit` entries, if there are that many.
pub fn list(top: &Path, wanted: Filter, limit: usize) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::from_iter(entry(PathBuf::new(), &top.symlink_metadata()?)?);
    let mut done = 0;
    while done < entries.len() && entries.len() <= limit {
        let folders: Vec<_> = entries[done..].iter().filter(|entry| entry.shape == Shape::Folder).collect();
        let contents = in_parallel(&folders, |folder| read(top, &folder.path, wanted))?;
        done = entries.len();
        entries.extend(contents.into_iter().flatten());
    }
    Ok(entries)
}

/// A short text that changes whenever anything at or under `top` does.
pub fn stamp(top: &Path) -> String {
    let entries = list(top, &|_| true, usize::MAX).unwrap_or_default();
    ids::digest(entries.iter().map(|entry| {
        let (size, modified) = match entry.shape {
            Shape::Folder => (0, SystemTime::UNIX_EPOCH),
            Shape::File { size, modified } => (size, modified),
            Shape::Link { modified } => (0, modified),
        };
        let time = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        format!("{size} {time} {}", entry.path.display())
    }))
}

/// Does `work` for each item on several threads, and gives the results in order. Neighbours go to the same thread,
/// since threads that write in one folder wait for each other.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> io::Result<R> + Sync) -> io::Result<Vec<R>> {
    let shares: Vec<_> = items.chunks(32).collect();
    let next = AtomicUsize::new(0);
    let take_shares = || {
        let mut done = Vec::new();
        loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(share) = shares.get(place) else { return Ok(done) };
            match share.iter().map(&work).collect::<io::Result<Vec<_>>>() {
                Ok(results) => done.push((place, results)),
                Err(error) => {
                    next.store(shares.len(), Ordering::Relaxed);
                    return Err(error);
                }
            }
        }
    };
    let threads = thread::available_parallelism().map_or(4, usize::from).clamp(4, 8).min(shares.len());
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(take_shares)).collect();
        let mut done = take_shares()?;
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|fault| panic::resume_unwind(fault))?);
        }
        io::Result::Ok(done)
    })?;
    done.sort_by_key(|(place, _)| *place);
    Ok(done.into_iter().flat_map(|(_, results)| results).collect())
}

fn read(top: &Path, folder: &Path, wanted: Filter) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in fs::read_dir(top.join(folder))? {
        let found = found?;
        let path = folder.join(found.file_name());
        if wanted(&path) {
            entries.extend(entry(path, &found.metadata()?)?);
        }
    }
    entries.sort_unstable_by(|one, other| one.path.as_os_str().cmp(other.path.as_os_str()));
    Ok(entries)
}

fn entry(path: PathBuf, metadata: &Metadata) -> io::Result<Option<Entry>> {
    let modified = metadata.modified()?;
    let shape = if metadata.is_symlink() {
        Shape::Link { modified }
    } else if metadata.is_dir() {
        Shape::Folder
    } else if metadata.is_file() {
        Shape::File { size: metadata.len(), modified }
    } else {
        return Ok(None);
    };
    Ok(Some(Entry { path, shape }))
}
