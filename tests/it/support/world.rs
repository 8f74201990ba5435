//! One test's own machine: a home folder, a project folder and a scripted model.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use serde_json::Value;

use super::{Succeed, model};

/// What Python, Node and PowerShell need on Windows.
pub const WINDOWS_VARIABLES: [&str; 6] =
    ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "ProgramFiles", "PROCESSOR_ARCHITECTURE"];

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct World {
    pub root: PathBuf,
    /// The user's home.
    pub home: PathBuf,
    /// An empty folder, where commands start.
    pub project: PathBuf,
    /// The whole environment of each command.
    pub env: BTreeMap<&'static str, OsString>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl World {
    pub fn new() -> Self {
        // Harness's sandbox may write to /tmp, which would hide the faults that its tests look for.
        Self::under(&if cfg!(unix) { "/var/tmp".into() } else { env::temp_dir() })
    }

    pub fn under(base: &Path) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let base = PathBuf::from(fs::canonicalize(base).unwrap().to_str().unwrap().trim_start_matches(r"\\?\"));
        let root = base.join(format!("baton-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)));
        let (home, project) = (root.join("home"), root.join("project"));
        let _ = fs::remove_dir_all(&root);
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(&project).unwrap();

        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&requests);
        let url = model::serve(move |request| seen.lock().unwrap().push(request.clone()));

        let harness = env::var_os("BATON_TEST_HARNESS")
            .map_or_else(|| repository().join("target").join("harness"), PathBuf::from);
        assert!(harness.exists(), "Harness is not installed; run scripts/test once");
        let mut env = BTreeMap::from([
            ("PATH", env::var_os("PATH").unwrap()),
            ("HOME", home.clone().into()),
            ("DSH_BIN", harness.join(if cfg!(windows) { r"Scripts\dsh.exe" } else { "bin/dsh" }).into()),
            ("DSH_HOME", home.join(".dsh").into()),
            ("DSH_TELEMETRY_DISABLED", "1".into()),
            ("DSH_BATON_IDLE_S", "120".into()),
            ("DEEPSEEK_API_KEY", "any".into()),
            ("DEEPSEEK_BASE_URL", url.into()),
            // Two caches shared by all tests, each of which saves a second of every boot.
            ("PKG_NATIVE_CACHE_PATH", harness.join("cache").into()),
            ("NODE_COMPILE_CACHE", harness.join("cache/node").into()),
        ]);
        if cfg!(windows) {
            env.extend(WINDOWS_VARIABLES.iter().filter_map(|name| Some((*name, env::var_os(name)?))));
            let temp = root.join("temp");
            fs::create_dir(&temp).unwrap();
            env.extend([("USERPROFILE", home.clone().into()), ("TEMP", temp.clone().into()), ("TMP", temp.into())]);
        }
        Self { root, home, project, env, requests }
    }

    pub fn set(&mut self, name: &'static str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name, value.as_ref().into());
        self
    }

    pub fn baton_home(&self) -> PathBuf {
        self.env.get("DSH_BATON_HOME").map_or_else(|| self.home.join(".dsh-baton"), PathBuf::from)
    }

    /// Any program, in this world.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command
    }

    /// The binary under test.
    pub fn baton(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_dsh-baton"));
        command.args(arguments);
        command
    }

    /// The `--json` result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.baton(arguments).arg("--json").finish().exits(0).json()
    }

    /// Writes a file, with its folders. A relative path starts at the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.project.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn cards(&self) -> Vec<Value> {
        let files = fs::read_dir(self.baton_home().join("hosts")).into_iter().flatten().flatten();
        let cards = files.map(|entry| entry.path()).filter(|file| file.extension().is_some_and(|kind| kind == "json"));
        cards.filter_map(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).collect()
    }

    /// A message whose run goes on until the file `release` is in the project.
    pub fn held_message(&self) -> String {
        format!("@until {}\n@say released", self.project.join("release").display())
    }

    /// Sends such a message, and gives its run's id once the model has it.
    pub fn hold_a_run(&self) -> String {
        let id = self.baton(&["send", &self.held_message()]).succeed();
        super::until("the model has the message", || !self.requests().is_empty());
        id
    }

    /// What the model has been sent for turns, oldest first. Requests for titles are left out.
    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().iter().filter(|request| request["tools"][0].is_object()).cloned().collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let _ = self.baton(&["stop", "--force"]).output();
        if thread::panicking() {
            eprintln!("this test's files are kept in {}", self.root.display());
        } else {
            let _ = fs::remove_dir_all(&self.root);
        }
    }
}
