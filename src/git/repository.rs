//! A repository that is not ours. It is only read, and only by commands that load no object and no index, so that
//! nothing in its configuration has an occasion to run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::command::{Git, text};
use crate::error::{Context, Result};
use crate::{files, sys};

/// The settings that decide which files count and how they are read. None of them names a command.
const HONOURED: &str = "^(core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|\
                        attributesfile)|extensions\\.objectformat)$";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// Holds this working tree's `HEAD` and index.
    pub git_dir: PathBuf,
    /// Holds the objects, refs and configuration that linked worktrees share.
    pub common_dir: PathBuf,
}

impl Repository {
    /// The innermost repository whose working tree holds `folder`, a real path.
    pub fn holding(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at).filter(|found| !folder.starts_with(found.root.join(".git")))
    }

    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = sys::real_path(&pointer(&dot_git, b"gitdir: ").unwrap_or(dot_git)).ok()?;
        let common_dir = sys::real_path(&pointer(&git_dir.join("commondir"), b"").unwrap_or(git_dir.clone())).ok()?;
        let whole = git_dir.join("HEAD").is_file() && common_dir.join("objects").is_dir();
        whole.then(|| Self { root: root.into(), git_dir, common_dir })
    }

    /// The honoured settings, from the system's, the user's and the repository's configuration.
    pub fn config(&self, git: &Git) -> Result<BTreeMap<String, String>> {
        let records = self.reader(git).call(&["config", "-z", "--get-regexp", HONOURED]).may_say_no().records()?;
        let setting = |record: String| {
            let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
            (key.into(), value.into())
        };
        Ok(records.iter().map(|record| setting(text(record))).collect())
    }

    /// The commit that is checked out, unless there is none yet.
    pub fn head(&self, git: &Git) -> Result<Option<String>> {
        let commit = self.reader(git).call(&["rev-parse", "--quiet", "--verify", "HEAD"]).may_say_no().line()?;
        Ok(Some(commit).filter(|commit| !commit.is_empty()))
    }

    /// The branch that is checked out, unless `HEAD` is detached.
    pub fn branch(&self, git: &Git) -> Result<Option<String>> {
        let name = self.reader(git).call(&["symbolic-ref", "--quiet", "HEAD"]).may_say_no().line()?;
        Ok(name.strip_prefix("refs/heads/").map(String::from))
    }

    /// The refs under these prefixes, as the lines of a `packed-refs` file.
    pub fn refs(&self, git: &Git, prefixes: &[&str]) -> Result<Vec<u8>> {
        self.reader(git).call(&[&["for-each-ref", "--format=%(objectname) %(refname)"], prefixes].concat()).bytes()
    }

    /// Brings `target`'s copies of some shared files, such as `info/exclude`, up to date.
    pub fn copy_files(&self, names: &[&str], target: &Path) -> Result<()> {
        names.iter().try_for_each(|name| self.copy_file(name, b"", target))
    }

    /// The same for one file, whose copy has `ending` added.
    pub fn copy_file(&self, name: &str, ending: &[u8], target: &Path) -> Result<()> {
        let (source, copy) = (self.common_dir.join(name), target.join(name));
        let mut content = if source.is_file() { fs::read(&source).cannot("read", &source)? } else { Vec::new() };
        content.extend_from_slice(ending);
        if content != files::read_if_present(&copy)?.unwrap_or_default() {
            files::write_private(&copy, &content)?;
        }
        Ok(())
    }

    pub fn reader(&self, git: &Git) -> Git {
        git.clone().with("GIT_DIR", &self.git_dir)
    }
}

/// The path that a one-line file names after `prefix`.
fn pointer(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let content = file.is_file().then(|| fs::read(file))?.ok()?;
    Some(file.parent()?.join(sys::path_from_bytes(content.strip_prefix(prefix)?.trim_ascii_end())))
}
