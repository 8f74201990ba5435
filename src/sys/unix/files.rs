//! Files that are the owner's alone, and files that several processes use.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// Creates a folder and its missing parents, for the owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// Reads or renames a file that another process may have open at that moment. Here that is no obstacle.
pub fn despite_sharing<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    operation()
}
