//! The checks of what `setup` installs, and of what the Node tools left.

use serde_json::Value;

use super::{Check, Status};
use crate::settings::{Settings, Variables};
use crate::setup::clients::{CLIENTS, Client};
use crate::setup::config::Object;
use crate::setup::profile::{OLD_PANEL, Profile};
use crate::setup::{self, Setup, Step, entry};

pub fn checks(settings: &Settings) -> Vec<Check> {
    let mut checks: Vec<_> = match (Setup { settings, clients: Vec::new(), dry_run: true }).install() {
        // Harness has a check of its own.
        Ok(steps) => steps.into_iter().filter(|step| step.subject != "Harness").map(from_step).collect(),
        Err(error) => vec![Status::Warning.of("dsh-baton", error.message)],
    };
    for client in CLIENTS {
        let contents = client.configs(settings).into_iter().flat_map(|config| config.read());
        let fault = contents.filter_map(|root| fault_in(entry::ours(&root, client.shape)?, client, settings)).next();
        if let Some((check, fault)) = checks.iter_mut().find(|check| check.subject == client.title).zip(fault) {
            *check = Status::Warning.of(client.title, format!("{}: {fault}", check.detail));
        }
    }
    for link in Profile::all(settings).iter().flat_map(Profile::dead_links) {
        checks.push(Status::Warning.of("Dead link", format!("no profile lists {}; delete that link", link.display())));
    }
    checks.extend(old_panel(settings));
    for name in settings.variables.0.keys().filter_map(|name| name.to_str()) {
        let detail = |new| format!("{name} is no longer read; if it was for the Node tools, rename it to {new}");
        checks.extend(entry::renamed(name).map(|new| Status::Warning.of("Old variable", detail(new))));
    }
    checks
}

/// The Settings page does not know what dsh-harness-panel has switched off, so only that plugin can switch it back on.
fn old_panel(settings: &Settings) -> Option<Check> {
    let state = settings.dsh_home.join("harness-panel").join("state.json");
    let detail = match Profile::all(settings).iter().find(|profile| profile.lists(OLD_PANEL)) {
        Some(profile) => format!(
            "{OLD_PANEL} is installed. First switch its hooks and skills back on, on its own page. Then {}, and \
             delete {}",
            profile.how_to_uninstall(OLD_PANEL),
            state.display()
        ),
        None if state.exists() => format!(
            "{OLD_PANEL} has left {}. If it had switched hooks or skills off, install it again and switch them back \
             on there first. Then delete that file",
            state.display()
        ),
        None => return None,
    };
    Some(Status::Warning.of("Old panel", detail))
}

fn from_step(Step { subject, status, detail, .. }: Step) -> Check {
    match status {
        setup::Status::Unchanged => Status::Ok.of(&subject, detail),
        setup::Status::Changed => {
            Status::Warning.of(&subject, format!("is missing or out of date; run `dsh-baton setup`\n{detail}"))
        }
        setup::Status::Todo | setup::Status::Failed => Status::Warning.of(&subject, detail),
    }
}

/// What is wrong with the user's own additions to our entry, which `setup` leaves alone.
fn fault_in(entry: &Object, client: &Client, settings: &Settings) -> Option<String> {
    let is = |key, flag: bool| entry.get(key) == Some(&Value::Bool(flag));
    if is("enabled", false) || is("disabled", true) {
        return Some("the entry is switched off; switch it on".into());
    }
    let variables = entry.get(entry::variables_key(client.shape))?.as_object()?.iter();
    let texts = variables.filter_map(|(name, value)| Some((name, value.as_str()?)));
    // Only the client knows what a placeholder stands for.
    let texts = texts.filter(|(_, text)| !client.placeholders.iter().any(|opening| text.contains(opening)));
    let variables = Variables::from_iter(texts);
    match Settings::new(settings.user_home.clone(), variables) {
        Err(error) => Some(format!("in the entry, {error}")),
        Ok(own) if own.variables.get("DSH_BATON_HOME").is_some() && own.home != settings.home => {
            Some(format!("the entry's DSH_BATON_HOME hides windows from it; set it to {}", settings.home.display()))
        }
        Ok(_) => None,
    }
}
