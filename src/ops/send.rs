//! Sending a message, which starts a run.

use std::mem;
use std::path::PathBuf;

use super::key::Key;
use super::worktrees::NewWorktree;
use super::{attachments, folder, look, refuse_inside_task, workspaces};
use crate::error::{Code, Error, Result};
use crate::hosts::{self, Answered, Connection};
use crate::runs::{Run, RunId, store};
use crate::settings::{Permission, Settings};
use crate::wire::{Mode, Options, Send, Target};

pub const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// A message, where it goes, and the send options.
pub struct Task {
    pub message: String,
    pub target: Target,
    pub mode: Option<Mode>,
    pub options: Options,
}

/// What the front end knows of whoever is sending.
pub struct Sender {
    /// For the caption in Harness's chat.
    pub name: String,
    /// Whether an approval or question would reach anybody.
    pub attended: bool,
    /// Whether the run is to be cancelled if this process ends first.
    pub cancel_on_exit: bool,
    pub ceiling: Option<Permission>,
    /// Whether it is a shell, or a client that starts where its user works, and so has the environment that they use.
    pub in_project: bool,
}

pub struct Sent {
    pub run: Run,
    /// The key had been used before, so nothing new was sent.
    pub repeated: bool,
    /// Kept open for a sender whose exit cancels the run: Harness learns of that by its closing.
    pub _connection: Option<Connection>,
}

pub fn send(settings: &Settings, mut task: Task, sender: &Sender) -> Result<Sent> {
    refuse_inside_task(settings)?;
    prepare(settings, &mut task)?;
    let key = task.options.key.take().map(|key| Key::hold(settings, &task.target, &key)).transpose()?;
    let id = key.as_ref().map_or_else(RunId::new, |key| key.run_id.clone());
    if store::has(settings, &id) {
        return Ok(Sent { run: look::status(settings, &id)?, repeated: true, _connection: None });
    }

    let mut worktree = None;
    if mem::take(&mut task.options.worktree) {
        let made = NewWorktree::make(settings, &origin_of(settings, &task.target)?, &id)?;
        task.target = Target::Folder(made.worktree.cwd());
        worktree = Some(made);
    }
    let params = Send {
        in_worktree: worktree.is_some(),
        cancel_on_disconnect: sender.cancel_on_exit,
        environment: Some(hosts::environment::for_task(settings, sender.in_project)),
        ..params(settings, id, task, sender)
    };
    let Answered { result, connection } = match params.target {
        Target::Session(_) => hosts::ask_holder(settings, &params)?,
        Target::Folder(_) | Target::Workspace(_) => hosts::ask(settings, &params)?,
    };
    Ok(Sent {
        run: look::with_worktree(settings, result),
        repeated: false,
        _connection: sender.cancel_on_exit.then_some(connection),
    })
}

/// Checks a task, and settles what its target and options mean.
pub(super) fn prepare(settings: &Settings, task: &mut Task) -> Result<()> {
    check_message(&task.message)?;
    attachments::check(&task.options.attach)?;
    match &mut task.target {
        Target::Session(id) => *id = look::session_of(settings, id)?,
        Target::Folder(path) => *path = folder(path)?,
        Target::Workspace(_) => {}
    }
    if !matches!(task.target, Target::Session(_)) {
        // A new session has no check to clear.
        task.options.check.take_if(|command| command.trim().is_empty());
        task.options.worktree |= task.options.merge;
    }
    Ok(())
}

/// The plugin checks this too, but a mistake should not have to start a Harness to be found.
pub(super) fn check_message(message: &str) -> Result<()> {
    if message.len() > MAX_MESSAGE_BYTES {
        return Err(Error::new(
            Code::TooLarge,
            "the message is larger than 4 MiB; put it in a file, and name the file in the message",
        ));
    }
    if message.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Error::usage("the message is blank; say what Harness should do"));
    }
    Ok(())
}

/// The folder that a new worktree is a copy of.
pub(super) fn origin_of(settings: &Settings, target: &Target) -> Result<PathBuf> {
    match target {
        Target::Folder(path) => Ok(path.clone()),
        Target::Workspace(id) => workspace_folder(settings, id),
        Target::Session(_) => {
            Err(Error::usage("only a new session can start a worktree; leave that out, and this one stays where it is"))
        }
    }
}

fn workspace_folder(settings: &Settings, id: &str) -> Result<PathBuf> {
    let found = workspaces(settings)?.workspaces.into_iter().find(|workspace| workspace.workspace_id == id);
    let unknown =
        || Error::new(Code::UnknownWorkspace, format!("there is no workspace {id}; list the workspaces to find it"));
    folder(found.ok_or_else(unknown)?.path.as_ref())
}

/// What a send says of its task and sender, whether it goes alone or in a batch.
pub(super) fn params(settings: &Settings, run_id: RunId, task: Task, sender: &Sender) -> Send {
    let Task { message, target, mode, options } = task;
    Send {
        run_id,
        message,
        target,
        mode,
        options,
        sender: sender.name.clone(),
        attended: sender.attended,
        max_permission: sender.ceiling,
        jobs_s: settings.jobs.as_secs_f64(),
        account: settings.account,
        binary: settings.binary.to_str().map(String::from),
        cancel_on_disconnect: false,
        in_worktree: false,
        environment: None,
    }
}
