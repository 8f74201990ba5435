//! `send_batch`, which queues many tasks in one Harness.

use serde::{Deserialize, Serialize};

use super::{Cancelled, Environment, Send, method};
use crate::empty::is_empty;
use crate::git::Source;
use crate::runs::BatchId;

#[derive(Serialize)]
pub struct SendBatch {
    pub batch_id: BatchId,
    pub tasks: Vec<BatchTask>,
    /// The checkouts that worktrees are made from, as they were at the send.
    pub sources: Vec<Source>,
    pub max_parallel: usize,
    #[serde(skip_serializing_if = "is_empty", rename = "tether")]
    pub cancel_on_disconnect: bool,
    pub environment: Option<Environment>,
}
method!(SendBatch, "send_batch", ticket: true, BatchAccepted);

#[derive(Serialize)]
pub struct BatchTask {
    pub name: String,
    /// Where the caller wrote it, for a refusal to name.
    pub place: String,
    /// For a task in a worktree: which of the sources is its own.
    pub source: Option<usize>,
    pub send: Send,
}

#[derive(Deserialize)]
pub struct BatchAccepted {}

#[derive(Serialize)]
pub struct CancelBatch {
    pub batch_id: BatchId,
}
method!(CancelBatch, "cancel_batch", ticket: true, Cancelled);
