//! What `setup` did, or would do, step by step.

use serde::Serialize;
use serde_json::Value;

use super::config::{Edit, Object};
use super::entry::RECORDED;
use crate::error::Result;

#[derive(Serialize)]
pub struct Step {
    pub subject: String,
    pub status: Status,
    pub detail: String,
    /// One line for each setting that changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Changed,
    Unchanged,
    /// The user has something left to do.
    Todo,
    Failed,
}

impl Step {
    pub fn new(subject: &str, status: Status, detail: impl Into<String>) -> Self {
        Self { subject: subject.into(), status, detail: detail.into(), edits: Vec::new() }
    }

    /// The step that `attempt` comes to, if any, or its failure.
    pub fn attempt(subject: &str, attempt: impl FnOnce() -> Result<Option<Self>>) -> Option<Self> {
        attempt().unwrap_or_else(|error| Some(Self::new(subject, Status::Failed, error.message)))
    }

    pub fn with_edits(mut self, edit: &Edit) -> Self {
        describe("", &edit.before, &edit.after, &mut self.edits);
        self
    }
}

fn describe(path: &str, before: &Object, after: &Object, lines: &mut Vec<String>) {
    lines.extend(before.keys().filter(|key| !after.contains_key(*key)).map(|key| format!("- {path}{key}")));
    let is_variable = path.ends_with(".env.") || path.ends_with(".environment.");
    for (key, new) in after.iter().filter(|(key, new)| before.get(*key) != Some(new)) {
        match new {
            Value::Object(new) => {
                let old = before.get(key).and_then(Value::as_object).cloned().unwrap_or_default();
                describe(&format!("{path}{key}."), &old, new, lines);
            }
            // It may be a secret.
            _ if is_variable && !RECORDED.contains(&key.as_str()) && *new != format!("${key}") => {
                lines.push(format!("+ {path}{key}, carried over"));
            }
            _ => lines.push(format!("+ {path}{key} = {new}")),
        }
    }
}
