//! Waiting for runs: a blocked thread for each, woken by the Harness that tracks it.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::look::{RECONNECTS, ask_host, host_of, keeps_hanging_up, orphan, with_worktree};
use crate::error::{Error, Result};
use crate::hosts::Frame;
use crate::interrupt::Interrupt;
use crate::runs::{Run, RunId, store};
use crate::settings::Settings;
use crate::sync::tell;
use crate::sys;
use crate::wire::{Status, Until, WaitResult, Watch};

pub const MAX_RUNS: usize = 256;

/// How long even the shortest wait gives each Harness to say where its runs stand.
const FIRST_LOOK: Duration = Duration::from_secs(2);

pub struct Wait {
    pub ids: Vec<RunId>,
    pub until: Until,
    pub timeout: Option<Duration>,
    /// Whether a new request ends the wait. A parked run always does.
    pub until_needed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Finished,
    /// A run is parked or has a new request.
    NeedsCaller,
    /// The time ran out, or the wait was interrupted.
    StillGoing,
}

pub struct Waited {
    /// In the order asked for.
    pub runs: Vec<Run>,
    pub end: End,
}

/// A run's place in the list and its latest state; `None` interrupts the wait.
type Update = Option<(usize, Result<Run>)>;

/// `observe` sees all the runs, and the place of the one that changed, after each change of an unfinished one.
pub fn wait(
    settings: &Settings,
    wait: &Wait,
    interrupt: &Interrupt,
    mut observe: impl FnMut(&[Run], usize),
) -> Result<Waited> {
    if wait.ids.is_empty() || wait.ids.len() > MAX_RUNS {
        return Err(Error::usage(format!("a wait takes 1 to {MAX_RUNS} runs, not {}", wait.ids.len())));
    }
    let started = Instant::now();
    let mut runs = wait.ids.iter().map(|id| store::load(settings, id)).collect::<Result<Vec<_>>>()?;
    // A record on disk cannot tell whether its Harness is alive, or whether its request has been reported.
    let mut unseen: Vec<_> = (0..runs.len()).filter(|place| !runs[*place].state.is_final()).collect();
    if wait.timeout == Some(Duration::ZERO) {
        pass_over_waiting_tasks(settings, &runs, &mut unseen)?;
    }
    let (sender, updates) = mpsc::channel();
    let waker = sender.clone();
    interrupt.on_fire(move || tell(&waker, None));
    let over = Interrupt::new();
    sys::allow_many_connections();

    let end = thread::scope(|scope| {
        let _leave = Leave(&over);
        for &place in &unseen {
            let (id, sender, over) = (&wait.ids[place], sender.clone(), &over);
            let watcher = thread::Builder::new().spawn_scoped(scope, move || {
                let outcome = follow(settings, id, over, place, &sender);
                tell(&sender, Some((place, outcome)));
            });
            watcher.map_err(|cause| Error::failed(format!("cannot wait for so many runs: {cause}; wait for fewer")))?;
        }
        loop {
            let end = wait.end_for(&runs);
            if unseen.is_empty() && end != End::StillGoing {
                return Ok(end);
            }
            let limit = wait.timeout.map(|timeout| if unseen.is_empty() { timeout } else { timeout.max(FIRST_LOOK) });
            let left = limit.map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
            let Ok(Some((place, run))) = updates.recv_timeout(left) else { return Ok(End::StillGoing) };
            runs[place] = run?;
            unseen.retain(|other| *other != place);
            observe(&runs, place);
        }
    })?;

    if wait.until_needed && end != End::StillGoing {
        for (run, request) in runs.iter().filter_map(|run| Some((run, run.new_request()?))) {
            let reported = Status { run_id: run.run_id.clone(), tail: None, reported: Some(request.id.clone()) };
            ask_host(settings, run, &reported)?;
        }
    }
    let finish = |run| with_worktree(settings, Run { recent: Vec::new(), ..run });
    Ok(Waited { runs: runs.into_iter().map(finish).collect(), end })
}

impl Wait {
    /// For all of `ids`, however long they take.
    pub fn for_all(ids: Vec<RunId>) -> Self {
        Self { ids, until: Until::All, timeout: None, until_needed: false }
    }

    fn end_for(&self, runs: &[Run]) -> End {
        let finished = runs.iter().filter(|run| run.state.is_final()).count();
        if finished == runs.len() || self.until == Until::Any && finished > 0 {
            End::Finished
        } else if runs.iter().any(|run| run.parked || self.until_needed && run.new_request().is_some()) {
            End::NeedsCaller
        } else {
            End::StillGoing
        }
    }
}

impl Waited {
    /// The run, or with `as_list` `{runs}`.
    pub fn result(&self, as_list: bool) -> WaitResult {
        let timed_out = self.end == End::StillGoing;
        match &self.runs[..] {
            [run] if !as_list => WaitResult::one(run, timed_out),
            runs => WaitResult::many(runs, timed_out),
        }
    }
}

/// The record of a task that awaits its turn says all, as long as its Harness lives. So a client that looks at a batch
/// four times a second costs that Harness no more for a large one than for a small one.
fn pass_over_waiting_tasks(settings: &Settings, runs: &[Run], unseen: &mut Vec<usize>) -> Result<()> {
    let Some(first) = runs.iter().find(|run| run.awaits_its_turn()) else { return Ok(()) };
    if host_of(settings, first, &Interrupt::new())?.is_some() {
        unseen.retain(|place| !(runs[*place].awaits_its_turn() && runs[*place].host == first.host));
    }
    Ok(())
}

/// Reports each change of one run, and gives its final state. A dropped connection is made again.
fn follow(settings: &Settings, id: &RunId, over: &Interrupt, place: usize, sender: &Sender<Update>) -> Result<Run> {
    let stored = store::load(settings, id)?;
    let mut silent_drops = 0;
    while silent_drops < RECONNECTS && !over.has_fired() {
        let Some(mut connection) = host_of(settings, &stored, over)? else { return orphan(settings, id) };
        connection.wait_until(over);
        connection.send(settings, &Watch { run_id: id.clone() })?;
        silent_drops += 1;
        loop {
            match connection.next::<Watch>()? {
                Frame::Progress(run) => tell(sender, Some((place, Ok(run)))),
                Frame::Result(run) => return Ok(run),
                Frame::Lost => break,
            }
            silent_drops = 0;
        }
    }
    Err(keeps_hanging_up())
}

/// Frees the watching threads however the wait ends, since the scope joins them.
struct Leave<'a>(&'a Interrupt);

impl Drop for Leave<'_> {
    fn drop(&mut self) {
        self.0.fire();
    }
}
