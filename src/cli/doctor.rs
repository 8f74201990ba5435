//! `doctor`.

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::doctor::{self, Check, Status};
use crate::error::Result;
use crate::settings::Settings;

pub fn doctor(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let diagnosis = doctor::diagnose(&Settings::from_env()?);
    let (closing, exit) = match diagnosis.ready {
        true => ("Work can be sent.", Exit::Completed),
        false => ("Work cannot be sent until what failed is fixed.", Exit::Failed),
    };
    args.print(&diagnosis, |diagnosis| output::findings(diagnosis.checks.iter().map(row), closing)).map(|_| exit)
}

fn row(check: &Check) -> (&str, &str, String) {
    let word = match check.status {
        Status::Ok => "ok",
        Status::Warning => "warning",
        Status::Failed => "failed",
    };
    (word, &check.subject, check.detail.clone())
}
