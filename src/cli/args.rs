//! What was typed after a command's name, checked against that command's flags.

use std::ffi::{OsStr, OsString};
use std::path::{self, PathBuf};
use std::time::Duration;

use lexopt::{Arg, Parser};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Map;

use super::commands::Command;
use super::exit::Exit;
use super::{inputs, output};
use crate::error::{Context, Error, Result};
use crate::runs::{Named, RunId};
use crate::settings;
use crate::wire::{Kind, OPTIONS, Options, Param};

pub struct Args {
    command: &'static Command,
    flags: Vec<(&'static str, OsString)>,
    pub operands: Vec<String>,
}

impl Args {
    /// `None` if help was asked for.
    pub fn parse(command: &'static Command, arguments: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let mut args = Self { command, flags: Vec::new(), operands: Vec::new() };
        let mut parser = Parser::from_args(arguments);
        loop {
            let prose = parser.try_raw_args().and_then(|mut raw| raw.next_if(is_prose));
            let next = prose.map_or_else(|| parser.next(), |text| Ok(Some(Arg::Value(text))));
            match next.map_err(|cause| args.wrong(cause))? {
                None => return Ok(Some(args)),
                Some(Arg::Short('h') | Arg::Long("help")) => return Ok(None),
                Some(Arg::Value(text)) => {
                    let text = text.into_string().map_err(|_| args.wrong("an argument is not UTF-8"))?;
                    args.operands.push(text);
                }
                Some(option) => {
                    let flag = command.flags().find(|flag| option == Arg::Long(flag.name));
                    let flag = flag.ok_or_else(|| args.wrong(option.unexpected()))?;
                    let value = if flag.value.is_empty() { Ok(OsString::new()) } else { parser.value() };
                    args.flags.push((flag.name, value.map_err(|cause| args.wrong(cause))?));
                }
            }
        }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.value(flag).is_some()
    }

    /// Each value of a flag that may be repeated.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &OsStr> {
        self.flags.iter().filter(move |(name, _)| *name == flag).map(|(_, value)| value.as_os_str())
    }

    pub fn text(&self, flag: &str) -> Option<String> {
        self.value(flag).map(|value| value.to_string_lossy().into())
    }

    pub fn path(&self, flag: &str) -> Result<Option<PathBuf>> {
        self.value(flag).map(absolute).transpose()
    }

    pub fn count(&self, flag: &str) -> Result<Option<usize>> {
        self.parsed(flag, |text| text.parse().map_err(|_| "give a whole number".into()))
    }

    pub fn seconds(&self, flag: &str) -> Result<Option<Duration>> {
        self.parsed(flag, |text| text.parse().ok().and_then(settings::seconds).ok_or("give a number of seconds".into()))
    }

    pub fn keyword<T: DeserializeOwned>(&self, flag: &str) -> Result<Option<T>> {
        self.parsed(flag, |text| settings::keyword(text).map_err(|cause| cause.to_string()))
    }

    /// The send options whose flags were given.
    pub fn send_options(&self) -> Result<Options> {
        let mut given = Map::new();
        for Param { name, kind, flag: [flag, ..], .. } in OPTIONS {
            let coerce = |value| kind.coerce(value).map_err(|wanted| format!("give {wanted}"));
            let value = self.parsed(flag, |text| match kind {
                Kind::Object => inputs::json_file(text.as_ref()).map_err(|error| error.message).and_then(coerce),
                Kind::Boolean => Ok(true.into()),
                Kind::Texts => Ok(self.values(flag).map(OsStr::to_string_lossy).collect()),
                _ => coerce(text.into()),
            })?;
            given.extend(value.map(|value| (name.to_string(), value)));
        }
        serde_json::from_value(given.into()).map_err(|cause| self.wrong(cause))
    }

    /// The operands, of which there must be exactly `N`.
    pub fn exactly<const N: usize>(&self) -> Result<[&str; N]> {
        let operands: Vec<_> = self.operands.iter().map(String::as_str).collect();
        operands.try_into().map_err(|operands: Vec<_>| {
            self.wrong(if operands.len() < N {
                "an argument is missing"
            } else {
                "too many arguments (quote text that has spaces)"
            })
        })
    }

    /// The only operand, as a run's id.
    pub fn run_id(&self) -> Result<RunId> {
        match self.named()? {
            Named::Run(id) => Ok(id),
            Named::Batch(id) => Err(self.wrong(format!("{id} is a batch; name one of its runs, which `status` lists"))),
        }
    }

    /// The only operand, as the id of a run or a batch.
    pub fn named(&self) -> Result<Named> {
        let [id] = self.exactly()?;
        Named::parse(id)
    }

    /// Prints a command's result: as JSON if that was asked for, or else as `plain` words it.
    pub fn print<T: Serialize>(&self, result: &T, plain: impl FnOnce(&T) -> String) -> Result<Exit> {
        if self.has("json") {
            output::json(result)?;
        } else {
            output::line(&plain(result))?;
        }
        Ok(Exit::Completed)
    }

    pub fn wrong(&self, cause: impl std::fmt::Display) -> Error {
        let Command { name, usage, .. } = self.command;
        Error::usage(format!("{cause}\nusage: dsh-baton {name} {usage}\n`dsh-baton {name} --help` has examples"))
    }

    fn value(&self, flag: &str) -> Option<&OsStr> {
        self.values(flag).last()
    }

    fn parsed<T>(&self, flag: &str, parse: impl Fn(&str) -> std::result::Result<T, String>) -> Result<Option<T>> {
        let parse =
            |text: String| parse(&text).map_err(|fix| self.wrong(format!("--{flag} cannot be {text:?}: {fix}")));
        self.text(flag).map(parse).transpose()
    }
}

pub fn absolute(path: &OsStr) -> Result<PathBuf> {
    path::absolute(path).cannot("find the path", path.as_ref()).map_err(|error| Error::usage(error.message))
}

/// Whether an argument is text even if it opens with a dash, as "- fix the bug" does: no option's name has a space.
fn is_prose(argument: &OsStr) -> bool {
    argument.as_encoded_bytes().iter().take_while(|byte| **byte != b'=').any(u8::is_ascii_whitespace)
}
