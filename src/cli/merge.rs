//! `diff`, `merge` and `undo`.

use serde::Serialize;
use serde_json::json;

use super::args::Args;
use super::exit::Exit;
use super::{output, send, wait};
use crate::error::Result;
use crate::git::{Arrival, Conflict, FileChange, Refusal};
use crate::ops::{self, Diff, DiffOptions, MergeOptions, Merged, OneOrMany, Resolving, Undo, Undoable, Wait};
use crate::runs::describe::{self, names};
use crate::runs::{Named, RunId, changes};
use crate::settings::Settings;

pub fn diff(args: &Args) -> Result<Exit> {
    let (ids, path) = (run_ids(args)?, args.text("path"));
    let options = DiffOptions { path: path.as_deref(), own: args.has("own") };
    let Diff { patch, notes } = ops::diff(&Settings::from_env()?, &ids, &options)?;
    if args.has("json") {
        let mut result = match &ids[..] {
            [Named::Run(id)] => json!({"run_id": id}),
            [Named::Batch(id)] => json!({"batch_id": id}),
            _ => json!({"run_ids": args.operands}),
        };
        result["patch"] = String::from_utf8_lossy(&patch).into();
        if !notes.is_empty() {
            result["notes"] = notes.into();
        }
        output::json(&result)?;
    } else {
        output::bytes(&patch)?;
        for note in &notes {
            output::note(note);
        }
    }
    Ok(Exit::Completed)
}

pub fn merge(args: &Args) -> Result<Exit> {
    let (settings, ids) = (Settings::from_env()?, run_ids(args)?);
    let options = MergeOptions { force: args.has("force"), markers: args.has("markers"), into: args.path("into")? };
    let ways = [args.has("discard"), args.has("resolve"), options.markers || options.into.is_some()];
    let results = match ways {
        [false, true, false] => return resolve(args, &settings, &ids),
        _ if args.has("no-wait") => return Err(args.wrong("--no-wait goes with --resolve alone")),
        [true, false, false] => ops::discard(&settings, &ids)?,
        [false, false, _] => ops::merge(&settings, &ids, &options)?,
        _ => return Err(args.wrong("--discard and --resolve go neither together nor with --markers or --into")),
    };
    report(args, &results, |result: &Merged| {
        let words = match &result.arrival {
            Some(arrival) => arrival_in_words(arrival),
            None => format!("discarded the worktree; for 7 days `dsh-baton undo {}` brings it back", result.run_id),
        };
        (&result.run_id, result.refusal.as_ref().map_or(Ok(words), Err))
    })
}

pub fn undo(args: &Args) -> Result<Exit> {
    let results = ops::undo(&Settings::from_env()?, &run_ids(args)?, args.has("force"))?;
    report(args, &results, |result: &Undo| {
        (&result.run_id, result.refusal.as_ref().map_or_else(|| Ok(undo_in_words(result)), Err))
    })
}

fn resolve(args: &Args, settings: &Settings, ids: &[Named]) -> Result<Exit> {
    let waits = !args.has("no-wait");
    let Resolving { sent, passed_over } =
        ops::resolve(settings, ids, args.has("force"), &send::sender(args, settings, waits))?;
    let runs: Vec<_> = sent.iter().map(|sent| &sent.run).collect();
    let exit = if waits {
        let ids = runs.iter().map(|run| run.run_id.clone()).collect();
        let request = Wait::for_all(ids);
        wait::wait_and_report(args, settings, &request, None, send::has_terminal())?
    } else {
        let lines: Vec<_> = runs.iter().map(|run| run.run_id.to_string()).collect();
        args.print(&OneOrMany::of(&runs, true), |_| lines.join("\n"))?
    };
    for why in &passed_over {
        output::note(&format!("dsh-baton: {why}"));
    }
    Ok(if passed_over.is_empty() { exit } else { Exit::Failed })
}

fn run_ids(args: &Args) -> Result<Vec<Named>> {
    if args.operands.is_empty() {
        return Err(args.wrong("the run is missing"));
    }
    Named::parse_all(&args.operands)
}

/// Prints what was done on stdout and each refusal on stderr. The first refusal decides the exit code.
fn report<T: Serialize>(
    args: &Args,
    results: &[T],
    view: impl Fn(&T) -> (&RunId, std::result::Result<String, &Refusal>),
) -> Result<Exit> {
    let several = Named::are_several(&run_ids(args)?);
    if args.has("json") {
        output::json(&OneOrMany::of(results, several))?;
    } else {
        for (id, outcome) in results.iter().map(&view) {
            let label = if several { format!("{id}: ") } else { String::new() };
            match outcome {
                Ok(words) => output::line(&format!("{label}{words}"))?,
                Err(Refusal { error, conflicts }) => {
                    output::note(&format!("dsh-baton: {label}{error}{}", conflicts_in_words(conflicts)));
                }
            }
        }
    }
    let refusal = results.iter().find_map(|result| view(result).1.err());
    Ok(refusal.map_or(Exit::Completed, |refusal| Exit::for_error(&refusal.error)))
}

fn arrival_in_words(Arrival { into, files, checked, remarks }: &Arrival) -> String {
    let mut lines = vec![format!("merged into {}, uncommitted:{}", into.display(), files_in_words(files))];
    lines.extend(describe::remarks(remarks));
    if !checked && remarks.unchecked_with.is_empty() && !files.is_empty() {
        lines.push("this combination has not been checked".into());
    }
    if !remarks.conflicts.is_empty() {
        lines.push(format!("conflicts are left for you to resolve:{}", conflicts_in_words(&remarks.conflicts)));
    }
    lines.join("\n")
}

fn undo_in_words(undo: &Undo) -> String {
    let mut text = match undo.what {
        None => return format!("nothing to undo: {}", undo.note),
        Some(Undoable::Run) if !undo.note.is_empty() => return format!("taken back {}", undo.note),
        Some(Undoable::Run) => "took back the run's edits:".to_owned(),
        Some(Undoable::Merge) => "took back the merge:".to_owned(),
        Some(Undoable::Discard) => "brought the worktree back:".to_owned(),
    };
    text += &files_in_words(&undo.files);
    if !undo.not_restored.is_empty() {
        text += &format!("\nnot restored: {}", names(&undo.not_restored));
    }
    if let Some(folder) = &undo.ignored_files_in {
        text += &format!("; look in {}", folder.display());
    }
    text
}

fn files_in_words(files: &[FileChange]) -> String {
    if files.is_empty() {
        return " no changes".into();
    }
    files.iter().map(|file| format!("\n  {}", changes::file(file))).collect()
}

fn conflicts_in_words(conflicts: &[Conflict]) -> String {
    conflicts.iter().map(|conflict| format!("\n--- {}\n{}", conflict.path, conflict.hunk.trim_end())).collect()
}
