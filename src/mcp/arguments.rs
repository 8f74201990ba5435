//! A call's arguments, checked against the tool's table. Models often send a number, boolean or array as a string.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::tools::{Kind, Tool};
use crate::error::{Error, Result};
use crate::runs::RunId;
use crate::text::clip;

/// Each value has the type that the table gives it, and the required ones are there.
pub struct Arguments(Value);

impl Arguments {
    pub fn check(tool: &Tool, given: Value) -> Result<Self> {
        let given = match given {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(Error::usage("give the arguments as a JSON object")),
        };
        let mut checked = Map::new();
        for (name, value) in given {
            let Some(param) = tool.params().find(|param| param.name == name) else {
                let known: Vec<_> = tool.params().map(|param| param.name).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                return Err(Error::usage(format!(
                    "{} has no argument {:?}; it takes {known}",
                    tool.name,
                    clip(&name, 100)
                )));
            };
            // Some models fill in every optional argument with nothing.
            let is_blank = value.is_null()
                || (value == "" || value == json!([])) && tool.required().all(|required| required != name);
            if !is_blank {
                let value =
                    coerce(param.kind, value).map_err(|wanted| Error::usage(format!("give {name} as {wanted}")))?;
                checked.insert(name, value);
            }
        }
        match tool.required().find(|name| !checked.contains_key(*name)) {
            Some(name) => Err(Error::usage(format!("{} needs the argument {name}", tool.name))),
            None => Ok(Self(checked.into())),
        }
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

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.text(name).map(Path::new)
    }

    pub fn run_id(&self) -> Result<RunId> {
        self.needed("run_id").to_owned().try_into()
    }
}

/// The value as `kind` has it, or else what was wanted.
fn coerce(kind: Kind, value: Value) -> std::result::Result<Value, String> {
    let parsed = match (kind, &value) {
        (Kind::Number | Kind::Integer | Kind::Boolean | Kind::Texts, Value::String(text)) => {
            serde_json::from_str(text).ok()
        }
        _ => None,
    };
    let as_text = |value: &Value| match value {
        Value::String(_) => Some(value.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    };
    let read: &Value = parsed.as_ref().unwrap_or(&value);
    let amount = read.as_f64().filter(|number| *number >= 0.0);
    let (coerced, wanted) = match kind {
        Kind::Text => (as_text(read), "a string".into()),
        Kind::Number => (amount.map(Value::from), "a number of 0 or more".into()),
        Kind::Integer => {
            let whole = amount.filter(|number| number.fract() == 0.0);
            (whole.map(|number| (number as u32).into()), "a whole number of 0 or more".into())
        }
        Kind::Boolean => (read.as_bool().map(Value::from), "true or false".into()),
        Kind::Texts => {
            let items = read.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            (items.iter().map(as_text).collect(), "an array of strings".into())
        }
        Kind::OneOf(words) => {
            (words.iter().find(|word| value == **word).map(|word| json!(word)), format!("one of {}", words.join(", ")))
        }
    };
    coerced.ok_or(wanted)
}
