//! The environment, resolved once into the value that everything else takes.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::files;
use crate::sys::{self, install::VARIABLES_IGNORE_CASE};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone)]
pub struct Settings {
    /// This program, as found at its start: an upgrade may replace the file later.
    pub binary: PathBuf,
    pub user_home: PathBuf,
    /// `DSH_BATON_HOME`.
    pub home: PathBuf,
    pub dsh_home: PathBuf,
    /// `DSH_BATON_SOCKET`: the one window to use.
    pub socket: Option<PathBuf>,
    /// `DSH_BATON_BACKEND`; `None` is `auto`.
    pub backend: Option<Backend>,
    /// `DSH_BATON_WAIT_S`; the default depends on the client.
    pub wait: Option<Duration>,
    pub idle: Duration,
    pub jobs: Duration,
    pub max_permission: Permission,
    /// `DSH_BATON_ACCOUNT`: always the desktop sign-in, never, or whatever works.
    pub account: Option<bool>,
    pub patches: Vec<PathBuf>,
    pub variables: Variables,
    pub umask: Option<u32>,
    pub nice: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// A window: the user's Harness with the plugin in it.
    Host,
    /// An engine: a Harness without UI that dsh-baton started.
    Headless,
    /// Harness's Agent Client Protocol, for one that cannot run the plugin.
    Acp,
}

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Permission {
    ReadOnly,
    WorkspaceWrite,
    DangerFullAccess,
}

/// A whole environment.
#[derive(Clone)]
pub struct Variables(pub BTreeMap<OsString, OsString>);

impl Settings {
    pub fn from_env() -> Result<Self> {
        let user_home = env::home_dir().ok_or_else(|| Error::usage("cannot find your home folder; set HOME"))?;
        let variables = Variables(env::vars_os().collect());
        // The plugin sets it when it has this program write files for a sender.
        let octal = |text: &str| u32::from_str_radix(text, 8).ok();
        if let Some(mask) = variables.parse("DSH_BATON_UMASK", "an octal number", octal)? {
            sys::adopt_umask(mask);
        }
        Self::new(user_home, variables)
    }

    pub fn new(user_home: PathBuf, variables: Variables) -> Result<Self> {
        let resolve = |path: &Path| match path.strip_prefix("~") {
            // Clients' config files pass values on without a shell.
            Ok(rest) => Ok(user_home.join(rest)),
            Err(_) => path::absolute(path).cannot("resolve", path),
        };
        let path = |name| variables.get(name).map(|value| resolve(value.as_ref())).transpose();
        let patches = variables.get("DSH_BATON_PATCHES").into_iter().flat_map(env::split_paths);
        Ok(Self {
            binary: env::current_exe().cannot("find", "dsh-baton".as_ref())?,
            home: path("DSH_BATON_HOME")?.unwrap_or_else(|| user_home.join(".dsh-baton")),
            dsh_home: path("DSH_HOME")?.unwrap_or_else(|| user_home.join(".dsh")),
            socket: path("DSH_BATON_SOCKET")?,
            backend: variables
                .parse("DSH_BATON_BACKEND", "auto, host, headless or acp", |text| match text {
                    "auto" => Some(None),
                    _ => keyword(text).ok().map(Some),
                })?
                .flatten(),
            wait: variables.seconds("DSH_BATON_WAIT_S")?,
            idle: variables.seconds("DSH_BATON_IDLE_S")?.unwrap_or(Duration::from_secs(300)),
            jobs: variables.seconds("DSH_BATON_JOBS_S")?.unwrap_or(Duration::from_secs(1800)),
            max_permission: variables
                .parse("DSH_BATON_MAX_PERMISSION", "read-only, workspace-write or danger-full-access", |text| {
                    keyword(text).ok()
                })?
                .unwrap_or(Permission::WorkspaceWrite),
            account: variables.parse("DSH_BATON_ACCOUNT", "1 or 0", |text| match text {
                "1" => Some(true),
                "0" => Some(false),
                _ => None,
            })?,
            patches: patches
                .filter(|patch| patch != Path::new(""))
                .map(|patch| resolve(&patch))
                .collect::<Result<_>>()?,
            umask: sys::umask(),
            nice: sys::nice(),
            user_home,
            variables,
        })
    }

    pub fn uses_windows(&self) -> bool {
        matches!(self.backend, None | Some(Backend::Host))
    }

    /// Whether a folder has to be asked for by name. A task may write anywhere in its folder, and this one is the
    /// user's home or above it.
    pub fn is_too_wide(&self, folder: &Path) -> bool {
        files::real_or_given(&self.user_home).starts_with(files::real_or_given(folder))
    }

    /// Makes the folder for tasks that have no project.
    pub fn scratch(&self) -> Result<PathBuf> {
        let scratch = self.home.join("scratch");
        files::create_private_dir(&scratch).map(|()| scratch)
    }
}

impl Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl<Name: Into<OsString>, Text: Into<OsString>> FromIterator<(Name, Text)> for Variables {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Text)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, text)| (name.into(), text.into())).collect())
    }
}

impl Variables {
    /// A variable's value; an empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let is_it = |own: &OsStr| own == name || VARIABLES_IGNORE_CASE && own.eq_ignore_ascii_case(name);
        self.0.iter().find(|(own, value)| is_it(own) && !value.is_empty()).map(|(_, value)| value.as_os_str())
    }

    fn parse<T>(&self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(text) = self.get(name).map(OsStr::to_string_lossy) else { return Ok(None) };
        let wrong = || Error::usage(format!("{name} is {text:?}; set it to {expected}, or unset it"));
        parse(text.trim()).map(Some).ok_or_else(wrong)
    }

    fn seconds(&self, name: &str) -> Result<Option<Duration>> {
        self.parse(name, "a number of seconds", |text| seconds(text.parse().ok()?))
    }
}

/// A span that a user gave in seconds. Anything above a year is a year, which every clock can add.
pub fn seconds(count: f64) -> Option<Duration> {
    (count >= 0.0).then(|| Duration::from_secs_f64(count.min(365.0 * 86_400.0)))
}

/// The case of an enum that `text` names on the wire.
pub fn keyword<T: DeserializeOwned>(text: &str) -> std::result::Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}
