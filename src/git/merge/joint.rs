//! The work of runs that were in one checkout at the same time. Each one's changes hold some of the others', so they
//! can be shown and undone only as one.

use std::cmp::Reverse;
use std::fs;

use super::edits::{Edit, apply_to_index, edits_between};
use crate::error::{Context, Result};
use crate::git::changes::Snapshot;
use crate::git::command::Git;
use crate::git::recording::Recording;
use crate::ids;
use crate::settings::Settings;

pub struct Joint {
    pub runs: Vec<String>,
    /// From its tree to `end` is all that they changed.
    pub start: Snapshot,
    pub end: String,
}

struct Member {
    run: String,
    start: Snapshot,
    end: String,
    began_at: u64,
    ended_at: u64,
}

/// The groups of two or more among `runs` whose times overlap, directly or by way of another's.
pub fn joints(settings: &Settings, runs: &[String]) -> Result<Vec<Joint>> {
    let mut members = Vec::new();
    for run in runs {
        if let Some(Recording { start, end: Some(end), began_at, ended_at, .. }) = Recording::open(settings, run)?
            && start.store.path.exists()
        {
            members.push(Member { run: run.clone(), start, end, began_at, ended_at });
        }
    }
    members.sort_by_key(|member| member.began_at);
    let mut groups: Vec<Vec<Member>> = Vec::new();
    for member in members {
        let overlaps = |other: &Member| other.start.store == member.start.store && other.ended_at > member.began_at;
        match groups.iter_mut().find(|group| group.iter().any(overlaps)) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
    }
    groups.iter().filter(|group| group.len() > 1).map(|group| join(settings, group)).collect()
}

/// Each file goes from its version at the first start to that at the last end, among the runs that saw it change.
fn join(settings: &Settings, group: &[Member]) -> Result<Joint> {
    let first = &group[0].start;
    let git = first.store.git(settings, &first.store.path)?;
    let mut seen = Vec::new();
    for member in group {
        seen.push((member, edits_between(&git, &member.start.tree, &member.end)?));
    }
    seen.sort_by_key(|(member, _)| member.ended_at);
    let last = &seen[seen.len() - 1].0.end;
    let end = with_edits(&git, first, last, seen.iter().flat_map(|(_, edits)| edits).cloned().collect())?;
    seen.sort_by_key(|(member, _)| Reverse(member.began_at));
    let tree = with_edits(&git, first, &end, seen.iter().flat_map(|(_, edits)| edits).map(Edit::reversed).collect())?;
    let runs = group.iter().map(|member| member.run.clone()).collect();
    Ok(Joint { runs, start: Snapshot { tree, ..first.clone() }, end })
}

/// Of several edits to one file, the last one counts.
fn with_edits(git: &Git, place: &Snapshot, tree: &str, edits: Vec<Edit>) -> Result<String> {
    let index = place.store.path.join(format!("index-{}", ids::random(8)));
    let git = git.clone().with("GIT_INDEX_FILE", &index);
    git.call(&["read-tree", tree]).run()?;
    apply_to_index(&git, &edits)?;
    let tree = git.call(&["write-tree", "--missing-ok"]).line()?;
    fs::remove_file(&index).cannot("remove", &index)?;
    Ok(tree)
}
