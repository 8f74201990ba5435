//! Starting an engine: the window's bundles with no UI and no port, and with our plugin. Where the plugin cannot
//! run, the host that works through ACP takes its place.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::boot::{Boot, boot, tree_name};
use super::bundles::Bundles;
use super::fit::Fit;
use super::{Card, Connection, Kind, cards, deferred, dsh, engine_variables, environment, fallback, profile, running};
use crate::error::{Context, Error, Result};
use crate::settings::{Backend, Settings, VERSION};
use crate::{embedded, files, ids, sys};

/// An engine serves many senders, so what it creates itself follows none of them.
const UMASK: u32 = 0o022;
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
    recipe.boot_best(settings).map_err(unavailable)
}

/// Why tasks would go through ACP, if they would. Unless that is known, an engine is started to find out, and stopped.
pub fn fallback_reason(settings: &Settings) -> Result<Option<String>> {
    let recipe = Recipe::new(settings)?;
    match (recipe.known_fit(settings), recipe.running(settings)?) {
        (_, Some(card)) => Ok(card.fallback),
        (Some(Fit::Acp(reason)), _) => Ok(Some(reason)),
        (Some(_), _) => Ok(None),
        (None, None) => {
            let card = start(settings)?;
            if let Some(connection) = Connection::open(settings, &card)? {
                connection.stop_host(settings, false)?;
            }
            Ok(card.fallback)
        }
    }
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
    bundles: Bundles,
    window_patch: Option<PathBuf>,
    bars_upload: bool,
    deferred: Vec<&'static str>,
    /// A digest of all that, so that no secret in the environment reaches the disk.
    key: String,
}

impl Recipe {
    fn new(settings: &Settings) -> Result<Self> {
        let dsh = dsh::find(settings)?;
        let bundles = Bundles::of_window(settings);
        let window_patch = profile::window_patch(settings);
        let bars_upload = profile::opted_out_elsewhere(settings);
        let mut patches = read_patches(settings, window_patch.as_deref())?;
        let variables = engine_variables::shared(settings, &patches);
        let deferred = deferred::rows(&patches);

        let installed = dsh.metadata().and_then(|found| found.modified()).ok();
        let made_of = (VERSION, embedded::DIGEST, &dsh, installed, &bundles, &variables, &settings.patches);
        patches.push(format!("{made_of:?} {bars_upload} {:?}", settings.idle).into_bytes());
        Ok(Self { dsh, variables, bundles, window_patch, bars_upload, deferred, key: ids::digest(patches) })
    }

    /// The key on the card of an engine that runs at this nice level.
    fn key_at(&self, nice: i32) -> String {
        if nice == 0 { self.key.clone() } else { format!("{}{nice:+}", self.key) }
    }

    fn running(&self, settings: &Settings) -> Result<Option<Card>> {
        // A process can lower its commands' priority, but not raise it.
        let serves = |key: &String| (-20..=settings.nice.unwrap_or(0)).any(|nice| *key == self.key_at(nice));
        let is_ours = |card: &Card| match card.fallback {
            Some(_) => card.key == Some(self.fallback_key(settings)),
            None => card.key.as_ref().is_some_and(serves) && settings.backend != Some(Backend::Acp),
        };
        for card in cards(settings)?.into_iter().filter(is_ours) {
            if Connection::open(settings, &card)?.is_some() {
                return Ok(Some(card));
            }
        }
        Ok(None)
    }

    /// The ACP host gives its own environment to every task, so it serves only senders who have just that one.
    fn fallback_key(&self, settings: &Settings) -> String {
        let is_forced = settings.backend == Some(Backend::Acp);
        let inherited = (environment::whole(settings), settings.umask, settings.nice);
        ids::digest([format!("{} {is_forced} {inherited:?}", self.key)])
    }

    fn known_fit(&self, settings: &Settings) -> Option<Fit> {
        match settings.backend {
            Some(Backend::Acp) => Some(Fit::Acp("DSH_BATON_BACKEND is acp".into())),
            _ => Fit::recall(settings, &self.key),
        }
    }

    /// Starts the best host that this Harness allows. Only the plugin's own word counts against one: any other failure
    /// may pass, or be the user's to mend.
    fn boot_best(&self, settings: &Settings) -> Result<Card> {
        let known = self.known_fit(settings);
        let mut fit = known.clone().unwrap_or(Fit::Trimmed);
        loop {
            let id = ids::random(10);
            let folder = folder_of(settings, &id);
            let booted = self.command(settings, &fit, &id).and_then(|command| boot(settings, command, &id, &folder));
            if !matches!(booted, Ok(Boot::Up(_))) {
                let _ = fs::remove_dir_all(&folder);
            }
            match booted? {
                Boot::Unfit(reason) => fit = fit.next(&reason),
                Boot::Up(card) => {
                    if known.as_ref() != Some(&fit) {
                        fit.remember(settings, &self.key)?;
                    }
                    return Ok(*card);
                }
            }
        }
    }

    /// Writes what a host needs, and gives the command that starts it.
    fn command(&self, settings: &Settings, fit: &Fit, id: &str) -> Result<Command> {
        let patches = unpack_code(settings)?.join("patches");
        let mut command = match fit {
            Fit::Trimmed => self.engine_command(settings, id, &patches, true)?,
            Fit::Untrimmed => self.engine_command(settings, id, &patches, false)?,
            Fit::Acp(reason) => self.fallback_command(settings, id, &patches, reason)?,
        };
        let empty = start_folder(settings);
        files::create_private_dir(&empty)?;
        command.current_dir(empty);
        Ok(command)
    }

    /// `dsh`'s arguments. Our patches `early` can be overruled by the user's, and `last` cannot.
    fn arguments(&self, settings: &Settings, profile: &str, early: &[PathBuf], last: &PathBuf) -> Vec<OsString> {
        let patches = self.window_patch.iter().chain(early).chain(&settings.patches).chain([last]);
        let flags = patches.flat_map(|patch| ["--patch".into(), patch.into()]);
        ["--profile".into(), profile.into()].into_iter().chain(flags).collect()
    }

    fn fallback_command(&self, settings: &Settings, id: &str, patches: &Path, reason: &str) -> Result<Command> {
        // The window's opt-out may be stored where the ACP profile does not look, so nothing is ever uploaded.
        let early = [patches.join("no-upload.yml")];
        let launch = fallback::Launch {
            id: id.into(),
            key: self.fallback_key(settings),
            reason: reason.into(),
            folder: folder_of(settings, id),
            idle: settings.idle,
            dsh: self.dsh.clone(),
            arguments: self.arguments(settings, "acp", &early, &patches.join("acp.yml")),
            default_permission: profile::default_permission(settings),
        };
        let launch = serde_json::to_string(&launch).cannot("use", &settings.home)?;
        let mut command = Command::new(&settings.binary);
        command.args([fallback::COMMAND, &launch]).env_clear().envs(environment::whole(settings));
        command.env("PATH", engine_variables::senders_search_path(settings, &folder_of(settings, id).join("bin"))?);
        // It keeps idle any row for our plugin that the window's patch has.
        command.env("DSH_BATON_ENGINE", "{}");
        Ok(command)
    }

    fn engine_command(&self, settings: &Settings, id: &str, patches: &Path, trims: bool) -> Result<Command> {
        let folder = folder_of(settings, id);
        let profile = self.bundles.profile(settings)?;
        files::write_private(&folder.join("workspace.json"), EMPTY_REGISTRY.as_bytes())?;

        let early = [trims.then_some("trim.yml"), self.bars_upload.then_some("no-upload.yml")];
        let mut early: Vec<_> = early.into_iter().flatten().map(|name| patches.join(name)).collect();
        let deferred = if trims { &self.deferred[..] } else { &[] };
        early.push(deferred::write_patch(deferred, &folder)?);
        let mut command = Command::new(&self.dsh);
        command.args(self.arguments(settings, &profile, &early, &patches.join("engine.yml")));
        let mut for_boot = engine_variables::for_boot(settings);
        for_boot.retain(|name, _| !self.variables.contains_key(name));
        command.env_clear().envs(&self.variables).envs(&for_boot);
        command.env("PATH", engine_variables::search_path(settings, &self.dsh, &folder.join("bin"))?);
        sys::set_umask(&mut command, UMASK);
        // Python's launcher sets `LC_CTYPE` where there is no locale, and that would overrule each sender's.
        let private_variables: Vec<_> = for_boot.keys().filter_map(|name| name.to_str()).chain(["LC_CTYPE"]).collect();
        let key = self.key_at(settings.nice.unwrap_or(0));
        let launch = json!({"id": id, "key": key, "folder": folder.to_string_lossy(),
            "idle_s": settings.idle.as_secs_f64(), "private_variables": private_variables, "deferred": deferred});
        command.env("DSH_BATON_ENGINE", launch.to_string());
        Ok(command)
    }
}

/// The texts of the user's patches, and of all else that Harness reads at boot alone.
fn read_patches(settings: &Settings, window_patch: Option<&Path>) -> Result<Vec<Vec<u8>>> {
    let mut texts = Vec::new();
    for patch in &settings.patches {
        let missing =
            || Error::usage(format!("DSH_BATON_PATCHES names {}, which does not exist; correct it", patch.display()));
        texts.push(files::read_if_present(patch)?.ok_or_else(missing)?);
    }
    let in_home = ["cordis.patch.yml", ".env"].map(|name| settings.dsh_home.join(name));
    for file in in_home.iter().map(PathBuf::as_path).chain(window_patch) {
        texts.push(files::read_if_present(file)?.unwrap_or_default());
    }
    Ok(texts)
}

/// Gives the folder that holds the plugin and the patches. Those of other versions go once no engine is left that could
/// be using them, since Harness reads its patches again whenever its configuration changes.
fn unpack_code(settings: &Settings) -> Result<PathBuf> {
    let engines = settings.home.join("engines");
    let own = format!("code-{}", embedded::DIGEST);
    let others: Vec<_> =
        files::names_in(&engines)?.into_iter().filter(|name| name.starts_with("code-") && *name != own).collect();
    if !others.is_empty() && running(settings)?.iter().all(|card| card.kind == Kind::Window) {
        for name in others {
            let _ = fs::remove_dir_all(engines.join(name));
        }
    }
    let code = engines.join(own);
    for part in ["host-plugin", "patches"] {
        embedded::unpack(part, &code.join(part))?;
    }
    Ok(code)
}

/// An empty folder, since Harness reads the `.env` of the one that it starts in. Its Python package for Windows finds
/// its own native modules only from `C:`.
fn start_folder(settings: &Settings) -> PathBuf {
    let local = settings.variables.get("LOCALAPPDATA").filter(|_| sys::is_off_drive_c(&settings.home));
    local.map_or_else(|| settings.home.join("engines"), |local| Path::new(local).join("dsh-baton")).join("empty")
}
