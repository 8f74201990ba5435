//! Progress on stderr: a live line for each run on a terminal, and a plain line for each change in a log.

use std::collections::HashMap;

use super::output;
use super::prompt::Prompt;
use crate::runs::{Ask, Request, Run, describe};
use crate::settings::Settings;
use crate::sys;
use crate::text::printable;

/// More lines than a terminal has could not be redrawn.
const MAX_LIVE_LINES: usize = 15;

pub struct Progress {
    prompt: Option<Prompt>,
    /// The lines on screen that the next drawing replaces.
    drawn: usize,
    /// What was last said of each run, by its place.
    said: HashMap<usize, String>,
    reported_requests: Vec<String>,
}

impl Progress {
    pub fn new(settings: &Settings, asks: bool) -> Self {
        Self {
            prompt: asks.then(|| Prompt::new(settings)),
            drawn: 0,
            said: HashMap::new(),
            reported_requests: Vec::new(),
        }
    }

    pub fn show(&mut self, runs: &[Run], changed: usize) {
        let run = &runs[changed];
        self.erase();
        if let Some(request) = run.request.as_ref().filter(|request| !self.reported_requests.contains(&request.id)) {
            self.reported_requests.push(request.id.clone());
            match &mut self.prompt {
                Some(prompt) => prompt.ask(&run.run_id, request),
                None => output::note(&format!("{}\n{}", describe::request(request), how_to_answer(run, request))),
            }
        }
        if self.prompt.is_some() && run.request.is_some() {
            return;
        }
        if output::is_live() {
            return self.draw(runs);
        }
        let line = describe::activity(run);
        // The end of a single run is reported with its result, a moment later.
        if !(run.state.is_final() && runs.len() == 1) && self.said.insert(changed, line.clone()).as_ref() != Some(&line)
        {
            output::note(&format!("{} {line}", run.run_id));
        }
    }

    pub fn erase(&mut self) {
        if self.drawn > 0 {
            output::to_stderr(&format!("\x1b[{}F\x1b[J", std::mem::take(&mut self.drawn)));
        }
    }

    fn draw(&mut self, runs: &[Run]) {
        let columns = sys::terminal_width().unwrap_or(80);
        let mut runs: Vec<_> = runs.iter().collect();
        runs.sort_by_key(|run| run.state.is_final());
        for run in runs.iter().take(MAX_LIVE_LINES) {
            let mut line = printable(&format!("{} {}", run.run_id, describe::activity(run)));
            while output::width(&line) >= columns && line.pop().is_some() {}
            output::to_stderr(&(output::paint(&line, if run.state.is_final() { 2 } else { 36 }) + "\n"));
            self.drawn += 1;
        }
    }
}

pub fn how_to_answer(run: &Run, request: &Request) -> String {
    let how = match request.ask {
        Ask::Approval { .. } => "--approve",
        Ask::Question { .. } => "TEXT...",
    };
    format!("To settle it: dsh-baton answer {} --request {} ({how} | --deny)", run.run_id, request.id)
}
