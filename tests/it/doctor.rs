//! `doctor`: each fault is named with its fix, and only those that stop work fail it.

use serde_json::{Value, json};

use crate::support::install::assert_row;
use crate::support::{Succeed, World, assert_contains};

#[track_caller]
fn doctor(world: &World, code: i32) -> Value {
    let report = world.baton(&["doctor", "--json"]).finish().exits(code).json();
    assert_eq!(report["ready"], code == 0);
    report
}

#[test]
fn after_setup_all_is_well_and_the_window_takes_tasks() {
    let mut world = World::new();
    let home = world.home.join("elsewhere");
    world.set("DSH_BATON_HOME", &home).json(&["setup", "--client", "codex"]);
    let _window = world.open_web();

    let report = doctor(&world, 0);
    let found = [
        ("Harness", "0.2."),
        ("Engine", "answers"),
        ("Credentials", "deepseek-official"),
        ("Sandbox", "works"),
        ("Features", "supports all"),
        ("Window", "answers"),
        ("dsh-baton", env!("CARGO_PKG_VERSION")),
        ("Codex", "config.toml"),
        ("Harness (web)", "package.json"),
    ];
    found.into_iter().for_each(|(subject, part)| assert_row(&report, subject, "ok", part));
    assert_contains(world.baton(&["doctor"]).succeed(), "Work can be sent.");
    assert_eq!(world.requests(), [] as [Value; 0]);
    assert_eq!(world.json(&["run", "hello"])["backend"], "host");

    // The window does the work, so an engine's fault is only a warning.
    world.set("DSH_BIN", world.root.join("nothing"));
    assert_row(&doctor(&world, 0), "Harness", "warning", "DSH_BIN");
    world.set("DSH_BATON_BACKEND", "headless");
    assert_row(&doctor(&world, 1), "Harness", "failed", "DSH_BIN");
}

#[test]
fn what_stops_work_fails_with_its_fix() {
    assert_row(&doctor(&World::bare(), 1), "Harness", "failed", "npm install --global @deepseek-ai/dsh");

    let mut world = World::new();
    world.env.remove("DEEPSEEK_API_KEY");
    assert_row(&doctor(&world, 1), "Credentials", "failed", "set DEEPSEEK_API_KEY");
    world.set("DSH_BATON_BACKEND", "host");
    assert_row(&doctor(&world, 1), "Window", "failed", "open Harness");

    world.set("DSH_BATON_BACKEND", "auto");
    world.set("DSH_BATON_PATCHES", world.write("broken.yml", "- {id: ["));
    assert_row(&doctor(&world, 1), "Engine", "failed", "broken.yml");
}

/// The two scripts imitate npm's `dsh` on Node 20, where it exits without a word.
#[cfg(unix)]
#[test]
fn too_old_a_node_is_named() {
    let world = World::bare();
    world.script("dsh", "#!/usr/bin/env node\n");
    let node = |version: &str| world.script("node", &format!("#!/bin/sh\n[ \"$1\" != --version ] || echo {version}\n"));
    node("v20.20.2");
    assert_row(&doctor(&world, 1), "Harness", "failed", "needs Node 24.9 or newer, and finds v20.20.2");
    assert_row(&world.baton(&["setup", "--json"]).finish().json(), "Harness", "todo", "pip install");
    node("v24.9.0");
    assert_row(&doctor(&world, 1), "Harness", "failed", "prints nothing. Set DSH_BIN");
}

#[test]
fn a_harness_that_lacks_a_service_still_boots_and_doctor_names_it() {
    let world = World::new();
    world.json(&["setup"]);
    world.write(world.profile("web").join("cordis.patch.yml"), "- {id: session-title, disabled: true}\n");
    let mut window = world.open_web();
    assert_row(&doctor(&world, 1), "Window", "failed", "sessionTitle");
    assert!(!window.has_ended());
}

#[test]
fn an_old_plugin_under_a_new_program_is_named() {
    let world = World::new();
    world.json(&["setup"]);
    let edit = |file: &str, old: &str, new: &str| {
        let path = world.installed_plugin().join(file);
        assert_contains(world.read(&path), old);
        world.write(&path, world.read(&path).replace(old, new));
    };
    edit("package.json", env!("CARGO_PKG_VERSION"), "0.3.9");
    let window = world.open_web();
    let report = doctor(&world, 0);
    assert_row(&report, "Window's plugin", "warning", "is 0.3.9");
    assert_row(&report, "dsh-baton", "warning", "run `dsh-baton setup`");
    drop(window);
    assert_row(&doctor(&world, 0), "Window", "ok", "none is open");

    edit("bridge/socket/cards.js", "const PROTOCOL = ", "const PROTOCOL = 1000 + ");
    let _window = world.open_web();
    assert_row(&doctor(&world, 1), "Window", "failed", "0.3.9, which dsh-baton");
}

#[test]
fn entries_and_leftovers_get_warnings_and_nothing_is_changed() {
    let mut world = World::bare();
    world.json(&["setup", "--client", "cursor", "--client", "opencode"]);
    let mut cursor = world.read_json(".cursor/mcp.json");
    cursor["mcpServers"]["dsh-baton"]["env"] = json!({"DSH_BATON_BACKEND": "window"});
    world.save(".cursor/mcp.json", cursor.to_string());
    let mut opencode = world.read_json(".config/opencode/opencode.json");
    opencode["mcp"]["dsh-baton"]["enabled"] = false.into();
    world.save(".config/opencode/opencode.json", opencode.to_string());
    world.save(".claude.json", r#"{"mcpServers": {"dsh-bridge": {"command": "node"}}}"#);
    world.save(".codex/config.toml", "[oops");
    let bundles = json!({"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "dsh-bridge-host", "themes"]}}});
    world.write(world.profile("web").join("package.json"), bundles.to_string());
    world.write(world.profile("web").join("cordis.patch.yml"), "[]");
    world.set("DSH_BRIDGE_BACKEND", "host");

    let before = world.home_files();
    let report = doctor(&world, 1);
    let found = [
        ("Cursor", "DSH_BATON_BACKEND is \"window\""),
        ("OpenCode", "switched off"),
        ("Claude Code", "old dsh-bridge entry"),
        ("Codex", "not valid TOML"),
        ("Harness (web)", "run `dsh-baton setup`"),
        ("Old plugin", "dsh-bridge-host"),
        ("Other plugins", "does not load themes;"),
        ("Old variable", "DSH_BATON_BACKEND"),
    ];
    found.into_iter().for_each(|(subject, part)| assert_row(&report, subject, "warning", part));
    assert_eq!(world.home_files(), before);
}

#[test]
fn the_old_panel_is_named_while_it_is_installed_or_has_left_its_state() {
    let world = World::bare();
    let is_named = || doctor(&world, 1).to_string().contains("Old panel");
    assert!(!is_named());
    let manifest = json!({"dependencies": {"dsh-harness-panel": "0.2.0"}});
    let manifest = world.write(world.profile("web").join("package.json"), manifest.to_string());
    assert_row(&doctor(&world, 1), "Old panel", "warning", "First switch its hooks and skills back on");
    world.write(manifest, "{}");
    world.save(".dsh/harness-panel/state.json", "{}");
    assert_row(&doctor(&world, 1), "Old panel", "warning", "state.json");
}
