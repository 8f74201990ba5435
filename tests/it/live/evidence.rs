//! Evidence other than changes: commands, what the sandbox blocked, tokens, times, and what a person did.

use super::*;

#[test]
fn later_successes_hide_no_failure_and_a_pipe_hides_no_output() {
    let stage = Stage::with_engine();
    let commands = ["echo broken >&2; false", "(echo 1 failed; false) | tail -5", "test -e a", "touch a", "test -e a"];
    let script = commands.map(bash).concat() + &["echo 1", "echo 2", "seq 1000"].map(bash).concat();
    let expected = json!([
        {"command": commands[0], "exit": 1, "tail": "broken"},
        {"command": commands[1], "exit": 0, "tail": "1 failed"},
        {"command": "echo 1", "exit": 0},
        {"command": "echo 2", "exit": 0},
        {"command": "seq 1000", "exit": 0, "tail": "996\n997\n998\n999\n1000"},
    ]);
    for preset in ["standard", "minimal"] {
        let script = if preset == "minimal" { script.replace(r#","description":"test""#, "") } else { script.clone() };
        let done = stage.run(&["--preset", preset], &script);
        assert_eq!((&done["commands"], &done["commands_total"]), (&expected, &json!(8)), "{preset}");
        let said = stage.baton(&["status", &Sent::from(&done).id]).succeed();
        assert!(said.contains("exit 0 of the pipe's last program\n  | 1 failed") && said.contains("5 of 8"), "{said}");
        stage.sh("rm a");
    }

    let code = json!({"description": "test", "code": "await tools.bash({ command: 'echo within; exit 4', description: 'test' })"});
    let nested = stage.run(&["--preset", "ptc"], &script::tool("run_code", code));
    assert_eq!(nested["commands"], json!([{"command": "echo within; exit 4", "exit": 4, "tail": "within"}]));

    let slow = format!("{}; exit 7", shell_until(&stage.gate("slow")));
    let run = stage.send(&(background(&slow) + &bash("true").repeat(6)));
    stage.reaches(&run, "waiting");
    stage.open("slow");
    assert_eq!(stage.wait(&run, 0)["commands"][0], json!({"command": slow, "exit": 7}));
}

#[test]
fn a_killed_harness_leaves_the_commands_that_had_run_or_begun() {
    let mut stage = Stage::with_engine();
    let last = format!("touch began; {}", shell_until(&stage.gate("never")));
    let run = stage.send(&(bash("exit 2") + &bash(&last)));
    until("the last command is under way", || stage.project.join("began").exists());
    stage.restart("KILL");
    stage.open("never");
    assert_eq!(stage.wait(&run, 4)["commands"], json!([{"command": "exit 2", "exit": 2}, {"command": last}]));
}

#[cfg(target_os = "linux")]
#[test]
fn what_the_sandbox_blocked_is_listed_and_leaves_the_exit_code_alone() {
    let stage = Stage::with_engine();
    stage.write("old.log", "cp: Read-only file system\n");
    let blocked = ["touch ../a", "touch ../b; true", "touch ../c 2>&1 | cat"];
    let script = blocked.map(bash).concat() + &bash(blocked[0]) + &bash("cat old.log") + &script::write("../d", "");
    let done = stage.run(&[], &script);
    let entry = |tool: &str, command: &str| json!({"tool": tool, "command": command, "sandbox": true});
    let [a, b, c] = blocked.map(|command| entry("bash", command));
    assert_eq!(done["denied"], json!([a, b, c, entry("write", "../d")]));
    assert_contains(
        stage.baton(&["status", &Sent::from(&done).id]).succeed(),
        "the sandbox blocked: bash `touch ../a`",
    );

    let granted = stage.send_with(&["--attended"], &(bash("touch ../e") + &escalate("touch ../e")));
    stage.reaches(&granted, "needs_input");
    stage.json(&["answer", &granted.id, "--approve"]);
    let granted = stage.wait(&granted, 0);
    assert_eq!((&granted["denied"], pluck(&granted["commands"], "exit")), (&Value::Null, json!([1, 0])));
}

#[test]
fn a_sandbox_that_cannot_start_fails_a_run_its_check_and_doctor() {
    let mut stage = Stage::with_engine();
    let runner = json!(["sh", "-c", "echo 'runner: no user namespaces' >&2; exit 1"]);
    let row = json!({"id": "sandbox", "config": {"runnerCommand": runner, "runnerFailureSignatures": ["runner: "]}});
    let patch = stage.write(stage.root.join("broken.yml"), json!([row]).to_string());
    stage.set("DSH_BATON_PATCHES", patch);

    let failed = stage.wait(&stage.send(&(bash("true") + "@say Done.")), 1);
    assert_eq!(failed["error"]["code"], "sandbox_unavailable");
    assert_contains(&failed["error"]["message"], "no user namespaces");
    let unchecked = stage.wait(&stage.send_with(&["--check", "true"], "hi"), 1);
    assert_eq!((&unchecked["error"]["code"], &unchecked["check"]["attempts"]), (&json!("check_failed"), &json!(1)));
    assert_contains(&unchecked["check"]["tail"], "no user namespaces");
    stage.run(&[], "talking needs no sandbox");
    stage.run(&["--permission", "danger-full-access"], &bash("false"));

    let report = stage.baton(&["doctor"]).finish().exits(1).stdout;
    let row = report.lines().find(|line| line.contains("Sandbox")).unwrap();
    assert!(row.starts_with("failed") && row.contains("no user namespaces"), "{report}");
}

#[test]
fn an_approval_names_the_folder_that_it_would_act_in() {
    let stage = Stage::with_engine();
    stage.write("other/deeper/file", "");
    let moved = Sent::from(&stage.run(&[], &script::tool("working_directory", json!({"cd": "other"}))));
    let script = escalate("rm -rf build") + &escalate("rm -rf build").replacen('{', r#"{"workdir":"deeper","#, 1);
    let run = stage.send_with(&["--attended", "--session", &moved.session], &script);
    let mut mcp = Mcp::modern(&stage, json!({"elicitation": {"form": {}}}));
    for folder in ["other", "other/deeper"].map(|name| stage.project.join(name)) {
        assert_eq!(
            stage.baton(&["wait", "--json", "--until-needed", &run.id]).finish().json()["request"]["cwd"],
            json!(folder)
        );
        let words = format!("in {} (", folder.display());
        assert_contains(stage.baton(&["status", &run.id]).succeed(), &words);
        let call = json!({"name": "dsh_answer", "arguments": {"run_id": run.id, "approve": true}});
        assert_contains(&mcp.request("tools/call", call)["result"]["inputRequests"], &words);
        stage.json(&["answer", &run.id, "--deny"]);
    }
}

#[test]
fn the_sender_learns_what_a_person_did_in_the_window() {
    let stage = Stage::with_window();
    let first = stage.send(&stage.hold("first"));
    let [edited, promoted] = ["@say original", "@say unchanged"].map(|message| stage.send_to(&first, message));
    until("the model is at work", || stage.model_saw("first.gate"));
    stage.person(json!(["queue", first.session, edited.id, "edit", "@say rewritten"]));
    stage.person(json!(["queue", first.session, promoted.id, "steer"]));
    stage.open("first");
    assert_eq!(stage.wait(&edited, 0)["edited_message"], "@say rewritten");
    assert!(stage.wait(&promoted, 0)["edited_message"].is_null());
    assert_contains(stage.baton(&["wait", &edited.id]).finish().stderr, "a person rewrote the message");

    let stopped = stage.send(&stage.hold("never"));
    until("the model is at work", || stage.model_saw("never.gate"));
    stage.person(json!(["stop", stopped.session]));
    assert_eq!(stage.wait(&stopped, 4)["error"]["code"], "cancelled_in_window");

    let held = stage.send(&stage.hold("held"));
    let blocked = stage.send_to(&held, "@say never");
    stage.person(json!(["block", held.session]));
    stage.open("held");
    let error = stage.wait(&blocked, 1)["error"].take();
    assert!(error["code"] == "blocked" && !error["message"].to_string().contains("archived"), "{error}");
}

#[test]
fn tokens_and_times_are_true() {
    let mut stage = Stage::with_engine();
    stage.seat_person();
    let first = stage.run(&["--effort", "low"], "@cached 900\n@big 3000 word");
    assert_eq!(first["usage"], json!({"input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 10}));
    let session = Sent::from(&first).session;
    let compacted = stage.run(&["--session", &session], "@times 1 overflow\n@say fits now");
    // The request that was refused cost nothing; the summary and the answer did.
    assert_eq!(stage.requests().len(), 4);
    assert_eq!(compacted["usage"], json!({"input_tokens": 200, "output_tokens": 20}));
    assert_eq!([&first["effort"], &compacted["effort"]], ["low", "low"]);

    let run = stage.send(&stage.hold("clock"));
    stage.person(json!(["moveClock", -3_600_000]));
    let during = stage.status(&run);
    stage.open("clock");
    let done = stage.wait(&run, 0);
    assert!(during["elapsed_s"].as_f64() >= Some(0.0) && during["idle_s"].as_f64().unwrap_or(0.0) >= 0.0, "{during}");
    let took = (done["ended_at"].as_u64().unwrap() - done["sent_at"].as_u64().unwrap()) as f64 / 1000.0;
    assert!((done["elapsed_s"].as_f64().unwrap() - took).abs() < 0.1 && took < 600.0, "{done}");
}

#[test]
fn ids_pass_from_parallel_sends_and_from_json_into_wait() {
    let stage = Stage::with_engine();
    let runs = ["@say a", "@say b"].map(|message| stage.send(message));
    let ids = json!([runs[0].id, runs[1].id]);
    stage.json(&["wait", &runs[0].id, &runs[1].id]);
    let whole = json!({"runs": runs.each_ref().map(|run| stage.status(run))});
    for input in [format!("{ids}"), format!("{ids:#}"), format!("{whole:#}"), format!("{}\n{}", ids[0], ids[1])] {
        assert_eq!(Running::start(&mut stage.baton(&["wait"])).write(&input).finish().exits(0).stdout, "a\nb\n");
    }
    assert_eq!(stage.baton(&["wait", &ids.to_string()]).succeed(), "a\nb");
    let said = Mcp::new(&stage).refused("dsh_list_runs", json!({"cwd": "."}), "bad_folder");
    assert_contains(said, "absolute");

    // A datagram socket keeps writes apart, so this shows that no other process can get between an id and its newline.
    let (ours, theirs) = std::os::unix::net::UnixDatagram::pair().unwrap();
    assert!(stage.baton(&["send", "hi"]).stdout(std::os::fd::OwnedFd::from(theirs)).status().unwrap().success());
    let mut first_write = [0; 100];
    let size = ours.recv(&mut first_write).unwrap();
    assert!(first_write.starts_with(b"hrun-") && first_write[size - 1] == b'\n');
}
