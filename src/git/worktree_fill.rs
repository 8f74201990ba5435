//! Putting the files into a worktree, in two steps: what a session needs in order to start, and then the rest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, panic, thread};

use super::changes::Snapshot;
use super::command::{Git, text};
use super::index::Index;
use super::paths::{on_disk, path_in};
use super::walk::Why;
use super::worktree::Worktree;
use super::worktree_repository;
use crate::error::{Context, Result};
use crate::ready::{self, Extras, MANIFESTS, Siblings};
use crate::settings::Settings;
use crate::sys;

/// In the syntax of `.gitignore`, the ignored files that come along. Other tools that make worktrees read it too.
const INCLUDE_FILE: &str = ".worktreeinclude";

/// What the manifests in a snapshot need from beside the checkout.
pub fn siblings_of(settings: &Settings, start: &Snapshot) -> Result<Siblings> {
    let git = start.store.git(settings, &start.repository.root)?;
    let paths = git.call(&["ls-tree", "-r", "-z", "--name-only", &start.tree]).records()?;
    let is_manifest = |path: &PathBuf| path.file_name().is_some_and(|name| MANIFESTS.iter().any(|one| name == *one));
    Ok(Siblings::find(&start.repository.root, paths.iter().map(|path| sys::path_from_bytes(path)).filter(is_manifest)))
}

/// Writes what Harness reads before its first model call: the mark of the project's root, and the instructions.
pub fn begin(settings: &Settings, worktree: &Worktree) -> Result<Worktree> {
    let (start, repository) = (&worktree.start, worktree.repository());
    fs::create_dir_all(worktree.cwd()).cannot("create", &worktree.cwd())?;
    worktree_repository::begin(worktree)?;
    let index = Index::lock(settings, &start.store, &repository)?;
    let paths = ready::instruction_paths(&start.repository.root, &start.subfolder);
    if !paths.is_empty() {
        // They go through the index, so that `finish` finds them up to date and replaces none while it is being read.
        let git = index.git.clone().with("GIT_LITERAL_PATHSPECS", "1");
        let names: Vec<_> = paths.iter().map(String::as_str).collect();
        let entries = git.call(&[&["ls-tree", "-r", "-z", &start.tree, "--"], &names[..]].concat()).records()?;
        git.call(&["update-index", "-z", "--index-info"]).input(entries, 0).run()?;
        git.call(&["checkout-index", "--all", "--index"]).run()?;
    }
    let mut begun = worktree.clone();
    let extras = Extras { wanted: among(&left_out(start, Why::Ignored), paths), ..Extras::default() };
    ready::bring(&worktree.site(settings), &extras, &mut begun.copies, &mut begun.prepared);
    Ok(begun)
}

/// Safe to repeat after a kill, as no task works in a worktree until this has ended.
pub fn finish(settings: &Settings, worktree: &Worktree) -> Result<Worktree> {
    let (start, repository) = (&worktree.start, worktree.repository());
    let index = Index::lock(settings, &start.store, &repository)?;
    let filled = thread::scope(|scope| {
        let kept = scope.spawn(|| start.store.keep(&index.git, &[&start.tree]));
        index.git.call(&["read-tree", "--reset", "-u", &start.tree]).run()?;
        let set_up = scope.spawn(|| worktree_repository::finish(settings, worktree, &index));
        let filled = bring_extras(settings, worktree, &index.git);
        for step in [kept, set_up] {
            step.join().unwrap_or_else(|fault| panic::resume_unwind(fault))?;
        }
        filled
    })?;
    start.store.always_ignore(&worktree.path, &filled.copies.iter().map(|path| path.clone().into()).collect())?;
    Ok(filled)
}

fn bring_extras(settings: &Settings, worktree: &Worktree, git: &Git) -> Result<Worktree> {
    let (start, site) = (&worktree.start, worktree.site(settings));
    let ignored = left_out(start, Why::Ignored);
    let mut wanted = left_out(start, Why::Large);
    wanted.extend(among(&ignored, included(settings, start)?));
    // An active environment may lie deep in an ignored folder, as direnv's does.
    let environment = worktree.environment.as_ref().and_then(|folder| folder.strip_prefix(site.checkout).ok());
    wanted.extend(among(&ignored, environment.map(ready::slashed)));

    let mut filled = worktree.clone();
    ready::bring(&site, &Extras { ignored, wanted }, &mut filled.copies, &mut filled.prepared);
    ready::bring_surroundings(&site, &settings.variables, &mut filled.copies, &mut filled.prepared);
    filled.prepared.left_out.extend(worktree.siblings.link(site.checkout, site.tree));
    filled.prepared.left_out.extend(ready::warn_of_links(&site, &links(git, start)?));
    Ok(filled)
}

fn left_out(start: &Snapshot, why: Why) -> BTreeSet<String> {
    let paths = start.left_out.iter().filter(|(_, note)| note.why == why);
    paths.map(|(path, _)| path.trim_end_matches('/').into()).collect()
}

/// The ignored part of some paths: each one that lies in what is ignored, and otherwise what is ignored in it.
fn among(ignored: &BTreeSet<String>, paths: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for path in paths {
        if Path::new(&path).ancestors().any(|above| above.to_str().is_some_and(|above| ignored.contains(above))) {
            found.insert(path);
        } else {
            let folder = format!("{path}/");
            found.extend(ignored.range(folder.clone()..).take_while(|inner| inner.starts_with(&folder)).cloned());
        }
    }
    found
}

/// What the checkout's `.worktreeinclude` matches, ignored or not.
fn included(settings: &Settings, start: &Snapshot) -> Result<Vec<String>> {
    let root = &start.repository.root;
    if !root.join(INCLUDE_FILE).is_file() {
        return Ok(Vec::new());
    }
    let git = start.store.git(settings, root)?.with("GIT_INDEX_FILE", start.store.path.join("no-index"));
    let list = ["ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from", INCLUDE_FILE];
    let paths = git.call(&[&list[..], &["--", ":(exclude,glob)**/node_modules/**"]].concat()).records()?;
    Ok(paths.iter().map(|path| text(path).trim_end_matches('/').into()).collect())
}

/// The links in a snapshot, from the root.
fn links(git: &Git, start: &Snapshot) -> Result<Vec<PathBuf>> {
    let entries = git.call(&["ls-tree", "-r", "-z", &start.tree]).records()?;
    let links = entries.iter().filter(|entry| entry.starts_with(b"120000"));
    Ok(links.map(|entry| on_disk("".as_ref(), path_in(entry))).collect())
}
