//! Walking a working tree, to decide which files a snapshot holds and which it leaves out.
//!
//! Git could list them, but it takes several processes and walks to do so, stops at nested repositories, and knows no
//! sizes. Here git is asked only whether a path that is new to us is ignored.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{mem, thread};

use serde::{Deserialize, Serialize};

use super::command::{Git, text};
use super::hash::Map;
use super::index::Index;
use super::listing::{self, Entry, Listing, Stamp, identity};
use super::paths::{Paths, bare, on_disk, parents};
use super::repository::Repository;
use super::tracked::Tracked;
use crate::error::Result;
use crate::{ready, sys};

/// What is on disk and not in a tree, by its outermost paths. A folder's ends in a slash.
pub type LeftOut<Path> = BTreeMap<Path, Note>;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Note {
    pub why: Why,
    /// Tells it again after it, or a folder above it, has been renamed.
    pub identity: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Why {
    /// By a rule, or because a tool made it and can make it again.
    Ignored,
    /// It was copied into a worktree beside the snapshot's files.
    Copied,
    /// An untracked file above the size limit.
    Large,
    Unreadable,
    /// The `.git` of a repository inside this one.
    Repository,
}

/// Which files to record, beyond those that are tracked.
pub struct Wanted<'a> {
    /// A tree whose files stay in: a file does not count as deleted because it has grown, or become ignored.
    pub earlier: Option<&'a str>,
    /// What was left out then, and stays out even if it is no longer ignored.
    pub left_out: &'a LeftOut<String>,
    pub max_untracked_bytes: u64,
}

#[derive(Default)]
pub struct Found {
    pub entries: Map<Vec<u8>, Entry>,
    pub left_out: LeftOut<Vec<u8>>,
    /// Stands for what is staged in the repository's own index.
    pub staged: u64,
}

struct Walk<'a> {
    index: &'a Index<'a>,
    wanted: &'a Wanted<'a>,
    last: &'a Listing,
    tracked: Tracked,
    /// The repositories inside this one that have an `info/exclude`, and that file.
    nested_rules: Vec<(Vec<u8>, PathBuf)>,
    copied: Paths,
    moved: Map<u64, Why>,
    /// The files and folders of `wanted.earlier`, once they are needed.
    earlier: Option<Paths>,
    unread: Vec<Item>,
    unasked: Vec<Item>,
    found: Found,
}

/// A file, link or folder.
#[derive(Default)]
struct Item {
    path: Vec<u8>,
    entry: Entry,
    bytes: u64,
    identity: u64,
    /// The ignore rules above it are not those of the last look.
    new_rules: bool,
}

/// `new_rules` says that the ignore rules outside the walk have changed since `last`.
pub fn walk(index: &Index, wanted: &Wanted, last: &Listing, new_rules: bool) -> Result<Found> {
    let mut walk = Walk {
        index,
        wanted,
        last,
        tracked: Tracked::default(),
        nested_rules: Vec::new(),
        copied: index.store.always_ignored(&index.repository.root)?,
        moved: wanted.left_out.values().map(|note| (note.identity, note.why)).collect(),
        earlier: None,
        unread: Vec::new(),
        unasked: Vec::new(),
        found: Found {
            entries: Map::with_capacity_and_hasher(last.entries.len(), Default::default()),
            ..Found::default()
        },
    };
    let staged = walk.tracked.add(index, index.repository, b"");
    // A task may have wrecked the index, and an earlier tree says well enough what was tracked.
    walk.found.staged = if wanted.earlier.is_none() { staged? } else { staged.unwrap_or_default() };
    let root = &index.repository.root;
    let top = index.store.scope(root);
    if parents(&top).all(|folder| !on_disk(root, folder).is_symlink()) {
        walk.unread.push(Item { path: top, new_rules, ..Item::default() });
    }
    let now = listing::now();
    while !walk.unread.is_empty() {
        let folders = mem::take(&mut walk.unread);
        for (folder, items) in read_all(root, &folders, now) {
            walk.enter(folder, items)?;
        }
        if walk.unread.is_empty() {
            walk.ask()?;
        }
    }
    Ok(walk.found)
}

impl Walk<'_> {
    fn enter(&mut self, folder: &Item, items: io::Result<Vec<Item>>) -> Result<()> {
        let items = match items {
            Ok(items) => items,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(()),
            Err(_) => {
                self.leave_out(folder, Why::Unreadable);
                return Ok(());
            }
        };
        let named = |name: &[u8]| items.iter().find(|item| item.path[folder.path.len()..] == *name);
        let rules_before = self.last.entries.get(&[&folder.path[..], b".gitignore"].concat());
        let mut same_rules = match (named(b".gitignore"), rules_before) {
            (Some(now), Some(before)) => before.stamp.vouches_for(now.entry.stamp),
            (now, before) => now.is_none() && before.is_none(),
        };
        if !folder.path.is_empty() && (named(b".git").is_some() || named(b".git/").is_some()) {
            same_rules &= !self.enter_nested(&folder.path);
        }
        for mut item in items {
            item.new_rules = folder.new_rules || !same_rules;
            let name = bare(&item.path[folder.path.len()..]);
            // Git refuses to record these names, which stand for `.git` on some file systems.
            if name.eq_ignore_ascii_case(b".git") || name.eq_ignore_ascii_case(b"git~1") {
                if !(folder.path.is_empty() && name == b".git") {
                    self.leave_out(&item, Why::Repository);
                }
            } else if !self.index.own_folders.contains(&item.path) {
                self.sort(item)?;
            }
        }
        Ok(())
    }

    /// Takes in what a repository inside this one tracks. Says whether it has ignore rules outside its working tree.
    fn enter_nested(&mut self, folder: &[u8]) -> bool {
        let Some(nested) = Repository::at(&on_disk(&self.index.repository.root, folder)) else { return false };
        // If its index cannot be read, the files that it tracks and we ignore are still noted by size and time.
        let _ = self.tracked.add(self.index, &nested, folder);
        let file = nested.common_dir.join("info/exclude");
        let rules = if file.is_file() { fs::read(&file).unwrap_or_default() } else { Vec::new() };
        let has_rules = text(&rules).lines().any(|line| !line.is_empty() && !line.starts_with('#'));
        if has_rules {
            self.nested_rules.push((folder.into(), file));
        }
        has_rules
    }

    fn sort(&mut self, mut item: Item) -> Result<()> {
        if !item.new_rules {
            item.entry.ignored = self.last.entries.get(&item.path).and_then(|entry| entry.ignored);
        }
        if let Some(why) = self.stays_out(&item) {
            self.leave_out(&item, why);
        } else if self.tracked.contains(self.index, &item.path) {
            self.record(item);
        } else if item.entry.ignored.is_some() {
            self.sort_untracked(item)?;
        } else {
            self.unasked.push(item);
        }
        Ok(())
    }

    fn stays_out(&self, item: &Item) -> Option<Why> {
        if self.copied.contains(bare(&item.path)) {
            return Some(Why::Copied);
        }
        if self.wanted.left_out.is_empty() {
            return None;
        }
        let by_name = self.wanted.left_out.get(&*String::from_utf8_lossy(&item.path)).map(|note| note.why);
        // Another name for a tracked file, such as a hard link in an ignored folder, does not hide that file.
        let is_new = || !self.tracked.contains(self.index, &item.path) && !self.last.holds(&item.path);
        by_name.or_else(|| self.moved.get(&item.identity).copied().filter(|_| is_new()))
    }

    fn ask(&mut self) -> Result<()> {
        let items = mem::take(&mut self.unasked);
        let mut ignored = ignored_among(&self.index.git, items.iter().map(|item| &item.path[..]))?;
        for (folder, rules) in &self.nested_rules {
            let root = on_disk(&self.index.repository.root, folder);
            let git = self.index.git.clone().inside(&root).with("GIT_WORK_TREE", &root);
            let git = git.configured("core.excludesfile", &rules.to_string_lossy());
            let inside = items.iter().filter_map(|item| item.path.strip_prefix(&folder[..]));
            ignored.extend(ignored_among(&git, inside)?.iter().map(|path| [&folder[..], path].concat()));
        }
        for mut item in items {
            item.entry.ignored = Some(ignored.contains(bare(&item.path)));
            self.sort_untracked(item)?;
        }
        Ok(())
    }

    fn sort_untracked(&mut self, item: Item) -> Result<()> {
        let root = &self.index.repository.root;
        let is_made_by_a_tool = || {
            let is_cache = || ready::is_tool_cache(&sys::path_from_bytes(&item.path));
            item.path.ends_with(b"/") && (is_cache() || ready::is_installed(&on_disk(root, &item.path)))
        };
        let why = if item.entry.ignored == Some(true) || self.index.tracked_only || is_made_by_a_tool() {
            Some(Why::Ignored)
        } else {
            (item.bytes > self.wanted.max_untracked_bytes).then_some(Why::Large)
        };
        match why {
            Some(why) if !self.was_recorded(&item.path)? => self.leave_out(&item, why),
            _ => self.record(item),
        }
        Ok(())
    }

    fn was_recorded(&mut self, path: &[u8]) -> Result<bool> {
        let Some(tree) = self.wanted.earlier else { return Ok(false) };
        if self.earlier.is_none() {
            let paths = self.index.git.call(&["ls-tree", "-r", "-t", "-z", "--name-only", tree]).records()?;
            self.earlier = Some(BTreeSet::from_iter(paths));
        }
        Ok(self.earlier.as_ref().is_some_and(|paths| paths.contains(bare(path))))
    }

    fn record(&mut self, item: Item) {
        if item.path.ends_with(b"/") {
            self.found.entries.insert(item.path.clone(), item.entry);
            self.unread.push(item);
        } else {
            self.found.entries.insert(item.path, Entry { recorded: true, ..item.entry });
        }
    }

    fn leave_out(&mut self, item: &Item, why: Why) {
        // An ignored `.gitignore` still counts, so it alone needs a stamp.
        let stamp = if item.path.ends_with(b".gitignore") { item.entry.stamp } else { Stamp::default() };
        self.found.entries.insert(item.path.clone(), Entry { stamp, ..item.entry });
        self.found.left_out.insert(item.path.clone(), Note { why, identity: item.identity });
    }
}

/// Those of the paths that the rules ignore, without a closing slash.
pub fn ignored_among<'a>(git: &Git, paths: impl IntoIterator<Item = &'a [u8]>) -> Result<Paths> {
    // The leading dot keeps a name that starts with a colon from being read as pathspec magic.
    let paths: Vec<_> = paths.into_iter().map(|path| [b"./", bare(path)].concat()).collect();
    if paths.is_empty() {
        return Ok(Paths::new());
    }
    let check = git.call(&["check-ignore", "--no-index", "-z", "--stdin"]).may_say_no();
    Ok(check.input(paths, 0).records()?.iter().filter_map(|path| path.get(2..)).map(Vec::from).collect())
}

/// What is left out, with names as text, which JSON can hold.
pub fn named(left_out: &LeftOut<Vec<u8>>) -> LeftOut<String> {
    left_out.iter().map(|(path, note)| (text(path), *note)).collect()
}

fn read_all<'a>(root: &Path, folders: &'a [Item], now: Duration) -> Vec<(&'a Item, io::Result<Vec<Item>>)> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while let Some(folder) = folders.get(next.fetch_add(1, Ordering::Relaxed)) {
            done.push((folder, read(root, &folder.path, now)));
        }
        done
    };
    thread::scope(|scope| {
        let helpers: Vec<_> = (0..(folders.len() / 8).min(3)).map(|_| scope.spawn(work)).collect();
        let mut done = work();
        for helper in helpers {
            done.extend(helper.join().expect("reading a folder does not panic"));
        }
        done
    })
}

fn read(root: &Path, folder: &[u8], now: Duration) -> io::Result<Vec<Item>> {
    let mut items = Vec::new();
    for child in fs::read_dir(on_disk(root, folder))? {
        let child = child?;
        let metadata = match child.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            outcome => outcome?,
        };
        let (end, stamp, bytes): (&[u8], _, _) = match metadata.file_type() {
            kind if kind.is_dir() => (b"/", Stamp::default(), 0),
            kind if kind.is_file() || kind.is_symlink() => (b"", Stamp::of(&metadata, now), metadata.len()),
            // A socket or a pipe has no content.
            _ => continue,
        };
        let path = [folder, child.file_name().as_encoded_bytes(), end].concat();
        let entry = Entry { stamp, ..Entry::default() };
        items.push(Item { path, entry, bytes, identity: identity(&metadata), new_rules: false });
    }
    Ok(items)
}
