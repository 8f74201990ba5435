//! Copying one file or folder into the tree, whole or not at all.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, str};

use super::kinds::{Kind, slashed};
use super::listing::{Entry, Filter, Shape, in_parallel, list};
use super::moves::{Moves, normal};
use super::{Site, cargo, launchers, node, python};
use crate::files::below;
use crate::sys;

const MOST_FILES: usize = 1_000_000;
/// Where the file system cannot clone, in GB: for installed packages, and for anything else.
const MOST_GB_OF_PACKAGES: u64 = 8;
const MOST_GB: u64 = 1;
/// A larger file is data or a program, and is not searched for paths.
const MOST_TEXT: u64 = 4 << 20;

const CHANGED: &str = "it changed while it was being copied";

pub struct Job<'a> {
    pub site: &'a Site<'a>,
    pub moves: &'a Moves,
    pub kind: Kind,
    pub from: PathBuf,
    pub to: PathBuf,
}

/// What goes in the copy of a file.
pub enum Content {
    Same,
    New(Vec<u8>),
    /// It names the checkout in a way that cannot be changed.
    Unsafe,
}

impl Job<'_> {
    /// Gives the files that were left out as unsafe, or else why there is no copy.
    pub fn run(&self) -> Result<Vec<String>, String> {
        self.clear_the_way().map_err(|error| error.to_string())?;
        self.copy_by_kind().map_err(|error| {
            // What cannot be removed could not have been written either.
            let _ = remove(&self.to);
            if error.kind() == ErrorKind::NotFound { CHANGED.into() } else { error.to_string() }
        })
    }

    /// Makes the folders above the copy, and removes what an attempt that was killed has left.
    fn clear_the_way(&self) -> io::Result<()> {
        let mut above = self.to.ancestors().skip(1).take_while(|folder| folder.starts_with(self.site.tree));
        if above.any(Path::is_symlink) {
            return Err(io::Error::other("a folder above it is a link"));
        }
        self.to.parent().map_or(Ok(()), fs::create_dir_all)?;
        remove(&self.to)
    }

    fn copy_by_kind(&self) -> io::Result<Vec<String>> {
        // A link to an installer's folder elsewhere would share that folder, and what it says of the checkout.
        let (mut moves, mut from) = (self.moves.clone(), self.from.clone());
        let elsewhere = sys::real_path(&from).ok().filter(|real| moves.path(real).is_none());
        if let Some(real) = elsewhere.filter(|_| self.kind != Kind::Plain) {
            moves.add(&real, &self.to);
            from = real;
        }
        let job = Job { moves: &moves, from, to: self.to.clone(), ..*self };
        match self.kind {
            Kind::Node => job.copy(&node::is_wanted),
            Kind::Cargo => job.copy(&cargo::reusable(&self.from)?),
            Kind::Python | Kind::Plain => job.copy(&|_| true),
        }
    }

    fn copy(&self, wanted: Filter) -> io::Result<Vec<String>> {
        let entries = list(&self.from, wanted, MOST_FILES)?;
        self.check_size(&entries)?;
        let (folders, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.shape == Shape::Folder);
        for folder in folders {
            fs::create_dir(below(&self.to, &folder.path))?;
        }
        let copied = in_parallel(&others, |entry| self.copy_entry(entry))?;
        // An installer at work leaves a mix of two states. Running Python only adds to what it can compile again.
        let is_state = |entry: &&Entry| !entry.path.iter().any(|step| step == "__pycache__");
        if !entries.iter().filter(is_state).eq(list(&self.from, wanted, MOST_FILES)?.iter().filter(is_state)) {
            return Err(io::Error::other(CHANGED));
        }
        Ok(others.iter().zip(copied).filter(|(_, copied)| !copied).map(|(entry, _)| slashed(&entry.path)).collect())
    }

    fn check_size(&self, entries: &[Entry]) -> io::Result<()> {
        if entries.len() > MOST_FILES {
            return Err(io::Error::other(format!("it has more than {MOST_FILES} files")));
        }
        let size = |entry: &Entry| if let Shape::File { size, .. } = entry.shape { size } else { 0 };
        let limit = if matches!(self.kind, Kind::Node | Kind::Python) { MOST_GB_OF_PACKAGES } else { MOST_GB };
        if entries.iter().map(size).sum::<u64>() <= limit << 30 {
            return Ok(());
        }
        let sample = entries.iter().find(|entry| size(entry) > 0).map(|entry| below(&self.from, &entry.path));
        let can_clone = sample.is_some_and(|sample| sys::clone_file(&sample, &self.to).is_ok());
        remove(&self.to)?;
        if can_clone {
            return Ok(());
        }
        Err(io::Error::other(format!("it is larger than {limit} GB, and the file system cannot clone it")))
    }

    /// False if it is left out as unsafe.
    fn copy_entry(&self, entry: &Entry) -> io::Result<bool> {
        let (from, to) = (below(&self.from, &entry.path), below(&self.to, &entry.path));
        let Shape::File { size, .. } = entry.shape else { return self.copy_link(&from, &to).map(|()| true) };
        let content = if size <= MOST_TEXT { self.content(&entry.path, &from)? } else { Content::Same };
        match content {
            Content::Same => sys::copy_file(&from, &to)?,
            // It takes a new time, so that nothing compiled from the old text counts.
            Content::New(bytes) => {
                fs::write(&to, bytes)?;
                fs::set_permissions(&to, from.metadata()?.permissions())?;
            }
            Content::Unsafe => return Ok(false),
        }
        Ok(true)
    }

    fn content(&self, path: &Path, file: &Path) -> io::Result<Content> {
        let may_name_checkout = match self.kind {
            Kind::Node => node::holds_paths(file),
            Kind::Python => python::holds_paths(path),
            Kind::Cargo => false,
            Kind::Plain => true,
        };
        if !may_name_checkout {
            return Ok(Content::Same);
        }
        let bytes = fs::read(file)?;
        if self.kind == Kind::Python && file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe")) {
            return Ok(launchers::relocate(&bytes, self.moves));
        }
        if bytes.contains(&0) {
            return Ok(Content::Same);
        }
        let moved = match (self.kind, str::from_utf8(&bytes)) {
            (Kind::Node, Ok(text)) => node::relocate(self.site, self.moves, file, text),
            (Kind::Python, Ok(text)) => python::relocate(self.moves, path, text),
            _ => self.moves.text(&bytes),
        };
        Ok(moved.map_or(Content::Same, Content::New))
    }

    /// A link leads where the original does, or to that place's copy. It stays relative if it can.
    fn copy_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let target = fs::read_link(from)?;
        let resolve = |link: &Path| normal(&link.parent().unwrap_or(link).join(&target));
        let old = resolve(from);
        let new = self.moves.path(&old).unwrap_or(old);
        sys::make_link(if resolve(to) == new { &target } else { &new }, to, sys::is_link_to_folder(from))
    }
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(metadata) if metadata.is_file() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path),
    }
}
