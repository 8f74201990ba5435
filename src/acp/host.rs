//! What a host has under way, and when it leaves.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::agent::Agent;
use super::run::{Ending, LiveRun};
use crate::error::{Code, Error, Result};
use crate::hosts::Card;
use crate::hosts::fallback::Launch;
use crate::runs::RunId;
use crate::settings::{Permission, Settings};
use crate::sync::lock;

/// The least time before a first exit, so that the caller that started the host gets to use it.
const FIRST_IDLE: Duration = Duration::from_secs(10);

pub struct Host {
    pub settings: Settings,
    pub launch: Launch,
    pub card: Card,
    /// Held for the whole of a send, so that one which is repeated finds the first one's run.
    pub sending: Mutex<()>,
    agents: Mutex<Vec<(Permission, Arc<Agent>)>>,
    work: Mutex<Work>,
    changed: Condvar,
}

#[derive(Default)]
struct Work {
    /// Oldest first. A final run stays only if its record could not be written.
    runs: Vec<Arc<LiveRun>>,
    /// The calls and runs that keep the host from idling out, and how many there have been.
    busy: usize,
    uses: usize,
    closing: bool,
}

/// Keeps a host from idling out.
pub struct Busy(Arc<Host>);

impl Host {
    pub fn new(settings: Settings, launch: Launch, card: Card) -> Self {
        let (sending, agents, work, changed) = Default::default();
        Self { settings, launch, card, sending, agents, work, changed }
    }

    /// The Harness that has `permission`, which is started unless it is running.
    pub fn agent(&self, permission: Permission) -> Result<Arc<Agent>> {
        let mut agents = lock(&self.agents);
        agents.retain(|(_, agent)| agent.is_alive());
        if let Some((_, agent)) = agents.iter().find(|(own, _)| *own == permission) {
            return Ok(Arc::clone(agent));
        }
        let agent = Agent::start(&self.settings, &self.launch, permission)?;
        agents.push((permission, Arc::clone(&agent)));
        Ok(agent)
    }

    pub fn stay_busy(self: &Arc<Self>) -> Result<Busy> {
        let mut work = lock(&self.work);
        work.refuse_if_closing()?;
        work.busy += 1;
        work.uses += 1;
        Ok(Busy(Arc::clone(self)))
    }

    /// Records a new run, and keeps track of it.
    pub fn add(&self, run: &Arc<LiveRun>) -> Result<()> {
        let mut work = lock(&self.work);
        work.refuse_if_closing()?;
        run.create_record()?;
        work.runs.retain(|run| !run.is_final_on_disk());
        work.runs.push(Arc::clone(run));
        Ok(())
    }

    pub fn find(&self, id: &RunId) -> Option<Arc<LiveRun>> {
        lock(&self.work).runs.iter().find(|run| run.id == *id).cloned()
    }

    /// Oldest first.
    pub fn unfinished(&self) -> Vec<Arc<LiveRun>> {
        lock(&self.work).runs.iter().filter(|run| !run.state().is_final()).cloned().collect()
    }

    pub fn unfinished_in(&self, session_id: &str) -> Vec<Arc<LiveRun>> {
        self.unfinished().into_iter().filter(|run| run.session_id == session_id).collect()
    }

    /// Begins to leave, unless it is busy and not forced to. Whether it does.
    pub fn close(&self, force: bool) -> bool {
        let mut work = lock(&self.work);
        // A run's thread outlasts its end by a moment, and a caller who has seen that end must find the host idle.
        let is_idle = self.sending.try_lock().is_ok() && work.runs.iter().all(|run| run.state().is_final());
        work.closing |= force || is_idle;
        self.changed.notify_all();
        work.closing
    }

    pub fn wait_until_closing(&self) {
        let mut work = lock(&self.work);
        while !work.closing {
            let seen = (work.busy, work.uses);
            let idle = if work.uses == 0 { self.launch.idle.max(FIRST_IDLE) } else { self.launch.idle };
            let limit = if work.busy > 0 { Duration::MAX } else { idle };
            let is_unchanged = |work: &mut Work| !work.closing && (work.busy, work.uses) == seen;
            let waited;
            (work, waited) =
                self.changed.wait_timeout_while(work, limit, is_unchanged).unwrap_or_else(PoisonError::into_inner);
            work.closing |= waited.timed_out();
        }
    }

    /// Ends what is unfinished. The card stays until then, so that no reader takes a run for interrupted too early.
    pub fn shut_down(&self) {
        let runs = self.unfinished();
        for run in runs.iter().rev() {
            run.stop(Ending::interrupted());
        }
        for run in &runs {
            run.wait_final(Duration::MAX);
        }
        for (_, agent) in lock(&self.agents).iter() {
            agent.stop();
        }
        self.card.sweep(&self.settings);
    }
}

impl Work {
    fn refuse_if_closing(&self) -> Result<()> {
        if self.closing { Err(Error::new(Code::Closing, "this host is leaving; try another")) } else { Ok(()) }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        lock(&self.0.work).busy -= 1;
        self.0.changed.notify_all();
    }
}
