//! Putting a run's request to the person at the terminal. It is read on a thread of its own, since the wait must go on:
//! somebody may answer in the window first.

use std::io;
use std::sync::{Arc, Mutex};
use std::thread;

use super::output;
use crate::ops;
use crate::runs::{Ask, Request, RunId, describe};
use crate::settings::Settings;
use crate::sync::lock;
use crate::wire::{Answer, Decision};

pub struct Prompt {
    /// Handed to the reading thread at the first request: reading sooner would stop a command in the background.
    settings: Option<Settings>,
    open: Arc<Mutex<Option<Open>>>,
}

struct Open {
    run_id: RunId,
    request: Request,
    answers: Vec<String>,
}

impl Prompt {
    pub fn new(settings: &Settings) -> Self {
        Self { settings: Some(settings.clone()), open: Arc::default() }
    }

    pub fn ask(&mut self, run_id: &RunId, request: &Request) {
        // What was typed before the request was shown cannot be an answer to it.
        crate::sys::discard_typed_input();
        let open = Open { run_id: run_id.clone(), request: request.clone(), answers: Vec::new() };
        lock(&self.open).insert(open).show();
        let Some(settings) = self.settings.take() else { return };
        let slot = Arc::clone(&self.open);
        thread::spawn(move || {
            for line in io::stdin().lines().map_while(Result::ok) {
                let mut slot = lock(&slot);
                let Some(decision) = slot.as_mut().and_then(|open| open.take_line(line.trim())) else { continue };
                if let Some(Open { run_id, request, .. }) = slot.take()
                    && let Err(error) =
                        ops::answer(&settings, &Answer { run_id, request_id: Some(request.id), decision })
                {
                    output::note(&error.message);
                }
            }
        });
    }
}

impl Open {
    fn show(&self) {
        let (text, cue) = match &self.request.ask {
            Ask::Approval { .. } => (describe::request(&self.request), "Allow it once? [y/n] "),
            Ask::Question { questions } => (describe::question(&questions[self.answers.len()]), "> "),
        };
        output::note(&text);
        output::to_stderr(&output::paint(cue, 33));
    }

    /// The decision, if this line completes it. Otherwise the person is asked again, or asked the next question.
    fn take_line(&mut self, line: &str) -> Option<Decision> {
        match (&self.request.ask, line.to_lowercase().as_str()) {
            (Ask::Approval { .. }, "y" | "yes") => return Some(Decision::Approve(true)),
            (Ask::Approval { .. }, "n" | "no") => return Some(Decision::Approve(false)),
            (Ask::Approval { .. }, _) | (_, "") => {}
            (Ask::Question { questions }, _) => {
                self.answers.push(line.into());
                if self.answers.len() == questions.len() {
                    return Some(Decision::Answers(std::mem::take(&mut self.answers)));
                }
            }
        }
        self.show();
        None
    }
}
