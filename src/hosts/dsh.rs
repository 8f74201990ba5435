//! Finds Harness's command, without starting anything.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{self, Path, PathBuf};

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::sys::{self, install};

pub const PIP_INSTALL: &str = "pip install --upgrade --pre deepseek-harness-runtime-bin";

/// `DSH_BIN`, or else the desktop app's `dsh`, the one on `PATH` or the one beside this program, by an absolute path.
pub fn find(settings: &Settings) -> Result<PathBuf> {
    if let Some(given) = settings.variables.get("DSH_BIN") {
        return named(settings, given.as_ref()).ok_or_else(|| {
            Error::unavailable(format!(
                "DSH_BIN is {}, which is not a program; set it to the full path of Harness's `dsh`, or unset it",
                given.display()
            ))
        });
    }
    let (app, path) = (|| of_desktop_app(settings), || on_path(settings, "dsh".as_ref()));
    let found = if install::APPS_BEFORE_PATH { app().or_else(path) } else { path().or_else(app) };
    found.or_else(|| beside_us(settings)).ok_or_else(|| {
        Error::unavailable(format!(
            "cannot find DeepSeek Harness: there is no desktop app, and no `dsh` on PATH. Install it with {}, or set \
             DSH_BIN to the full path of `dsh`; then run `dsh-baton setup` in a terminal, which tells your clients \
             where it is",
            how_to_install()
        ))
    })
}

/// The commands that install Harness or update it, to end a sentence.
pub fn how_to_install() -> String {
    format!("`npm install --global @deepseek-ai/dsh` or `{PIP_INSTALL}`")
}

/// The `dsh` that comes with the desktop app, which alone may manage the app's profile.
pub fn of_desktop_app(settings: &Settings) -> Option<PathBuf> {
    install::app_resources("DeepSeek Harness", &settings.user_home, |name| settings.variables.get(name))
        .find_map(|resources| install::program_at(&resources.join("runtime").join("cli").join("bin").join("dsh")))
}

/// The first program called `name` on `PATH`. Relative entries are passed over, or a project could supply its own.
pub fn on_path(settings: &Settings, name: &Path) -> Option<PathBuf> {
    let folders = env::split_paths(settings.variables.get("PATH")?);
    folders.filter(|folder| folder.is_absolute()).find_map(|folder| install::program_at(&folder.join(name)))
}

/// Whether a program is a script that opens by calling for Node.
pub fn mentions_node(program: &Path) -> bool {
    let mut opening = Vec::new();
    let read = File::open(program).and_then(|file| file.take(1024).read_to_end(&mut opening));
    read.is_ok() && String::from_utf8_lossy(&opening).contains("node")
}

/// Our wheel's `harness` extra puts `dsh` there, in a Python environment that need not be on `PATH`.
fn beside_us(settings: &Settings) -> Option<PathBuf> {
    install::program_at(&sys::real_path(&settings.binary).ok()?.with_file_name("dsh"))
}

fn named(settings: &Settings, name: &Path) -> Option<PathBuf> {
    match name.strip_prefix("~") {
        Ok(rest) => install::program_at(&settings.user_home.join(rest)),
        Err(_) if name.components().count() == 1 => on_path(settings, name),
        Err(_) => install::program_at(&path::absolute(name).ok()?),
    }
}
