//! The methods that look at a run or act on one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::method;
use super::sessions::Queued;
use crate::empty::is_empty;
use crate::runs::{BatchId, Run, RunId, State};

#[derive(Deserialize, Serialize)]
pub struct Status {
    pub run_id: RunId,
    /// How many recent entries to give.
    pub tail: Option<usize>,
    /// A request that the caller has been shown, and that should end no further wait.
    pub reported: Option<String>,
}
method!(Status, "status", ticket: false, Run);

/// The run comes as progress after each change, and as the reply once it is final.
#[derive(Deserialize, Serialize)]
pub struct Watch {
    pub run_id: RunId,
}
method!(Watch, "watch", ticket: false, Run);

#[derive(Deserialize, Serialize)]
pub struct ListRuns {
    pub limit: Option<usize>,
    pub cwd: Option<PathBuf>,
    /// Only those that need somebody.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub open: bool,
    /// A span of time, such as `12h`.
    pub since: Option<String>,
    pub state: Option<State>,
}
method!(ListRuns, "list_runs", ticket: false, RunList);

#[derive(Deserialize, Serialize)]
pub struct RunList {
    pub runs: Vec<Run>,
    /// How many more the filter picked than the limit lets through.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub runs_omitted: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
}

/// Of all the runs that a filter picked, listed or not.
#[derive(Default, Deserialize, Serialize)]
pub struct Totals {
    pub runs: usize,
    pub input_tokens: u64,
    /// Part of `input_tokens`.
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
}

impl Totals {
    pub fn add(&mut self, run: &Run) {
        self.runs += 1;
        if let Some(usage) = &run.usage {
            self.input_tokens += usage.input_tokens;
            self.cached_input_tokens += usage.cached_input_tokens;
            self.output_tokens += usage.output_tokens;
        }
    }
}

#[derive(Deserialize, Serialize)]
pub struct Cancel {
    #[serde(flatten)]
    pub what: RunOrSession,
    /// Stops background jobs and nothing else.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub jobs_only: bool,
}
method!(Cancel, "cancel", ticket: true, Cancelled);

#[derive(Deserialize, Serialize)]
pub enum RunOrSession {
    #[serde(rename = "run_id")]
    Run(RunId),
    #[serde(rename = "session_id")]
    Session(String),
}

#[derive(Default, Deserialize, Serialize)]
pub struct Cancelled {
    /// The run that was named, if one was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<RunId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_id: Option<BatchId>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// The runs that this ended.
    pub cancelled: Vec<RunId>,
    /// With `jobs_only`, the labels of the jobs that this ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs_stopped: Option<Vec<String>>,
    /// What stays in the session's queue. Only its Harness can tell, and that is not asked about a final run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued: Option<Vec<Queued>>,
}

#[derive(Deserialize, Serialize)]
pub struct Answer {
    pub run_id: RunId,
    /// With this, the answer is refused if another request has taken that one's place.
    pub request_id: Option<String>,
    #[serde(flatten)]
    pub decision: Decision,
}
method!(Answer, "answer", ticket: true, Run);

/// What settles a request.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// Refusing also declines a question.
    Approve(bool),
    /// One for each question, in order.
    Answers(Vec<String>),
}
