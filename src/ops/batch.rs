//! Sending many tasks at once. All are checked first; the Harness then holds their queue.

use std::mem;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::key::Key;
use super::refuse_inside_task;
use super::send::{self, Sender, Task};
use crate::error::{Code, Error, Result};
use crate::git::Source;
use crate::hosts::{self, Connection};
use crate::runs::{BatchId, MAX_TASKS, RunId, store};
use crate::settings::Settings;
use crate::text::one_line;
use crate::wire::{BatchTask, Kind, OPTIONS, Options, Param, SendBatch, Target, check_arguments, param};

pub const MAX_BATCH_BYTES: usize = 8 << 20;

const DEFAULT_PARALLEL: usize = 8;

/// What a task may say besides its send options.
const OWN: [Param; 3] = [param("message", Kind::Text, ""), param("name", Kind::Text, ""), param("cwd", Kind::Text, "")];

pub struct Batch {
    /// Its message, which may be empty, goes before each task's. Its target and options hold unless a task has its own.
    pub shared: Task,
    pub entries: Vec<Entry>,
    pub max_parallel: Option<usize>,
}

/// One task as the caller wrote it: a message, or an object with a message, a name and send options.
pub struct Entry {
    /// Such as "line 3 of tasks.txt".
    pub place: String,
    pub task: Value,
}

pub struct SentBatch {
    pub id: BatchId,
    pub runs: Vec<RunId>,
    /// The key had been used before, so nothing new was sent.
    pub repeated: bool,
    /// Kept open for a sender whose exit cancels the batch.
    pub _connection: Option<Connection>,
}

pub fn send_batch(settings: &Settings, mut batch: Batch, sender: &Sender) -> Result<SentBatch> {
    refuse_inside_task(settings)?;
    check(&batch)?;
    let folder = super::folder(&send::origin_of(settings, &batch.shared.target)?)?;
    batch.shared.target = Target::Folder(folder.clone());
    let key = batch.shared.options.key.take().map(|key| Key::hold(settings, &batch.shared.target, &key)).transpose()?;
    let id = BatchId::after(&key.as_ref().map_or_else(RunId::new, |key| key.run_id.clone()));
    if store::has(settings, &id.run(1)?) {
        return Ok(SentBatch { runs: id.runs(settings)?, id, repeated: true, _connection: None });
    }

    let (mut tasks, mut sources, mut size) = (Vec::new(), Vec::new(), 0);
    for (number, Entry { place, task }) in (1..).zip(batch.entries) {
        let at_place = |error: Error| Error { message: format!("{place}: {error}. Nothing was started"), ..error };
        let (name, mut task) = read_task(&batch.shared, &folder, task).map_err(at_place)?;
        send::prepare(settings, &mut task).map_err(at_place)?;
        size += task.message.len() + json!(task.options).to_string().len();
        check_batch_size(number, size)?;
        let in_worktree = mem::take(&mut task.options.worktree);
        let source = in_worktree.then(|| source_for(settings, &task.target, &mut sources)).transpose();
        let source = source.map_err(at_place)?;
        let send = send::params(settings, id.run(number)?, task, sender);
        tasks.push(BatchTask { name: name.unwrap_or_else(|| number.to_string()), place, source, send });
    }
    let runs = tasks.iter().map(|task| task.send.run_id.clone()).collect();
    let params = SendBatch {
        batch_id: id.clone(),
        tasks,
        sources,
        max_parallel: batch.max_parallel.unwrap_or(DEFAULT_PARALLEL),
        cancel_on_disconnect: sender.cancel_on_exit,
        environment: Some(hosts::environment::for_task(settings, sender.in_project)),
    };
    let connection = hosts::ask(settings, &params)?.connection;
    Ok(SentBatch { id, runs, repeated: false, _connection: sender.cancel_on_exit.then_some(connection) })
}

/// Refuses a batch as soon as it is known to have that many tasks, or that many bytes of text.
pub fn check_batch_size(tasks: usize, bytes: usize) -> Result<()> {
    if tasks > MAX_TASKS {
        return Err(Error::new(Code::TooLarge, format!("a batch holds at most {MAX_TASKS} tasks; send several")));
    }
    if bytes > MAX_BATCH_BYTES {
        let fix = "put long text in files, and name those in the tasks";
        return Err(Error::new(Code::TooLarge, format!("the tasks of a batch may have 8 MiB in all; {fix}")));
    }
    Ok(())
}

fn check(batch: &Batch) -> Result<()> {
    if batch.entries.is_empty() {
        return Err(Error::usage("the batch has no task; give at least one"));
    }
    if batch.max_parallel == Some(0) {
        return Err(Error::usage("with 0 at once no task would start; give 1 or more"));
    }
    if matches!(batch.shared.target, Target::Session(_)) || batch.shared.mode.is_some() {
        return Err(Error::usage("each task of a batch starts a session of its own; give a folder, and no mode"));
    }
    check_batch_size(batch.entries.len(), 0)
}

/// A task's name, if it has one, and the task with all that it takes from the batch. Relative paths start at
/// `folder`.
fn read_task(shared: &Task, folder: &Path, written: Value) -> Result<(Option<String>, Task)> {
    #[derive(Deserialize)]
    struct Own {
        message: String,
        name: Option<String>,
        cwd: Option<PathBuf>,
        title: Option<String>,
    }

    let fields = match written {
        Value::Object(fields) => fields,
        Value::String(message) => Map::from_iter([("message".into(), message.into())]),
        _ => return Err(Error::usage("give a task as its message, or as an object with a message")),
    };
    let params: Vec<_> = OWN.iter().chain(OPTIONS).filter(|param| param.name != "key").collect();
    let fields = check_arguments("a task", &params, &["message"], fields)?;
    let unreadable = |cause: serde_json::Error| Error::usage(cause.to_string());
    let Own { message, name, cwd, title } = Own::deserialize(&fields).map_err(unreadable)?;
    send::check_message(&message)?;

    let mut options = json!(shared.options);
    for (name, value) in fields {
        options[name] = value;
    }
    let mut options: Options = serde_json::from_value(options).map_err(unreadable)?;
    let name = name.map(|name| one_line(&name, 60)).filter(|name| !name.is_empty());
    // Left to Harness, every title would come from the words that the tasks share.
    let label = name.clone().unwrap_or_else(|| one_line(message.trim().lines().next().unwrap_or_default(), 60));
    options.title = title.or(Some(match &shared.options.title {
        Some(shared) => format!("{shared}: {label}"),
        None => label,
    }));
    let opening = shared.message.trim_end();
    let message = if opening.is_empty() { message } else { format!("{opening}\n\n{message}") };
    for path in &mut options.attach {
        *path = folder.join(&path);
    }
    let target = Target::Folder(cwd.map_or_else(|| folder.into(), |own| folder.join(own)));
    Ok((name, Task { message, target, mode: None, options }))
}

/// The place of the target's checkout among `sources`, which is looked at once for all its tasks.
fn source_for(settings: &Settings, target: &Target, sources: &mut Vec<Source>) -> Result<usize> {
    let origin = send::origin_of(settings, target)?;
    if let Some(place) = sources.iter().position(|source| source.origin() == origin) {
        return Ok(place);
    }
    sources.push(Source::take(settings, &origin)?);
    Ok(sources.len() - 1)
}
