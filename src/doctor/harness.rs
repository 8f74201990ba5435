//! The checks of Harness itself. A fault fails only in the Harness that would get the next task.

use super::{Check, Status};
use crate::error::{Error, Result};
use crate::hosts::{self, Card, Heard, Kind, engine};
use crate::ops;
use crate::settings::{Backend, Settings, VERSION};
use crate::setup::harness;
use crate::setup::profile::{OLD_PLUGIN, PLUGIN, Profile};
use crate::wire::{Finding, Health, Ping};

pub fn checks(settings: &Settings) -> Vec<Check> {
    if let Err(error) = ops::refuse_inside_task(settings) {
        return vec![Status::Failed.of("Caller", error.message)];
    }
    let windows = hosts::running(settings).map(|cards| cards.into_iter().filter(|card| card.kind == Kind::Window));
    let windows: Vec<_> = match windows {
        Ok(windows) => windows.collect(),
        Err(error) => return vec![Status::Failed.of("Window", error.message)],
    };
    let chosen = hosts::windows_for(settings, windows.clone()).into_iter().next();
    let chosen = chosen.filter(|_| settings.uses_windows()).map(|card| card.id);
    let needs_window = settings.backend == Some(Backend::Host);
    let severity = |is_used| if is_used { Status::Failed } else { Status::Warning };

    let mut checks = Vec::new();
    check_engine(settings, severity(chosen.is_none() && !needs_window), &mut checks);
    for card in &windows {
        check_window(settings, card, severity(chosen.as_ref() == Some(&card.id)), &mut checks);
    }
    if chosen.is_none() && needs_window {
        let detail = "DSH_BATON_BACKEND is host, and none is open with the plugin; open Harness, or unset it";
        checks.push(Status::Failed.of("Window", detail));
    } else if windows.is_empty() {
        checks.push(Status::Ok.of("Window", "none is open with the plugin, so tasks run in an engine"));
    }
    checks.extend(window_only_plugins(settings));
    checks
}

fn check_engine(settings: &Settings, severity: Status, checks: &mut Vec<Check>) {
    match harness::version(settings) {
        Ok(version) => checks.push(Status::Ok.of("Harness", version)),
        Err(error) => return checks.push(severity.of("Harness", error.message)),
    }
    match engine::start(settings).and_then(|card| Ok((health(settings, &card)?, card))) {
        Ok((health, Card { pid, fallback, .. })) => {
            report(health, ["Engine", "Credentials", "Sandbox"], pid, severity, checks);
            checks.push(match fallback {
                Some(reason) => Status::Warning.of("Features", harness::limits(settings, &reason)),
                None => Status::Ok.of("Features", "this Harness supports all of dsh-baton"),
            });
        }
        Err(error) => {
            let cause = error.message.replace(" Run `dsh-baton doctor`.", "");
            let fix = "Correct the file that Harness names, or update Harness and dsh-baton. Until then, \
                       DSH_BATON_BACKEND=acp may let tasks run, with fewer features";
            checks.push(severity.of("Engine", format!("{cause}\n{fix}")));
        }
    }
}

fn check_window(settings: &Settings, card: &Card, severity: Status, checks: &mut Vec<Check>) {
    let Card { pid, version, .. } = card;
    match health(settings, card) {
        Ok(health) => report(health, ["Window", "Window's credentials", "Window's sandbox"], *pid, severity, checks),
        Err(error) => return checks.push(severity.of("Window", error.message)),
    }
    if version != VERSION {
        let detail = format!(
            "is {version} in process {pid}, and this program is {VERSION}; \
             run `dsh-baton setup` with the newer of the two, then restart Harness"
        );
        checks.push(Status::Warning.of("Window's plugin", detail));
    }
}

fn health(settings: &Settings, card: &Card) -> Result<Health> {
    let ping = Ping { check: true, account: settings.account };
    match hosts::ask_briefly(settings, card, &ping)? {
        Heard::Answer(answer) => Ok(answer.result),
        Heard::Frozen => Err(card.does_not_answer()),
        Heard::Gone => {
            Err(Error::unavailable(format!("Harness (process {}) stopped before it answered; try again", card.pid)))
        }
    }
}

fn report(
    health: Health,
    [host, credentials, sandbox]: [&str; 3],
    pid: u32,
    severity: Status,
    checks: &mut Vec<Check>,
) {
    if !health.missing.is_empty() {
        let detail = format!(
            "process {pid} lacks Harness's {}; if a patch of yours disables that, enable it, \
             or else update dsh-baton and Harness",
            health.missing.join(", ")
        );
        return checks.push(severity.of(host, detail));
    }
    checks.push(Status::Ok.of(host, format!("answers, as process {pid}")));
    checks.push(match health.credentials {
        Some(finding) => finding.check(credentials, severity),
        None => Status::Warning.of(credentials, "cannot be seen through ACP; if tasks fail, set DEEPSEEK_API_KEY"),
    });
    let if_broken = if health.unconfined { Status::Warning } else { severity };
    checks.extend(health.sandbox.map(|finding| finding.check(sandbox, if_broken)));
}

impl Finding {
    fn check(self, subject: &str, severity: Status) -> Check {
        match self {
            Self::Provider(provider) => Status::Ok.of(subject, format!("present for {provider}")),
            Self::Enforcement(degree) => Status::Ok.of(subject, format!("works, with {degree} enforcement")),
            Self::Error(cause) => severity.of(subject, cause),
        }
    }
}

fn window_only_plugins(settings: &Settings) -> Option<Check> {
    let profile = hosts::window_profile(settings)?;
    let mut bundles = Profile::new(settings, profile.file_name()?.to_str()?).bundles();
    bundles.retain(|name| !name.starts_with("@deepseek-ai/") && name != PLUGIN && name != OLD_PLUGIN);
    let detail = format!("an engine does not load {}; open Harness for tasks that need them", bundles.join(", "));
    (!bundles.is_empty()).then(|| Status::Warning.of("Other plugins", detail))
}
