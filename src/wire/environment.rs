//! The environment that goes with a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The parameter, of any method, that travels on the socket beside the ticket, and so never reaches the disk. A host
/// that does not know it is not sent it.
pub const ENCLOSED: &str = "environment";

/// What a run's commands have of their sender's. It is held in memory alone, so no record may have it.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub umask: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nice: Option<i32>,
    /// A window keeps its own instead, which knows more of the user's tools than a desktop app's does.
    pub engine_only: bool,
}
