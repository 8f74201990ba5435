//! The engine's rules, and its credentials.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::*;

fn is_alive(pid: &Value) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).finish().stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

/// How many other processes have `file` open.
fn waiters_for(file: &Path) -> usize {
    let own = std::process::id().to_string();
    if cfg!(target_os = "macos") {
        let pids = std::process::Command::new("lsof").arg("-t").arg(file).finish().stdout;
        return pids.lines().filter(|pid| *pid != own).count();
    }
    let has_it = |process: &fs::DirEntry| {
        let mut open = fs::read_dir(process.path().join("fd")).into_iter().flatten().flatten();
        open.any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|target| target == file))
    };
    let is_other =
        |process: &fs::DirEntry| ![&own, "self", "thread-self"].iter().any(|own| process.file_name() == *own);
    fs::read_dir("/proc").unwrap().flatten().filter(is_other).filter(has_it).count()
}

#[test]
fn callers_that_race_share_one_engine_which_holds_nothing_of_theirs_and_leaves_when_idle() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_IDLE_S", "2");
    let keeper = stage.hold("keep");
    // Descriptor 3 is one more copy of the pipe, which `finish` waits for everybody to close.
    let start = |place| {
        let folder = stage.write(format!("{place}/.env"), "EDITOR=refused-by-harness\n").parent().unwrap().to_owned();
        let mut command = stage.command("sh");
        Running::start(
            command
                .args(["-c", "exec \"$0\" send \"$1\" 3>&1", env!("CARGO_BIN_EXE_dsh-baton"), &keeper])
                .current_dir(folder),
        )
    };
    // With the lock held, each finds that there is no engine before any can start one.
    let lock = fs::File::open(stage.write(stage.baton_home().join("engines/lock"), "")).unwrap();
    lock.lock().unwrap();
    let senders: Vec<_> = (0..5).map(start).collect();
    until("all of them wait for the lock", || waiters_for(&stage.baton_home().join("engines/lock")) == 5);
    lock.unlock().unwrap();
    let ids: String = senders.into_iter().map(|mut sender| sender.finish().exits(0).stdout).collect();
    let card = stage.card();
    assert_eq!(stage.json(&["stop"])["busy"][0]["pid"], card["pid"]);

    stage.open("keep");
    Running::start(&mut stage.baton(&["wait"])).write(&ids).finish().exits(0);
    (0..5).for_each(|place| fs::remove_dir_all(stage.project.join(place.to_string())).unwrap());
    until("the engine has left", || !is_alive(&card["pid"]));
    assert_eq!(fs::read_dir(stage.baton_home().join("hosts")).unwrap().count(), 0);
    assert!(!stage.baton_home().join("engines").join(card["id"].as_str().unwrap()).exists());
    assert_eq!(stage.json(&["status", ids.lines().next().unwrap()])["state"], "completed");
    assert!(stage.cards().is_empty(), "a final run is read with no Harness");
}

#[test]
fn a_send_that_races_an_idle_exit_runs_once() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_IDLE_S", "3");
    stage.run(&[], "first");
    // The engine is held until its idle time is over and a send lies in its socket, and then finds both at once.
    let leaving = stage.card();
    signal(&leaving["pid"], "STOP");
    std::thread::sleep(std::time::Duration::from_secs(3));
    let mut sender = Running::start(&mut stage.baton(&["run", "--json", "raced"]));
    until("the send is on its way", || fs::read_dir(stage.baton_home().join("tickets")).unwrap().count() > 0);
    assert_eq!(stage.card()["id"], leaving["id"]);
    signal(&leaving["pid"], "CONT");

    let run = sender.finish().exits(0).json();
    let record = stage.read(stage.baton_home().join(format!("runs/{}.json", Sent::from(&run).id)));
    assert_ne!(serde_json::from_str::<Value>(&record).unwrap()["host"], leaving["id"], "the exit did not come first");
    assert_eq!((&run["reply"], stage.requests().len()), (&json!("echo: raced"), 2));
}

#[test]
fn a_session_goes_on_in_each_new_engine_while_the_last_one_is_leaving() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_IDLE_S", "0");
    let first = Sent::from(&stage.run(&[], "turn 0"));
    for turn in 1..3 {
        let reply = &stage.run(&["--session", &first.session], &format!("turn {turn}"))["reply"];
        assert_eq!(*reply, format!("echo: turn {turn}"));
    }
    assert_eq!(stage.requests().len(), 3);
}

#[test]
fn an_engine_has_the_official_bundles_that_are_on_in_the_window() {
    let stage = Stage::with_engine();
    let profile = stage.home.join(".dsh/profiles/web");
    let official = ["base", "web-app", "experimental-tool-worktree", "experimental-session-search"];
    let others = ["experimental-inspector-profile", "on-demand"];
    let bundles: Vec<_> = official.iter().chain(&others).map(|name| format!("@deepseek-ai/dsh-{name}")).collect();
    stage.write(profile.join("cordis.patch.yml"), "[]");
    stage.write(profile.join("package.json"), json!({"dsh": {"profile": {"bundles": bundles}}}).to_string());
    // It stands in for one that Harness installs in the profile when it is switched on.
    let installed = profile.join("node_modules/@deepseek-ai/dsh-on-demand");
    let manifest = json!({"name": bundles[5], "version": "1.0.0", "dsh": {"bundle": {"patch": "./rows.yml"}}});
    stage.write(installed.join("package.json"), manifest.to_string());
    let row = "- {id: agent-default-model, config: {provider: deepseek-official, model: deepseek-v4-pro}}";
    stage.write(installed.join("rows.yml"), row);

    assert_eq!(stage.run(&[], "hi")["model"], "deepseek-v4-pro");
    let tools = pluck(&stage.requests()[0]["tools"], "name").to_string();
    assert!(tools.contains("worktree") && tools.contains("session_search"), "{tools}");
    let profiles = stage.sh("cat ../home/.dsh/profiles/baton*/package.json");
    assert!(!profiles.contains("inspector"), "that one would open a port");
}

#[test]
fn a_task_gets_the_home_folder_only_by_name_and_over_mcp_only_to_read() {
    let stage = Stage::with_engine();
    let output = stage.baton(&["run", "--json", "hi"]).current_dir(&stage.home).finish().exits(0);
    assert_eq!(output.json()["cwd"], json!(stage.baton_home().join("scratch")));
    assert_contains(output.stderr, "--cwd .");
    let named = stage.run(&["--cwd", stage.home.to_str().unwrap()], "hi");
    assert_eq!(named["cwd"], json!(stage.home));

    let mut mcp = Mcp::new(&stage);
    for target in [json!({"cwd": stage.home}), json!({"cwd": stage.root}), json!({"session_id": named["session_id"]})] {
        let mut arguments = target;
        arguments["message"] = "hi".into();
        assert_contains(mcp.refused("dsh_send", arguments, "permission_ceiling"), "danger-full-access");
    }
    mcp.ok("dsh_send", json!({"message": "hi", "cwd": stage.home, "permission": "read-only"}));
}

#[test]
fn parked_runs_are_interrupted_when_the_engine_idles_out_and_stop_can_force_a_busy_one() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_IDLE_S", "1");
    let first = stage.send(&stage.hold("never"));
    let parked = stage.send_to(&first, "@say parked");
    stage.json(&["cancel", &first.id]);
    stage.reaches(&parked, "interrupted");

    let busy = stage.send_to(&first, &stage.hold("never"));
    let pid = stage.json(&["stop", "--force"])["stopped"][0].clone();
    until("the engine has exited", || !is_alive(&pid));
    assert_eq!(stage.status(&busy)["state"], "interrupted");
    assert!(!stage.model_saw("@say parked"));
}

#[test]
fn an_engine_follows_the_windows_settings_and_loads_our_row_once() {
    let mut stage = Stage::with_engine();
    stage.run(&[], "with no settings");
    assert!(stage.requests()[0].get("dsh_session_log").is_some());

    let plugin = crate::support::repository().join("host-plugin/index.js");
    let settings = json!([
        {"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": "deepseek-v4-pro"}},
        {"id": "session-log-deepseek", "disabled": true},
        {"id": "webserver", "disabled": false},
        {"insert": [{"id": "dsh-baton-host", "name": plugin}]},
    ]);
    stage.write(stage.home.join(".dsh/profiles/web/cordis.patch.yml"), settings.to_string());
    stage.json(&["stop"]);
    assert_eq!(stage.run(&[], "with settings")["model"], "deepseek-v4-pro");
    assert!(stage.requests()[1].get("dsh_session_log").is_none() && stage.card()["kind"] == "engine");

    let more = stage.write("../more.yml", "\u{feff}# mine\r\n- id: agent-default-model\r\n  config: {provider: deepseek-official, model: deepseek-flash}\r\n");
    stage.set("DSH_BATON_PATCHES", more);
    assert_eq!(stage.run(&[], "with a patch")["model"], "deepseek-flash");
    assert!(!stage.home.join(".dsh/storages/workspace.json").exists());
}

#[test]
fn a_second_profile_costs_neither_the_settings_nor_the_opt_out_of_the_first() {
    let stage = Stage::with_engine();
    let model =
        |name: &str| format!("- {{id: agent-default-model, config: {{provider: deepseek-official, model: {name}}}}}\n");
    let patch_of = |profile: &str| stage.home.join(format!(".dsh/profiles/{profile}/cordis.patch.yml"));
    stage.write(
        patch_of("desktop"),
        model("deepseek-v4-pro") + "- {id: session-log-deepseek, config: {enabled: false}}\n",
    );
    // This creates the web profile.
    stage.baton(&["setup"]).finish();
    assert!(patch_of("web").exists());
    assert_eq!(stage.run(&[], "hi")["model"], "deepseek-v4-pro");
    stage.write(patch_of("web"), model("deepseek-flash"));
    assert_eq!(stage.run(&[], "hi")["model"], "deepseek-flash");
    assert!(stage.requests().iter().all(|request| request.get("dsh_session_log").is_none()));
}

#[test]
fn an_engine_leaves_the_users_schedules_to_the_window() {
    let mut stage = Stage::with_window();
    let reminder = json!({"prompt": "@say the reminder fired", "title": "Reminder", "after_seconds": 8});
    let session = Sent::from(&stage.run(&[], &script::tool("schedule_create", reminder))).session;
    stage.window = None;
    let fired = |stage: &Stage| stage.json(&["read", &session])["total"] != 3 || stage.requests().len() > 4;
    stage.run(&[], &bash("sleep 9"));
    assert!(!fired(&stage));
    stage.open_window();
    until("the window has run it", || fired(&stage));
}

#[test]
fn a_boot_that_fails_is_reported_in_harnesss_own_words() {
    let mut stage = Stage::with_engine();
    let patch = stage.write("../bad.yml", "- id: [unclosed\n");
    stage.set("DSH_BATON_PATCHES", &patch);
    assert_contains(stage.refused(&["run", "hi"], 7, "unavailable"), "bad.yml");
    fs::remove_file(patch).unwrap();
    assert_contains(stage.refused(&["run", "hi"], 2, "usage"), "DSH_BATON_PATCHES");
    assert_eq!(stage.json(&["runs"])["runs"], json!([]));
}

/// Stores a made-up sign-in, for an account service that is the scripted model.
fn sign_in(stage: &Stage) {
    let origin = stage.env["DEEPSEEK_BASE_URL"].to_str().unwrap();
    let service = json!([{"id": "deepseek-account", "config": {"platformOrigin": origin, "inferenceOrigin": origin, "allowLoopbackHttp": true}}]);
    stage.write(stage.home.join(".dsh/cordis.patch.yml"), service.to_string());
    let grant = json!({"kind": "grant", "payload": {"version": 1, "token": "the-sign-in", "issuer": origin}});
    let file = stage.home.join(".dsh/.credentials.yaml");
    stage.write(&file, json!({"version": 1, "records": {"deepseek-account-platform/default": grant}}).to_string());
    fs::set_permissions(Path::new(&file), fs::Permissions::from_mode(0o600)).unwrap();
}

#[test]
fn credentials_are_whichever_exist_unless_a_variable_says() {
    let mut stage = Stage::with_engine();
    let used = |stage: &Stage, options: &[&str]| {
        let run = Sent::from(&stage.run(options, "hi"));
        let headers = stage.requests().last().unwrap()["headers"].to_string();
        (["the-key", "the-sign-in"].into_iter().find(|secret| headers.contains(secret)).unwrap(), run)
    };
    stage.env.remove("DEEPSEEK_API_KEY");
    assert_contains(stage.refused(&["run", "hi"], 7, "no_credentials"), "DEEPSEEK_API_KEY");
    assert_eq!((&stage.json(&["sessions"])["sessions"], &stage.json(&["runs"])["runs"]), (&json!([]), &json!([])));
    stage.set("DEEPSEEK_API_KEY", "the-key").set("DSH_BATON_ACCOUNT", "1");
    assert_contains(stage.refused(&["run", "hi"], 7, "no_credentials"), "DSH_BATON_ACCOUNT");

    sign_in(&stage);
    assert_eq!(used(&stage, &[]).0, "the-sign-in");
    stage.env.remove("DSH_BATON_ACCOUNT");
    let (secret, begun_with_key) = used(&stage, &[]);
    assert_eq!(secret, "the-key");
    stage.env.remove("DEEPSEEK_API_KEY");
    assert_eq!(used(&stage, &[]).0, "the-sign-in");
    assert_eq!(used(&stage, &["--session", &begun_with_key.session]).0, "the-sign-in");
    stage.set("DSH_BATON_ACCOUNT", "0");
    stage.refused(&["run", "hi"], 7, "no_credentials");
}

#[test]
fn an_engine_loads_a_preset_when_a_stored_session_or_the_users_default_needs_it() {
    let mut stage = Stage::with_engine();
    let tools = |stage: &Stage, options: &[&str]| {
        let run = Sent::from(&stage.run(options, "hi"));
        (run, pluck(&stage.requests().last().unwrap()["tools"], "name"))
    };
    let (_, standard) = tools(&stage, &[]);
    let (first, minimal) = tools(&stage, &["--preset", "minimal"]);
    assert_ne!(minimal, standard);
    stage.json(&["stop"]);
    assert_eq!(tools(&stage, &["--session", &first.session]).1, minimal);
    let patch = stage.root.join("default.yml");
    stage.write(&patch, "- {id: agent-preset-registry, config: {default: minimal}}");
    stage.set("DSH_BATON_PATCHES", &patch);
    assert_eq!(tools(&stage, &[]).1, minimal);
}

#[test]
fn under_each_preset_a_task_has_the_windows_tools_but_for_schedules() {
    let mut stage = Stage::with_window();
    for preset in ["standard", "ptc", "minimal", "cordis"] {
        let [window, engine] = ["host", "headless"].map(|backend| {
            stage.set("DSH_BATON_BACKEND", backend);
            stage.run(&["--preset", preset], "hi");
            let mut tools = pluck(&stage.requests().last().unwrap()["tools"], "name");
            tools.as_array_mut().unwrap().retain(|name| !name.to_string().contains("schedule_"));
            tools
        });
        assert_eq!(engine, window, "{preset}");
    }
}
