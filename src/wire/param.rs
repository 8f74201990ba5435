//! Named arguments, as tables describe them. Shells give every value as text, and models often do.

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::text::clip;

pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    /// For a model, which has these words in its context in every conversation.
    pub about: &'static str,
    /// For the command line: the flag's name, what its value is called, and its help.
    pub flag: [&'static str; 3],
}

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    /// A text that means something even when it is empty: it clears a setting.
    Clearable,
    Seconds,
    Integer,
    Boolean,
    Texts,
    /// On the command line, the file that holds it.
    Object,
    /// Each a message, or an object with one.
    Tasks,
    OneOf(&'static [&'static str]),
}

pub const fn param(name: &'static str, kind: Kind, about: &'static str) -> Param {
    Param { name, kind, about, flag: ["", "", ""] }
}

impl Param {
    pub const fn with_flag(self, flag: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { flag: [flag, value, help], ..self }
    }
}

/// The `given` arguments of `owner`, each with the type that `params` has for it. Blank ones are dropped unless they
/// are `required`, since some models fill in every optional argument with nothing. For that reason a blank
/// clears a setting only if it is the only one.
pub fn check_arguments(
    owner: &str,
    params: &[&Param],
    required: &[&str],
    given: Map<String, Value>,
) -> Result<Map<String, Value>> {
    let fills_in_blanks = given.values().filter(|value| *value == "").count() > 1;
    let mut checked = Map::new();
    for (name, value) in given {
        let Some(param) = params.iter().find(|param| param.name == name) else {
            let known: Vec<_> = params.iter().map(|param| param.name).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(Error::usage(format!("{owner} has no argument {:?}; it takes {known}", clip(&name, 100))));
        };
        let may_be_empty = required.contains(&param.name) || matches!(param.kind, Kind::Clearable) && !fills_in_blanks;
        let is_blank = value.is_null() || (value == "" || value == json!([]) || value == json!({})) && !may_be_empty;
        if !is_blank {
            let value = param.kind.coerce(value).map_err(|wanted| Error::usage(format!("give {name} as {wanted}")))?;
            checked.insert(name, value);
        }
    }
    match required.iter().find(|name| !checked.contains_key(**name)) {
        Some(name) => Err(Error::usage(format!("{owner} needs the argument {name}"))),
        None => Ok(checked),
    }
}

impl Kind {
    /// The value as this kind has it, or else what was wanted.
    pub fn coerce(self, value: Value) -> std::result::Result<Value, String> {
        let parsed = match (self, &value) {
            (
                Self::Seconds | Self::Integer | Self::Boolean | Self::Texts | Self::Object | Self::Tasks,
                Value::String(text),
            ) => serde_json::from_str(text).ok(),
            _ => None,
        };
        let as_text = |value: &Value| match value {
            Value::String(_) => Some(value.clone()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
            _ => None,
        };
        let read: &Value = parsed.as_ref().unwrap_or(&value);
        let amount = read.as_f64().filter(|number| *number >= 0.0);
        let (coerced, wanted) = match self {
            Self::Text | Self::Clearable => (as_text(read), "a string".into()),
            Self::Seconds => (amount.map(Value::from), "a number of seconds, 0 or more".into()),
            Self::Integer => {
                let whole = amount.filter(|number| number.fract() == 0.0);
                (whole.map(|number| (number as u32).into()), "a whole number of 0 or more".into())
            }
            Self::Boolean => (read.as_bool().map(Value::from), "true or false".into()),
            Self::Texts => {
                let items = read.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
                (items.iter().map(as_text).collect(), "an array of strings".into())
            }
            Self::Object => (read.is_object().then(|| read.clone()), "a JSON object".into()),
            Self::Tasks => (read.is_array().then(|| read.clone()), "an array of tasks".into()),
            Self::OneOf(words) => (
                words.iter().find(|word| value == **word).map(|word| json!(word)),
                format!("one of {}", words.join(", ")),
            ),
        };
        coerced.ok_or(wanted)
    }
}
