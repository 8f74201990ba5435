//! Copies of files, and links.

use std::io;
use std::path::Path;

pub use system::*;

/// Makes a link at `place`. On Windows it matters whether that is to a folder, which may not be there yet.
pub fn make_link(target: &Path, place: &Path, _to_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

pub fn is_link_to_folder(link: &Path) -> bool {
    link.is_dir()
}

/// The folder of a Python environment that holds its programs.
pub const ENVIRONMENT_PROGRAMS: &str = "bin";

/// Whether two spellings of a path are the same to the programs of this system.
pub fn is_same_path(one: &[u8], other: &[u8]) -> bool {
    one == other
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    use std::path::Path;

    /// Makes a new file with the content, mode and time of another. It is a clone where the file system can make one.
    pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
        let mut original = File::open(from)?;
        let metadata = original.metadata()?;
        let mut copy = File::options().write(true).create_new(true).mode(metadata.mode() & 0o777).open(to)?;
        // This is `copy_file_range`, which clones.
        io::copy(&mut original, &mut copy)?;
        copy.set_modified(metadata.modified()?)
    }

    /// Makes a new file that shares another's blocks until either changes, or fails.
    pub fn clone_file(from: &Path, to: &Path) -> io::Result<()> {
        let (original, copy) = (File::open(from)?, File::create_new(to)?);
        // SAFETY: both files are open, and the call touches no memory.
        match unsafe { libc::ioctl(copy.as_raw_fd(), libc::FICLONE, original.as_raw_fd()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(target_os = "macos")]
mod system {
    use std::ffi::CString;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::{fs, io};

    pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
        if clone_file(from, to).is_ok() {
            return Ok(());
        }
        fs::copy(from, to)?;
        fs::File::open(to)?.set_modified(from.metadata()?.modified()?)
    }

    pub fn clone_file(from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (CString::new(from.as_os_str().as_bytes())?, CString::new(to.as_os_str().as_bytes())?);
        // SAFETY: both texts end in a zero.
        match unsafe { libc::clonefile(from.as_ptr(), to.as_ptr(), 0) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
