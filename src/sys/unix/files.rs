//! Files that are the owner's alone, and files that several processes use.

use std::fs::{DirBuilder, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Creates a folder and its missing parents, for the owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub fn private_file_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// When the file last changed in any way. Unlike its time of modification, a program cannot set this back.
pub fn changed_at(metadata: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

/// Tells a file from another that has taken its place.
pub fn file_number(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Less than its length for a sparse file.
pub fn bytes_on_disk(metadata: &Metadata) -> u64 {
    metadata.blocks() * 512
}

/// Reads or renames a file that another process may have open at that moment. Here that is no obstacle.
pub fn despite_sharing<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    operation()
}
