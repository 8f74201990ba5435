//! The real clients, after nothing but `setup`, hand a task to the real Harness and get its reply.

use serde_json::{Value, json};

use crate::support::{Running, Succeed, WINDOWS_VARIABLES, World, assert_contains};

/// A task for Harness, and its reply, which the task's own text does not contain.
const TASK: &str = "@big 3 ok-";
const REPLY: &str = "ok-ok-ok-";

/// A prompt that has Claude Code's model delegate `task` and repeat the result.
fn delegate(task: &str) -> String {
    delegate_with("mcp__dsh-baton__dsh_task", task)
}

/// The same for a client whose model knows `dsh_task` as `tool`.
fn delegate_with(tool: &str, task: &str) -> String {
    format!("Delegate.\n@tool {tool} {}\n@result\n", json!({"task": task}))
}

#[track_caller]
fn assert_ran_in_project(world: &World, sender: &str) {
    let run = &world.json(&["runs"])["runs"][0];
    assert_eq!((&run["sender"], &run["cwd"]), (&json!(sender), &json!(world.project)));
}

#[test]
fn claude_code_delegates_a_task() {
    let mut world = World::new();
    world.with_claude_code();
    world.json(&["setup"]);
    let said = world.claude(&[]).args(["-p", &delegate(TASK), "--allowedTools", "mcp__dsh-baton"]).succeed();
    assert_contains(&said, REPLY);
    assert_contains(&said, "ran headless");
    assert_ran_in_project(&world, "Claude");
}

/// Gemini CLI withholds the API key from a server whose entry does not ask for it.
#[test]
fn gemini_cli_delegates_a_task() {
    let world = World::new();
    let mut gemini = world.gemini();
    world.json(&["setup"]);
    let prompt = delegate_with("mcp_dsh-baton_dsh_task", TASK);
    assert_contains(gemini.args(["--yolo", "--prompt", &prompt]).succeed(), REPLY);
    assert_ran_in_project(&world, "Gemini");
}

#[test]
fn copilot_cli_delegates_a_task() {
    let world = World::new();
    let mut copilot = world.copilot();
    world.json(&["setup"]);
    let prompt = delegate_with("dsh-baton-dsh_task", TASK);
    assert_contains(copilot.args(["--allow-tool", "dsh-baton", "--prompt", &prompt]).succeed(), REPLY);
    assert_ran_in_project(&world, "Copilot");
}

#[test]
fn opencode_delegates_a_task() {
    let world = World::new();
    let mut opencode = world.opencode();
    world.json(&["setup"]);
    let said = Running::start(opencode.arg("run")).write(delegate_with("dsh-baton_dsh_task", TASK)).finish().exits(0);
    assert_contains(said.stdout, REPLY);
    assert_ran_in_project(&world, "OpenCode");
}

#[test]
fn codex_delegates_a_task_outside_code_mode() {
    let mut world = World::new();
    let requests = world.with_codex("dsh_task", &json!({"task": TASK}));
    world.json(&["setup"]);
    let entry = world.codex().args(["mcp", "get", "dsh-baton", "--json"]).finish().exits(0).json();
    assert_eq!(entry["tool_timeout_sec"], 3600.0);

    let approve = r#"mcp_servers.dsh-baton.default_tools_approval_mode="approve""#;
    // Without `required`, `codex exec` gives a server one second, which a busy machine may use up.
    let options =
        ["--strict-config", "--skip-git-repo-check", "-c", approve, "-c", "mcp_servers.dsh-baton.required=true"];
    assert_contains(world.codex().arg("exec").args(options).arg("Delegate.").succeed(), REPLY);
    let requests = requests.lock().unwrap();
    assert_eq!(requests.len(), 2, "the wait took no extra request");
    assert_contains(&requests[0], "\"name\":\"dsh_task\"");
    assert_eq!(world.json(&["runs"])["runs"][0]["sender"], "ChatGPT");
}

#[cfg(unix)]
#[test]
fn a_finished_task_wakes_interactive_claude_code_once_even_after_a_restart() {
    use crate::support::until;

    const ON_A_TERMINAL: [&str; 3] = ["python3", "-c", include_str!("support/terminal.py")];
    let mut world = World::new();
    let requests = world.with_claude_code();
    world.set("TERM", "xterm-256color").json(&["setup"]);
    let start = |arguments: &[&str]| {
        Running::start(world.claude(&ON_A_TERMINAL).args(arguments).args(["--allowedTools", "mcp__dsh-baton"]))
    };
    let sent = || requests.lock().unwrap().iter().map(|request| request["messages"].to_string()).collect::<Vec<_>>();
    let was_sent = |part: &str| sent().iter().any(|messages| messages.contains(part));
    let gate = |name: &str| world.root.join(name);
    let call = |name: &str| {
        let task = format!("@until {}\n@big 2 {name}-", gate(name).display());
        format!("@tool mcp__dsh-baton__dsh_task {}", json!({"task": task}))
    };

    let mut claude = start(&[&format!("Delegate.\n{}\n{}\n@say Idle", call("first"), call("second"))]);
    until("Claude Code's turn is over, with both tasks in the background", || world.claude_turns() == 1);
    assert!(!was_sent("first-first-"));
    world.write(gate("first"), "");
    until("the first reply starts a turn", || was_sent("first-first-"));

    until("that turn is over", || world.claude_turns() == 2);
    claude.finish();
    world.write(gate("second"), "");
    let mut claude = start(&["--continue"]);
    until("the second reply starts a turn, through a new server", || was_sent("second-second-"));
    until("that turn is over too", || world.claude_turns() == 3);
    claude.finish();
    let last: Value =
        serde_json::from_str(sent().iter().rfind(|sent| sent.contains("second-second-")).unwrap()).unwrap();
    let heard = |reply| {
        last.as_array().unwrap().iter().filter(|m| m["role"] != "assistant" && m.to_string().contains(reply)).count()
    };
    assert_eq!((heard("first-first-"), heard("second-second-")), (1, 1));
}

#[test]
fn the_inspector_passes_its_strict_checks_in_both_eras() {
    let world = World::new();
    world.json(&["setup"]);
    let inspect = |era: &str, arguments: &[&str]| -> Value {
        let mut command = world.node(&[], "@modelcontextprotocol/inspector/clients/launcher/build/index.js");
        command.arg("--cli").arg(world.installed()).args(["mcp", "--protocol-era", era, "--format", "json"]);
        command.args(arguments).finish().exits(0).json()
    };
    for era in ["legacy", "modern"] {
        let listed = inspect(era, &["--method", "tools/list", "--strict"]);
        assert_contains(&listed["result"]["tools"], "\"name\":\"dsh_task\"");
        assert_eq!(listed.as_object().unwrap().keys().collect::<Vec<_>>(), ["result"], "there are findings");
        let called = inspect(era, &["--method", "tools/call", "--tool-name", "dsh_list_runs"]);
        assert_eq!(called["result"]["content"][0]["text"], r#"{"runs":[]}"#);
    }
}

/// Desktop apps start a server with no variables but the entry's own.
#[test]
fn the_registered_command_works_with_a_bare_environment_and_names_what_is_missing() {
    let mut world = World::new();
    let dsh = std::path::PathBuf::from(world.env.remove("DSH_BIN").unwrap());
    let inherited = std::env::split_paths(&world.env["PATH"]);
    let path = std::env::join_paths([dsh.parent().unwrap().into()].into_iter().chain(inherited)).unwrap();
    world.set("PATH", path).json(&["setup", "--client", "cursor"]);
    let entry = &world.read_json(".cursor/mcp.json")["mcpServers"]["dsh-baton"];
    assert_eq!(entry["env"], json!({"DSH_BIN": dsh}));

    let call = |kept: &[&str], recorded: bool| {
        let mut server = world.command(entry["command"].as_str().unwrap());
        server.arg("mcp").env_clear().env("HOME", &world.home);
        let system = WINDOWS_VARIABLES.iter().chain(&["USERPROFILE", "TEMP"]);
        server.envs(system.filter_map(|name| world.env.get_key_value(name)));
        let harmless = ["DEEPSEEK_BASE_URL", "DSH_TELEMETRY_DISABLED", "PKG_NATIVE_CACHE_PATH"];
        server.envs(harmless.iter().chain(kept).map(|name| (name, &world.env[name])));
        server.envs(recorded.then_some(("DSH_BIN", &dsh)));
        let params = json!({"name": "dsh_task", "arguments": {"task": TASK}});
        let mut server = Running::start(&mut server);
        server.write(format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})));
        crate::support::until("the server answers", || server.stdout().ends_with('\n'));
        server.finish().json()["result"].clone()
    };
    assert_contains(call(&["DEEPSEEK_API_KEY"], true), REPLY);
    for (result, fix) in [(call(&[], true), "DEEPSEEK_API_KEY"), (call(&[], false), "DSH_BIN")] {
        assert_eq!(result["isError"], true, "{result}");
        assert_contains(result, fix);
    }
}
