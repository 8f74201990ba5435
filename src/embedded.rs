//! The plugin and the engine's patches, as built into the binary.

use std::fs;
use std::path::Path;

use crate::error::Result;
use crate::files;

/// Changes whenever any embedded file does.
pub const DIGEST: &str = env!("EMBEDDED_DIGEST");

/// Each file's path in the repository, with `/` as the separator, and its content.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The files under the repository's `folder`, by their paths inside it.
pub fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(move |(path, content)| Some((path.strip_prefix(folder)?.strip_prefix('/')?, *content)))
}

/// Whether `target` holds the repository's `folder` as [`unpack`] would leave it.
pub fn is_unpacked(folder: &str, target: &Path) -> bool {
    under(folder).all(|(name, content)| fs::read(target.join(name)).is_ok_and(|now| now == content))
}

/// Writes the repository's `folder` to `target`, leaving files that are already right untouched.
pub fn unpack(folder: &str, target: &Path) -> Result<()> {
    for (name, content) in under(folder) {
        let path = target.join(name);
        if files::read_if_present(&path)?.as_deref() != Some(content) {
            files::write_private(&path, content)?;
        }
    }
    Ok(())
}
