//! Batches. One has no record of its own: the runs of `hbatch-X` are `hrun-X-1`, `hrun-X-2` and so on.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{RunId, store};
use crate::error::{Code, Error, Result};
use crate::settings::Settings;
use crate::text::clip;

pub const MAX_TASKS: usize = 256;

const PREFIX: &str = "hbatch-";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct BatchId(String);

/// What a caller can name where runs are wanted.
#[derive(PartialEq)]
pub enum Named {
    Run(RunId),
    Batch(BatchId),
}

impl BatchId {
    /// The batch that takes its name from `id`, which no run then gets. So one key can stand for either.
    pub fn after(id: &RunId) -> Self {
        Self(id.to_string().replacen("hrun-", PREFIX, 1))
    }

    /// The run of its task `number`, counted from 1.
    pub fn run(&self, number: usize) -> Result<RunId> {
        format!("hrun-{}-{number}", &self.0[PREFIX.len()..]).try_into().map_err(|_| Self::unknown(&self.0))
    }

    /// Its runs, in the order of its tasks. Some may have been pruned before others.
    pub fn runs(&self, settings: &Settings) -> Result<Vec<RunId>> {
        let mut runs = (1..=MAX_TASKS).map(|number| self.run(number)).collect::<Result<Vec<_>>>()?;
        runs.retain(|id| store::has(settings, id));
        if runs.is_empty() { Err(Self::unknown(&self.0)) } else { Ok(runs) }
    }

    fn unknown(id: &str) -> Error {
        Error::new(Code::UnknownRun, format!("there is no batch {}; list the runs to find its id", clip(id, 100)))
    }
}

impl TryFrom<String> for BatchId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self> {
        if !id.starts_with(PREFIX) {
            return Err(Self::unknown(&id));
        }
        let batch = Self(id);
        batch.run(1)?;
        Ok(batch)
    }
}

impl Display for BatchId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl Named {
    pub fn parse(id: &str) -> Result<Self> {
        if id.starts_with(PREFIX) {
            return id.to_owned().try_into().map(Self::Batch);
        }
        id.to_owned().try_into().map(Self::Run)
    }

    pub fn parse_all(ids: &[String]) -> Result<Vec<Self>> {
        ids.iter().map(|id| Self::parse(id)).collect()
    }

    /// The runs that it stands for.
    pub fn runs(&self, settings: &Settings) -> Result<Vec<RunId>> {
        match self {
            Self::Run(id) => Ok(vec![id.clone()]),
            Self::Batch(batch) => batch.runs(settings),
        }
    }

    pub fn all_runs(settings: &Settings, names: &[Self]) -> Result<Vec<RunId>> {
        Ok(names.iter().map(|name| name.runs(settings)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether a result for these is a list, even if it has one entry.
    pub fn are_several(names: &[Self]) -> bool {
        !matches!(names, [Self::Run(_)])
    }
}
