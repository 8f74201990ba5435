//! Taking back a run's edits in a checkout, a merge or a discard.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::history::{has_strangers, joints};
use super::merge::{is_in_use, one_for_each_worktree, own_worktree};
use super::refuse_inside_task;
use crate::empty::is_empty;
use crate::error::{Code, Error, Result};
use crate::git::{self, FileChange, Joint, Outcome, Recording, Refusal, Worktree};
use crate::runs::{Named, Run, RunId};
use crate::settings::Settings;

/// What came of one run of an `undo`.
#[derive(Serialize)]
pub struct Undo {
    pub run_id: RunId,
    pub undone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub what: Option<Undoable>,
    /// What the undoing changed.
    pub files: Vec<FileChange>,
    #[serde(skip_serializing_if = "is_empty")]
    pub not_restored: Vec<String>,
    /// Where what was not restored to a worktree is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored_files_in: Option<PathBuf>,
    /// Why there was nothing to do, or with which run it was undone.
    #[serde(skip_serializing_if = "is_empty")]
    pub note: String,
    #[serde(flatten)]
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Undoable {
    Run,
    Merge,
    Discard,
}

type Undoing = std::result::Result<Undo, Refusal>;

impl Undo {
    fn nothing(run: &Run, note: &str) -> Self {
        let (run_id, note) = (run.run_id.clone(), note.into());
        let (files, not_restored) = Default::default();
        Self { run_id, undone: false, what: None, files, not_restored, ignored_files_in: None, note, refusal: None }
    }

    fn done(run: &Run, what: Undoable, git::Undone { files, not_restored }: git::Undone) -> Self {
        Self { undone: true, what: Some(what), files, not_restored, ..Self::nothing(run, "") }
    }
}

const ALREADY: &str = "it has been undone already";

/// Goes from the latest merge or run to the earliest, whatever the order of `names`. With `force`, a run is undone even
/// if its changes may include somebody else's.
pub fn undo(settings: &Settings, names: &[Named], force: bool) -> Result<Vec<Undo>> {
    refuse_inside_task(settings)?;
    let mut runs = one_for_each_worktree(settings, names, |run| !run.session_id.is_empty())?;
    runs.sort_by_cached_key(|run| {
        let landed = own_worktree(settings, run).ok().flatten().and_then(|worktree| worktree.ended_at(settings));
        Reverse(landed.or(run.ended_at))
    });
    let joints = joints(settings, runs.iter().filter(|run| run.outcome.is_none()))?;
    let undo_one = |run: &Run| {
        let joint = joints.iter().find(|joint| joint.runs.contains(&run.run_id.to_string()));
        match (own_worktree(settings, run)?, joint) {
            (Some(worktree), _) => undo_in_worktree(settings, run, &worktree),
            (None, Some(joint)) => undo_jointly(settings, run, joint, &runs, force),
            (None, None) => undo_in_checkout(settings, run, force),
        }
    };
    let refused = |run, refusal| Undo { refusal: Some(refusal), ..Undo::nothing(run, "") };
    Ok(runs.iter().map(|run| undo_one(run).unwrap_or_else(|refusal| refused(run, refusal))).collect())
}

fn undo_in_worktree(settings: &Settings, run: &Run, worktree: &Worktree) -> Undoing {
    let in_use = |path: &Path| is_in_use(settings, path);
    Ok(match worktree.undo(settings, &run.run_id.to_string(), &in_use)? {
        Some((Outcome::Discarded, undone)) => {
            let kept = Some(worktree.ignored_files(settings)).filter(|_| !undone.not_restored.is_empty());
            Undo { ignored_files_in: kept, ..Undo::done(run, Undoable::Discard, undone) }
        }
        Some((_, undone)) => Undo::done(run, Undoable::Merge, undone),
        None if worktree.is_live() => Undo::nothing(run, "its work is in its worktree, neither merged nor discarded"),
        None => Undo::nothing(run, ALREADY),
    })
}

fn undo_in_checkout(settings: &Settings, run: &Run, force: bool) -> Undoing {
    let id = run.run_id.to_string();
    if !run.state.is_final() {
        return Err(Error::new(Code::Busy, format!("{id} is {}; wait for it, or cancel it", run.state)).into());
    }
    let Some(Recording { start, end: Some(end), unrestorable, late, .. }) = Recording::open(settings, &id)? else {
        return match &run.changes {
            _ if git::is_undone(settings, &id) => Ok(Undo::nothing(run, ALREADY)),
            Some(changes) if changes.files.is_empty() && !changes.partial => {
                Ok(Undo::nothing(run, "it changed no file"))
            }
            _ => Err(git::not_kept(&id).into()),
        };
    };
    if !force && !git::is_undone(settings, &id) {
        check_own(run, late, &[])?;
    }
    Ok(match git::undo_run(settings, &id, &start, &end, &|path| is_in_use(settings, path))? {
        Some(undone) => Undo::done(run, Undoable::Run, git::Undone { not_restored: unrestorable, ..undone }),
        None => Undo::nothing(run, ALREADY),
    })
}

/// The first of the joint's runs among `all` takes back the edits of them all.
fn undo_jointly(settings: &Settings, run: &Run, joint: &Joint, all: &[Run], force: bool) -> Undoing {
    let members: Vec<_> = all.iter().filter(|other| joint.runs.contains(&other.run_id.to_string())).collect();
    let (id, first) = (run.run_id.to_string(), members[0].run_id.to_string());
    if id != first {
        if !git::is_undone(settings, &first) {
            let message = format!("it worked in one folder with {first}, which was refused; settle that first");
            return Err(Error::new(Code::Shared, message).into());
        }
        git::note_undone(settings, &id)?;
        let note = format!("together with {first}");
        return Ok(Undo { note, ..Undo::done(run, Undoable::Run, git::Undone::default()) });
    }
    let mut not_restored = BTreeSet::new();
    for member in members {
        let Some(recording) = Recording::open(settings, &member.run_id.to_string())? else { continue };
        if !force {
            check_own(member, recording.late, &joint.runs)?;
        }
        not_restored.extend(recording.unrestorable);
    }
    let not_restored = not_restored.into_iter().collect();
    Ok(match git::undo_run(settings, &id, &joint.start, &joint.end, &|path| is_in_use(settings, path))? {
        Some(undone) => Undo::done(run, Undoable::Run, git::Undone { not_restored, ..undone }),
        None => Undo::nothing(run, ALREADY),
    })
}

/// Fails if the run's changes may hold the work of somebody other than the runs that are undone `with` it.
fn check_own(run: &Run, is_late: bool, with: &[String]) -> Result<()> {
    let why = match &run.changes {
        Some(changes) if has_strangers(changes, with) => "other runs worked in its folder meanwhile",
        _ if is_late => "they were taken after a crash",
        _ => return Ok(()),
    };
    let id = &run.run_id;
    let message = format!("the changes of {id} may not all be its own, as {why}; read its diff, then undo with force");
    Err(Error::new(Code::Shared, message))
}
