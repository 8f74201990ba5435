//! The methods that concern a Harness as a whole, and the list of methods on its card.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::method;
use crate::empty::is_empty;
use crate::runs::RunId;

/// The parameters that a host takes, by method.
pub type Methods = BTreeMap<String, Vec<String>>;

/// What a card without such a list stands for: a plugin of version 0.4.0, in a window that is still open.
pub fn methods_of_0_4() -> Methods {
    const METHODS: &str = "ping check account, workspaces, create_workspace path title create_dir, \
        rename_workspace workspace_id path title, list_sessions cwd query limit, read_session session_id last, \
        activity session_id if_held, at_work, rename_session session_id title if_held, \
        send message session_id cwd workspace_id mode title model effort preset permission deadline_s run_id sender \
        attended tether max_permission jobs_s account binary if_held, status run_id tail offset reported, \
        watch run_id, cancel run_id session_id if_held, answer run_id request_id approve answers, stop force";
    parse_methods(METHODS)
}

/// Reads a list in which each method is followed by its parameters and a comma.
pub fn parse_methods(list: &str) -> Methods {
    let entry = |line: &str| {
        let mut words = line.split(' ').map(String::from);
        (words.next().unwrap_or_default(), words.collect())
    };
    list.split(", ").map(entry).collect()
}

/// `doctor`'s question. Without `check` the reply only says who is there, which the card does too.
#[derive(Deserialize, Serialize)]
pub struct Ping {
    #[serde(default)]
    pub check: bool,
    pub account: Option<bool>,
}
method!(Ping, "ping", ticket: false, Health);

#[derive(Deserialize, Serialize)]
pub struct Health {
    /// Services that the plugin needs and this Harness lacks.
    pub missing: Vec<String>,
    /// `None` where the host cannot tell.
    pub credentials: Option<Finding>,
    pub sandbox: Option<Finding>,
    /// Whether new sessions have full access, and so need no sandbox.
    #[serde(default)]
    pub unconfined: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Provider(String),
    Enforcement(String),
    Error(String),
}

/// Has an engine leave: only if it is idle, unless forced.
#[derive(Deserialize, Serialize)]
pub struct Stop {
    #[serde(default)]
    pub force: bool,
}
method!(Stop, "stop", ticket: true, Stopped);

#[derive(Deserialize, Serialize)]
pub struct Stopped {
    pub stopped: bool,
    /// The runs that keep it from leaving.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub runs: Vec<RunId>,
}
