//! What the tests of `setup` and `doctor` share.

use std::collections::BTreeMap;
use std::env::consts::{EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Running, World, until};

impl World {
    /// A machine with no Harness and nothing on `PATH`.
    pub fn bare() -> Self {
        let mut world = Self::new();
        world.env.remove("DSH_BIN");
        world.set("PATH", world.root.join("bin"));
        world
    }

    /// The copy that `setup` installs.
    pub fn installed(&self) -> PathBuf {
        self.baton_home().join("app").join(format!("dsh-baton{EXE_SUFFIX}"))
    }

    pub fn installed_plugin(&self) -> PathBuf {
        self.baton_home().join("app").join("host")
    }

    pub fn profile(&self, name: &str) -> PathBuf {
        Path::new(&self.env["DSH_HOME"]).join("profiles").join(name)
    }

    /// `dsh web`, with whatever `setup` linked into its profile. As in the desktop app, only the plugin's own place
    /// tells it where its home is.
    pub fn open_web(&self) -> Running {
        let mut command = self.command(&self.env["DSH_BIN"]);
        let window = Running::start(command.env_remove("DSH_BATON_HOME").args(["web", "--no-open", "--port", "0"]));
        until("the window has its card", || self.cards().iter().any(|card| card["kind"] == "window"));
        window
    }

    /// Where desktop apps keep their settings.
    pub fn app_settings(&self) -> PathBuf {
        self.home.join(match OS {
            "macos" => "Library/Application Support",
            "windows" => r"AppData\Roaming",
            _ => ".config",
        })
    }

    /// Writes a file under the home folder.
    pub fn save(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        self.write(self.home.join(path), content)
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(self.home.join(path))).unwrap()
    }

    /// Every file and link under the home folder, with when it was last written.
    pub fn home_files(&self) -> BTreeMap<PathBuf, std::time::SystemTime> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.home.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let metadata = entry.metadata().unwrap();
                if metadata.is_dir() {
                    folders.push(entry.path());
                } else {
                    files.insert(entry.path(), metadata.modified().unwrap());
                }
            }
        }
        files
    }

    /// Puts a shell script in the folder that a bare world has on `PATH`.
    #[cfg(unix)]
    pub fn script(&self, name: &str, text: &str) -> PathBuf {
        use super::Succeed;
        let (source, path) = (self.write(self.root.join("script"), text), self.root.join("bin").join(name));
        fs::create_dir_all(self.root.join("bin")).unwrap();
        // A file that this process wrote cannot be run while another test's fork still holds it open.
        std::process::Command::new("install").arg(source).arg(&path).succeed();
        path
    }
}

/// The row about `subject` in a report of `setup` or `doctor`.
#[track_caller]
pub fn row<'a>(report: &'a Value, subject: &str) -> &'a Value {
    let mut rows = report["steps"].as_array().or(report["checks"].as_array()).into_iter().flatten();
    rows.find(|row| row["subject"] == subject).unwrap_or_else(|| panic!("nothing about {subject} in {report:#}"))
}

#[track_caller]
pub fn assert_row(report: &Value, subject: &str, status: &str, part: &str) {
    let row = row(report, subject);
    assert_eq!(row["status"], status, "{row:#}");
    super::assert_contains(row["detail"].as_str().unwrap(), part);
}
