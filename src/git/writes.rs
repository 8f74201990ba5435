//! The log of what we ourselves wrote in a folder, by which a run at work there is not credited with a merge.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::index::Index;
use super::merge::{CHECKOUT, TASK, apply_to_index, edits_between, three_way};
use super::paths::Paths;
use super::store::quoted;
use crate::error::{Context, Result};
use crate::{files, sys};

#[derive(Deserialize, Serialize)]
struct Written {
    store: PathBuf,
    before: String,
    after: String,
}

impl Index<'_> {
    /// Notes that we have just turned the folder's files from one tree into another.
    pub fn note_write(&self, before: &str, after: &str) -> Result<()> {
        let file = self.log();
        let written = Written { store: self.store.path.clone(), before: before.into(), after: after.into() };
        // The newline comes first, to end any line that a full disk tore.
        let line = format!("\n{}", serde_json::to_string(&written).cannot("write", &file)?);
        files::append(&file, line.as_bytes())
    }

    /// Where the log ends now.
    pub fn writes_so_far(&self) -> u64 {
        self.log().metadata().map_or(0, |log| log.len())
    }

    /// Adds to `tree` what we have written since the log ended at `place`. Where that cannot be told apart from other
    /// changes to a file, the file stays as it is in `tree`, and is named.
    pub fn with_writes_since(&self, place: u64, tree: &str) -> Result<(String, Paths)> {
        let (mut tree, mut mixed) = (tree.to_owned(), Paths::new());
        if place >= self.writes_so_far() {
            return Ok((tree, mixed));
        }
        let log = fs::read(self.log()).cannot("read", &self.log())?;
        for line in log[place as usize..].split(|&byte| byte == b'\n') {
            let Ok(written) = serde_json::from_slice::<Written>(line) else { continue };
            tree = self.with_write(&written, &tree, &mut mixed)?;
        }
        Ok((tree, mixed))
    }

    fn with_write(&self, written: &Written, tree: &str, mixed: &mut Paths) -> Result<String> {
        let draft = self.file.with_extension("rebased");
        let _ = fs::remove_file(self.file.with_extension("rebased.lock"));
        let objects = sys::path_from_bytes(&quoted(&written.store.join("objects")));
        let git = self.git.clone().with("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects).with("GIT_INDEX_FILE", &draft);
        let merged = three_way(&git, self.store, &written.before, [(TASK, tree), (CHECKOUT, &written.after)])?;
        let conflicts: Paths = merged.conflicts.into_iter().map(|conflict| conflict.path.into_bytes()).collect();
        let scope = self.store.scope(&self.repository.root);
        let mut edits = edits_between(&git, tree, &merged.tree)?;
        edits.retain(|edit| edit.path.starts_with(&scope) && !conflicts.contains(&edit.path));
        mixed.extend(conflicts);
        let versions: Vec<_> = edits.iter().filter_map(|edit| Some(edit.new.as_ref()?.id.clone())).collect();
        self.store.keep_objects(&git, &versions)?;
        git.call(&["read-tree", tree]).run()?;
        apply_to_index(&git, &edits)?;
        let tree = self.store.write_tree(&git)?;
        fs::remove_file(&draft).cannot("remove", &draft)?;
        Ok(tree)
    }

    fn log(&self) -> PathBuf {
        self.store.shared_file(&self.repository.root, "writes")
    }
}
