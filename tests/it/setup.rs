//! `setup`: the installed copy, each client's entry, Harness's profiles, and the undoing of all three.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::install::{assert_row, row};
use crate::support::{Running, Succeed, World, assert_contains, repository};

const CODEX: &str = ".codex/config.toml";
const CURSOR: &str = ".cursor/mcp.json";

fn claude_desktop(world: &World) -> PathBuf {
    world.app_settings().join("Claude/claude_desktop_config.json")
}

fn manifest(dependencies: Value) -> String {
    let bundles: Vec<_> = dependencies.as_object().unwrap().keys().collect();
    format!("{:#}\n", json!({"dependencies": dependencies, "dsh": {"profile": {"bundles": bundles}}}))
}

#[test]
fn every_client_that_is_there_gets_an_entry_of_its_own_shape() {
    let world = World::bare();
    let program = world.installed();
    let plain = json!({"mcpServers": {"dsh-baton": {"command": program, "args": ["mcp"]}}});
    let mut gemini = plain.clone();
    gemini["mcpServers"]["dsh-baton"]["env"] =
        json!({"DEEPSEEK_API_KEY": "$DEEPSEEK_API_KEY", "NODE_EXTRA_CA_CERTS": "$NODE_EXTRA_CA_CERTS"});
    let typed = json!({"dsh-baton": {"type": "stdio", "command": program, "args": ["mcp"]}});
    let local = json!({"mcp": {"dsh-baton": {"type": "local", "command": [program, "mcp"]}}});
    let files = [
        (world.home.join(".claude.json"), json!({"mcpServers": typed})),
        (claude_desktop(&world), plain.clone()),
        (world.home.join(CURSOR), plain.clone()),
        (world.home.join(".gemini/settings.json"), gemini),
        (world.home.join(".qwen/settings.json"), plain.clone()),
        (world.home.join(".copilot/mcp-config.json"), plain),
        (world.app_settings().join("Code/User/mcp.json"), json!({"servers": typed})),
        (world.home.join(".config/opencode/opencode.json"), local),
    ];
    assert_row(&world.json(&["setup"]), "MCP clients", "todo", "--client");
    assert!(files.iter().all(|(path, _)| !path.exists()));

    let folders = files.iter().map(|(path, _)| path.parent().unwrap().to_owned());
    folders
        .chain([".claude", ".codex"].map(|name| world.home.join(name)))
        .for_each(|path| fs::create_dir_all(path).unwrap());
    world.json(&["setup"]);
    for (path, content) in &files {
        assert_eq!(&world.read_json(path), content, "{}", path.display());
    }
    let codex = world.read(world.home.join(CODEX));
    for part in ["tool_timeout_sec = 3600", "DSH_BATON_WAIT_S = \"3570\"", "\"code_mode\"", "\"DEEPSEEK_API_KEY\""] {
        assert_contains(&codex, part);
    }
    assert!(!codex.contains("approv") && !codex.contains("any"), "nothing is approved, and no key is copied:\n{codex}");

    let written = world.home_files();
    assert_row(&world.json(&["setup"]), "dsh-baton", "unchanged", env!("CARGO_PKG_VERSION"));
    assert_eq!(world.home_files(), written);

    let record = world.save(".dsh-baton/runs/hrun-1.json", "{}");
    world.json(&["setup", "--remove"]);
    assert_eq!(world.home_files().into_keys().collect::<Vec<_>>(), [record]);
}

#[test]
fn a_client_can_be_picked_and_its_files_moved() {
    let mut world = World::bare();
    let untouched = world.save(CURSOR, "{}");
    world.set("CLAUDE_CONFIG_DIR", world.home.join("work"));
    world.set("CODEX_HOME", world.home.join("cx"));
    world.json(&["setup", "--client", "claude-code", "--client", "codex"]);
    assert_contains(world.read_json("work/.claude.json"), "dsh-baton");
    assert_contains(world.read(world.home.join("cx/config.toml")), "dsh-baton");
    assert_eq!(world.read(untouched), "{}");

    world.save("work/.config.json", "{}");
    world.save(".config/opencode/opencode.jsonc", r#"{"mcp": {"servers": {}}}"#);
    world.json(&["setup"]);
    assert_contains(world.read_json("work/.config.json"), "dsh-baton");
    assert_eq!(world.read_json(".config/opencode/opencode.jsonc")["mcp"]["servers"]["dsh-baton"]["type"], "local");

    world.json(&["setup", "--remove", "--client", "codex"]);
    assert!(!world.home.join("cx/config.toml").exists() && world.installed().exists());
    assert_contains(world.baton(&["setup", "--client", "emacs"]).finish().exits(2).stderr, "claude-code, codex");
}

#[test]
fn a_dry_run_shows_the_edits_but_no_secret_and_writes_nothing() {
    let world = World::new();
    world.save(
        CURSOR,
        r#"{"mcpServers": {"dsh-bridge": {"command": "node", "env": {"DEEPSEEK_API_KEY": "sk-secret"}}}}"#,
    );
    let before = world.home_files();
    let shown = world.baton(&["setup", "--dry-run"]).succeed();
    for part in
        ["- mcpServers.dsh-bridge", r#"+ mcpServers.dsh-baton.args = ["mcp"]"#, "DEEPSEEK_API_KEY", "Harness (web)"]
    {
        assert_contains(&shown, part);
    }
    assert!(!shown.contains("sk-secret"));
    assert_eq!(world.home_files(), before);
    assert!(!world.baton_home().exists());

    world.json(&["setup"]);
    let installed = world.home_files();
    assert_contains(world.baton(&["setup", "--remove", "--dry-run"]).succeed(), "- dependencies.dsh-baton-host");
    assert_eq!(world.home_files(), installed);
}

#[test]
fn the_node_tools_entries_are_replaced_and_the_users_additions_kept() {
    let world = World::bare();
    let old = json!({"mcpServers": {
        "dsh-bridge": {"command": "node", "env": {"DSH_BRIDGE_BACKEND": "host", "DSH_BRIDGE_IDLE_S": "1", "OWN": "a"}},
        "dsh-baton": {"command": "npx", "args": ["-y", "dsh-baton"], "timeout": 5, "env": {"DSH_BATON_IDLE_S": "2"}},
    }});
    world.save(CURSOR, old.to_string());
    let codex = world.save(
        CODEX,
        "# a note\n[mcp_servers.dsh-bridge]\ncommand = \"node\"\nenv = { DSH_BRIDGE_BACKEND = \"host\" }\nenv_vars = [\"OWN\"]\n\n\
         [mcp_servers.dsh-baton]\ncommand = \"npx\" # mine\ntool_timeout_sec = 600\nenv_vars = [\"MINE\"]\n\n\
         [mcp_servers.dsh-baton.tools.dsh_task]\napproval_mode = \"approve\"\n\n[other]\na = 1\n",
    );
    world.write(world.profile("web").join("package.json"), manifest(json!({"dsh-bridge-host": "1"})));
    world.save(
        ".claude.json",
        json!({"projects": {"/shop": {"mcpServers": {"dsh-baton": {"command": "npx"}}}}}).to_string(),
    );

    let report = world.json(&["setup"]);
    assert_row(&report, "Old entry", "todo", "in /shop, run `claude mcp remove dsh-baton --scope local`");
    assert_row(&report, "Cursor", "changed", "replaces the old dsh-bridge entry");
    assert_row(&report, "Old plugin", "todo", "dsh plugin --profile web remove dsh-bridge-host");
    let env = json!({"DSH_BATON_IDLE_S": "2", "DSH_BATON_BACKEND": "host", "OWN": "a"});
    let entry = json!({"command": world.installed(), "args": ["mcp"], "timeout": 5, "env": env});
    assert_eq!(world.read_json(CURSOR), json!({"mcpServers": {"dsh-baton": entry}}));
    let text = world.read(&codex);
    assert!(!text.contains("bridge") && !text.contains("BRIDGE") && !text.contains("npx"), "{text}");
    for part in
        ["# a note\n", " # mine\n", "= 600\n", "WAIT_S = \"570\"", "DSH_BATON_BACKEND = \"host\"", "[\"MINE\", \"OWN\""]
    {
        assert_contains(&text, part);
    }
    assert_contains(&text, "[mcp_servers.dsh-baton.tools.dsh_task]\napproval_mode = \"approve\"\n\n[other]\na = 1\n");
}

#[test]
fn claude_to_dsh_is_known_by_its_command_whatever_its_name() {
    let world = World::bare();
    let others = json!({
        "dsh": {"command": "node", "args": ["/src/another-bridge/index.js"]},
        "files": {"command": "npx", "args": ["-y", "server-filesystem", "/src/claude-to-dsh"]},
        "notes": {"command": "/src/claude-to-dsh-notes/serve"},
    });
    for mut old in [
        json!({"command": "claude-to-dsh"}),
        json!({"command": "/usr/bin/node", "args": ["/src/claude-to-dsh/dist/index.js"]}),
        json!({"command": "cmd", "args": ["/c", "npx.cmd", "-y", "claude-to-dsh@latest"]}),
        json!({"command": "npx", "args": ["github:someone/claude-to-dsh#main"]}),
    ] {
        old["env"] = json!({"OWN": "a"});
        let mut servers = others.clone();
        servers["deepseek"] = old;
        world.save(CURSOR, json!({"mcpServers": servers}).to_string());
        assert_row(&world.json(&["setup"]), "Cursor", "changed", "replaces the old deepseek entry");
        let mut expected = others.clone();
        expected["dsh-baton"] = json!({"command": world.installed(), "args": ["mcp"], "env": {"OWN": "a"}});
        assert_eq!(world.read_json(CURSOR)["mcpServers"], expected);
    }
}

#[test]
fn codexs_timeout_follows_a_longer_wait() {
    let world = World::bare();
    world.json(&["setup", "--client", "codex"]);
    let path = world.save(CODEX, world.read(world.home.join(CODEX)).replace("3570", "7200"));
    world.json(&["setup"]);
    assert_contains(world.read(&path), "tool_timeout_sec = 7230\n");
    assert_contains(world.read(&path), "\"7200\"");
}

#[test]
fn an_unusual_home_is_recorded_as_text_or_refused_where_it_would_be_expanded() {
    let mut world = World::bare();
    world.set("DSH_BATON_HOME", world.home.join("it's $HOME é"));
    let report = world.baton(&["setup", "--json", "--client", "cursor", "--client", "gemini"]).finish().exits(1).json();
    assert_row(&report, "Gemini CLI", "failed", "would expand");
    let entry = &world.read_json(CURSOR)["mcpServers"]["dsh-baton"];
    assert_eq!(
        entry,
        &json!({"command": world.installed(), "args": ["mcp"], "env": {"DSH_BATON_HOME": world.baton_home()}})
    );

    world.env.remove("DSH_BATON_HOME");
    world.json(&["setup", "--client", "cursor"]);
    assert_eq!(world.read_json(CURSOR)["mcpServers"]["dsh-baton"]["env"], json!({}));
}

#[cfg(unix)]
#[test]
fn a_dsh_found_on_path_is_recorded_until_it_is_gone() {
    let world = World::bare();
    let dsh = world.script("dsh", "#!/usr/bin/env node\n");
    world.write(world.profile("web").join("package.json"), manifest(json!({})));
    let variables = |path: PathBuf| world.read_json(path)["mcpServers"]["dsh-baton"]["env"].clone();
    world.json(&["setup", "--client", "cursor", "--client", "claude-desktop"]);
    assert_eq!(variables(CURSOR.into()), json!({"DSH_BIN": dsh}));
    assert_eq!(variables(claude_desktop(&world)), json!({"DSH_BIN": dsh, "PATH": world.root.join("bin")}));

    fs::remove_file(dsh).unwrap();
    assert_row(&world.json(&["setup"]), "Harness", "todo", "DSH_BIN");
    assert_eq!(variables(CURSOR.into()), json!({}));
}

#[test]
fn an_update_replaces_the_program_while_it_runs() {
    let world = World::bare();
    world.json(&["setup"]);
    let current = fs::read(world.installed()).unwrap();
    // Bytes after its end make another version of a program that still runs.
    fs::write(world.installed(), [&current[..], b"old"].concat()).unwrap();
    let plugin = world.write(world.installed_plugin().join("index.js"), "old");
    let mut command = world.command(world.installed());
    crate::support::until("the file can be run", || command.arg("--version").output().is_ok());
    let mut old = Running::start(world.command(world.installed()).arg("mcp"));

    assert_row(&world.json(&["setup"]), "dsh-baton", "changed", "restart");
    assert!(fs::read(world.installed()).unwrap() == current);
    assert_ne!(world.read(plugin), "old");
    let answer = old.write("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n").finish().exits(0);
    assert_eq!(answer.json()["id"], 1);
}

#[test]
fn harness_loads_the_linked_plugin_and_removal_restores_its_profile() {
    let world = World::new();
    let report = world.json(&["setup"]);
    assert_row(&report, "Harness (web)", "changed", "package.json");
    assert_row(&report, "Harness", "unchanged", "supports all of dsh-baton");
    assert_eq!(world.cards(), [] as [Value; 0], "the engine that showed that has gone");
    let rows = || world.command(&world.env["DSH_BIN"]).args(["--profile", "web", "--dump-config"]).succeed();
    assert_contains(rows(), "dsh-baton-host");
    assert_eq!(row(&world.json(&["setup"]), "Harness (web)")["status"], "unchanged");

    let original = world.read(world.profile("web").join("package.json.bak-dsh-baton"));
    world.json(&["setup", "--remove"]);
    assert_eq!(world.read(world.profile("web").join("package.json")), original);
    assert!(!world.profile("web").join("node_modules/dsh-baton-host").is_symlink());
    assert!(!rows().contains("dsh-baton-host") && !world.installed().exists());
}

#[test]
fn harnesss_own_plugin_commands_agree_with_setup() {
    let mut world = World::new();
    let inherited = std::env::split_paths(&world.env["PATH"]);
    let with_pnpm =
        std::env::join_paths([repository().join("node_modules/.bin")].into_iter().chain(inherited)).unwrap();
    world.json(&["setup"]);
    world.set("PATH", with_pnpm).set("npm_config_update_notifier", "false");
    let plugin = |verb: &str, what: &std::ffi::OsStr| {
        world.command(&world.env["DSH_BIN"]).args(["plugin", "--profile", "web", verb]).arg(what).succeed();
        world.json(&["setup", "--dry-run"])
    };
    assert_eq!(row(&plugin("remove", "dsh-baton-host".as_ref()), "Harness (web)")["status"], "changed");
    assert_eq!(row(&plugin("add", world.installed_plugin().as_ref()), "Harness (web)")["status"], "unchanged");
    world.json(&["setup", "--remove"]);
    assert!(!world.read(world.profile("web").join("package.json")).contains("dsh-baton-host"));
}

#[test]
fn the_node_plugin_in_the_web_profile_makes_way() {
    let world = World::bare();
    let web = world.profile("web");
    world.write(web.join("package.json"), manifest(json!({"dsh-baton-host": "0.3.0", "other": "1"})));
    world.write(web.join("node_modules/dsh-baton-host/index.js"), "old");
    world.json(&["setup"]);
    let link = format!("link:{}", world.installed_plugin().display());
    assert_eq!(world.read(web.join("package.json")), manifest(json!({"dsh-baton-host": link, "other": "1"})));
    assert_ne!(world.read(web.join("node_modules/dsh-baton-host/index.js")), "old");
}

/// The `dsh` from PyPI refuses the desktop profile, as the app's own does while the app is open.
#[cfg(unix)]
#[test]
fn the_desktop_profile_is_left_to_the_app() {
    let mut world = World::new();
    world.set("PATH", world.root.join("bin"));
    let (desktop, plugin) = (world.profile("desktop"), world.installed_plugin());
    let path = world.write(desktop.join("package.json"), manifest(json!({})));
    for name in ["pbcopy", "xclip"] {
        world.script(name, "#!/bin/sh\n/bin/cat > \"$HOME/clipboard\"\n");
    }
    let report = world.json(&["setup"]);
    assert_row(
        &report,
        "Harness (desktop)",
        "todo",
        "Add plugin, paste this path (it is on your clipboard), Install, Enable now",
    );
    assert_row(&report, "Harness (desktop)", "todo", "managed exclusively");
    assert_eq!(world.read(world.home.join("clipboard")), plugin.to_str().unwrap());
    assert_eq!(world.read(&path), manifest(json!({})));

    // What the app does on Install.
    let link = desktop.join("node_modules/dsh-baton-host");
    fs::create_dir(desktop.join("node_modules")).unwrap();
    std::os::unix::fs::symlink(&plugin, &link).unwrap();
    world.write(&path, manifest(json!({"dsh-baton-host": "link:x"})));
    assert_row(&world.json(&["setup"]), "Harness (desktop)", "unchanged", "has the plugin");
    let report = world.json(&["setup", "--remove"]);
    assert_row(&report, "Harness (desktop)", "todo", "Plugins page");
    assert_row(&report, "dsh-baton", "todo", "keeps");
    assert!(link.exists());

    // And on Uninstall.
    world.write(&path, manifest(json!({})));
    assert_row(&world.json(&["setup", "--remove"]), "Harness (desktop)", "changed", "dead link");
    assert!(!link.is_symlink() && !plugin.exists());
}

#[cfg(unix)]
#[test]
fn a_dsh_that_manages_the_desktop_profile_is_asked_to() {
    let world = World::bare();
    world.script("dsh", "#!/bin/sh\nprintf '%s\\n' \"$@\" >> \"$HOME/asked\"\n");
    for name in ["web", "desktop"] {
        world.write(world.profile(name).join("package.json"), manifest(json!({})));
    }
    assert_row(&world.json(&["setup"]), "Harness (desktop)", "changed", "dsh plugin add");
    let asked = format!("plugin\n--profile\ndesktop\nadd\n{}\n--version\n", world.installed_plugin().display());
    assert_eq!(world.read(world.home.join("asked")), asked);
}
