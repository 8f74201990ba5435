//! Replacing files on disk, each in one step, and only while it is still the version that was expected.
//!
//! `git read-tree -u` would be shorter, but it deletes files before it writes them, and gives them new permissions.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::edits::{Edit, Version, apply_to_index};
use crate::error::{Context, Result};
use crate::git::command::{Git, text};
use crate::git::index::update_index;
use crate::git::paths::{Paths, is_file_in, kind, on_disk, parents};
use crate::git::store::Store;
use crate::{files, ids, sys};

/// Permissions by path, for files that are made where none is.
pub type Modes = BTreeMap<String, u32>;

/// The files under one folder.
pub struct Folder<'a> {
    pub root: &'a Path,
    pub store: &'a Store,
    pub git: Git,
    /// A folder of our own, for passing indexes.
    pub scratch: &'a Path,
}

/// How far the files are with a list of edits.
#[derive(Default)]
pub struct Progress<'a> {
    /// The edits whose file is in its old version, each with what that file looked like.
    pub due: Vec<(&'a Edit, Option<Metadata>)>,
    pub done: Vec<&'a Edit>,
    /// Files that are in neither version, or are in the way of a new one.
    pub strangers: Paths,
}

impl Progress<'_> {
    /// The permissions of the files that are about to be deleted, where git would not give them back.
    pub fn modes_of_deleted(&self) -> Modes {
        let deleted = self.due.iter().filter(|(edit, _)| edit.new.is_none());
        let modes = deleted.filter_map(|(edit, seen)| Some((text(&edit.path), sys::mode_of(seen.as_ref()?)?)));
        modes.filter(|(_, mode)| ![0o644, 0o755].contains(mode)).collect()
    }
}

impl Folder<'_> {
    /// Reads each file that the edits name.
    pub fn look<'a>(&self, edits: &'a [Edit]) -> Result<Progress<'a>> {
        let seen: Vec<_> = edits.iter().map(|edit| self.metadata(&edit.path)).collect();
        let present = edits.iter().zip(&seen).filter(|(_, seen)| seen.is_some());
        let ids = self.hash(present.map(|(edit, _)| &edit.path).collect())?;
        // Where case is ignored, a file that is renamed from `a` to `A` answers to both names.
        let by_folded_path = |side: fn(&Edit) -> Option<&Version>| -> BTreeMap<_, _> {
            edits.iter().filter_map(|edit| Some((self.store.fold_case(&edit.path), side(edit)?.id.as_str()))).collect()
        };
        let leaving = by_folded_path(|edit| edit.old.as_ref().filter(|_| edit.new.is_none()));
        let coming = by_folded_path(|edit| edit.new.as_ref().filter(|_| edit.old.is_none()));

        let mut progress = Progress::default();
        for (edit, seen) in edits.iter().zip(seen) {
            let (found, folded) = (ids.get(&edit.path).map(String::as_str), self.store.fold_case(&edit.path));
            let is = |version: &Option<Version>| found == version.as_ref().map(|version| version.id.as_str());
            let is_in = |twins: &BTreeMap<_, _>| found.is_some() && found == twins.get(&folded).copied();
            if edit.old.is_none() && (found.is_none() || is_in(&leaving)) {
                let mut obstacles = self.obstacles(&edit.path);
                obstacles.retain(|path| !leaving.contains_key(&self.store.fold_case(path)));
                if obstacles.is_empty() {
                    progress.due.push((edit, None));
                }
                progress.strangers.extend(obstacles);
            } else if is(&edit.old) {
                progress.due.push((edit, seen));
            } else if is(&edit.new) || (edit.new.is_none() && is_in(&coming)) {
                progress.done.push(edit);
            } else {
                progress.strangers.insert(edit.path.clone());
            }
        }
        Ok(progress)
    }

    /// Makes the edits that are due, and returns the files that were left alone because they have changed since the
    /// look. All new versions are first written in `staging`, so a full disk stops this before any file is touched.
    pub fn write(&self, progress: &Progress, staging: &str, modes: &Modes) -> Result<Paths> {
        let (writes, deletions): (Vec<_>, Vec<_>) = progress.due.iter().partition(|(edit, _)| edit.new.is_some());
        let staged = self.stage(writes.iter().map(|(edit, _)| *edit).collect(), staging)?;
        for (edit, seen) in &writes {
            let draft = on_disk(&staged, &edit.path);
            let mode = modes.get(&text(&edit.path)).copied();
            finish_draft(&draft, edit, seen.as_ref(), mode).cannot("write", &on_disk(self.root, &edit.path))?;
        }
        let mut strangers = Paths::new();
        for (edit, seen) in deletions.iter().chain(&writes) {
            let file = on_disk(self.root, &edit.path);
            if !self.is_as_seen(&edit.path, seen.as_ref()) {
                strangers.insert(edit.path.clone());
            } else if edit.new.is_none() {
                sys::despite_sharing(|| fs::remove_file(&file)).cannot("delete", &file)?;
            } else {
                put(&on_disk(&staged, &edit.path), &file, staging).cannot("write", &file)?;
            }
        }
        let all = progress.due.iter().map(|(edit, _)| edit).chain(&progress.done);
        self.remove_empty_folders(all.filter(|edit| edit.new.is_none()).flat_map(|edit| parents(&edit.path)).collect());
        Ok(strangers)
    }

    pub fn remove_staging(&self, staging: &str) -> Result<()> {
        let folder = self.root.join(staging);
        if !kind(self.root, staging.as_bytes()).is_some_and(|kind| kind.is_dir()) {
            return Ok(());
        }
        // The rule that hides the files from git goes last.
        let _ = fs::remove_dir_all(folder.join("new"));
        fs::remove_dir_all(&folder).cannot("remove", &folder)
    }

    /// Git with an empty index.
    fn blank(&self) -> Git {
        self.git.clone().with("GIT_INDEX_FILE", self.scratch.join(ids::random(10)))
    }

    fn hash(&self, paths: Vec<&Vec<u8>>) -> Result<BTreeMap<Vec<u8>, String>> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        let git = self.blank();
        update_index(&git, &["--add", "--remove", "--info-only"], paths)?;
        // Each is `<mode> <id> <stage>\t<path>`.
        let entry = |record: Vec<u8>| {
            let (header, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
            Some((path[1..].to_vec(), text(header).split(' ').nth(1)?.to_owned()))
        };
        Ok(git.call(&["ls-files", "-z", "--stage"]).records()?.into_iter().filter_map(entry).collect())
    }

    /// Writes the new versions under the root, as a rename cannot cross file systems, and says where.
    fn stage(&self, edits: Vec<&Edit>, staging: &str) -> Result<PathBuf> {
        self.remove_staging(staging)?;
        if !edits.is_empty() {
            let rule = self.root.join(staging).join(".gitignore");
            files::create_private_dir(&self.root.join(staging))?;
            fs::write(&rule, "*\n").cannot("write", &rule)?;
            let git = self.blank();
            apply_to_index(&git, edits)?;
            git.call(&["checkout-index", "--all", &format!("--prefix={staging}/new/")]).run()?;
        }
        Ok(self.root.join(staging).join("new"))
    }

    fn metadata(&self, path: &[u8]) -> Option<Metadata> {
        on_disk(self.root, path).symlink_metadata().ok().filter(|_| is_file_in(self.root, path))
    }

    fn is_as_seen(&self, path: &[u8], seen: Option<&Metadata>) -> bool {
        let stamp = |file: &Metadata| (file.file_type(), file.len(), file.modified().ok(), file.permissions());
        match seen {
            Some(seen) => self.metadata(path).is_some_and(|now| stamp(&now) == stamp(seen)),
            None => self.obstacles(path).is_empty(),
        }
    }

    /// What would have to go for a new file to be made at `path`: anything there, or in the place of a folder above it.
    fn obstacles(&self, path: &[u8]) -> Paths {
        let blocked = parents(path).find(|folder| !kind(self.root, folder).is_some_and(|kind| kind.is_dir()));
        let mut found = Paths::new();
        files_at(self.root, blocked.unwrap_or(path), &mut found);
        found
    }

    /// Like git, spares the folder that the user's shell is in.
    fn remove_empty_folders(&self, folders: BTreeSet<&[u8]>) {
        let current = env::current_dir().and_then(|folder| sys::real_path(&folder)).ok();
        for path in folders.into_iter().rev() {
            let folder = on_disk(self.root, path);
            let is_real = parents(path).chain([path]).all(|at| kind(self.root, at).is_some_and(|kind| kind.is_dir()));
            if is_real && Some(&folder) != current.as_ref() {
                // One that is not empty stays.
                let _ = fs::remove_dir(folder);
            }
        }
    }
}

/// Adds whatever is at or under `path`, folders aside, to `found`.
pub fn files_at(root: &Path, path: &[u8], found: &mut Paths) {
    let Some(kind) = kind(root, path) else { return };
    match kind.is_dir().then(|| fs::read_dir(on_disk(root, path))) {
        Some(Ok(entries)) => {
            for entry in entries.flatten() {
                files_at(root, &[path, b"/", entry.file_name().as_encoded_bytes()].concat(), found);
            }
        }
        _ => found.extend([path.to_vec()]),
    }
}

/// Gives a draft the owner and permissions of the file that it replaces, or else `mode`. One that replaces a file is
/// also flushed, or a power cut could leave neither version.
fn finish_draft(draft: &Path, edit: &Edit, replaced: Option<&Metadata>, mode: Option<u32>) -> io::Result<()> {
    let Some(new) = edit.new.as_ref().filter(|new| !new.is_link()) else { return Ok(()) };
    let Some(replaced) = replaced.filter(|replaced| replaced.is_file()) else {
        return mode.map_or(Ok(()), |mode| sys::set_mode(draft, with_executable(mode, new.is_executable())));
    };
    sys::flush(&File::options().write(true).open(draft)?)?;
    sys::copy_owner(replaced, draft);
    let Some(mode) = sys::mode_of(replaced) else { return Ok(()) };
    let toggled = edit.old.as_ref().is_some_and(|old| old.is_executable() != new.is_executable());
    sys::set_mode(draft, if toggled { with_executable(mode, new.is_executable()) } else { mode })
}

/// Whoever may read an executable file may run it.
fn with_executable(mode: u32, executable: bool) -> u32 {
    match (mode & 0o100 != 0, executable) {
        (false, true) => mode | (mode & 0o444) >> 2,
        (true, false) => mode & !0o111,
        _ => mode,
    }
}

/// Moves a draft into place. `spare_name` is for a copy beside the file, where that is on another file system.
fn put(draft: &Path, file: &Path, spare_name: &str) -> io::Result<()> {
    match file.symlink_metadata() {
        Ok(there) if there.is_dir() => remove_hollow(file)?,
        Ok(_) => {}
        Err(_) => file.parent().map_or(Ok(()), fs::create_dir_all)?,
    }
    match sys::despite_sharing(|| fs::rename(draft, file)) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices && !draft.is_symlink() => {
            let beside = file.with_file_name(spare_name);
            let moved = fs::copy(draft, &beside).and_then(|_| fs::rename(&beside, file));
            if moved.is_err() {
                let _ = fs::remove_file(&beside);
            }
            moved
        }
        outcome => outcome,
    }
}

/// Removes a folder that holds nothing but folders.
fn remove_hollow(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_hollow(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}
