//! The plugin and the engine's patches, as built into the binary.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use crate::error::Result;
use crate::files;

/// Changes whenever any embedded file does.
pub const DIGEST: &str = env!("EMBEDDED_DIGEST");

/// Each file's path in the repository, with `/` as the separator, and its place in `CONTENTS`.
const FILES: &[(&str, Range<usize>)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

static CONTENTS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let packed = include_bytes!(concat!(env!("OUT_DIR"), "/embedded.deflate"));
    miniz_oxide::inflate::decompress_to_vec(packed).expect("the build script packed it")
});

/// The files under the repository's `folder`, by their paths inside it.
pub fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let inside = move |path: &'static str| path.strip_prefix(folder)?.strip_prefix('/');
    FILES.iter().filter_map(move |(path, place)| Some((inside(path)?, &CONTENTS[place.clone()])))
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
