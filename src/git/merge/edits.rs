//! The difference between two trees, file by file.

use crate::error::Result;
use crate::git::command::{Git, text};

/// What becomes of one path. `None` means that no file is there.
#[derive(Clone)]
pub struct Edit {
    pub path: Vec<u8>,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// A file or link in a tree.
#[derive(Clone, PartialEq)]
pub struct Version {
    pub mode: String,
    pub id: String,
}

impl Edit {
    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), old: self.new.clone(), new: self.old.clone() }
    }
}

impl Version {
    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }
}

/// A rename is a deletion and an addition.
pub fn edits_between(git: &Git, old_tree: &str, new_tree: &str) -> Result<Vec<Edit>> {
    if old_tree == new_tree {
        return Ok(Vec::new());
    }
    let records = git.call(&["diff-tree", "-r", "-z", old_tree, new_tree]).records()?;
    let version = |mode: &str, id: &str| (mode != "000000").then(|| Version { mode: mode.into(), id: id.into() });
    // Each is `:<old mode> <new mode> <old id> <new id> <letter>`, and then the path.
    let edit = |pair: &[Vec<u8>]| {
        let header = text(&pair[0][1..]);
        let [old_mode, new_mode, old_id, new_id, _] = header.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Edit { path: pair[1].clone(), old: version(old_mode, old_id), new: version(new_mode, new_id) })
    };
    Ok(records.chunks_exact(2).filter_map(edit).collect())
}

/// Makes these edits in the index that `git` is set to use.
pub fn apply_to_index<'a>(git: &Git, edits: impl IntoIterator<Item = &'a Edit>) -> Result<()> {
    let line = |edit: &Edit| {
        let entry = match (&edit.new, &edit.old) {
            (Some(new), _) => format!("{} {}\t", new.mode, new.id),
            (None, old) => format!("0 {}\t", old.as_ref().map_or("", |old| &old.id)),
        };
        [entry.as_bytes(), &edit.path].concat()
    };
    git.call(&["update-index", "-z", "--index-info"]).input(edits.into_iter().map(line), 0).run()
}
