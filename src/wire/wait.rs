//! `wait`. The binary does its own waiting, over `watch`, and takes and gives the same shapes.

use serde::{Deserialize, Serialize};

use super::method;
use crate::empty::is_empty;
use crate::runs::{Run, RunId, State};

#[derive(Deserialize, Serialize)]
pub struct Wait {
    pub run_id: Option<String>,
    pub run_ids: Option<Vec<String>>,
    #[serde(default)]
    pub until: Until,
    pub timeout_s: Option<f64>,
}
method!(Wait, "wait", ticket: false, WaitResult);

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Until {
    #[default]
    All,
    Any,
}

#[derive(Deserialize, Serialize)]
pub struct WaitResult {
    #[serde(flatten)]
    runs: Runs,
    #[serde(default, skip_serializing_if = "is_empty")]
    timed_out: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Runs {
    Many { runs: Vec<Seen> },
    One(Seen),
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Seen {
    Whole(Box<Run>),
    /// An unfinished run that needs nothing, which a caller may see many times.
    Brief {
        run_id: RunId,
        #[serde(default, skip_serializing_if = "is_empty")]
        session_id: String,
        state: State,
        #[serde(default, skip_serializing_if = "is_empty")]
        phase: String,
        #[serde(default, skip_serializing_if = "is_empty")]
        parked: bool,
        #[serde(default, skip_serializing_if = "is_empty")]
        waiting_on: Vec<String>,
        #[serde(default, skip_serializing_if = "is_empty")]
        reply: String,
    },
}

impl WaitResult {
    pub fn one(run: &Run, timed_out: bool) -> Self {
        Self { runs: Runs::One(Seen::of(run)), timed_out }
    }

    pub fn many(runs: &[Run], timed_out: bool) -> Self {
        Self { runs: Runs::Many { runs: runs.iter().map(Seen::of).collect() }, timed_out }
    }
}

impl Seen {
    fn of(run: &Run) -> Self {
        if run.state.is_final() || run.request.is_some() {
            return Self::Whole(Box::new(run.clone()));
        }
        let Run { run_id, session_id, state, phase, parked, waiting_on, reply, .. } = run.clone();
        Self::Brief { run_id, session_id, state, phase, parked, waiting_on, reply }
    }
}
