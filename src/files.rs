//! File operations whose errors name the file.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::{ids, sys};

/// The file's bytes, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match sys::despite_sharing(|| fs::read(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).cannot("read", path),
    }
}

/// A JSON record whose `format` is at most `newest`, or `None` if there is no such file.
pub fn read_record<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let Some(bytes) = read_if_present(path)? else { return Ok(None) };
    // The number is read alone, since a newer format may have other fields.
    let Head { format } = serde_json::from_slice(&bytes).cannot("read", path)?;
    if !(1..=newest).contains(&format) {
        return Err("a newer dsh-baton wrote it; upgrade this one").cannot("read", path);
    }
    serde_json::from_slice(&bytes).map(Some).cannot("read", path)
}

/// Replaces a file in one step with `value` as JSON, which only the owner may read.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_private(path, &serde_json::to_vec(value).cannot("write", path)?)
}

/// Creates a folder and its missing parents, for the owner alone.
pub fn create_private_dir(path: &Path) -> Result<()> {
    sys::create_private_dir(path).cannot("create", path)
}

/// Opens a file that only the owner may read, for appending, creating it and its folder if need be.
pub fn append_private(path: &Path) -> Result<File> {
    path.parent().map_or(Ok(()), create_private_dir)?;
    sys::private_file_options().read(true).append(true).create(true).open(path).cannot("write", path)
}

/// Adds `content` to such a file.
pub fn append(path: &Path, content: &[u8]) -> Result<()> {
    append_private(path)?.write_all(content).cannot("write", path)
}

/// Replaces a file in one step with one that only the owner may read.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, |file| file.write_all(content))
}

/// Replaces a file in one step with an owner-only one that `fill` has written. On failure the old file stays.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> std::io::Result<()>) -> Result<()> {
    path.parent().map_or(Ok(()), create_private_dir)?;
    let draft = path.with_file_name(format!(".{}.tmp", ids::random(10)));
    let written = sys::private_file_options().write(true).create_new(true).open(&draft);
    let outcome =
        written.and_then(|mut file| fill(&mut file)).and_then(|()| sys::despite_sharing(|| fs::rename(&draft, path)));
    if outcome.is_err() {
        let _ = fs::remove_file(&draft);
    }
    outcome.cannot("write", path)
}

/// Removes a file, unless there is none.
pub fn remove_if_present(path: &Path) -> Result<()> {
    match sys::despite_sharing(|| fs::remove_file(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.cannot("remove", path),
    }
}

/// Waits for the exclusive lock that `path` stands for. Dropping the file, or dying, releases it.
pub fn lock(path: &Path) -> Result<File> {
    let file = append_private(path)?;
    file.lock().cannot("lock", path)?;
    Ok(file)
}

/// `join`, without the trailing slash that an empty `path` would add, and with this system's separators.
pub fn below(folder: &Path, path: &Path) -> PathBuf {
    folder.components().chain(path.components()).collect()
}

/// The real path, or the one given if that cannot be found.
pub fn real_or_given(path: &Path) -> PathBuf {
    sys::real_path(path).unwrap_or_else(|_| path.into())
}

/// The paths of what is in a folder, sorted; none if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The names in a folder, sorted; none if there is no such folder.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        outcome => outcome.cannot("list", folder)?,
    };
    let mut names: Vec<_> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_record_of_a_newer_format_is_called_newer_whatever_its_fields() {
        #[derive(Debug, Deserialize)]
        struct Record {
            name: String,
        }
        let path = std::env::temp_dir().join(format!("dsh-baton-{}.json", ids::random(10)));
        let read = |stored| {
            write_json(&path, &stored).unwrap();
            let record = read_record::<Record>(&path, 2);
            fs::remove_file(&path).unwrap();
            record
        };
        assert_eq!(read(json!({"format": 1, "name": "old"})).unwrap().unwrap().name, "old");
        assert!(read(json!({"format": 3, "names": []})).unwrap_err().message.contains("a newer dsh-baton"));
        assert!(read(json!({"format": 2, "names": []})).unwrap_err().message.contains("missing field"));
        assert!(read_record::<Record>(&path, 2).unwrap().is_none());
    }
}
