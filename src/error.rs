//! The one error type: a stable code for programs, and for people a message with the cause and the next step.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Error {
    pub code: String,
    pub message: String,
}

impl Error {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    /// The caller asked for something that cannot be meant.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new("usage", message)
    }

    /// A sound request could not be carried out.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new("failed", message)
    }

    /// No Harness can be reached or started.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new("unavailable", message)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

pub trait Context<T> {
    /// Words a failure as "cannot `action` `path`: cause".
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::failed(format!("cannot {action} {}: {cause}", path.display())))
    }
}
