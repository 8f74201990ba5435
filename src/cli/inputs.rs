//! What a send takes from files and stdin such as its message, schema and attachments.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::args::absolute;
use super::output;
use crate::error::{Code, Context, Error, Result};
use crate::ops::MAX_ATTACHMENT_BYTES;
use crate::settings::Settings;
use crate::{files, ids, sys};

/// Well above what the plugin takes, which counts a schema without its spaces and comments.
const MAX_JSON_BYTES: usize = 1 << 20;

/// A file's text, read just far enough past `limit` for the caller to refuse it.
pub fn text_file(path: &Path, limit: usize) -> Result<String> {
    let file = File::open(path).cannot("read", path).map_err(|error| Error::usage(error.message))?;
    text(file, path, limit)
}

/// The same for any source, which is called `name` in errors.
pub fn text(source: impl Read, name: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    source
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .cannot("read", name)
        .map_err(|error| Error::usage(error.message))?;
    if bytes.len() > limit {
        return Ok(String::from_utf8_lossy(&bytes).into());
    }
    String::from_utf8(bytes)
        .map_err(|cause| Error::usage(format!("{} is not UTF-8 text ({cause}); save it as UTF-8", name.display())))
}

/// The JSON in a file, which may have comments.
pub fn json_file(path: &Path) -> Result<Value> {
    let text = text_file(path, MAX_JSON_BYTES)?;
    if text.len() > MAX_JSON_BYTES {
        return Err(Error::new(Code::TooLarge, format!("{} is larger than 1 MiB; give a smaller one", path.display())));
    }
    let root = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default())
        .map_err(|cause| Error::usage(format!("{} is not JSON: {cause}", path.display())))?;
    Ok(root.to_serde_value().unwrap_or_default())
}

/// Copies of the attachments that only this process can read, such as stdin. Keep it until the send has returned.
pub struct Spool(PathBuf);

impl Spool {
    pub fn new(settings: &Settings) -> Self {
        // Pruning clears this folder, should the process be killed.
        Self(settings.home.join("tickets").join(ids::random(16)))
    }

    /// Turns each path as it was typed into one that Harness can open.
    pub fn resolve(&self, attachments: &mut [PathBuf]) -> Result<()> {
        for (place, path) in attachments.iter_mut().enumerate() {
            *path = if path.as_os_str() == "-" {
                self.keep(place, "stdin".as_ref(), io::stdin())?
            } else if is_stream(path) {
                self.keep(place, path, File::open(&path).cannot("read", path)?)?
            } else {
                absolute(path.as_os_str())?
            };
        }
        Ok(())
    }

    fn keep(&self, place: usize, name: &Path, source: impl Read) -> Result<PathBuf> {
        let copy = self.0.join(place.to_string()).join(name.file_name().unwrap_or_default());
        let mut limited = source.take(MAX_ATTACHMENT_BYTES + 1);
        io::copy(&mut limited, &mut files::append_private(&copy)?).cannot("copy", name)?;
        if limited.limit() == 0 {
            let fix = "save it to a file, and name that in the message";
            return Err(Error::new(Code::TooLarge, format!("{} is longer than 100 MiB; {fix}", name.display())));
        }
        Ok(copy)
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        // Most sends never make the folder.
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Whether an attachment would use stdin up.
pub fn is_stdin(path: &Path) -> bool {
    ["-", "/dev/stdin", "/dev/fd/0"].iter().any(|name| path.as_os_str() == *name)
}

/// Stdin is never read unasked, since it may be the list of a `while read` loop.
pub fn note_unread_stdin() {
    if sys::stdin_may_hold_data() {
        output::note("stdin was not sent; `--attach -` sends it as a file, and `</dev/null` silences this note");
    }
}

/// A pipe, as `<(command)` gives, or a path that means something else in another process.
fn is_stream(path: &Path) -> bool {
    let is_own = path.starts_with("/dev") || path.starts_with("/proc");
    path.metadata().is_ok_and(|found| !found.is_dir() && (is_own || !found.is_file()))
}
