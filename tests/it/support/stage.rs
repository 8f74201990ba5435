//! A world with a backend in it, and the steps that tests take with runs.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::{Deref, DerefMut};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Running, Succeed, World, eventually, repository, until};

/// Defines each scenario once, and runs it on a window and on an engine.
macro_rules! on_both_backends {
    ($(fn $name:ident($stage:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn scenario($stage: &mut Stage) $body

            #[test]
            fn in_a_window() {
                scenario(&mut Stage::with_window());
            }

            #[test]
            fn in_an_engine() {
                scenario(&mut Stage::with_engine());
            }
        }
    )*};
}
pub(crate) use on_both_backends;

pub struct Stage {
    pub window: Option<Running>,
    world: World,
    /// `host` or `headless`.
    pub backend: &'static str,
}

/// The ids of a run that has been sent.
pub struct Sent {
    pub id: String,
    pub session: String,
}

impl Stage {
    /// The engine starts with the first command that needs it.
    pub fn with_engine() -> Self {
        Self { window: None, world: World::new(), backend: "headless" }
    }

    pub fn with_window() -> Self {
        let mut stage = Self::with_engine();
        stage.open_window();
        stage
    }

    pub fn open_window(&mut self) {
        self.window = Some(self.start_window(&[]));
        self.backend = "host";
    }

    /// Starts `dsh web` with the plugin from the checkout, and waits for its card.
    pub fn start_window(&self, rows: &[Value]) -> Running {
        self.start_window_with(rows, &[])
    }

    /// `patches` are files that come before the plugin's row.
    pub fn start_window_with(&self, rows: &[Value], patches: &[&OsStr]) -> Running {
        let known = self.cards();
        let plugin = json!({"insert": [{"id": "dsh-baton-host", "name": repository().join("host-plugin/index.js")}]});
        let patch =
            self.write(self.root.join("window.yml"), json!([&[plugin, person_row()], rows].concat()).to_string());
        let mut command = self.command(&self.env["DSH_BIN"]);
        command
            .arg("web")
            .args(patches.iter().flat_map(|patch| ["--patch".as_ref(), *patch]))
            .arg("--patch")
            .arg(patch)
            .args(["--no-open", "--port", "0"])
            .env("PERSON_SOCKET", self.person_socket());
        let mut window = Running::start(&mut command);
        until("the window has its card", || {
            assert!(!window.has_ended(), "{}", window.stderr());
            self.cards().iter().any(|card| card["kind"] == "window" && !known.contains(card))
        });
        window
    }

    /// Lets [`Stage::person`] reach the engine too. Call it before the engine starts.
    pub fn seat_person(&mut self) {
        let (patch, socket) =
            (self.write(self.root.join("person.yml"), json!([person_row()]).to_string()), self.person_socket());
        self.set("DSH_BATON_PATCHES", patch).set("PERSON_SOCKET", socket);
    }

    /// Does something on the page: an action of `person.mjs`, with its arguments.
    #[track_caller]
    pub fn person(&self, action: Value) -> Value {
        let answer = exchange(&self.person_socket(), &action.to_string());
        answer.get("result").unwrap_or_else(|| panic!("{action}: {answer}")).clone()
    }

    /// The card of the one Harness that is running.
    #[track_caller]
    pub fn card(&self) -> Value {
        let [card] = &self.cards()[..] else { panic!("there is not just one Harness: {:?}", self.cards()) };
        card.clone()
    }

    pub fn socket(&self) -> PathBuf {
        self.card()["socket"].as_str().unwrap().into()
    }

    /// Ends the one Harness with a signal, and opens a window again if it was one.
    pub fn restart(&mut self, signal_name: &str) {
        let socket = self.socket();
        signal(&self.card()["pid"], signal_name);
        until("Harness has gone", || UnixStream::connect(&socket).is_err());
        if let Some(mut window) = self.window.take() {
            until("the window has exited", || window.has_ended());
            self.open_window();
        }
    }

    /// Sends a message that starts a session.
    #[track_caller]
    pub fn send(&self, message: &str) -> Sent {
        self.send_with(&[], message)
    }

    #[track_caller]
    pub fn send_to(&self, earlier: &Sent, message: &str) -> Sent {
        self.send_with(&["--session", &earlier.session], message)
    }

    #[track_caller]
    pub fn send_with(&self, options: &[&str], message: &str) -> Sent {
        Sent::from(&self.json(&[&["send"], options, &[message]].concat()))
    }

    /// Runs a message to its end, which must be exit code 0.
    #[track_caller]
    pub fn run(&self, options: &[&str], message: &str) -> Value {
        self.json(&[&["run"], options, &[message]].concat())
    }

    #[track_caller]
    pub fn wait(&self, run: &Sent, exit: i32) -> Value {
        self.baton(&["wait", "--json", &run.id]).finish().exits(exit).json()
    }

    #[track_caller]
    pub fn status(&self, run: &Sent) -> Value {
        self.json(&["status", &run.id])
    }

    #[track_caller]
    pub fn reaches(&self, run: &Sent, state: &str) -> Value {
        eventually(&format!("the run is {state}"), || {
            let now = self.status(run);
            let is_final = ["completed", "failed", "cancelled", "interrupted"].iter().any(|last| now["state"] == *last);
            assert!(now["state"] == state || !is_final, "the run will never be {state}: {now}");
            (now["state"] == state).then_some(now)
        })
    }

    /// Runs a command that must fail with this exit code and error code, and gives the error's message.
    #[track_caller]
    pub fn refused(&self, arguments: &[&str], exit: i32, code: &str) -> String {
        let output = self.baton(arguments).arg("--json").finish().exits(exit);
        assert_eq!(output.json()["error"]["code"], code, "{}", output.stdout);
        output.json()["error"]["message"].as_str().unwrap().into()
    }

    pub fn gate(&self, name: &str) -> PathBuf {
        self.root.join(format!("{name}.gate"))
    }

    /// A line of script at which the model stops until [`Stage::open`].
    pub fn hold(&self, name: &str) -> String {
        format!("@until {}\n", self.gate(name).display())
    }

    pub fn open(&self, name: &str) {
        fs::write(self.gate(name), "").unwrap();
    }

    /// Whether the model has been sent `text`.
    pub fn model_saw(&self, text: &str) -> bool {
        self.requests().iter().any(|request| request["messages"].to_string().contains(text))
    }

    /// Runs a shell script in the project, with git able to commit.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.write(
            self.home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        self.command("sh").args(["-ec", script]).succeed()
    }

    fn person_socket(&self) -> PathBuf {
        self.root.join("person.sock")
    }
}

impl From<&Value> for Sent {
    #[track_caller]
    fn from(run: &Value) -> Self {
        let text = |field: &str| run[field].as_str().unwrap_or_else(|| panic!("no {field} in {run}")).into();
        Self { id: text("run_id"), session: text("session_id") }
    }
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

/// Sends a line to a socket and reads one back.
#[track_caller]
pub fn exchange(socket: &Path, line: &str) -> Value {
    let mut stream = UnixStream::connect(socket).unwrap();
    writeln!(stream, "{line}").unwrap();
    serde_json::from_str(&BufReader::new(stream).lines().next().unwrap().unwrap()).unwrap()
}

/// Signals a process that the test has started.
pub fn signal(pid: impl ToString, name: &str) {
    std::process::Command::new("kill").args(["-s", name, &pid.to_string()]).finish();
}

fn person_row() -> Value {
    json!({"insert": [{"id": "person", "name": repository().join("tests/it/support/person.mjs")}]})
}
