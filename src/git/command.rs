//! Finding git and running it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::sys;

/// Git, ready to run in one folder.
#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    folder: PathBuf,
    variables: Vec<(OsString, OsString)>,
    config: Vec<(String, String)>,
}

/// One run of git, not yet started.
pub struct Call<'a> {
    command: Command,
    folder: &'a Path,
    verb: &'a str,
    input: Vec<u8>,
    may_say_no: bool,
}

impl Git {
    /// Finds git on `PATH`, passing over places where a task may have put one: `checkout`, and the worktrees.
    pub fn find(settings: &Settings, checkout: &Path) -> Result<Self> {
        let worktrees = sys::real_path(&settings.home.join("worktrees")).ok();
        let trusted = |path: &Path| {
            let writable = |real: &Path| real.starts_with(checkout) || worktrees.iter().any(|at| real.starts_with(at));
            path.is_absolute() && sys::real_path(path).is_ok_and(|real| !writable(&real))
        };
        let program = env::split_paths(settings.variables.get("PATH").unwrap_or_default())
            .map(|folder| folder.join(format!("git{}", env::consts::EXE_SUFFIX)))
            .find(|file| file.is_file() && trusted(file) && file.parent().is_some_and(trusted))
            .ok_or_else(|| {
                let checkout = checkout.display();
                Error::failed(format!("cannot find git on PATH, outside {checkout}; install git 2.39 or later"))
            })?;
        let variables = settings
            .variables
            .0
            .iter()
            .filter(|(name, _)| !redirects(name))
            .map(|(name, value)| (name.clone(), value.clone()));
        Ok(Self { program, folder: checkout.into(), variables: variables.collect(), config: Vec::new() })
    }

    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Sets a setting, in place of any that the environment gives. A later one wins.
    pub fn configured(mut self, key: &str, value: &str) -> Self {
        self.config.push((key.into(), value.into()));
        self
    }

    pub fn inside(self, folder: &Path) -> Self {
        Self { folder: folder.into(), ..self }
    }

    pub fn call<'a>(&'a self, arguments: &[&'a str]) -> Call<'a> {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.folder).env_clear().envs(self.variables.iter().cloned());
        for (place, (key, value)) in self.config.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{place}"), key).env(format!("GIT_CONFIG_VALUE_{place}"), value);
            command.env("GIT_CONFIG_COUNT", (place + 1).to_string());
        }
        // Nothing is ever fetched, whatever a partial clone promises.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        let verb = arguments[if arguments[0] == "-c" { 2 } else { 0 }];
        Call { command, folder: &self.folder, verb, input: Vec::new(), may_say_no: false }
    }
}

impl Call<'_> {
    /// Gives git these items on stdin, each followed by `end`.
    pub fn input(mut self, items: impl IntoIterator<Item = impl AsRef<[u8]>>, end: u8) -> Self {
        for item in items {
            self.input.extend(item.as_ref());
            self.input.push(end);
        }
        self
    }

    /// Takes exit status 1 as an answer rather than a failure.
    pub fn may_say_no(self) -> Self {
        Self { may_say_no: true, ..self }
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.read(|output| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    pub fn line(self) -> Result<String> {
        Ok(text(self.bytes()?.trim_ascii_end()))
    }

    /// The output of a command that was given `-z`.
    pub fn records(self) -> Result<Vec<Vec<u8>>> {
        self.read(|output| output.split(0).collect())
    }

    /// Runs git while `consume` reads its output to the end.
    pub fn read<T>(mut self, consume: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        let action = format!("run git {} in", self.verb);
        let piped = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().cannot(&action, self.folder)?;
        let streams = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = streams else { unreachable!("all three are piped") };
        let mut complaint = Vec::new();
        let consumed = thread::scope(|scope| {
            // If either pipe breaks, git has died, and its exit status says so.
            scope.spawn(move || stdin.write_all(&self.input));
            scope.spawn(|| stderr.read_to_end(&mut complaint));
            consume(&mut BufReader::new(stdout))
        });
        let status = child.wait().cannot(&action, self.folder)?;
        let value = consumed.cannot(&action, self.folder)?;
        if status.success() || (self.may_say_no && status.code() == Some(1)) {
            return Ok(value);
        }
        let complaint = text(&complaint);
        let lines: Vec<_> = complaint.lines().collect();
        Err(format!("{} ({status})", lines[lines.len().saturating_sub(3)..].join("; "))).cannot(&action, self.folder)
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Whether a variable could send git to another repository or change its output. Those that say where the user's
/// own configuration is are kept.
fn redirects(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    name.starts_with("GIT_") && (!name.starts_with("GIT_CONFIG_") || name == "GIT_CONFIG_PARAMETERS")
}
