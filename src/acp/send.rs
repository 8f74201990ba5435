//! `send`, and the thread that carries each run from its queue to its end.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::Event;
use super::evidence;
use super::host::Host;
use super::journal::Journal;
use super::run::{Ending, LiveRun};
use super::session::{OpenSession, Session};
use super::shell::WorktreeVariables;
use crate::error::{Code, Error, Result};
use crate::git::Worktree;
use crate::hosts::fallback;
use crate::runs::{Run, State};
use crate::settings::{self, Backend, Permission, Settings};
use crate::wire::{Mode, Send, Target};
use crate::{sys, text, time};

const MAX_UNFINISHED: usize = 256;
const MAX_TITLE_BYTES: usize = 80;

const ASK_FOR_REPORT: &str =
    "You stopped without a closing message, and only that goes back to the sender. Give your report now.";

/// What the thread of a run needs.
struct Job {
    host: Arc<Host>,
    send: Send,
    session: Session,
    worktree: Option<Worktree>,
    run: Arc<LiveRun>,
    events: Receiver<Event>,
    /// The session's unfinished runs at the send.
    earlier: Vec<Arc<LiveRun>>,
}

/// A new session is made before this returns, so that the run can name it. An existing one is opened in its turn.
pub fn start(host: &Arc<Host>, send: Send) -> Result<Arc<LiveRun>> {
    let busy = host.stay_busy()?;
    if host.unfinished().len() >= MAX_UNFINISHED {
        let message = format!("this Harness has {MAX_UNFINISHED} unfinished runs; wait for some, or cancel them");
        return Err(Error::new(Code::TooManyRuns, message));
    }
    let (session, first_turn) = match (&send.target, send.mode) {
        (_, Some(Mode::Steer)) => return Err(host.card.lacks("the mode steer")),
        (Target::Workspace(_), _) => return Err(host.card.lacks("the option workspace_id")),
        (Target::Session(id), _) => (find_session(host, id, &send)?, None),
        (Target::Folder(cwd), _) => {
            let permission = choose_permission(&send, host.launch.default_permission)?;
            let cwd = work_folder(&host.settings, cwd)?;
            check_ceiling(&send, counts_as(&host.settings, permission, &cwd))?;
            let (session, open) = Session::start(host, cwd, permission, &send)?;
            let lock = session.lock(&host.settings)?;
            (session, Some((open, lock)))
        }
    };
    let worktree = Worktree::reopen(&host.settings, &session.cwd)?;
    let (sender, events) = mpsc::channel();
    let run = Run {
        model: first_turn.as_ref().map(|(open, _)| open.model.clone()).unwrap_or_default(),
        worktree_id: worktree.as_ref().map(|worktree| worktree.id.clone()),
        origin: worktree.as_ref().map(|worktree| worktree.origin.clone()),
        ..new_run(host, &send, &session)
    };
    let run = LiveRun::new(&host.settings, run, sender);
    let earlier = host.unfinished_in(&session.id);
    host.add(&run)?;
    if let Some(limit) = send.options.deadline_s.and_then(settings::seconds) {
        cancel_after(limit, Arc::clone(&run));
    }
    let job = Job { host: Arc::clone(host), send, session, worktree, run: Arc::clone(&run), events, earlier };
    thread::spawn(move || {
        let _busy = busy;
        job.carry(first_turn);
    });
    Ok(run)
}

impl Job {
    fn carry(&self, first_turn: Option<(OpenSession, File)>) {
        let ending = self.work(first_turn).unwrap_or_else(|error| match error.code {
            Code::Interrupted => Ending { state: State::Interrupted, error: Some(error) },
            _ => Ending { state: State::Failed, error: Some(error) },
        });
        // What is queued behind it counted on its work, and there is no queue in Harness to be parked in.
        if ending.state != State::Completed && !self.run.state().is_final() {
            let message = format!("{} did not complete before it; send the message again", self.run.id);
            for later in self.host.unfinished_in(&self.session.id).iter().filter(|other| other.id != self.run.id) {
                later.stop(Ending::cancelled(Some(Error::new(Code::Removed, &message))));
            }
        }
        self.run.end(ending);
    }

    fn work(&self, first_turn: Option<(OpenSession, File)>) -> Result<Ending> {
        let Self { host, session, run, .. } = self;
        for earlier in &self.earlier {
            earlier.wait_final(Duration::MAX);
        }
        let (open, lock) = first_turn.unzip();
        let _lock = lock.map_or_else(|| session.lock(&host.settings), Ok)?;
        run.holds_session.store(true, Ordering::Relaxed);
        if run.state().is_final() {
            return Ok(Ending::cancelled(None));
        }
        let _variables = match &self.worktree {
            Some(worktree) => Some(WorktreeVariables::apply(host, &run.id, &worktree.wait_ready(&host.settings)?)?),
            None => None,
        };
        let open = open.map_or_else(|| session.resume(host, &self.send), Ok)?;
        run.with(|run| run.model = open.model.clone());
        if !run.begin() {
            return Ok(Ending::cancelled(None));
        }
        // Harness does not wait for us before a tool runs, so the first look cannot be put off until then.
        let collect_changes = evidence::begin(&host.settings, &run.id, &session.cwd);
        let outcome = self.take_turn(&open);
        // Closing stops whatever still writes.
        drop(open);
        let changes = collect_changes();
        run.with(|run| run.changes = Some(changes));
        outcome
    }

    fn take_turn(&self, open: &OpenSession) -> Result<Ending> {
        let mut journal = Journal::new(&self.run);
        if let Ok(Event::Stop(ending)) = self.events.try_recv() {
            return Ok(ending);
        }
        open.prompt(&self.send.message, &self.run.events);
        let mut has_asked = false;
        loop {
            match self.events.recv().expect("the run holds a sender") {
                Event::Update(update) => journal.update(&update),
                Event::Refused(call_id) => journal.refused(&call_id),
                Event::Stop(ending) => return Ok(ending),
                Event::Answer(Ok(answer)) if !has_asked && self.lacks_reply(&answer) => {
                    has_asked = true;
                    open.prompt(ASK_FOR_REPORT, &self.run.events);
                }
                Event::Answer(answer) => return self.ending_of(&answer?),
            }
        }
    }

    fn lacks_reply(&self, answer: &Value) -> bool {
        answer["stopReason"] == "end_turn" && self.run.with(|run| run.reply.is_empty())
    }

    fn ending_of(&self, answer: &Value) -> Result<Ending> {
        match answer["stopReason"].as_str().unwrap_or("no reason") {
            "cancelled" => Ok(Ending::cancelled(None)),
            // A turn that a hook has blocked ends in the same way as one that went well.
            _ if self.lacks_reply(answer) => {
                Err(Error::new(Code::NoReply, "the turn ended with no reply; a hook of yours may have blocked it"))
            }
            "end_turn" => Ok(Ending { state: State::Completed, error: None }),
            reason => {
                self.run.with(|run| run.reply_cut = reason == "max_tokens" && !run.reply.is_empty());
                Err(Error::failed(format!("Harness ended the turn early ({reason}); send a follow-up to go on")))
            }
        }
    }
}

fn new_run(host: &Host, send: &Send, session: &Session) -> Run {
    let title = text::one_line(send.options.title.as_ref().unwrap_or(&send.message), MAX_TITLE_BYTES);
    // Every other field starts empty, as it does when a record leaves it out.
    let fields = json!({
        "run_id": send.run_id, "session_id": session.id, "state": State::Queued, "backend": Backend::Acp,
        "fallback": fallback::note(&host.launch.reason), "host": host.card.id, "cwd": session.cwd, "title": title,
        "sender": send.sender, "permission": session.permission, "sent_at": time::now(),
    });
    serde_json::from_value(fields).expect("these are the fields that a run needs")
}

fn cancel_after(limit: Duration, run: Arc<LiveRun>) {
    thread::spawn(move || {
        if !run.wait_final(limit) {
            let missed = Error::new(Code::Deadline, format!("it missed its deadline of {} s", limit.as_secs_f64()));
            run.stop(Ending::cancelled(Some(missed)));
        }
    });
}

fn find_session(host: &Host, id: &str, send: &Send) -> Result<Session> {
    let session = Session::load(&host.settings, id)?;
    if send.options.permission.is_some_and(|wanted| wanted != session.permission) {
        return Err(host.card.lacks(&format!("a way to change a session's permission ({})", session.permission)));
    }
    check_ceiling(send, counts_as(&host.settings, session.permission, &session.cwd))?;
    Ok(session)
}

fn choose_permission(send: &Send, default: Permission) -> Result<Permission> {
    let permission = send.options.permission.unwrap_or(default.min(send.max_permission.unwrap_or(default)));
    check_ceiling(send, permission)?;
    Ok(permission)
}

/// A task that can write in a folder which holds our home can write its own tickets.
fn counts_as(settings: &Settings, permission: Permission, cwd: &Path) -> Permission {
    let holds_home = sys::real_path(&settings.home).is_ok_and(|home| home.starts_with(cwd));
    if permission == Permission::WorkspaceWrite && holds_home { Permission::DangerFullAccess } else { permission }
}

fn check_ceiling(send: &Send, permission: Permission) -> Result<()> {
    let Some(ceiling) = send.max_permission.filter(|ceiling| permission > *ceiling) else { return Ok(()) };
    Err(Error::new(
        Code::PermissionCeiling,
        format!(
            "{permission} is more than DSH_BATON_MAX_PERMISSION allows ({ceiling}); only the user can raise that, in \
             the server's settings"
        ),
    ))
}

/// Refuses our own folders, since a task that could write tickets could raise its own permission.
fn work_folder(settings: &Settings, cwd: &Path) -> Result<PathBuf> {
    let bad = |what: &str| Error::new(Code::BadFolder, format!("{} {what}; choose a project folder", cwd.display()));
    let real = sys::real_path(cwd).map_err(|_| bad("does not exist"))?;
    let is_scratch = real.starts_with(settings.home.join("scratch"));
    if real.starts_with(&settings.home) && !is_scratch && Worktree::containing(settings, &real)?.is_none() {
        return Err(bad("belongs to dsh-baton itself"));
    }
    Ok(real)
}
