//! `doctor`: whether work can be sent, and what else is amiss. It calls no model.

mod disk;
mod harness;
mod install;

use serde::Serialize;

use crate::settings::Settings;

#[derive(Serialize)]
pub struct Diagnosis {
    /// Whether work can be sent.
    pub ready: bool,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub subject: String,
    pub status: Status,
    /// What was found, and for a problem its fix.
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warning,
    /// It keeps work from being sent.
    Failed,
}

pub fn diagnose(settings: &Settings) -> Diagnosis {
    let mut checks = harness::checks(settings);
    checks.extend(install::checks(settings));
    checks.push(disk::check(settings));
    Diagnosis { ready: checks.iter().all(|check| check.status != Status::Failed), checks }
}

impl Status {
    fn of(self, subject: &str, detail: impl Into<String>) -> Check {
        Check { subject: subject.into(), status: self, detail: detail.into() }
    }
}
