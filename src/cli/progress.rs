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
        if self.show_request(runs, run) {
            return;
        }
        if output::is_live() {
            return self.draw(runs);
        }
        let line = describe::activity(run);
        // The end of a single run is reported with its result, a moment later.
        let is_news = !(run.state.is_final() && runs.len() == 1 || run.awaits_its_turn());
        // The steps of thirty tasks would bury their result.
        let is_step_of_many = runs.len() > 1 && run.batch_id.is_some() && !run.state.is_final();
        let is_news = is_news && (!is_step_of_many || run.phase.starts_with("retrying"));
        if is_news && self.said.get(&changed) != Some(&line) {
            output::note(&format!("{} {line}", label(run)));
            self.said.insert(changed, line);
        }
    }

    /// Reports a new request. True while the person is being asked, one request at a time, and nothing may be drawn.
    fn show_request(&mut self, runs: &[Run], changed: &Run) -> bool {
        let is_new = |request: &&Request| !self.reported_requests.contains(&request.id);
        let Some(prompt) = &mut self.prompt else {
            if let Some(request) = changed.request.as_ref().filter(is_new) {
                self.reported_requests.push(request.id.clone());
                output::note(&format!("{}\n{}", describe::request(request), how_to_answer(changed, request)));
            }
            return false;
        };
        let open: Vec<_> = runs.iter().filter_map(|run| Some((run, run.request.as_ref()?))).collect();
        if let Some((run, request)) = open.first().filter(|_| open.iter().all(|(_, request)| is_new(request))) {
            self.reported_requests.push(request.id.clone());
            if runs.len() > 1 {
                output::note(&format!("{}:", label(run)));
            }
            prompt.ask(&run.run_id, request);
        }
        !open.is_empty()
    }

    pub fn erase(&mut self) {
        if self.drawn > 0 {
            output::to_stderr(&format!("\x1b[{}F\x1b[J", std::mem::take(&mut self.drawn)));
        }
    }

    fn draw(&mut self, runs: &[Run]) {
        let columns = sys::terminal_width().unwrap_or(80);
        let is_batch = runs.iter().all(|run| run.batch_id.is_some()) && runs.len() > 1;
        let is_at_work = |run: &&Run| !run.state.is_final() && !run.awaits_its_turn();
        let mut shown: Vec<_> = runs.iter().filter(|run| !is_batch || is_at_work(run)).collect();
        shown.sort_by_key(|run| run.state.is_final());
        let line_of = |run: &&Run| {
            (format!("{} {}", label(run), describe::activity(run)), if run.state.is_final() { 2 } else { 36 })
        };
        let mut screen = String::new();
        for (line, colour) in shown.iter().take(MAX_LIVE_LINES).map(line_of).chain(is_batch.then(|| (bar(runs), 1))) {
            let mut line = printable(&line);
            while output::width(&line) >= columns && line.pop().is_some() {}
            screen += &(output::paint(&line, colour) + "\n");
            self.drawn += 1;
        }
        output::to_stderr(&screen);
    }
}

fn label(run: &Run) -> String {
    if run.name.is_empty() { run.run_id.to_string() } else { format!("task {}", run.name) }
}

fn bar(runs: &[Run]) -> String {
    const WIDTH: usize = 30;
    let ended = runs.iter().filter(|run| run.state.is_final()).count();
    let failed = runs.iter().filter(|run| run.state.is_unsuccessful()).count();
    let failed = if failed > 0 { format!(", {failed} not completed") } else { String::new() };
    format!("[{:-<WIDTH$}] {ended} of {} ended{failed}", "#".repeat(WIDTH * ended / runs.len()), runs.len())
}

pub fn how_to_answer(run: &Run, request: &Request) -> String {
    let how = match request.ask {
        Ask::Approval { .. } => "--approve",
        Ask::Question { .. } => "TEXT...",
    };
    format!("To settle it: dsh-baton answer {} --request {} ({how} | --deny)", run.run_id, request.id)
}
