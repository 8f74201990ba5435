//! Attachments, before the send. The plugin checks them too, but a mistake should not have to start a Harness.

use std::path::{Path, PathBuf};

use crate::error::{Code, Context, Error, Result};

pub const MAX_ATTACHMENT_BYTES: u64 = 100 << 20;

pub fn check(attachments: &[PathBuf]) -> Result<()> {
    attachments.iter().try_for_each(|path| check_one(path))
}

fn check_one(path: &Path) -> Result<()> {
    let shown = path.display();
    if !path.is_absolute() || path.to_str().is_none() {
        return Err(Error::usage(format!("cannot attach {shown}; give each file's absolute path, in UTF-8")));
    }
    let found = path.metadata().cannot("attach", path).map_err(|error| Error::usage(error.message))?;
    if !found.is_file() {
        return Err(Error::usage(format!("{shown} is not a file; attach files, or name it in the message")));
    }
    if found.len() > MAX_ATTACHMENT_BYTES {
        let message = format!("{shown} is larger than 100 MiB; name it in the message instead");
        return Err(Error::new(Code::TooLarge, message));
    }
    Ok(())
}
