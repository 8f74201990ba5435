//! A folder at the start and at the end of a run, kept under the run's id.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::thread;

use serde::{Deserialize, Serialize};

use super::changes::{Changes, FileChange, Place, Snapshot, patch_and_versions};
use super::command::{Git, text};
use super::index::{Capture, Index};
use super::marks::{Marks, mark_all};
use super::paths::parents;
use super::repository::Repository;
use super::state::State;
use super::store::Store;
use super::walk::{LeftOut, Why, named};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::{files, ready, time};

const FORMAT: u32 = 1;

/// How many names each list of what git ignores may hold.
const NAMES: usize = 50;

#[derive(Deserialize, Serialize)]
pub struct Recording {
    format: u32,
    /// With whatever we ourselves have written there since, so that from its tree to `end` is the run's own work.
    pub start: Snapshot,
    pub end: Option<String>,
    /// What changed and is in neither tree.
    pub unrestorable: Vec<String>,
    /// The end was taken some time after the run's Harness had died, and may hold anyone's edits.
    pub late: bool,
    /// When the first snapshot was begun and the last one was done, in milliseconds since 1970.
    #[serde(default)]
    pub(super) began_at: u64,
    #[serde(default)]
    pub(super) ended_at: u64,
    marks: Marks,
    /// Of the user's checkout alone: a worktree's branches are the task's own.
    state: Option<State>,
    writes_seen: u64,
    /// Files in which the run's work cannot be told from a merge.
    mixed: BTreeSet<String>,
    /// What a late end found, since no Harness will put it in the run's record.
    found: Option<Changes>,
}

impl Recording {
    pub fn begin(settings: &Settings, name: &str, folder: &Path) -> Result<()> {
        let place = Place::of(settings, folder)?;
        let index = Index::lock(settings, &place.store, &place.repository)?;
        let began_at = time::now();
        let (capture, state) = beside_state(settings, &place.store, &place.repository, || place.capture(&index))?;
        let recording = Self {
            format: FORMAT,
            start: place.snapshot(&index, &capture)?,
            end: None,
            unrestorable: Vec::new(),
            late: false,
            began_at,
            ended_at: 0,
            marks: mark_all(&place.repository.root, &capture.left_out, &Marks::new()),
            state,
            writes_seen: index.writes_so_far(),
            mixed: BTreeSet::new(),
            found: None,
        };
        recording.save(settings, name)
    }

    /// What has changed since `begin`, with the patch left in `patch_file` if there is one. May be repeated.
    pub fn finish(settings: &Settings, name: &str, patch_file: &Path) -> Result<Changes> {
        let gone = || Error::failed(format!("the first snapshot of {name} is gone; review the files with git"));
        let mut recording = Self::open(settings, name)?.ok_or_else(gone)?;
        let changes = recording.take_end(settings, patch_file)?;
        recording.save(settings, name)?;
        Ok(changes)
    }

    /// The same for a run whose Harness died, unless it never began. The first answer stands for good.
    pub fn finish_late(settings: &Settings, name: &str, patch_file: &Path) -> Result<Option<Changes>> {
        if !file(settings, name).exists() {
            return Ok(None);
        }
        let _lock = files::lock(&settings.home.join("snapshots/late.lock"))?;
        let Some(mut recording) = Self::open(settings, name)? else { return Ok(None) };
        if recording.found.is_none() {
            let mut changes = recording.take_end(settings, patch_file)?;
            let taken = time::iso(time::now());
            let warning =
                format!("the changes were taken at {taken}, after Harness had died, and include any edits until then");
            changes.note = if changes.note.is_empty() { warning } else { format!("{}; {warning}", changes.note) };
            recording.found = Some(changes);
            recording.late = true;
            recording.save(settings, name)?;
        }
        Ok(recording.found)
    }

    pub fn open(settings: &Settings, name: &str) -> Result<Option<Self>> {
        files::read_record(&file(settings, name), FORMAT)
    }

    fn save(&self, settings: &Settings, name: &str) -> Result<()> {
        files::write_json(&file(settings, name), self)
    }

    fn take_end(&mut self, settings: &Settings, patch_file: &Path) -> Result<Changes> {
        let Snapshot { store, repository, .. } = &self.start.clone();
        let index = Index::lock(settings, store, repository)?;
        let (tree, mixed) = index.with_writes_since(self.writes_seen, &self.start.tree)?;
        self.mixed.extend(mixed.iter().map(|path| text(path)));
        (self.start.tree, self.writes_seen) = (tree, index.writes_so_far());
        let capture = || index.capture_since(&self.start.tree, &self.start.left_out);
        let (end, state) = beside_state(settings, store, repository, capture)?;
        let git = index.git.clone();
        self.ended_at = time::now();
        drop(index);

        let (files, marks) = thread::scope(|scope| {
            let marks = scope.spawn(|| mark_all(&repository.root, &end.left_out, &self.marks));
            (self.compare_trees(&git, &end.tree, patch_file), marks.join().expect("marking does not panic"))
        });
        let git = self.state.as_ref().zip(state).and_then(|(start, end)| start.changes_to(&end));
        let mut changes = Changes { files: files?, git, ..Changes::default() };
        self.unrestorable = self.compare_marks(&named(&end.left_out), &marks, &mut changes);
        if self.start.ignored {
            changes.partial = true;
            changes.note = "the run's folder is ignored, so its untracked files are not in the patch".into();
        }
        self.end = Some(end.tree);
        Ok(changes)
    }

    fn compare_trees(&self, git: &Git, end: &str, patch_file: &Path) -> Result<Vec<FileChange>> {
        let (start, store) = (&self.start.tree, &self.start.store);
        if start == end {
            files::remove_if_present(patch_file)?;
            return Ok(Vec::new());
        }
        let (mut files, versions) = patch_and_versions(git, start, end, patch_file)?;
        store.keep_objects(git, &versions)?;
        for file in &mut files {
            file.shared = self.mixed.contains(&file.path);
        }
        Ok(files)
    }

    /// Adds what changed outside the trees to `changes`, and returns all its names.
    fn compare_marks(&self, left_out: &LeftOut<String>, marks: &Marks, changes: &mut Changes) -> Vec<String> {
        let note = |path: &str| left_out.get(path).or(self.start.left_out.get(path));
        // Tools' caches ignore themselves, by a `.gitignore` of their own. Each is named as one folder.
        let outermost = |path: &String| {
            let mut folders = parents(path.as_bytes()).map(|folder| format!("{}/", text(folder)));
            folders.find(|folder| note(&format!("{folder}.gitignore")).is_some()).unwrap_or_else(|| path.clone())
        };
        let (mut ignored, mut deleted, mut others) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for path in self.marks.keys().chain(marks.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (self.marks.get(path), marks.get(path));
            // Those of a worktree go with it.
            if self.state.is_none() && ready::is_tool_cache(path.as_ref()) {
                continue;
            }
            if before == after {
                changes.unchecked.extend(after.and_then(|mark| mark.cut_at).map(|_| path.clone()));
                continue;
            }
            match note(path).map(|note| note.why) {
                Some(Why::Large) => {
                    changes.files.push(FileChange { path: path.clone(), large: true, ..FileChange::default() });
                    others.push(path.clone());
                }
                Some(Why::Unreadable) => {
                    changes.partial = true;
                    changes.note = format!("{path} has changed, and could not be read");
                    others.push(path.clone());
                }
                _ => {
                    let name = outermost(path);
                    let is_gone = after.is_none() && !self.start.repository.root.join(&name).exists();
                    deleted.extend(is_gone.then(|| name.clone()));
                    ignored.insert(name);
                }
            }
        }
        changes.unchecked.truncate(NAMES);
        changes.ignored_total = (ignored.len() > NAMES).then_some(ignored.len());
        // What is gone matters most.
        changes.ignored = deleted.iter().chain(ignored.difference(&deleted)).take(NAMES).cloned().collect();
        changes.ignored.sort();
        changes.ignored_deleted = deleted.into_iter().take(NAMES).collect();
        ignored.into_iter().filter(|name| !ready::is_tool_cache(name.as_ref())).chain(others).collect()
    }
}

pub fn folder(settings: &Settings) -> PathBuf {
    settings.home.join("snapshots/runs")
}

fn file(settings: &Settings, name: &str) -> PathBuf {
    folder(settings).join(format!("{name}.json"))
}

/// Takes a capture, and meanwhile git's own state if this is the user's checkout.
fn beside_state(
    settings: &Settings,
    store: &Store,
    repository: &Repository,
    capture: impl FnOnce() -> Result<Capture>,
) -> Result<(Capture, Option<State>)> {
    if !store.is_checkout(&repository.root) {
        return Ok((capture()?, None));
    }
    let (capture, state) = thread::scope(|scope| {
        let state = scope.spawn(|| State::read(settings, repository));
        (capture(), state.join().expect("reading git's state does not panic"))
    });
    let capture = capture?;
    // A repository that git cannot read any more counts as one that has lost its branches.
    let mut state = state.unwrap_or_default();
    state.staged = capture.staged;
    Ok((capture, Some(state)))
}
