//! The paths that a repository tracks. They are in a snapshot whatever the ignore rules say.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use super::index::{Index, bare, parents};
use super::listing::{Stamp, hash};
use super::repository::Repository;
use crate::error::Result;
use crate::{files, ids};

/// Those of the repository and of the repositories inside it, with the folders that hold them.
#[derive(Default)]
pub struct Tracked(HashSet<Vec<u8>>);

impl Tracked {
    /// Adds those of the repository at `prefix`. Returns a number that stands for all that is staged there.
    pub fn add(&mut self, index: &Index, repository: &Repository, prefix: &[u8]) -> Result<u64> {
        let (staged, paths) = read_cached(index, repository, prefix)?;
        self.0.reserve(paths.len() / 24);
        for path in paths.split(|&byte| byte == 0).filter(|path| !path.is_empty()) {
            let path = [prefix, path].concat();
            let path = if index.store.ignores_case() { index.store.fold_case(&path) } else { path };
            if parents(&path).last().is_some_and(|folder| !self.0.contains(folder)) {
                self.0.extend(parents(&path).map(Vec::from));
            }
            self.0.insert(path);
        }
        Ok(staged)
    }

    pub fn contains(&self, index: &Index, path: &[u8]) -> bool {
        let path = bare(path);
        self.0.contains(path) || (index.store.ignores_case() && self.0.contains(&index.store.fold_case(path)))
    }
}

/// The copy holds the stamp of the repository's index, the number for what is staged, and the paths.
fn read_cached(index: &Index, repository: &Repository, prefix: &[u8]) -> Result<(u64, Vec<u8>)> {
    let source = repository.git_dir.join("index");
    let Some(metadata) = source.metadata().ok().filter(fs::Metadata::is_file) else { return Ok((0, Vec::new())) };
    let stamp = Stamp::of(&metadata, SystemTime::now());
    let copy = index.file.with_file_name(format!("tracked-{}", ids::digest([prefix])));
    if let Some(cached) = load(&copy, stamp) {
        return Ok(cached);
    }
    // Each record is `<mode> <id> <stage>\t<path>`.
    let records = index.reading(repository)?.call(&["ls-files", "-z", "--stage"]).records()?;
    let mut paths = Vec::new();
    for record in &records {
        paths.extend_from_slice(record.splitn(2, |&byte| byte == b'\t').last().unwrap_or_default());
        paths.push(0);
    }
    let staged = if records.is_empty() { 0 } else { hash(&records) };
    files::write_private(&copy, &[&stamp.0.to_le_bytes(), &staged.to_le_bytes(), &paths[..]].concat())?;
    Ok((staged, paths))
}

fn load(copy: &Path, stamp: Stamp) -> Option<(u64, Vec<u8>)> {
    let bytes = fs::read(copy).ok()?;
    let (stamped, rest) = bytes.split_first_chunk()?;
    let (staged, paths) = rest.split_first_chunk()?;
    stamp.vouches_for(Stamp(u64::from_le_bytes(*stamped))).then(|| (u64::from_le_bytes(*staged), paths.to_vec()))
}
