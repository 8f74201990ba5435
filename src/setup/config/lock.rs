//! The locks that other programs take on their own files. Each is something at `<file>.lock`.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use crate::error::{Context, Error, Result};

/// Claude Code takes over a folder that has not been touched for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(15);
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    /// Claude Code's: an empty folder.
    Folder,
    /// Harness's: a file that holds the writer's process id.
    PidFile,
}

/// Releases the lock when dropped.
pub struct Held(Lock, PathBuf);

impl Lock {
    pub fn take(self, file: &Path) -> Result<Held> {
        let path = super::with_suffix(file, ".lock");
        let limit = Instant::now() + TIMEOUT;
        while Instant::now() < limit {
            match self.create(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => return outcome.cannot("create", &path).map(|()| Held(self, path)),
            }
            let age =
                fs::metadata(&path).and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
            if self == Self::Folder && age > Some(ABANDONED_AFTER) {
                let _ = fs::remove_dir(&path);
            }
            thread::sleep(Duration::from_millis(20));
        }
        Err(Error::failed(format!(
            "another program is writing {}; try again, or delete {} if that program has quit",
            file.display(),
            path.display()
        )))
    }

    fn create(self, path: &Path) -> io::Result<()> {
        match self {
            Self::Folder => fs::create_dir(path),
            Self::PidFile => fs::File::create_new(path)?.write_all(format!("{}\n", process::id()).as_bytes()),
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let _ = if self.0 == Lock::Folder { fs::remove_dir(&self.1) } else { fs::remove_file(&self.1) };
    }
}
