//! Windows: pipes, launchers, drives and open files, and one pass over the whole product. `scripts/wine` runs these.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{env, process, thread};

use serde_json::{Value, json};

use crate::support::install::assert_row;
use crate::support::mcp::Mcp;
use crate::support::{Running, Succeed, World, assert_contains, until};

const MESSAGE: &str = "two\nlines, \"é\" 中文 & %OS%";
const WRITE: &str = r#"@tool write {"file_path": "made.txt", "content": "é"}"#;

/// `dsh web`, with the plugin that `setup` installs.
fn open_window(world: &World) -> Running {
    world.json(&["setup"]);
    world.open_web()
}

fn exchange(pipe: &str, request: Value) -> Value {
    let mut pipe = File::options().read(true).write(true).open(pipe).unwrap();
    pipe.write_all(format!("{request}\n").as_bytes()).unwrap();
    serde_json::from_str(&BufReader::new(pipe).lines().next().unwrap().unwrap()).unwrap()
}

#[test]
fn the_acp_host_serves_a_pipe_to_those_who_have_its_secret() {
    let mut world = World::new();
    world.set("DSH_BATON_BACKEND", "acp");
    let run = world.json(&["run", WRITE]);
    assert_eq!((&run["backend"], &*world.read("made.txt")), (&json!("acp"), "é"));
    let held = world.baton(&["send", &world.held_message()]).succeed();
    assert_eq!(world.json(&["cancel", &held])["state"], "cancelled");

    let card = &world.cards()[0];
    let ask =
        |secret: &Value| exchange(card["socket"].as_str().unwrap(), json!({"method": "at_work", "secret": secret}));
    assert_eq!(ask(&json!("guess"))["error"]["code"], "secret_required");
    assert_eq!(ask(&card["secret"])["result"], json!([]));
    assert_eq!(world.json(&["stop"])["stopped"], json!([card["pid"]]));
}

#[test]
fn a_task_runs_in_an_engine_and_a_folder_has_one_name() {
    let world = World::new();
    let folder = world.project.join("My Café 项目");
    fs::create_dir(&folder).unwrap();
    let other_case = folder.to_str().unwrap().to_ascii_lowercase().replace('\\', "/");
    let run = world.json(&["run", "--cwd", &other_case, MESSAGE]);
    assert_eq!((&run["backend"], &run["cwd"]), (&json!("headless"), &json!(folder)));
    assert_eq!(run["reply"], format!("echo: {MESSAGE}"));
    assert_eq!(world.json(&["runs", "--cwd", &other_case])["runs"][0]["run_id"], run["run_id"]);
    assert_eq!(world.json(&["sessions", "--cwd", &other_case])["sessions"][0]["session_id"], run["session_id"]);

    // Git Bash and cmd.exe spell this name differently, and share an engine all the same.
    let mut respelt = world.baton(&["run", "again"]);
    respelt.env_clear().envs(world.env.iter().map(|(name, value)| (name.replace("PATH", "Path"), value))).succeed();
    let folder = world.baton_home().join("engines").join(world.cards()[0]["id"].as_str().unwrap());
    assert_eq!(world.json(&["stop"])["stopped"].as_array().unwrap().len(), 1);
    assert!(!folder.exists(), "the engine left its folder");
    assert_eq!(world.cards().len(), 0);
}

#[test]
fn a_task_runs_in_a_window_whose_pipes_tell_a_stranger_nothing() {
    let mut world = World::new();
    let named = format!(r"\\.\pipe\Baton-Test-{}", process::id());
    let _window = open_window(world.set("DSH_BATON_SOCKET", &named));
    let run = world.json(&["run", WRITE]);
    assert_eq!((&run["backend"], world.read("made.txt").as_str()), (&json!("host"), "é"));

    let card = &world.cards()[0];
    for pipe in [&named, card["socket"].as_str().unwrap()] {
        for secret in [Value::Null, json!("guess")] {
            let refused = exchange(pipe, json!({"id": 1, "method": "list_runs", "secret": secret}));
            assert_eq!(refused["error"]["code"], "secret_required");
        }
        let listed = exchange(pipe, json!({"id": 1, "method": "list_runs", "secret": card["secret"]}));
        assert_eq!(listed["result"]["runs"][0]["run_id"], run["run_id"]);
    }

    // A pipe that some other process serves is not the card's Harness.
    let mut stale = card.clone();
    stale["pid"] = process::id().into();
    world.write(world.baton_home().join(format!("hosts/{}.json", card["id"].as_str().unwrap())), stale.to_string());
    world.set("DSH_BATON_BACKEND", "host").baton(&["send", "private"]).finish().exits(7);
}

#[test]
fn thirty_two_sends_at_once_share_one_engine() {
    let world = World::new();
    let send = |number: usize| Running::start(&mut world.baton(&["send", &format!("task {number}")]));
    let mut senders: Vec<_> = (0..32).map(send).collect();
    let ids: Vec<_> = senders.iter_mut().map(|sender| sender.finish().exits(0).stdout.trim().to_owned()).collect();
    let waited = world.baton(&["wait", "--json"]).args(ids).finish().exits(0).json();
    (0..32).for_each(|number| assert_eq!(waited["runs"][number]["reply"], format!("echo: task {number}")));
    assert_eq!(world.cards().len(), 1);
}

#[test]
fn an_mcp_client_delegates_retries_with_a_key_and_waits_in_git_bash() {
    let mut world = World::new();
    world.set("DSH_BATON_HOME", world.home.join("it's my bâton"));
    let mut mcp = Mcp::new(&world);
    let said = mcp.call("dsh_task", json!({"task": MESSAGE, "cwd": world.project}));
    assert_contains(&said.text, MESSAGE);
    assert_eq!(said.field("state"), "completed");

    let order = json!({"message": world.held_message(), "cwd": world.project, "key": "once"});
    let sent = mcp.ok("dsh_send", order.clone());
    assert_eq!(mcp.ok("dsh_send", order)["run_id"], sent["run_id"]);
    assert_eq!(mcp.ok("dsh_wait", json!({"run_id": sent["run_id"], "timeout_s": 1}))["timed_out"], true);
    world.write("release", "");
    let git_bash = || Path::new(&world.env["ProgramFiles"]).join(r"Git\bin\bash.exe").into();
    let mut bash = world.command(env::var_os("BATON_TEST_BASH").unwrap_or_else(git_bash));
    bash.args(["-c", sent["wait_command"].as_str().unwrap()]).env_remove("DSH_BATON_HOME");
    assert_eq!(bash.succeed(), "released");
    // The engine lives on, and holds none of the server's streams.
    mcp.server.finish().exits(0);
    assert_eq!(world.cards().len(), 1);
}

#[test]
fn a_run_is_cancelled_by_command_or_by_the_death_of_its_caller() {
    let world = World::new();
    let id = world.hold_a_run();
    world.json(&["cancel", &id]);
    assert_eq!(world.baton(&["wait", "--json", &id]).finish().exits(4).json()["state"], "cancelled");

    let mut caller = Running::start(&mut world.baton(&["run", &world.held_message()]));
    until("it runs", || caller.stderr().contains("running"));
    caller.child.kill().unwrap();
    let stderr = caller.stderr();
    let id = stderr.split_whitespace().find(|word| word.starts_with("hrun-")).unwrap();
    assert_eq!(world.baton(&["wait", "--json", id]).finish().exits(4).json()["state"], "cancelled");
}

#[test]
fn a_record_is_replaced_though_a_reader_has_it_open() {
    let world = World::new();
    let id = world.hold_a_run();
    let reader = File::open(world.baton_home().join(format!("runs/{id}.json"))).unwrap();
    world.write("release", "");
    let is_draft = |name: &str| name.starts_with(&id) && name.ends_with(".tmp");
    until("the next record is waiting to replace it", || {
        let mut files = fs::read_dir(world.baton_home().join("runs")).unwrap().flatten();
        files.any(|file| is_draft(file.file_name().to_str().unwrap()))
    });
    thread::sleep(Duration::from_millis(100));
    drop(reader);
    world.json(&["wait", &id]);
    world.json(&["stop"]);
    assert_eq!(world.json(&["status", &id])["state"], "completed");
}

/// The checkout is on another drive under Wine and on GitHub's runners.
#[test]
fn a_task_writes_and_runs_powershell_with_home_and_project_on_another_drive() {
    let (mut world, usual) = (World::under(Path::new(env!("CARGO_TARGET_TMPDIR"))), World::new());
    world.set("LOCALAPPDATA", &usual.home).json(&["setup"]);
    assert_eq!(world.json(&["run", WRITE])["cwd"], json!(world.project));
    assert_eq!(world.read("made.txt"), "é");

    let call = json!({"command": "Set-Content sum.txt (6 * 7)", "description": "test"});
    // Harness's sandbox needs access lists that Wine does not have.
    let run = world.json(&["run", "--permission", "danger-full-access", &format!("@tool pwsh {call}\n@result")]);
    assert!(world.project.join("sum.txt").exists(), "{run}");
    assert_eq!(world.read("sum.txt").trim(), "42");
    world.json(&["stop"]);
}

#[test]
fn a_batch_and_its_powershell_check_have_their_senders_variables() {
    let mut world = World::new();
    // The engine is another sender's, whose variable must not show.
    world.baton(&["run", "@say first"]).env("EARLIER", "stale").succeed();
    let value = "it's a=\"é\" $HOME";
    world.set("STAGE", value);
    let task = |folder: &str, file: &str| {
        fs::create_dir(world.project.join(folder)).unwrap();
        let command = format!(r#"Set-Content {file} "$env:STAGE|$env:EARLIER|$env:DSH_BATON_CARRIER_0""#);
        let call = json!({"command": command, "description": "test"});
        json!({"cwd": folder, "message": format!("@tool pwsh {call}\n@say done")})
    };
    world.write("tasks.json", json!([task("good", "seen.txt"), task("bad", "other.txt")]).to_string());
    // The program in the middle decides, though the last command succeeds.
    let check = r#"echo "stage: $env:STAGE"; cmd /c type seen.txt; echo reached"#;
    let mut batch = world.baton(&["run", "--json", "--batch", "tasks.json", "--check", check, "--check-attempts", "1"]);
    let ended = batch.args(["--permission", "danger-full-access"]).finish().exits(1).json();

    let (good, bad) = (&ended["runs"][0], &ended["runs"][1]);
    assert_eq!((&good["state"], &good["check"]["passed"]), (&json!("completed"), &json!(true)), "{good}");
    assert_eq!(world.read(r"good\seen.txt").trim(), format!("{value}||"));
    assert_eq!((&bad["error"]["code"], &bad["check"]["exit"]), (&json!("check_failed"), &json!(1)), "{bad}");
    let tail = bad["check"]["tail"].as_str().unwrap();
    assert_contains(tail, &format!("stage: {value}"));
    assert!(!tail.lines().any(|line| line.trim() == "reached") && !tail.contains('\x1b'), "{tail:?}");
    assert_eq!(world.cards().len(), 1);
}

#[test]
fn stdin_that_was_not_sent_is_noted_only_if_it_holds_something() {
    let world = World::new();
    let is_noted = |stdin: Stdio| {
        let output = world.baton(&["run", "hello"]).stdin(stdin).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stderr).contains("stdin was not sent")
    };
    let file = |text: &str| File::open(world.write("input.txt", text)).unwrap().into();
    let closed_pipe = |text: &str| {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(text.as_bytes()).unwrap();
        reader.into()
    };
    assert_eq!([is_noted(file("log")), is_noted(closed_pipe("log"))], [true; 2]);
    assert_eq!([is_noted(file("")), is_noted(closed_pipe("")), is_noted(Stdio::null())], [false; 3]);
}

#[test]
fn dsh_is_found_as_a_cmd_file_on_path_or_in_the_desktop_app() {
    for folder in ["bin", r"home\AppData\Local\Programs\DeepSeek Harness\resources\runtime\cli\bin"] {
        let mut world = World::new();
        let (dsh, folder) = (world.env.remove("DSH_BIN").unwrap(), world.root.join(folder));
        world.write(folder.join("dsh"), "#!/bin/sh\n");
        world.write(folder.join("dsh.cmd"), format!("@\"{}\" %*\r\n", dsh.display()));
        world.set("PATH", world.root.join("bin"));
        world.set("DSH_BATON_HOME", world.home.join("bâton (x86)"));
        assert_eq!(world.baton(&["run", "@say found"]).succeed(), "found");
    }
}

#[test]
fn git_for_windows_diffs_and_merges_a_worktree() {
    let world = World::new();
    world.write("kept.txt", "kept\r\n");
    for arguments in ["init", "add .", "-c user.name=Test -c user.email=test@example.com commit -m first"] {
        world.command("git").args(arguments.split(' ')).succeed();
    }
    let run = world.json(&["run", "--worktree", WRITE]);
    let id = run["run_id"].as_str().unwrap();
    assert_eq!(run["changes"], json!({"files": [{"path": "made.txt", "added": 1, "deleted": 0}]}));
    assert_contains(world.baton(&["diff", id]).succeed(), "+é");
    world.json(&["merge", id]);
    assert_eq!((world.read("made.txt").as_str(), world.read("kept.txt").as_str()), ("é", "kept\r\n"));
}

#[test]
fn setup_replaces_a_running_copy_and_removes_all_that_it_added() {
    let world = World::new();
    let settings = world.app_settings().join(r"Claude\claude_desktop_config.json");
    fs::create_dir_all(settings.parent().unwrap()).unwrap();
    let report = world.json(&["setup"]);
    assert_row(&report, "Harness (web)", "changed", "");
    assert_eq!(world.read_json(&settings)["mcpServers"]["dsh-baton"]["command"], json!(world.installed()));

    // Bytes after its end make it another program that still runs.
    let program = fs::read(world.installed()).unwrap();
    world.write(world.installed(), [&program[..], b"older"].concat());
    let plugin = world.write(world.profile("web").join(r"node_modules\dsh-baton-host\index.js"), "older");
    let mut mcp = Mcp::legacy(world.command(world.installed()).arg("mcp"), "claude-code", json!({}));
    world.json(&["setup"]);
    assert!(fs::read(world.installed()).unwrap() == program && world.read(&plugin) != "older");
    mcp.ok("dsh_list_runs", json!({}));
    mcp.server.finish();

    world.json(&["setup", "--remove"]);
    assert!(!settings.exists() && !plugin.exists() && !world.baton_home().join("app").exists());
}
