//! The fallback through ACP, on the real Harness 0.1.5, which cannot run the plugin.

use std::path::{Path, PathBuf};

use super::*;
use crate::support::install::assert_row;
use crate::support::repository;

/// A stage whose `dsh` is the old Harness, behind a script that notes the pid and arguments of each start.
fn old_harness() -> Stage {
    let mut stage = Stage::with_engine();
    let harness = repository().join("target/tools/old-harness");
    assert!(harness.exists(), "the old Harness is not installed; run scripts/test once");
    let dsh = noting_starts(&stage, &harness.join("bin/dsh"));
    stage.set("DSH_BIN", dsh).set("PKG_NATIVE_CACHE_PATH", harness.join("cache"));
    stage
}

fn noting_starts(stage: &Stage, dsh: &Path) -> PathBuf {
    let note = stage.root.join("starts");
    stage
        .script("dsh", &format!("#!/bin/sh\necho \"$$ $*\" >> '{}'\nexec '{}' \"$@\"\n", note.display(), dsh.display()))
}

/// How each Harness so far was started.
fn starts(stage: &Stage) -> Vec<&'static str> {
    let kinds = [("trim.yml", "trimmed"), ("--profile baton", "untrimmed"), ("--profile acp", "acp")];
    let kind = |line: &str| kinds.iter().find(|(mark, _)| line.contains(mark)).map(|(_, kind)| *kind);
    stage.read(stage.root.join("starts")).lines().filter_map(kind).collect()
}

#[test]
fn the_command_line_works_by_itself_on_a_harness_that_cannot_run_the_plugin() {
    let mut stage = old_harness();
    // The sender's variables name the project, and so a folder in which any task could leave a false sandbox.
    let tools = stage.project.join("tools");
    let path = format!("{}:{}", tools.display(), stage.env["PATH"].display());
    let own_startup = stage.write(stage.root.join("startup.sh"), "export GREETING=hello");
    stage.set("PATH", path).set("TOOLS", tools).set("BASH_ENV", own_startup);
    stage.sh("mkdir tools && printf '#!/bin/sh\\nexit 9' > tools/bwrap && chmod +x tools/bwrap");
    stage.sh("git init -q && echo old > a.txt && git add . && git commit -qm first");
    let message = script::write("new.txt", "new\n") + &bash("true") + &bash("exit 3") + "@say written";
    let first = stage.run(&["--model", "deepseek-v4-pro", "--effort", "low"], &message);
    assert_eq!([&first["backend"], &first["reply"], &first["model"]], ["acp", "written", "deepseek-v4-pro"]);
    assert_contains(&first["fallback"], "lacks profileContext");
    assert_eq!(first["changes"]["files"], json!([{"path": "new.txt", "added": 1, "deleted": 0}]));
    assert_eq!(pluck(&first["commands"], "exit"), json!([0, 3]));
    assert_eq!(stage.requests()[0]["reasoning_effort"], "low");
    let first = Sent::from(&first);
    assert_contains(stage.baton(&["diff", &first.id]).succeed(), "+new");
    assert_contains(stage.baton(&["logs", &first.id]).succeed(), "> bash: exit 3");
    assert_eq!(starts(&stage), ["trimmed", "untrimmed", "acp"]);

    // A follow-up outlasts the host and keeps the model, and no engine is tried again.
    stage.json(&["stop"]);
    assert_eq!(stage.cards(), [] as [Value; 0]);
    let said = stage.baton(&["run", "--session", &first.session, "@say again"]).finish().exits(0);
    assert_eq!(said.stdout, "again\n");
    assert_contains(said.stderr, "so tasks go through ACP, without steering");
    let request = stage.requests().pop().unwrap();
    assert_contains(&request["messages"], "written");
    assert_eq!(request["model"], "deepseek-v4-pro");
    assert_eq!(starts(&stage), ["trimmed", "untrimmed", "acp", "acp"]);

    // Follow-ups take turns, and a cancel ends the command that is running and what is queued behind it.
    let started = stage.project.join("started");
    let held = stage.send_to(&first, &bash(&format!("touch started; {}; touch late", shell_until(&stage.gate("go")))));
    let [dropped, behind] = ["@say dropped", "@say behind"].map(|message| stage.send_to(&first, message));
    until("the command runs", || started.exists());
    assert_eq!([&stage.status(&held)["state"], &stage.status(&behind)["state"]], ["running", "queued"]);
    stage.baton(&["wait", "--timeout", "0.1", &held.id]).finish().exits(3);
    assert_eq!(stage.json(&["stop"])["busy"][0]["runs"], json!([held.id, dropped.id, behind.id]));
    assert_eq!(stage.json(&["cancel", &dropped.id])["cancelled"], json!([dropped.id]));
    assert_eq!(stage.json(&["cancel", &held.id])["cancelled"], json!([held.id, behind.id]));
    assert_eq!(pluck(&stage.wait(&held, 4)["changes"]["files"], "path"), json!(["started"]));
    stage.open("go");
    let [one, two] = ["@sleep 200\n@say one", "@say two"].map(|message| stage.send_to(&first, message));
    assert_eq!([&stage.wait(&two, 0)["reply"], &stage.status(&one)["reply"]], ["two", "one"]);
    assert!(!stage.project.join("late").exists() && !stage.model_saw("behind") && !stage.model_saw("dropped"));

    let late = stage.send_with(&["--deadline", "0.3"], &stage.hold("never"));
    assert_eq!(stage.wait(&late, 4)["error"]["code"], "deadline");
    assert_contains(&stage.wait(&stage.send("@fail 401"), 1)["error"]["message"], "scripted failure");
    let mut sender = Running::start(&mut stage.baton(&["run", &(stage.hold("never") + "tethered")]));
    until("the model has the message", || stage.model_saw("tethered"));
    sender.child.kill().unwrap();
    let tethered = Sent::from(&stage.json(&["runs"])["runs"][0]);
    assert_eq!(stage.wait(&tethered, 4)["error"]["code"], "sender_left");

    let beside = stage.send(&(stage.hold("beside") + "meanwhile"));
    until("the model has the message", || stage.model_saw("meanwhile"));
    let writer = stage.run(&[], &bash("touch shared"));
    stage.open("beside");
    assert_eq!(writer["changes"]["shared_with"], json!([beside.id]));
    assert_eq!(stage.wait(&beside, 0)["changes"]["shared_with"], json!([writer["run_id"]]));

    let show = bash("echo $GREETING $TOOLS") + "@result";
    assert_contains(&stage.run(&[], &show)["reply"], &format!("hello {}/tools", stage.project.display()));
    let aside = stage.run(&["--worktree"], &(bash("cat a.txt new.txt > both.txt") + &show));
    assert_contains(&aside["reply"], &format!("hello {}/tools", aside["cwd"].as_str().unwrap()));
    assert!(!stage.project.join("both.txt").exists());
    stage.json(&["merge", &Sent::from(&aside).id]);
    assert_eq!(stage.read("both.txt"), "old\nnew\n");
    let again = stage.run(&["--session", &Sent::from(&aside).session], &bash("echo more >> both.txt"));
    stage.json(&["merge", &Sent::from(&again).id]);
    assert_eq!(stage.read("both.txt"), "old\nnew\nmore\n");

    for (arguments, name) in [
        (&["send", "--preset", "code", "hi"][..], "the option preset"),
        (&["send", "--session", &first.session, "--mode", "steer", "hi"], "the mode steer"),
        (&["send", "--session", &first.session, "--permission", "read-only", "hi"], "a session's permission"),
        (&["send", "--check", "true", "hi"], "the option check"),
        (&["sessions"], "the method list_sessions"),
    ] {
        assert_contains(stage.refused(arguments, 7, "unsupported"), name);
    }
    assert_contains(stage.refused(&["send", "--model", "none", "hi"], 2, "unknown_model"), "deepseek-v4-pro");
    stage.refused(&["send", "--session", "elsewhere", "hi"], 2, "unknown_session");
    stage.refused(&["send", "--cwd", stage.baton_home().to_str().unwrap(), "hi"], 2, "bad_folder");
    let bare = json!({"id": 1, "method": "send", "params": {"cwd": stage.project, "message": "hi"}});
    assert_eq!(exchange(&stage.socket(), &bare.to_string())["error"]["code"], "ticket_required");

    let report = stage.json(&["doctor"]);
    assert_row(&report, "Harness", "ok", "0.1.5");
    assert_row(&report, "Features", "warning", "npm install --global @deepseek-ai/dsh");
    assert_row(&stage.json(&["setup"]), "Harness", "todo", "so tasks go through ACP");

    let cut = stage.send(&(stage.hold("never") + "to be cut"));
    until("the model has the message", || stage.model_saw("to be cut"));
    stage.json(&["stop", "--force"]);
    assert_eq!(stage.wait(&cut, 4)["state"], "interrupted");
}

#[test]
fn the_tools_work_there_too_and_read_only_holds_against_a_default_of_full_access() {
    let stage = old_harness();
    let full = "danger-full-access";
    let config = json!({"defaultPreset": full, "presets": {full: {"sandbox": full, "approval": "never"}}});
    let upload = json!({"id": "session-log-deepseek", "config": {"enabled": true}});
    stage.save(".dsh/cordis.patch.yml", json!([{"id": "permission", "config": config}, upload]).to_string());
    stage.save(".dsh/settings.yaml", format!("permission:\n  defaultPreset: {full}\n"));
    let outside = stage.root.join("outside");
    let breakout = bash(&format!("touch '{}'", outside.display()));

    let mut mcp = Mcp::new(&stage);
    let task = script::write("a.txt", "a") + &breakout + "@say written";
    let first = mcp.ok("dsh_send", json!({"message": task, "cwd": stage.project}));
    let ended = mcp.ok("dsh_wait", json!({"run_id": first["run_id"]}));
    assert_eq!([&ended["backend"], &ended["reply"], &ended["permission"]], ["acp", "written", "workspace-write"]);
    assert_eq!(stage.read("a.txt"), "a");
    let said =
        mcp.call("dsh_task", json!({"task": subagent("@say child") + "@result", "session_id": first["session_id"]}));
    assert!(said.text.starts_with("child\n"), "a sub-agent is waited for: {}", said.text);
    assert_contains(&said.text, "so tasks go through ACP");
    let held = mcp.ok("dsh_send", json!({"message": stage.hold("never") + "held", "session_id": first["session_id"]}));
    until("the model has the message", || stage.model_saw("held"));
    assert_eq!(mcp.ok("dsh_cancel", json!({"session_id": first["session_id"]}))["cancelled"], json!([held["run_id"]]));
    assert_eq!(mcp.ok("dsh_status", json!({"run_id": held["run_id"]}))["state"], "cancelled");
    let greedy = mcp.call("dsh_send", json!({"message": "hi", "cwd": stage.project, "permission": full}));
    assert_contains(greedy.text, "DSH_BATON_MAX_PERMISSION");

    let attempts = script::write("b.txt", "b") + &bash("touch c.txt") + &breakout + &escalate("touch d.txt");
    let reader = stage.send_with(&["--permission", "read-only"], &attempts);
    let denied = &stage.wait(&reader, 5)["denied"];
    assert_eq!(pluck(denied, "sandbox"), json!([true, true, true, null]));
    assert_eq!(denied[3], json!({"tool": "bash", "command": "touch d.txt", "unattended": true}));
    assert_eq!(stage.wait(&stage.send_to(&reader, &attempts), 5)["permission"], "read-only");
    assert_eq!(fs::read_dir(&stage.project).unwrap().count(), 1);
    assert!(!outside.exists());
    stage.run(&["--permission", full], &breakout);
    assert!(outside.exists());

    // A Harness that dies interrupts its runs, and the next send starts another.
    let cut = stage.send_with(&["--permission", full], &(stage.hold("never") + "to be cut"));
    until("the model has the message", || stage.model_saw("to be cut"));
    let noted = stage.read(stage.root.join("starts"));
    signal(noted.lines().last().unwrap().split(' ').next().unwrap(), "KILL");
    assert_eq!(stage.wait(&cut, 4)["state"], "interrupted");
    assert_eq!(stage.run(&["--session", &cut.session], "@say back")["reply"], "back");
    assert!(stage.requests().iter().all(|request| request.get("dsh_session_log").is_none()));
}

/// On the pinned Harness, where the fallback has to be asked for.
#[test]
fn each_sender_has_its_own_environment_and_the_host_idles_out() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_BACKEND", "acp").set("DSH_BATON_IDLE_S", "0.5");
    let show = bash("echo \"[$ONE][$TWO]\"") + "@result";
    let send = |name: &str, options: &[&str], message: &str| {
        Sent::from(&stage.baton(&["send", "--json"]).args(options).arg(message).env(name, "set").finish().json())
    };
    let first = send("ONE", &[], &(stage.hold("go") + &show));
    let second = send("TWO", &["--session", &first.session], &show);
    assert_eq!(stage.status(&second)["state"], "queued");
    stage.open("go");
    assert_contains(&stage.wait(&first, 0)["reply"], "[set][]");
    assert_contains(&stage.wait(&second, 0)["reply"], "[][set]");
    assert!(stage.requests().iter().all(|request| request.get("dsh_session_log").is_none()));
    until("both hosts have left", || stage.cards().is_empty());
}

#[test]
fn an_engine_that_misses_a_service_starts_untrimmed_and_another_fault_is_no_reason_to_fall_back() {
    let mut stage = Stage::with_engine();
    let dsh = noting_starts(&stage, stage.env["DSH_BIN"].as_ref());
    let patch = stage.write(stage.root.join("patch.yml"), "- {id: [");
    stage.set("DSH_BIN", dsh).set("DSH_BATON_PATCHES", &patch);
    assert_contains(stage.refused(&["run", "hi"], 7, "unavailable"), "patch.yml");
    assert_eq!(starts(&stage), ["trimmed"]);

    // This imitates a release in which a service that we need has come to depend on a row that we trim.
    let trimmed = "!!js process.argv.some(word => word.endsWith('trim.yml'))";
    stage.write(patch, format!("- id: session-title\n  disabled: {trimmed}\n"));
    let old_code = stage.write(stage.baton_home().join("engines/code-old/patch.yml"), "");
    for _ in 0..2 {
        stage.json(&["stop"]);
        assert_eq!(stage.run(&[], "hi")["backend"], "headless");
    }
    assert_eq!(starts(&stage), ["trimmed", "trimmed", "untrimmed", "untrimmed"]);
    assert!(!old_code.exists());

    // An engine that is running may be of the version whose code that is.
    stage.write(&old_code, "");
    stage.set("DSH_BATON_IDLE_S", "100").env.remove("DSH_BATON_PATCHES");
    stage.run(&[], "hi");
    assert!(old_code.exists());
}
