//! The server's end of a Unix socket.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use super::stream::{is_reachable, with_address};
use super::{Stream, create_private_dir};

pub struct Listener(UnixListener);

impl Listener {
    /// Listens at a new address, which is also returned. It is `name` in `folder` if the system allows that, and
    /// otherwise has `family` in it. `name` must never be used again.
    pub fn bind(folder: &Path, family: &str, name: &str) -> io::Result<(Self, PathBuf)> {
        let file = format!("{name}.sock");
        let mut path = folder.join(&file);
        if !is_reachable(&path) {
            path = short_folder(family)?.join(file);
        }
        let listener = with_address(&path, |address| UnixListener::bind(address))?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok((Self(listener), path))
    }

    /// Waits for the next client.
    pub fn accept(&mut self) -> io::Result<Stream> {
        let (stream, _) = self.0.accept()?;
        Ok(Stream(stream))
    }
}

/// A folder under `/tmp` that is this user's alone.
fn short_folder(family: &str) -> io::Result<PathBuf> {
    // SAFETY: the call touches no memory.
    let user = unsafe { libc::geteuid() };
    let folder = PathBuf::from(format!("/tmp/{family}-{user}"));
    create_private_dir(&folder)?;
    let found = fs::symlink_metadata(&folder)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not yours alone; remove it", folder.display())));
    }
    Ok(folder)
}
