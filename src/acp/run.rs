//! One run that this host tracks: its record, its log, and whoever waits for it to change.

use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;

use super::agent::Event;
use crate::error::{Error, Result};
use crate::interrupt::Interrupt;
use crate::runs::{LogEvent, Run, RunId, State, record};
use crate::settings::Settings;
use crate::sync::{lock, tell};
use crate::text::clip;
use crate::time;

const RECENT_ENTRIES: usize = 20;
const RECENT_BYTES: usize = 300;

pub struct LiveRun {
    pub id: RunId,
    pub session_id: String,
    /// Leads to the thread that carries the run.
    pub events: Sender<Event>,
    /// Whether its turn at the session has come.
    pub holds_session: AtomicBool,
    settings: Settings,
    progress: Mutex<Progress>,
    changed: Condvar,
}

struct Progress {
    run: Run,
    active_at: u64,
    changes: u64,
    is_saved: bool,
}

#[derive(Clone)]
pub struct Ending {
    pub state: State,
    pub error: Option<Error>,
}

impl Ending {
    pub fn cancelled(why: Option<Error>) -> Self {
        Self { state: State::Cancelled, error: why }
    }

    pub fn interrupted() -> Self {
        Self { state: State::Interrupted, error: Some(Run::interruption()) }
    }
}

impl LiveRun {
    pub fn new(settings: &Settings, run: Run, events: Sender<Event>) -> Arc<Self> {
        let (id, session_id) = (run.run_id.clone(), run.session_id.clone());
        let progress = Mutex::new(Progress { active_at: run.sent_at, run, changes: 0, is_saved: false });
        let (holds_session, changed) = Default::default();
        Arc::new(Self { id, session_id, events, holds_session, settings: settings.clone(), progress, changed })
    }

    pub fn create_record(&self) -> Result<()> {
        record::create(&self.settings, &lock(&self.progress).run)
    }

    pub fn state(&self) -> State {
        lock(&self.progress).run.state
    }

    pub fn is_final_on_disk(&self) -> bool {
        let progress = lock(&self.progress);
        progress.run.state.is_final() && progress.is_saved
    }

    /// The run as callers see it now.
    pub fn view(&self) -> Value {
        lock(&self.progress).view()
    }

    /// Reads or changes fields that need not reach the disk or a watcher before the next event does.
    pub fn with<T>(&self, action: impl FnOnce(&mut Run) -> T) -> T {
        action(&mut lock(&self.progress).run)
    }

    pub fn log(&self, event: &LogEvent) {
        self.note(&mut lock(&self.progress), event);
    }

    /// Writes the record now, so that what it holds is known even if this process is killed.
    pub fn save(&self) {
        self.write(&mut lock(&self.progress));
    }

    /// Moves from `queued` to `running`. False if the run has been stopped meanwhile.
    pub fn begin(&self) -> bool {
        let mut progress = lock(&self.progress);
        let is_queued = progress.run.state == State::Queued;
        if is_queued {
            self.enter(&mut progress, State::Running);
        }
        is_queued
    }

    /// Ends a queued run at once, and has one that is running end as soon as Harness has stopped.
    pub fn stop(&self, ending: Ending) {
        let mut progress = lock(&self.progress);
        if progress.run.state == State::Queued {
            return self.finish(&mut progress, ending);
        }
        tell(&self.events, Event::Stop(ending));
    }

    pub fn end(&self, ending: Ending) {
        self.finish(&mut lock(&self.progress), ending);
    }

    /// Whether it is final by the end of `limit`.
    pub fn wait_final(&self, limit: Duration) -> bool {
        let waited = self.changed.wait_timeout_while(lock(&self.progress), limit, |now| !now.run.state.is_final());
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// Gives `report` the run now and after each change, a burst of them as one, until it is final or `left` fires.
    pub fn watch(self: &Arc<Self>, left: &Interrupt, report: impl Fn(Value)) {
        let run = Arc::clone(self);
        left.on_fire(move || run.announce(&mut lock(&run.progress)));
        let mut progress = lock(&self.progress);
        while !progress.run.state.is_final() && !left.has_fired() {
            let (view, seen) = (progress.view(), progress.changes);
            drop(progress);
            report(view);
            let waited = self.changed.wait_while(lock(&self.progress), |now| now.changes == seen);
            progress = waited.unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn finish(&self, progress: &mut Progress, Ending { state, error }: Ending) {
        if !progress.run.state.is_final() {
            progress.run.error = error;
            self.enter(progress, state);
        }
    }

    fn enter(&self, progress: &mut Progress, state: State) {
        progress.run.state = state;
        self.note(progress, &LogEvent::State { state });
        progress.run.elapsed_s = seconds(progress.run.sent_at, progress.active_at);
        self.write(progress);
    }

    fn write(&self, progress: &mut Progress) {
        // A full disk must not cost the reply, which is then served from memory.
        progress.is_saved = record::save(&self.settings, &progress.run, progress.active_at).is_ok();
    }

    fn note(&self, progress: &mut Progress, event: &LogEvent) {
        progress.active_at = time::now();
        let recent = match event {
            LogEvent::Text { text } => Some(clip(text, RECENT_BYTES).into()),
            LogEvent::ToolCall { tool, text } => Some(format!("{tool}: {}", clip(text, RECENT_BYTES))),
            LogEvent::ToolResult { .. } | LogEvent::State { .. } | LogEvent::Phase { .. } => None,
        };
        progress.run.recent.extend(recent);
        progress.run.keep_recent(RECENT_ENTRIES);
        // A full disk leaves a gap in the log.
        let _ = record::append_to_log(&self.settings, &self.id, event);
        self.announce(progress);
    }

    fn announce(&self, progress: &mut Progress) {
        progress.changes += 1;
        self.changed.notify_all();
    }
}

impl Progress {
    fn view(&self) -> Value {
        let mut run = self.run.clone();
        if !run.state.is_final() {
            let now = time::now();
            (run.elapsed_s, run.idle_s) = (seconds(run.sent_at, now), seconds(self.active_at, now));
        }
        record::fields(&run, self.active_at)
    }
}

/// The span between two times, to a tenth of a second.
fn seconds(from: u64, to: u64) -> f64 {
    (to.saturating_sub(from) as f64 / 100.0).round() / 10.0
}
