//! Lists of runs: the newest, or those that a filter picks, with their totals.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::look::{current, with_worktree};
use super::{DEFAULT_LIMIT, MAX_RUNS, absolute};
use crate::error::{Code, Error, Result};
use crate::git::Worktree;
use crate::runs::{Run, RunId, store};
use crate::settings::Settings;
use crate::wire::{ListRuns, RunList, Totals};
use crate::{files, time};

/// How far past `since` the index is read, in case the clock was set back.
const CLOCK_SLACK_MS: u64 = 24 * 3600 * 1000;

/// Newest first, without replies. A plain list reads only the records that it shows.
pub fn list_runs(settings: &Settings, params: &ListRuns) -> Result<RunList> {
    let limit = params.limit.unwrap_or(if params.open { MAX_RUNS } else { DEFAULT_LIMIT });
    let has_totals = params.open || params.since.is_some() || params.state.is_some();
    let mut filter = Filter::new(settings, params)?;
    let (mut runs, mut totals, mut fault) = (Vec::new(), Totals::default(), None);
    store::newest_first(settings, |id, folder| {
        if runs.len() >= limit && !has_totals {
            return false;
        }
        match filter.judge(&id, folder) {
            Ok(Verdict::Listed(run)) => {
                totals.add(&run);
                if runs.len() < limit {
                    let run = with_worktree(settings, *run);
                    runs.push(Run { reply: String::new(), output: None, recent: Vec::new(), ..run });
                }
            }
            Ok(Verdict::Skipped) => {}
            Ok(Verdict::NoneOlder) => return false,
            // A record that is pruned or damaged must not hide the others.
            Err(error) if error.code == Code::UnknownRun || error.code == Code::BadRecord => {}
            Err(error) => fault = Some(error),
        }
        fault.is_none()
    })?;
    let runs_omitted = totals.runs - runs.len();
    fault.map_or(Ok(RunList { runs, runs_omitted, totals: has_totals.then_some(totals) }), Err)
}

struct Filter<'a> {
    settings: &'a Settings,
    params: &'a ListRuns,
    folder: Option<PathBuf>,
    sent_from: u64,
    /// The worktrees whose newest run has been seen, by id.
    worktrees: HashSet<String>,
}

enum Verdict {
    Listed(Box<Run>),
    Skipped,
    NoneOlder,
}

impl<'a> Filter<'a> {
    fn new(settings: &'a Settings, params: &'a ListRuns) -> Result<Self> {
        // The runs of a folder outlast the folder.
        let folder = params.cwd.as_deref().map(absolute).transpose()?.map(files::real_or_given);
        let span = params.since.as_deref().map(span_ms).transpose()?;
        let sent_from = span.map_or(0, |span| time::now().saturating_sub(span));
        Ok(Self { settings, params, folder, sent_from, worktrees: HashSet::new() })
    }

    /// Runs must come newest first.
    fn judge(&mut self, id: &RunId, folder: &Path) -> Result<Verdict> {
        if !self.is_in_folder(folder) {
            return Ok(Verdict::Skipped);
        }
        let stored = store::load(self.settings, id)?;
        if stored.sent_at < self.sent_from {
            let is_long_ago = stored.sent_at + CLOCK_SLACK_MS < self.sent_from;
            return Ok(if is_long_ago { Verdict::NoneOlder } else { Verdict::Skipped });
        }
        let run = current(self.settings, stored)?;
        let is_wanted =
            (!self.params.open || self.is_open(&run)) && self.params.state.is_none_or(|state| state == run.state);
        Ok(if is_wanted { Verdict::Listed(Box::new(run)) } else { Verdict::Skipped })
    }

    /// A run in a worktree also counts for the folder that the worktree came from.
    fn is_in_folder(&self, folder: &Path) -> bool {
        let origin = || Some(Worktree::of_run(self.settings, folder, None).ok()??.origin);
        self.folder.as_ref().is_none_or(|wanted| folder == wanted || origin().as_ref() == Some(wanted))
    }

    /// An unmerged worktree is listed once, by its newest run, and only when that has ended.
    fn is_open(&mut self, run: &Run) -> bool {
        let living = Worktree::containing(self.settings, run.cwd.as_ref()).ok().flatten();
        let is_newest = living.is_some_and(|worktree| self.worktrees.insert(worktree.id));
        run.request.is_some() || run.parked || is_newest && run.state.is_final()
    }
}

fn span_ms(span: &str) -> Result<u64> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0), ('w', 604_800.0)];
    let in_unit = |(unit, seconds): (char, f64)| {
        let count = span.strip_suffix(unit).filter(|count| count.bytes().all(|byte| b"0123456789.".contains(&byte)))?;
        Some((count.parse::<f64>().ok()? * seconds * 1000.0) as u64)
    };
    let wrong = || Error::usage("give since as a number and one of s, m, h, d and w, such as 12h");
    units.into_iter().find_map(in_unit).ok_or_else(wrong)
}
