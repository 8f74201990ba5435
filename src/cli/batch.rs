//! Printing a batch: a row for each task on stdout, and on stderr what went wrong and the totals.

use super::args::Args;
use super::output;
use super::progress::how_to_answer;
use crate::error::Result;
use crate::ops::BatchResult;
use crate::runs::{describe, summary};

/// The most of a reply that a row has.
const OPENING_BYTES: usize = 60;

pub fn print(args: &Args, batch: &BatchResult) -> Result<()> {
    if args.has("json") {
        return output::json(batch);
    }
    output::line(&output::table(summary::HEADING, batch.runs.iter().map(|run| summary::row(run, OPENING_BYTES))))?;
    for trouble in summary::troubles(&batch.runs) {
        output::note(&trouble);
    }
    for run in &batch.runs {
        if let Some(request) = &run.request {
            output::note(&format!(
                "task {}: {}\n{}",
                run.name,
                describe::request(request),
                how_to_answer(run, request)
            ));
        }
    }
    output::note(&format!("{}: {}", batch.batch_id, summary::totals(&batch.runs)));
    Ok(())
}
