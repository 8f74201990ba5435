//! What a file that replaces another has to take over from it. Here a file has the access list of its folder.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

pub fn mode_of(_metadata: &Metadata) -> Option<u32> {
    None
}

pub fn set_mode(_file: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn copy_owner(_original: &Metadata, _file: &Path) {}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_data()
}
