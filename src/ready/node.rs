//! The `node_modules` of npm, pnpm, Yarn and Bun.

use std::path::Path;

use super::Site;
use super::moves::Moves;

/// Where build tools keep what they made from the checkout's sources.
const CACHES: [&str; 4] = [".cache", ".vite", ".vite-temp", ".tmp"];

pub fn is_wanted(path: &Path) -> bool {
    !CACHES.iter().any(|cache| path.as_os_str() == *cache)
}

/// The scripts that start packages' programs, and the installers' own notes.
pub fn holds_paths(file: &Path) -> bool {
    let folder = file.parent().unwrap_or(file);
    let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    folder.ends_with(".bin") || is_hidden && folder.ends_with("node_modules")
}

pub fn relocate(site: &Site, moves: &Moves, file: &Path, text: &str) -> Option<Vec<u8>> {
    let mut moves = moves.clone();
    // pnpm refuses to add to a folder that was filled from another store than the one that it is told to use.
    if file.ends_with(".modules.yaml")
        && let Some(store) = store_in(text)
    {
        let store = Path::new(&store);
        moves.add(store, &site.cache("pnpm-store").join(store.file_name().unwrap_or_default()));
    }
    moves.text(text.as_bytes())
}

/// The `storeDir` of a `.modules.yaml`, which newer versions write as JSON. It ends in the store's version.
fn store_in(modules: &str) -> Option<String> {
    let (_, rest) = modules.split_once("storeDir")?;
    let value = rest.lines().next()?.split_once(':')?.1.trim().trim_end_matches(',');
    Some(serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches('\'').into()))
}
