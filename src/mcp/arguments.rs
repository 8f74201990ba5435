//! A call's arguments, checked against the tool's table.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::tools::Tool;
use crate::error::{Error, Result};
use crate::runs::RunId;
use crate::wire::check_arguments;

/// Each value has the type that the table gives it, and the required ones are there.
pub struct Arguments(Value);

impl Arguments {
    pub fn check(tool: &Tool, given: Value) -> Result<Self> {
        let given = match given {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(Error::usage("give the arguments as a JSON object")),
        };
        let (params, required): (Vec<_>, Vec<_>) = (tool.params().collect(), tool.required().collect());
        Ok(Self(check_arguments(tool.name, &params, &required, given)?.into()))
    }

    /// All of them, as the fields of `T`.
    pub fn all<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.0).map_err(|cause| Error::usage(cause.to_string()))
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        Option::deserialize(&self.0[name]).ok().flatten()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    /// A text that the tool requires.
    pub fn needed(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    pub fn run_id(&self) -> Result<RunId> {
        self.needed("run_id").to_owned().try_into()
    }
}
