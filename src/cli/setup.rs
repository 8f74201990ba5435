//! `setup`.

use serde_json::json;

use super::args::Args;
use super::exit::Exit;
use super::output;
use crate::error::Result;
use crate::settings::Settings;
use crate::setup::clients::Client;
use crate::setup::{Setup, Status, Step};

pub fn setup(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    let clients = args.values("client").map(|name| Client::named(&name.to_string_lossy())).collect::<Result<_>>()?;
    let setup = Setup { settings: &Settings::from_env()?, clients, dry_run: args.has("dry-run") };
    let steps = if args.has("remove") { setup.remove() } else { setup.install()? };
    let has = |status| steps.iter().any(|step| step.status == status);
    let closing = match () {
        () if setup.dry_run => "This was a dry run: nothing has changed.",
        () if has(Status::Failed) => "Some steps failed; the others are done.",
        () if steps.is_empty() => "There was nothing to remove.",
        () if args.has("remove") || !has(Status::Changed) => "",
        () => "Open a new chat in your client. `dsh-baton doctor` checks that tasks can run.",
    };
    let rows = steps.iter().map(|step| row(step, setup.dry_run, args.has("remove")));
    args.print(&json!({"steps": steps}), |_| output::findings(rows, closing))?;
    Ok(if has(Status::Failed) { Exit::Failed } else { Exit::Completed })
}

fn row(step: &Step, dry_run: bool, removing: bool) -> (&str, &str, String) {
    let word = match (step.status, dry_run, removing) {
        (Status::Changed, true, _) => "would do",
        (Status::Changed, false, true) => "removed",
        (Status::Changed, false, false) => "done",
        (Status::Unchanged, ..) => "as it is",
        (Status::Todo, ..) => "to do",
        (Status::Failed, ..) => "failed",
    };
    let edits = step.edits.iter().filter(|_| dry_run);
    (word, &step.subject, edits.fold(step.detail.clone(), |text, edit| text + "\n" + edit))
}
