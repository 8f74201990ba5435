//! Runs: their type, their files, and how they read in words. Only a run's host writes its files.

mod batch;
pub mod changes;
pub mod describe;
pub mod expiry;
pub mod record;
mod run;
pub mod store;
pub mod summary;

pub use batch::{BatchId, MAX_TASKS, Named};
pub use run::{Ask, Denied, LogEvent, Question, Request, Run, RunId, ShellCommand, State};
