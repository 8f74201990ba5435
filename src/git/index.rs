//! Our own index of a working tree, and how it is brought up to date.
//!
//! It starts as a copy of the user's, for the sake of the stat cache, and is kept between snapshots so that untracked
//! files are hashed once too. It lists plain files and links only: a nested repository counts as a folder of files.
//! `git add -A` would be shorter, but it runs `git status` in each submodule, under that submodule's configuration.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::command::{Git, text};
use super::hash::hash;
use super::listing::{Entry, Listing, Stamp, version};
use super::paths::{Paths, folder_path, kind, on_disk, parents, path_in};
use super::repository::Repository;
use super::store::{Store, copy_index};
use super::walk::{Found, LeftOut, Note, Wanted, Why, walk};
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{files, sys};

/// In a checkout, a larger untracked file is noted by size and time: it may be a database that changes all day.
pub const LARGE_BYTES: u64 = 4 << 20;

/// The same for a file that appears during a run, which is likely to be its work.
const LARGE_NEW_BYTES: u64 = 128 << 20;

/// The index, held exclusively.
pub struct Index<'a> {
    pub git: Git,
    pub file: PathBuf,
    pub store: &'a Store,
    pub repository: &'a Repository,
    /// Our home and Harness's, where they lie in the working tree. They are no part of the project.
    pub own_folders: Vec<Vec<u8>>,
    /// The walk covers the user's whole home folder, whose untracked files are no part of the project either.
    pub tracked_only: bool,
    pub ignores_case: bool,
    settings: &'a Settings,
    _lock: File,
}

/// The files of a working tree at one moment.
pub struct Capture {
    pub tree: String,
    /// These stay in the tree as they were last seen, if they ever were.
    pub unreadable: Paths,
    pub left_out: LeftOut<Vec<u8>>,
    /// Stands for what is staged in the repository's own index.
    pub staged: u64,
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
    pub fn lock(settings: &'a Settings, store: &'a Store, repository: &'a Repository) -> Result<Self> {
        let root = &repository.root;
        if !sys::real_path(root).is_ok_and(|real| real == *root) {
            return Err(Error::failed(format!("{} has been moved or deleted; put it back first", root.display())));
        }
        let folder = store.index_folder(root);
        let file = folder.join("index");
        let git = store.git(settings, root)?.with("GIT_INDEX_FILE", &file);
        files::create_private_dir(&folder)?;
        let lock = files::lock(&store.shared_file(root, "lock"))?;
        store.extend_life()?;
        // A git that was killed leaves its own lock behind.
        let _ = fs::remove_file(folder.join("index.lock"));
        let from_root = |folder: &PathBuf| Some(folder_path(sys::real_path(folder).ok()?.strip_prefix(root).ok()?));
        let own_folders = [&settings.home, &settings.dsh_home].into_iter().filter_map(from_root).collect();
        let tracked_only = from_root(&settings.user_home).is_some_and(|home| home.starts_with(&store.scope(root)));
        let ignores_case = store.ignores_case();
        Ok(Self { git, file, store, repository, own_folders, tracked_only, ignores_case, settings, _lock: lock })
    }

    /// Records every file that is tracked, in the tree `earlier`, or neither ignored nor large.
    pub fn capture(&self, earlier: Option<&str>) -> Result<Capture> {
        self.capture_wanted(&Wanted {
            earlier,
            left_out: &LeftOut::new(),
            max_untracked_bytes: self.limit(LARGE_BYTES),
        })
    }

    /// The same at the end of a run. What its first snapshot left out stays out.
    pub fn capture_since(&self, tree: &str, left_out: &LeftOut<String>) -> Result<Capture> {
        self.capture_wanted(&Wanted { earlier: Some(tree), left_out, max_untracked_bytes: self.limit(LARGE_NEW_BYTES) })
    }

    /// Git for reading the repository's own index.
    pub fn theirs(&self) -> Result<Git> {
        self.reading(self.repository)
    }

    /// Git for reading the index of that repository, or of one inside it.
    pub fn reading(&self, repository: &Repository) -> Result<Git> {
        // Git looks for the other half of a split index in its own folder.
        for entry in fs::read_dir(&repository.git_dir).into_iter().flatten().flatten() {
            let copy = self.store.path.join(entry.file_name());
            let is_half = entry.file_name().as_encoded_bytes().starts_with(b"sharedindex.");
            if is_half && entry.path().is_file() && !copy.exists() {
                copy_index(&entry.path(), &copy)?;
            }
        }
        let index = index_of(repository).unwrap_or_else(|| self.file.with_extension("none"));
        Ok(self.git.clone().with("GIT_INDEX_FILE", index))
    }

    fn is_of_checkout(&self) -> bool {
        self.store.is_checkout(&self.repository.root)
    }

    /// All that a worktree holds is a task's work, whatever its size.
    fn limit(&self, in_a_checkout: u64) -> u64 {
        if self.is_of_checkout() { in_a_checkout } else { u64::MAX }
    }

    fn capture_wanted(&self, wanted: &Wanted) -> Result<Capture> {
        // A file may change under git's hands, and the user's collector may have taken an object that we borrowed.
        self.update(wanted).or_else(|_| {
            let _ = fs::remove_file(&self.file);
            self.update(wanted)
        })
    }

    fn update(&self, wanted: &Wanted) -> Result<Capture> {
        let listing_file = self.file.with_file_name("listing");
        self.prepare(&listing_file)?;
        let last = Listing::load(&listing_file);
        let rules = self.outer_rules();
        let mut found = walk(self, wanted, &last, rules != last.rules)?;
        let is_current = self.version() == Some(last.index);
        let tree = if is_current { self.take_in(&mut found, &last)? } else { self.take_in(&mut found, &self.held()?)? };

        let Found { entries, left_out, staged } = found;
        let listing = Listing { rules, index: self.version().unwrap_or_default(), tree, entries };
        if listing != last {
            listing.save(&listing_file)?;
        }
        Ok(Capture { tree: listing.tree, unreadable: unreadable_in(&left_out), left_out, staged })
    }

    /// Makes the index, which holds what `held` lists, hold what was found. Returns its tree.
    fn take_in(&self, found: &mut Found, held: &Listing) -> Result<String> {
        let is_held = |path: &Vec<u8>, stamp| {
            held.entries.get(path).is_some_and(|entry| entry.recorded && entry.stamp.vouches_for(stamp))
        };
        let fresh = found.entries.iter().filter(|(path, entry)| entry.recorded && !is_held(path, entry.stamp));
        let root = &self.repository.root;
        let (unreadable, fresh): (Paths, Paths) =
            fresh.map(|(path, _)| path.clone()).partition(|path| is_unreadable(root, path));
        for path in unreadable {
            found.entries.insert(path.clone(), Entry::default());
            found.left_out.insert(path, Note { why: Why::Unreadable, identity: 0 });
        }

        let unreadable = unreadable_in(&found.left_out);
        let mut gone = Paths::new();
        for (path, _) in held.entries.iter().filter(|(_, entry)| entry.recorded) {
            if found.entries.get(path).is_some_and(|entry| entry.recorded) {
                continue;
            }
            if unreadable.contains(path) || parents(path).any(|folder| unreadable.contains(&path[..=folder.len()])) {
                found.entries.insert(path.clone(), Entry { recorded: true, ..Entry::default() });
            } else {
                gone.insert(path.clone());
            }
        }
        if gone.is_empty() && fresh.is_empty() && !held.tree.is_empty() {
            return Ok(held.tree.clone());
        }
        // The names are spelt as the disk spells them, and git must not respell them.
        let git = self.git.clone().configured("core.ignorecase", "false").configured("index.skiphash", "true");
        // Backwards, so that git has the least to shift.
        update_index(&git, &["--force-remove"], gone.iter().rev())?;
        update_index(&git, &["--add", "--remove", "--replace"], &fresh)?;
        self.store.write_tree(&git)
    }

    /// What the index holds, when it is new or something other than a capture has written it.
    fn held(&self) -> Result<Listing> {
        let entry = Entry { stamp: Stamp::default(), ignored: None, recorded: true };
        let entries = list(&self.git, &[])?.into_iter().map(|path| (path, entry)).collect();
        Ok(Listing { entries, ..Listing::default() })
    }

    fn version(&self) -> Option<u64> {
        self.file.metadata().ok().as_ref().map(version)
    }

    /// Stands for the ignore rules that the walk does not come across.
    fn outer_rules(&self) -> u64 {
        let root = &self.repository.root;
        let scope = self.store.scope(root);
        let above = parents(&scope).map(|folder| on_disk(root, folder).with_file_name(".gitignore"));
        let files = above.chain(self.store.ignore_files(self.settings, root));
        let contents: Vec<_> = files.map(|file| if file.is_file() { fs::read(file).ok() } else { None }).collect();
        hash((contents, self.ignores_case))
    }

    /// Makes the index if there is none. Checks it whenever the repository has been repacked, as that may drop objects
    /// that its entries name.
    fn prepare(&self, listing_file: &Path) -> Result<()> {
        let packed = self.repository.common_dir.join("objects/pack").metadata().and_then(|pack| pack.modified());
        let (stamp, stamp_file) = (format!("{:?}", packed.ok()).into_bytes(), self.file.with_extension("stamp"));
        if !self.file.exists() {
            self.seed()?;
        } else if files::read_if_present(&stamp_file)?.is_some_and(|old| old != stamp) {
            let _ = fs::remove_file(listing_file);
            update_index(&self.git, &["--force-remove"], self.unsound(&self.git)?.iter().rev())?;
        } else {
            // A worktree's index has no stamp: it came from writing the files.
            return Ok(());
        }
        files::write_private(&stamp_file, &stamp)
    }

    /// Copies the user's index, less the entries that say nothing about the bytes on disk.
    fn seed(&self) -> Result<()> {
        let Some(source) = index_of(self.repository).filter(|_| self.is_of_checkout()) else { return Ok(()) };
        let draft = self.file.with_extension("draft");
        let _ = fs::remove_file(self.file.with_extension("draft.lock"));
        copy_index(&source, &draft)?;
        let git = self.git.clone().with("GIT_INDEX_FILE", &draft);
        let Entries { submodules, skipped, unchecked, filtered, .. } = Entries::read(&git)?;
        let unusual = [submodules, skipped, unchecked, filtered, self.unsound(&git)?];
        update_index(&git, &["--force-remove"], Paths::from_iter(unusual.into_iter().flatten()).iter().rev())?;
        fs::rename(&draft, &self.file).cannot("write", &self.file)
    }

    /// The entries whose object is missing or not the size of their file, as where git has converted line endings.
    fn unsound(&self, git: &Git) -> Result<Paths> {
        // Each record is `<mode> <id> <stage>\t<path>`.
        let records = git.call(&["ls-files", "-z", "--stage"]).records()?;
        let ids = records.iter().map(|record| record.split(|&byte| byte == b' ').nth(1).unwrap_or_default());
        let sizes = git.call(&["cat-file", "--buffer", "--batch-check=%(objectsize)"]).input(ids, b'\n').bytes()?;
        let mut unsound = Paths::new();
        for (record, size) in records.iter().zip(text(&sizes).lines()) {
            let path = path_in(record);
            if on_disk(&self.repository.root, path).symlink_metadata().ok().map(|file| file.len()) != size.parse().ok()
            {
                unsound.insert(path.into());
            }
        }
        Ok(unsound)
    }
}

impl Entries {
    pub fn read(git: &Git) -> Result<Self> {
        let mut entries = Self { filtered: list(git, &["--", ":(exclude,attr:!filter)"])?, ..Self::default() };
        // Each record is `<tag> <mode> <id> <stage>\t<path>`.
        for record in list(git, &["-v", "--stage"])? {
            let path = path_in(&record);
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

fn list(git: &Git, options: &[&str]) -> Result<Paths> {
    Ok(git.call(&[&["ls-files", "-z"], options].concat()).records()?.into_iter().collect())
}

fn is_unreadable(root: &Path, path: &[u8]) -> bool {
    kind(root, path).is_some_and(|kind| kind.is_file())
        && File::open(on_disk(root, path)).is_err_and(|error| error.kind() != ErrorKind::NotFound)
}

fn unreadable_in(left_out: &LeftOut<Vec<u8>>) -> Paths {
    left_out.iter().filter(|(_, note)| note.why == Why::Unreadable).map(|(path, _)| path.clone()).collect()
}

fn index_of(repository: &Repository) -> Option<PathBuf> {
    Some(repository.git_dir.join("index")).filter(|index| index.is_file())
}
