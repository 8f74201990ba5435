//! Edits a file that belongs to someone else. Callers change a plain value, and only the difference is written.

mod json;
mod lock;
pub mod toml;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::lock::Lock;
use crate::error::{Context, Error, Result};
use crate::{files, sys};

const BOM: char = '\u{feff}';

/// What a file may hold without saying anything.
const SPACING: &str = "{}, \t\r\n";

pub type Object = Map<String, Value>;

pub struct Config {
    pub path: PathBuf,
    /// What the file's owner holds while it writes.
    pub lock: Option<Lock>,
}

/// A file's content before and after an edit.
pub struct Edit {
    pub before: Object,
    pub after: Object,
    old_text: Option<String>,
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }
}

impl Config {
    /// The content; a missing or empty file has none.
    pub fn read(&self) -> Result<Object> {
        Ok(self.plan(|_| Ok(()))?.before)
    }

    /// What `change` would do. It gives the cause if the content is not of a shape that it can change.
    pub fn plan(&self, change: impl Fn(&mut Object) -> Outcome<()>) -> Result<Edit> {
        let bytes = files::read_if_present(&self.path)?;
        let old_text =
            bytes.map(String::from_utf8).transpose().map_err(|_| self.refusal("it is not saved as UTF-8"))?;
        let before = self.parse(old_text.as_deref().unwrap_or_default()).map_err(|cause| self.refusal(&cause))?;
        let mut after = before.clone();
        change(&mut after).map_err(|cause| self.refusal(&cause))?;
        Ok(Edit { before, after, old_text })
    }

    /// Makes the change. With `back_up`, the file is first copied, unless an earlier copy exists.
    pub fn apply(&self, back_up: bool, change: impl Fn(&mut Object) -> Outcome<()>) -> Result<Edit> {
        self.path.parent().map_or(Ok(()), files::create_private_dir)?;
        let _held = self.lock.map(|lock| lock.take(&self.path)).transpose()?;
        let edit = self.plan(change)?;
        if edit.is_empty() {
            return Ok(edit);
        }
        let text = self.rewrite(&edit).map_err(|cause| self.refusal(&cause))?;
        let target = self.target();
        let permissions = fs::metadata(&target).map(|metadata| metadata.permissions()).ok();
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(self.refusal("it is read-only"));
        }
        if let Some(old_text) = edit.old_text.as_ref().filter(|_| back_up && !self.backup().exists()) {
            files::write_private(&self.backup(), old_text.as_bytes())?;
        }
        files::replace(&target, |file| {
            file.write_all(text.as_bytes())?;
            permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
            file.sync_all()
        })?;
        Ok(edit)
    }

    /// The file as it was before its first edit. It lies beside a link, so as to stay out of a dotfiles repository.
    pub fn backup(&self) -> PathBuf {
        with_suffix(&self.path, ".bak-dsh-baton")
    }

    /// The backup's content, if there is one.
    pub fn original(&self) -> Option<Object> {
        self.parse(&fs::read_to_string(self.backup()).ok()?).ok()
    }

    /// After an undo, deletes what holds nothing of the user's: a backup equal to the file, or an empty file of ours.
    pub fn tidy(&self) -> Result<()> {
        let Some(now) = files::read_if_present(&self.path)? else { return Ok(()) };
        let is_blank = now.iter().all(|byte| SPACING.as_bytes().contains(byte));
        match files::read_if_present(&self.backup())? {
            Some(original) if original == now => fs::remove_file(self.backup()).cannot("remove", &self.backup()),
            None if is_blank && !self.path.is_symlink() => fs::remove_file(&self.path).cannot("remove", &self.path),
            _ => Ok(()),
        }
    }

    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "toml")
    }

    fn parse(&self, text: &str) -> Outcome<Object> {
        let text = text.trim_start_matches(BOM);
        if self.is_toml() { toml::parse(text) } else { json::parse(text) }
    }

    fn rewrite(&self, edit: &Edit) -> Outcome<String> {
        let old = edit.old_text.as_deref().unwrap_or_default();
        let body = old.trim_start_matches(BOM);
        let rewrite = if self.is_toml() { toml::rewrite } else { json::rewrite };
        let text = old[..old.len() - body.len()].to_owned() + &rewrite(body, &edit.before, &edit.after)?;
        let is_right = self.parse(&text).is_ok_and(|content| content == edit.after);
        if !is_right {
            return Err("its layout cannot be edited safely".into());
        }
        // An edit that leads back to the backup also undoes the spacing that came with the first one.
        let words = |text: &str| text.replace(|character| SPACING.contains(character), "");
        let is_undone = |first: &String| words(first) == words(&text) && self.parse(first).as_ref() == Ok(&edit.after);
        Ok(fs::read_to_string(self.backup()).ok().filter(is_undone).unwrap_or(text))
    }

    /// The file behind any link, whether or not it exists yet.
    fn target(&self) -> PathBuf {
        let dangling = |_| fs::read_link(&self.path).map(|target| self.path.with_file_name("").join(target));
        sys::real_path(&self.path).or_else(dangling).unwrap_or_else(|_| self.path.clone())
    }

    fn refusal(&self, cause: &str) -> Error {
        let path = self.path.display();
        Error::failed(format!("left {path} alone: {cause}. Correct that, then run `dsh-baton setup` again"))
    }
}

/// A failure is a cause alone; [`Config`] adds the file and the next step.
pub type Outcome<T> = std::result::Result<T, String>;

/// The object at `path`, made if it is missing or null.
pub fn object_at<'a>(root: &'a mut Object, path: &[&str]) -> Outcome<&'a mut Object> {
    path.iter().try_fold(root, |parent, key| {
        slot(parent, key, Object::new().into())
            .as_object_mut()
            .ok_or_else(|| format!("`{key}` is not a table of names"))
    })
}

/// Adds to the list `key` whichever of `names` it lacks.
pub fn add_to_list(parent: &mut Object, key: &str, names: &[impl AsRef<str>]) -> Outcome<()> {
    let list = slot(parent, key, Value::Array(Vec::new())).as_array_mut().ok_or(format!("`{key}` is not a list"))?;
    for name in names.iter().map(AsRef::as_ref) {
        if !list.iter().any(|item| item == name) {
            list.push(name.into());
        }
    }
    Ok(())
}

/// The value at `path`, if there is one.
pub fn value_at<'a>(root: &'a Object, path: &[&str]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(root.get(*first)?, |parent, key| parent.get(key))
}

fn slot<'a>(parent: &'a mut Object, key: &str, empty: Value) -> &'a mut Value {
    let value = parent.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = empty;
    }
    value
}

/// How to get from one list to the other: the places to drop, last first, and the items to append.
fn list_difference<'a>(before: &[Value], after: &'a [Value]) -> (Vec<usize>, &'a [Value]) {
    let (mut dropped, mut rest) = (Vec::new(), after);
    for (place, item) in before.iter().enumerate() {
        if rest.first() == Some(item) { rest = &rest[1..] } else { dropped.insert(0, place) }
    }
    (dropped, rest)
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
