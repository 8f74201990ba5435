//! The commands that look at a run or act on one without waiting for it.

use super::args::Args;
use super::batch;
use super::exit::Exit;
use super::progress::how_to_answer;
use crate::error::Result;
use crate::ops::{self, DEFAULT_TAIL};
use crate::runs::{Named, RunId, describe};
use crate::settings::Settings;
use crate::wire::{Answer, Decision};

pub fn status(args: &Args) -> Result<Exit> {
    let settings = Settings::from_env()?;
    let mut run = match args.named()? {
        Named::Run(id) => ops::status(&settings, &id)?,
        Named::Batch(id) => {
            batch::print(args, &ops::batch_status(&settings, &id)?)?;
            return Ok(Exit::Completed);
        }
    };
    run.keep_recent(args.count("tail")?.unwrap_or(DEFAULT_TAIL));
    args.print(&run, |run| {
        let mut lines = vec![
            format!("{} {}", run.run_id, describe::activity(run)),
            format!("{} {}", run.session_id, run.title),
            format!("{} in {}, with {} and {}", describe::place(run.backend), run.cwd, run.model, run.permission),
        ];
        lines.extend(describe::findings(run));
        lines.extend(run.request.iter().flat_map(|request| [describe::request(request), how_to_answer(run, request)]));
        if run.state.is_final() {
            lines.push(format!("\n{}{}", run.answer(), if run.reply_cut { describe::CUT } else { "" }));
        } else {
            lines.extend(run.recent.iter().map(|entry| format!("> {entry}")));
        }
        lines.join("\n")
    })
}

pub fn cancel(args: &Args) -> Result<Exit> {
    let run = if args.operands.is_empty() { None } else { Some(args.named()?) };
    let cancelled = ops::cancel(&Settings::from_env()?, run, args.text("session").as_deref(), args.has("jobs"))?;
    args.print(&cancelled, |result| {
        if let Some(jobs) = &result.jobs_stopped {
            let lines: Vec<_> = jobs.iter().map(|job| format!("stopped the job `{job}`")).collect();
            return if lines.is_empty() { "there was no background job to stop".into() } else { lines.join("\n") };
        }
        let mut lines: Vec<_> = result.cancelled.iter().map(|id| format!("cancelled {id}")).collect();
        if lines.is_empty() {
            lines.push(match (&result.run_id, result.state) {
                (Some(id), Some(state)) => format!("{id} is {state} already, so nothing was stopped"),
                _ if result.batch_id.is_some() => "every task has ended already, so nothing was stopped".into(),
                _ => format!("{} is idle now", result.session_id),
            });
        }
        for message in result.queued.iter().flatten() {
            lines.push(format!("still queued: {} {}", message.run_id, message.text));
        }
        lines.join("\n")
    })
}

pub fn answer(args: &Args) -> Result<Exit> {
    let (id, texts) = args.operands.split_first().ok_or_else(|| args.wrong("the run is missing"))?;
    let decision = match (args.has("approve"), args.has("deny"), texts) {
        (true, false, []) => Decision::Approve(true),
        (false, true, []) => Decision::Approve(false),
        (false, false, [_, ..]) => Decision::Answers(texts.into()),
        _ => return Err(args.wrong("give one of --approve, --deny and TEXT")),
    };
    let answer = Answer { run_id: RunId::try_from(id.clone())?, request_id: args.text("request"), decision };
    let run = ops::answer(&Settings::from_env()?, &answer)?;
    args.print(&run, |run| format!("{} {}", run.run_id, run.state))
}

pub fn stop(args: &Args) -> Result<Exit> {
    args.exactly::<0>()?;
    args.print(&ops::stop(&Settings::from_env()?, args.has("force"))?, |result| {
        let busy: String = result
            .busy
            .iter()
            .map(|engine| format!("\nengine {} is busy, and stays; --force ends it", engine.pid))
            .collect();
        format!("stopped {} engine(s){busy}", result.stopped.len())
    })
}
