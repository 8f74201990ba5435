//! Our own index of a working tree, and how it is brought up to date.
//!
//! It starts as a copy of the user's, for the sake of the stat cache, and is kept between snapshots so that untracked
//! files are hashed once too. It lists plain files and links only: a nested repository counts as a folder of files.
//! `git add -A` would be shorter, but it runs `git status` in each submodule, under that submodule's configuration.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::repository::Repository;
use super::store::{Store, copy_index};
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, ids, sys};

/// Paths as git prints them: from the root, with forward slashes.
pub type Paths = BTreeSet<Vec<u8>>;

/// The index, held exclusively.
pub struct Index<'a> {
    pub git: Git,
    pub file: PathBuf,
    store: &'a Store,
    repository: &'a Repository,
    _lock: File,
}

/// The files of a working tree at one moment.
pub struct Capture {
    pub tree: String,
    pub unreadable: Paths,
}

/// The entries of an index, with those that do not simply stand for the bytes of a file.
#[derive(Default)]
pub struct Entries {
    pub all: Paths,
    pub submodules: Paths,
    /// Marked skip-worktree, as by a sparse checkout.
    pub skipped: Paths,
    /// Marked assume-unchanged, or in conflict.
    pub unchecked: Paths,
    /// Stored as the output of a filter, such as LFS.
    pub filtered: Paths,
}

impl<'a> Index<'a> {
    pub fn lock(settings: &Settings, store: &'a Store, repository: &'a Repository) -> Result<Self> {
        let root = &repository.root;
        if !sys::real_path(root).is_ok_and(|real| real == *root) {
            return Err(Error::failed(format!("{} has been moved or deleted; put it back first", root.display())));
        }
        let folder = store.index_folder(root);
        let file = folder.join("index");
        let git = store.git(settings, root)?.with("GIT_INDEX_FILE", &file);
        let lock = files::lock(&folder.join("lock"))?;
        // A git that was killed leaves its own lock behind.
        let _ = fs::remove_file(folder.join("index.lock"));
        Ok(Self { git, file, store, repository, _lock: lock })
    }

    /// Records every file that is tracked, not ignored, or in the tree `earlier`: a file does not count as deleted
    /// just because it has become ignored.
    pub fn capture(&self, earlier: Option<&str>) -> Result<Capture> {
        // A file may change under git's hands, and the user's collector may have taken an object that we borrowed.
        self.update(earlier).or_else(|_| {
            let _ = fs::remove_file(&self.file);
            self.update(earlier)
        })
    }

    /// Git for reading the repository's own index.
    pub fn theirs(&self) -> Result<Git> {
        // Git looks for the other half of a split index in its own folder.
        for entry in fs::read_dir(&self.repository.git_dir).into_iter().flatten().flatten() {
            let copy = self.store.path.join(entry.file_name());
            let is_half = entry.file_name().as_encoded_bytes().starts_with(b"sharedindex.");
            if is_half && entry.path().is_file() && !copy.exists() {
                copy_index(&entry.path(), &copy)?;
            }
        }
        let index = self.their_file().unwrap_or_else(|| self.file.with_extension("none"));
        Ok(self.git.clone().with("GIT_INDEX_FILE", index))
    }

    fn their_file(&self) -> Option<PathBuf> {
        Some(self.repository.git_dir.join("index")).filter(|index| index.is_file())
    }

    fn update(&self, earlier: Option<&str>) -> Result<Capture> {
        let root = &self.repository.root;
        let theirs = self.theirs()?;
        self.seed_if_stale()?;
        let with_tree = earlier.map(|tree| format!("--with-tree={tree}"));
        let ignored = ["--cached", "--ignored", "--exclude-standard"];
        let wanted = list(&theirs, &[&ignored[..], with_tree.as_deref().as_slice()].concat())?;
        let held = list(&self.git, &ignored)?;
        let mut gone = &held - &wanted;
        gone.extend(self.respelt()?);
        let mut fresh = Paths::new();
        let touched = self.git.call(&["diff-files", "-z", "--name-only", "--ignore-submodules"]).records()?;
        for path in touched.into_iter().chain(&wanted - &held) {
            if is_file_in(root, &path) && !gone.contains(&path) {
                fresh.insert(path);
            } else {
                gone.insert(path);
            }
        }
        // Backwards, so that git has the least to shift.
        update_index(&self.git, &["--force-remove"], gone.iter().rev())?;
        fresh.extend(self.untracked()?);

        let (unreadable, fresh): (Paths, Paths) = fresh.into_iter().partition(|path| is_unreadable(root, path));
        update_index(&self.git, &["--add", "--remove", "--replace"], &fresh)?;
        Ok(Capture { tree: self.git.call(&["write-tree"]).line()?, unreadable })
    }

    /// Starts afresh whenever the repository has been repacked, as that may drop objects that our entries name.
    fn seed_if_stale(&self) -> Result<()> {
        let packed = self.repository.common_dir.join("objects/pack").metadata().and_then(|pack| pack.modified());
        let (stamp, stamp_file) = (format!("{:?}", packed.ok()).into_bytes(), self.file.with_extension("stamp"));
        // A worktree's index has no stamp: it came from writing the files.
        if self.file.exists() && files::read_if_present(&stamp_file)?.is_none_or(|old| old == stamp) {
            return Ok(());
        }
        self.seed()?;
        files::write_private(&stamp_file, &stamp)
    }

    /// Copies the user's index, less the entries that say nothing about the bytes on disk.
    fn seed(&self) -> Result<()> {
        let Some(source) = self.their_file() else { return Ok(()) };
        let draft = self.file.with_extension("draft");
        let _ = fs::remove_file(self.file.with_extension("draft.lock"));
        copy_index(&source, &draft)?;
        let git = self.git.clone().with("GIT_INDEX_FILE", &draft);
        let Entries { submodules, skipped, unchecked, filtered, .. } = Entries::read(&git)?;
        let unusual: Paths = [submodules, skipped, unchecked, filtered].into_iter().flatten().collect();
        update_index(&git, &["--force-remove"], unusual.iter().rev())?;
        fs::rename(&draft, &self.file).cannot("write", &self.file)
    }

    /// The entries whose file now differs in case alone, which git overlooks where the file system ignores case.
    fn respelt(&self) -> Result<Paths> {
        if !self.store.ignores_case() {
            return Ok(Paths::new());
        }
        let exact = self.git.call(&["-c", "core.ignorecase=false", "ls-files", "-z", "--others", "--exclude-standard"]);
        let unknown: Paths = exact.records()?.iter().map(|path| self.store.fold_case(path)).collect();
        let mut entries = if unknown.is_empty() { Paths::new() } else { list(&self.git, &[])? };
        entries.retain(|path| unknown.contains(&self.store.fold_case(path)));
        Ok(entries)
    }

    /// The files that are neither in the index nor ignored. Git lists a nested repository as `folder/`, and looks
    /// inside only if the index has an entry there, so each gets a stand-in. Those are returned too: as they do not
    /// exist, updating them removes them.
    fn untracked(&self) -> Result<Paths> {
        let name = format!(".{}", ids::random(12));
        let prefix = format!("100644 {}\t", self.store.dummy_id());
        let mut stand_ins = Paths::new();
        loop {
            let listed = list(&self.git, &["--others", "--exclude-standard"])?;
            let (nested, plain): (Paths, Paths) = listed.into_iter().partition(|path| path.ends_with(b"/"));
            let needed = nested.iter().map(|folder| [folder, name.as_bytes()].concat());
            let new: Vec<_> = needed.filter(|path| stand_ins.insert(path.clone())).collect();
            if new.is_empty() {
                return Ok(&plain | &stand_ins);
            }
            let lines = new.iter().map(|path| [prefix.as_bytes(), path].concat());
            self.git.call(&["update-index", "-z", "--index-info"]).input(lines, 0).run()?;
        }
    }
}

impl Entries {
    pub fn read(git: &Git) -> Result<Self> {
        let mut entries = Self { filtered: list(git, &["--", ":(exclude,attr:!filter)"])?, ..Self::default() };
        // Each record is `<tag> <mode> <id> <stage>\t<path>`.
        for record in list(git, &["-v", "--stage"])? {
            let path = record.splitn(2, |&byte| byte == b'\t').last().unwrap_or_default();
            entries.all.insert(path.into());
            match &record[..] {
                [b'S' | b's', ..] => entries.skipped.insert(path.into()),
                [_, b' ', b'1', b'6', ..] => entries.submodules.insert(path.into()),
                [b'H', ..] => continue,
                _ => entries.unchecked.insert(path.into()),
            };
        }
        Ok(entries)
    }
}

/// Runs `git update-index` on the paths, if there are any.
pub fn update_index<'a>(git: &Git, options: &[&str], paths: impl IntoIterator<Item = &'a Vec<u8>>) -> Result<()> {
    let mut paths = paths.into_iter().peekable();
    if paths.peek().is_none() {
        return Ok(());
    }
    git.call(&[&["update-index"], options, &["-z", "--stdin"]].concat()).input(paths, 0).run()
}

/// The folders above a path, outermost first.
pub fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..path.len()).filter(|&end| path[end] == b'/').map(|end| &path[..end])
}

pub fn on_disk(root: &Path, path: &[u8]) -> PathBuf {
    root.join(sys::path_from_bytes(path))
}

/// What is at a path, without following a link there.
pub fn kind(root: &Path, path: &[u8]) -> Option<fs::FileType> {
    on_disk(root, path).symlink_metadata().ok().map(|metadata| metadata.file_type())
}

fn list(git: &Git, options: &[&str]) -> Result<Paths> {
    Ok(git.call(&[&["ls-files", "-z"], options].concat()).records()?.into_iter().collect())
}

/// Whether a file or link is there, and is reached through real folders alone.
pub fn is_file_in(root: &Path, path: &[u8]) -> bool {
    kind(root, path).is_some_and(|kind| kind.is_file() || kind.is_symlink())
        && parents(path).all(|folder| kind(root, folder).is_some_and(|kind| kind.is_dir()))
}

fn is_unreadable(root: &Path, path: &[u8]) -> bool {
    kind(root, path).is_some_and(|kind| kind.is_file())
        && File::open(on_disk(root, path)).is_err_and(|error| error.kind() != ErrorKind::NotFound)
}
