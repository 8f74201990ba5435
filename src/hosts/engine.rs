//! Starting an engine: the window's bundles with no UI and no port, and with our plugin.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::{Card, Connection, card, cards, dsh, environment, profile};
use crate::error::{Context, Error, Result};
use crate::settings::{Settings, VERSION};
use crate::{embedded, files, ids, sys, text};

const BOOT_LIMIT: Duration = Duration::from_secs(120);
const PROFILE: &str = "baton";
const PROFILE_MANIFEST: &str =
    r#"{"private":true,"dsh":{"profile":{"bundles":["@deepseek-ai/dsh-base","@deepseek-ai/dsh-web-app"]}}}"#;
/// A registry that is not marked as initialized reads every stored session at boot.
const EMPTY_REGISTRY: &str = r#"{"unit":{"name":"workspace","version":2},"tables":{"workspaces":{}},
"global":{"initialized":true,"workspaceIds":[],"archivedSessionIds":[],"pinnedSessionIds":[]}}"#;

/// The engine for these settings, which is started unless it is running.
pub fn start(settings: &Settings) -> Result<Card> {
    let recipe = Recipe::new(settings)?;
    if let Some(card) = recipe.running(settings)? {
        return Ok(card);
    }
    let unavailable = |error: Error| Error::unavailable(format!("cannot start Harness: {error}"));
    // One lock serves all engines: two boots at once also race for Harness's own profile files.
    let _lock = files::lock(&settings.home.join("engines/lock")).map_err(unavailable)?;
    if let Some(card) = recipe.running(settings)? {
        return Ok(card);
    }
    let id = ids::random(10);
    recipe.boot(settings, &id).map_err(|error| {
        let _ = fs::remove_dir_all(folder_of(settings, &id));
        unavailable(error)
    })
}

/// Ends an engine and all that it started, without asking it. False if none of them is left.
pub fn kill(card: &Card) -> Result<bool> {
    sys::kill_tree(&tree_name(&card.id)).map_err(|cause| {
        Error::failed(format!("cannot end the engine (process {}): {cause}; end that process yourself", card.pid))
    })
}

/// Where an engine keeps its private storage and its log while it lives.
pub(super) fn folder_of(settings: &Settings, id: &str) -> PathBuf {
    settings.home.join("engines").join(id)
}

/// Everything that tells one engine from another.
struct Recipe {
    dsh: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    window_patch: Option<PathBuf>,
    bars_upload: bool,
    /// A digest of all that, so that no secret in the environment reaches the disk.
    key: String,
}

impl Recipe {
    fn new(settings: &Settings) -> Result<Self> {
        let dsh = dsh::find(settings)?;
        let variables = environment::for_engine(settings);
        let window_patch = profile::window_patch(settings);
        let bars_upload = profile::opted_out_elsewhere(settings);
        let installed = dsh.metadata().and_then(|found| found.modified()).ok();
        let mut parts = vec![
            format!("{VERSION} {} {dsh:?} {installed:?} {bars_upload} {:?}", embedded::DIGEST, settings.idle)
                .into_bytes(),
        ];
        parts.extend(
            variables.iter().flat_map(|(name, value)| [name, value]).map(|part| part.as_encoded_bytes().into()),
        );
        for patch in &settings.patches {
            let missing = || {
                Error::usage(format!("DSH_BATON_PATCHES names {}, which does not exist; correct it", patch.display()))
            };
            parts.extend([
                patch.as_os_str().as_encoded_bytes().into(),
                files::read_if_present(patch)?.ok_or_else(missing)?,
            ]);
        }
        // Harness reads these at boot alone.
        let in_home = ["cordis.patch.yml", ".env"].map(|name| settings.dsh_home.join(name));
        for file in in_home.iter().chain(&window_patch) {
            parts.push(files::read_if_present(file)?.unwrap_or_default());
        }
        Ok(Self { dsh, variables, window_patch, bars_upload, key: ids::digest(parts) })
    }

    fn running(&self, settings: &Settings) -> Result<Option<Card>> {
        for card in cards(settings)?.into_iter().filter(|card| card.key.as_ref() == Some(&self.key)) {
            if Connection::open(settings, &card)?.is_some() {
                return Ok(Some(card));
            }
        }
        Ok(None)
    }

    fn boot(&self, settings: &Settings, id: &str) -> Result<Card> {
        let folder = folder_of(settings, id);
        let log = folder.join("log");
        let mut command = self.prepare(settings, id, &folder)?;
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(files::append_private(&log)?);
        let mut child = sys::spawn_tree(&mut command, &tree_name(id)).cannot("run", &self.dsh)?;
        // The engine removes its folder as it exits, and an open file outlasts that.
        let log = fs::File::open(&log);
        if let Err(reason) = await_ready(&mut child, id) {
            let _ = sys::kill_tree(&tree_name(id));
            let _ = child.kill().and_then(|()| child.wait());
            let said = log.and_then(std::io::read_to_string).unwrap_or_default();
            return Err(Error::failed(format!(
                "{} {reason}. Run `dsh-baton doctor`. It said:\n{}",
                self.dsh.display(),
                last_words(&said)
            )));
        }
        // A server that lives on must not collect zombies.
        thread::spawn(move || child.wait());
        card(settings, id)?.ok_or_else(|| Error::failed("it stopped as soon as it was up; run `dsh-baton doctor`"))
    }

    /// Writes what the engine needs, and gives the command that starts it.
    fn prepare(&self, settings: &Settings, id: &str, folder: &Path) -> Result<Command> {
        let engines = settings.home.join("engines");
        let code = engines.join(format!("code-{}", embedded::DIGEST));
        // An engine of another version has read its code by now, since we hold the lock.
        for name in files::names_in(&engines)?.iter().filter(|name| name.starts_with("code-") && !code.ends_with(name))
        {
            let _ = fs::remove_dir_all(engines.join(name));
        }
        for part in ["host-plugin", "patches"] {
            embedded::unpack(part, &code.join(part))?;
        }
        let manifest = settings.dsh_home.join("profiles").join(PROFILE).join("package.json");
        if !manifest.exists() {
            files::write_private(&manifest, PROFILE_MANIFEST.as_bytes())?;
        }
        files::write_private(&folder.join("workspace.json"), EMPTY_REGISTRY.as_bytes())?;
        let empty = start_folder(settings);
        files::create_private_dir(&empty)?;

        let mut command = Command::new(&self.dsh);
        command.arg(PROFILE).current_dir(empty).env_clear().envs(&self.variables);
        let [trim, no_upload, engine] =
            ["trim.yml", "no-upload.yml", "engine.yml"].map(|name| code.join("patches").join(name));
        let first = [self.window_patch.as_ref(), Some(&trim), self.bars_upload.then_some(&no_upload)];
        for patch in first.into_iter().flatten().chain(&settings.patches).chain([&engine]) {
            command.arg("--patch").arg(patch);
        }
        let mut private_variables = Vec::new();
        if settings.variables.get("NODE_COMPILE_CACHE").is_none() {
            command.env("NODE_COMPILE_CACHE", engines.join("cache"));
            private_variables.push("NODE_COMPILE_CACHE");
        }
        let launch = json!({"id": id, "key": self.key, "folder": folder.to_string_lossy(),
            "idle_s": settings.idle.as_secs_f64(), "private_variables": private_variables});
        command.env("DSH_BATON_ENGINE", launch.to_string());
        Ok(command)
    }
}

fn tree_name(id: &str) -> String {
    format!("DSH_BATON_TREE_{id}")
}

/// An empty folder, since Harness reads the `.env` of the one that it starts in. Its Python package for Windows finds
/// its own native modules only from `C:`.
fn start_folder(settings: &Settings) -> PathBuf {
    let local = settings.variables.get("LOCALAPPDATA").filter(|_| sys::is_off_drive_c(&settings.home));
    local.map_or_else(|| settings.home.join("engines"), |local| Path::new(local).join("dsh-baton")).join("empty")
}

/// Waits for the plugin's line on the engine's stdout, which ends early if the boot fails.
fn await_ready(child: &mut Child, id: &str) -> std::result::Result<(), &'static str> {
    let ready = format!("dsh-baton ready {id}").into_bytes();
    let stdout = child.stdout.take().expect("stdout is piped");
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        sender.send(BufReader::new(stdout).split(b'\n').map_while(|line| line.ok()).any(|line| line == ready))
    });
    match receiver.recv_timeout(BOOT_LIMIT) {
        Ok(true) => Ok(()),
        Ok(false) => Err("stopped while starting"),
        Err(_) => Err("did not come up within two minutes"),
    }
}

/// The last lines of a log, less the stack frames that would crowd out the error.
fn last_words(log: &str) -> String {
    let lines: Vec<_> =
        log.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("at ")).collect();
    let last: Vec<_> = lines[lines.len().saturating_sub(25)..].iter().map(|line| text::clip(line, 400)).collect();
    if last.is_empty() { "nothing".into() } else { last.join("\n") }
}
