//! Dependencies that a manifest names by a path out of the checkout, such as `../tally`.
//!
//! The copy of such a project stands some folders down in a folder of its own, with a link to each sibling in the
//! place where the manifest looks for it. The sandbox keeps the siblings read-only.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::moves::normal;
use crate::sys;

pub const MANIFESTS: [&str; 8] = [
    "package.json",
    "pnpm-workspace.yaml",
    "Cargo.toml",
    "pyproject.toml",
    "requirements.txt",
    "requirements-dev.txt",
    "go.mod",
    "go.work",
];

/// The most folders that a path may go up from the checkout.
const DEEPEST: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Siblings {
    /// How many folders above the checkout the manifests reach.
    pub depth: usize,
    /// Each is in one of those folders.
    paths: BTreeSet<PathBuf>,
}

impl Siblings {
    /// Reads the manifests, which are given from the checkout's root, and those of the siblings that they name.
    pub fn find(checkout: &Path, manifests: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut siblings = Self::default();
        let mut unread: Vec<_> = manifests.into_iter().collect();
        let mut seen = BTreeSet::new();
        while let Some(manifest) = unread.pop() {
            let file = normal(&checkout.join(&manifest));
            let text = file.is_file().then(|| fs::read(&file).ok()).flatten().unwrap_or_default();
            for reference in references(&String::from_utf8_lossy(&text)) {
                let relative = normal(&manifest.with_file_name(reference));
                let depth = relative.components().take_while(|step| *step == Component::ParentDir).count();
                let target = normal(&checkout.join(&relative));
                if !(1..=DEEPEST).contains(&depth) || checkout.starts_with(&target) || !target.exists() {
                    continue;
                }
                siblings.depth = siblings.depth.max(depth);
                // The outermost folder, since a member of another workspace needs that workspace's manifest.
                let outermost = target.ancestors().take_while(|folder| !checkout.starts_with(folder)).last();
                if !target.starts_with(checkout) && seen.insert(target.clone()) {
                    siblings.paths.extend(outermost.map(PathBuf::from));
                    unread.extend(MANIFESTS.map(|name| relative.join(name)));
                }
            }
        }
        siblings
    }

    /// Makes the links around a tree that stands `depth` folders down. Says of each that it could not make why not.
    pub fn link(&self, checkout: &Path, tree: &Path) -> Vec<String> {
        let levels = || checkout.ancestors().zip(tree.ancestors());
        let mut left_out = Vec::new();
        // A path may also go out of the checkout and come back in by its name.
        for (real, copy) in levels().take(self.depth) {
            if let Err(error) = link(copy, &copy.with_file_name(real.file_name().unwrap_or_default())) {
                left_out.push(format!("Paths that leave {} and come back do not resolve: {error}.", real.display()));
            }
        }
        for path in &self.paths {
            let beside = levels().take(self.depth).find(|(real, _)| real.parent() == path.parent());
            let place = beside.map(|(_, copy)| copy.with_file_name(path.file_name().unwrap_or_default()));
            let too_far = || io::Error::other("the project did not use it when this session began");
            if let Err(error) = place.ok_or_else(too_far).and_then(|place| link(path, &place)) {
                left_out.push(format!("{} was left out: {error}.", path.display()));
            }
        }
        left_out
    }
}

/// The words of a manifest that go up a folder. A word too many costs only a link.
fn references(manifest: &str) -> impl Iterator<Item = &str> {
    let words = manifest.split(['"', '\'', '\n', '\r']).flat_map(|quoted| {
        let unprefixed = quoted.rsplit(':').next().unwrap_or(quoted);
        unprefixed.split([' ', '\t', '=', '[']).chain([unprefixed])
    });
    let paths = words.map(|word| word.trim_start_matches("./")).filter(|word| word.starts_with("../"));
    paths.map(|path| path.split('*').next().unwrap_or(path))
}

fn link(target: &Path, place: &Path) -> io::Result<()> {
    if place.symlink_metadata().is_ok() { Ok(()) } else { sys::make_link(target, place, target.is_dir()) }
}
