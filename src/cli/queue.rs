//! `queue`: the git work that the plugin has the binary do for the send option `merge`, and after a conflict.

use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{io, process, thread};

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::error::{Error, Result};
use crate::ops::queue::{self, Entry, Need, Plugin};
use crate::settings::Settings;
use crate::sync::lock;

/// Every merge and undo in the checkout waits meanwhile, and must not do so for ever if the Harness is frozen.
const EVIDENCE_LIMIT: Duration = Duration::from_secs(30);

static WRITING: Mutex<()> = Mutex::new(());

pub fn queue(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    match args.exactly()? {
        ["turn", entry] => turn(&settings, &serde_json::from_str(entry).map_err(|cause| args.wrong(cause))?)?,
        ["catch-up", cwd] => output::json(&queue::catch_up(&settings, cwd.as_ref())?)?,
        ["resolved", cwd] => queue::accept_resolution(&settings, cwd.as_ref())?,
        _ => return Err(args.wrong("these are not the arguments that it takes")),
    }
    Ok(Exit::Completed)
}

/// Prints a line for each need, to which any line on stdin is the answer, and then one for how the turn ended. The
/// end of stdin gives the turn up, as soon as no file is being written.
fn turn(settings: &Settings, entry: &Entry) -> Result<()> {
    let (answer, answers) = mpsc::channel();
    thread::spawn(move || {
        for _ in io::stdin().lines().map_while(io::Result::ok) {
            let _ = answer.send(());
        }
        drop(answer);
        let _writing = lock(&WRITING);
        process::exit(Exit::Stopped as i32);
    });
    let ask = |need| {
        output::json(&need)?;
        let limit = if matches!(need, Need::Evidence) { EVIDENCE_LIMIT } else { Duration::MAX };
        answers.recv_timeout(limit).map_err(|_| Error::failed("the run has given up its turn"))
    };
    output::json(&queue::take_turn(settings, entry, &Plugin { ask: &ask, writing: &WRITING }))
}
