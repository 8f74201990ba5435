//! A run as the plugin reports it and as callers get it. Fields that are empty are left out.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::BatchId;
use crate::empty::is_empty;
use crate::error::{Code, Error, Result};
use crate::git::{Changes, FileChange, Outcome, Remarks, Worktree};
use crate::ids;
use crate::settings::Backend;

/// An id that is safe in a file name and on a command line.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct RunId(String);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    Waiting,
    NeedsInput,
    Completed,
    Failed,
    Cancelled,
    Interrupted,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Run {
    pub run_id: RunId,
    /// Empty for a task of a batch that has not had its turn.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_id: Option<BatchId>,
    /// Its name in the batch.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub name: String,
    pub state: State,
    /// What it is doing, when that is not the worker's own work.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub phase: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub parked: bool,
    pub backend: Backend,
    /// For a run through ACP: why it went that way, and what it lacks there.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub fallback: String,
    pub cwd: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub sender: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub model: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub effort: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub permission: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub waiting_on: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub reply: String,
    /// The value that matched the run's schema, which may be null.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// Whether the reply ends with a response that the model did not finish.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub reply_cut: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// The session's check, if this run's send cleared it.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub cleared_check: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub jobs_left: Vec<String>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub human_interjections: u32,
    /// What a person has rewritten its message to.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub edited_message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<Denied>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<ShellCommand>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub commands_total: usize,
    /// Not stored: the run's own worktree, for as long as that lives.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub worktree: Option<Worktree>,
    /// Which of the worktrees at its path it had. None stands for the first.
    #[serde(skip_serializing)]
    pub worktree_id: Option<String>,
    /// The folder that its worktree came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<PathBuf>,
    /// Not stored: what has become of its work.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// With the send option `merge`.
    #[serde(flatten)]
    pub merge: Remarks,
    /// What its merge brought, if that is more than its own changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged_files: Vec<FileChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(default)]
    pub elapsed_s: f64,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub idle_s: f64,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub recent: Vec<String>,
    /// The id on the card of the Harness that tracks it.
    #[serde(skip_serializing)]
    pub host: String,
    /// In milliseconds since 1970.
    pub sent_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<u64>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Request {
    pub id: String,
    #[serde(flatten)]
    pub ask: Ask,
    /// Whether it has ended a wait already.
    #[serde(default, skip_serializing)]
    pub reported: bool,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Ask {
    Approval {
        tool: String,
        #[serde(default, skip_serializing_if = "is_empty")]
        command: String,
        /// The folder that it would act in.
        #[serde(default, skip_serializing_if = "is_empty")]
        cwd: String,
        #[serde(default, skip_serializing_if = "is_empty")]
        reason: String,
    },
    Question {
        questions: Vec<Question>,
    },
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Question {
    pub question: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub detail: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub options: Vec<String>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub multiple: bool,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Denied {
    pub tool: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub command: String,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub question: String,
    /// An approval that was refused because nobody could be asked.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub unattended: bool,
    /// Blocked by the sandbox, with no approval asked for.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub sandbox: bool,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct ShellCommand {
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<i64>,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub tail: String,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Check {
    pub command: String,
    /// `None` if it has not run to its end on the worker's latest work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<i64>,
    pub attempts: u32,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub tail: String,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Usage {
    pub input_tokens: u64,
    #[serde(default, skip_serializing_if = "is_empty")]
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
}

/// A line of a run's log, less its time.
#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LogEvent {
    Text { text: String },
    ToolCall { tool: String, text: String },
    ToolResult { text: String },
    State { state: State },
    Phase { phase: String },
}

impl RunId {
    pub fn new() -> Self {
        Self(format!("hrun-{}", ids::random(16)))
    }

    /// Those of a batch end in their task's number.
    pub fn is_in_a_batch(&self) -> bool {
        self.0.matches('-').count() > 1
    }

    pub fn unknown(id: &str) -> Error {
        Error::new(
            Code::UnknownRun,
            format!("there is no run {}; list the runs to find its id", crate::text::clip(id, 100)),
        )
    }
}

impl TryFrom<String> for RunId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self> {
        let is_safe = |rest: &str| rest.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        match id.strip_prefix("hrun-") {
            Some(rest) if rest.len() <= 64 && is_safe(rest) => Ok(Self(id)),
            _ => Err(Self::unknown(&id)),
        }
    }
}

impl Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl ShellCommand {
    /// A pipeline's exit code is that of its last program, so it may hide a failure.
    pub fn is_piped(&self) -> bool {
        self.command.replace("||", "").contains('|')
    }
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled | Self::Interrupted)
    }

    /// Final, and with no reply to rely on.
    pub fn is_unsuccessful(self) -> bool {
        self.is_final() && self != Self::Completed
    }
}

impl Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

fn even_null<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<Option<Value>, D::Error> {
    Value::deserialize(source).map(Some)
}

impl Run {
    pub fn awaits_its_turn(&self) -> bool {
        self.session_id.is_empty() && !self.state.is_final()
    }

    /// What the sender asked for: the output as JSON, or else the reply.
    pub fn answer(&self) -> Cow<'_, str> {
        self.output.as_ref().map_or(Cow::from(&self.reply), |output| output.to_string().into())
    }

    /// The open request, unless it has ended a wait already.
    pub fn new_request(&self) -> Option<&Request> {
        self.request.as_ref().filter(|request| !request.reported)
    }

    /// Whether its own work is done, except for background jobs, which may be servers that never end.
    pub fn waits_for_jobs_alone(&self) -> bool {
        !self.waiting_on.is_empty() && self.waiting_on.iter().all(|work| work.starts_with("job: "))
    }

    pub fn keep_recent(&mut self, count: usize) {
        self.recent.drain(..self.recent.len().saturating_sub(count));
    }

    /// What an unfinished run becomes when its Harness is gone.
    pub fn interrupt(&mut self) {
        self.phase.clear();
        (self.state, self.parked, self.request, self.waiting_on) = (State::Interrupted, false, None, Vec::new());
        self.error = Some(Self::interruption());
    }

    pub fn interruption() -> Error {
        let message = "Harness stopped before the run ended, and whatever it had done is still there; look at its \
                       changes and commands, then tell its session to go on, or send again";
        Error::new(Code::Interrupted, message)
    }
}
