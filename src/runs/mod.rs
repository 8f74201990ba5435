//! Runs: their type, their files, and how they read in words. The plugin writes a run's files; the binary only reads.

pub mod describe;
mod run;
pub mod store;

pub use run::{Ask, LogEvent, Question, Request, Run, RunId, State};
