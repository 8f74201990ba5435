//! The paths that a repository tracks. They are in a snapshot whatever the ignore rules say.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::hash::{Map, hash};
use super::index::Index;
use super::listing::{self, Stamp};
use super::paths::{bare, parents, path_in};
use super::repository::Repository;
use crate::error::Result;
use crate::{files, ids};

/// The hashes of the paths, and of the folders that hold them, in the repository and in those inside it.
#[derive(Default)]
pub struct Tracked(Map<u64, ()>);

impl Tracked {
    /// Adds those of the repository at `prefix`. Returns a number that stands for all that is staged there.
    pub fn add(&mut self, index: &Index, repository: &Repository, prefix: &[u8]) -> Result<u64> {
        let source = repository.git_dir.join("index");
        let Some(metadata) = source.metadata().ok().filter(fs::Metadata::is_file) else { return Ok(0) };
        let stamp = Stamp::of(&metadata, listing::now());
        let name = ids::digest([prefix, &[index.ignores_case.into()]]);
        let cache = index.file.with_file_name(format!("tracked-{name}"));
        let numbers = match load(&cache, stamp) {
            Some(numbers) => numbers,
            None => {
                let numbers = read(index, repository, prefix)?;
                let bytes: Vec<_> = [stamp.0].iter().chain(&numbers).flat_map(|number| number.to_le_bytes()).collect();
                files::write_private(&cache, &bytes)?;
                numbers
            }
        };
        self.0.extend(numbers.iter().skip(1).map(|path| (*path, ())));
        Ok(numbers.first().copied().unwrap_or_default())
    }

    pub fn contains(&self, index: &Index, path: &[u8]) -> bool {
        self.0.contains_key(&key(index, bare(path)))
    }
}

/// The number for what is staged, and then the hashes.
fn read(index: &Index, repository: &Repository, prefix: &[u8]) -> Result<Vec<u64>> {
    // Each record is `<mode> <id> <stage>\t<path>`.
    let records = index.reading(repository)?.call(&["ls-files", "-z", "--stage"]).records()?;
    let mut keys = BTreeSet::new();
    for record in &records {
        let path = [prefix, path_in(record)].concat();
        keys.extend(parents(&path).chain([&path[..]]).map(|path| key(index, path)));
    }
    let staged = if records.is_empty() { 0 } else { hash(&records) };
    Ok([staged].into_iter().chain(keys).collect())
}

fn load(cache: &Path, stamp: Stamp) -> Option<Vec<u64>> {
    let bytes = fs::read(cache).ok()?;
    let mut numbers = bytes.as_chunks().0.iter().map(|number| u64::from_le_bytes(*number));
    stamp.vouches_for(Stamp(numbers.next()?)).then(|| numbers.collect())
}

fn key(index: &Index, path: &[u8]) -> u64 {
    if index.ignores_case { hash(&index.store.fold_case(path)[..]) } else { hash(path) }
}
