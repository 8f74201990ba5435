//! The check, which dsh-baton runs itself before a run completes.

use super::*;

/// Fails, through a pipe, until `sum.txt` holds 4.
const TEST: &str = r#"(grep -qx 4 sum.txt || { echo "expected 4, got $(cat sum.txt)" >&2; exit 3; }) | cat"#;

fn claims_success() -> String {
    bash("echo 5 > sum.txt") + "@say All tests pass.\n"
}

/// What the session's chat shows as coming from a user.
fn prompts(stage: &Stage, run: &Sent) -> Vec<String> {
    let messages = stage.json(&["read", &run.session, "--last", "50"])["messages"].take();
    let prompts = messages.as_array().unwrap().iter().filter(|message| message["role"] == "user");
    prompts.map(|message| message["text"].as_str().unwrap().into()).collect()
}

on_both_backends! {
    fn a_worker_that_claims_success_is_sent_back_and_completes_as_one_run(stage) {
        stage.sh("git init -q");
        let script = stage.hold("go") + &claims_success() + "@on expected 4, got 5\n" + &bash("echo 4 > sum.txt") + "@say Now they do.";
        let run = stage.send_with(&["--check", TEST], &script);
        let behind = stage.send_with(&["--session", &run.session, "--check-attempts", "1"], &(bash("echo 6 > sum.txt") + "@say Broke it."));
        stage.open("go");

        let done = stage.wait(&run, 0);
        assert_eq!(done["check"], json!({"command": TEST, "passed": true, "exit": 0, "attempts": 2}));
        assert_eq!((&done["reply"], &done["human_interjections"], &done["phase"]), (&json!("Now they do."), &Value::Null, &Value::Null));
        assert_contains(stage.baton(&["diff", &run.id]).succeed(), "\n+4");
        let log = stage.baton(&["logs", &run.id]).succeed();
        assert_contains(&log, "expected 4, got 5\n  [the check failed with exit code 3]");
        assert!(log.contains("[checking]") && log.contains("[the check passed]"), "{log}");

        // The follow-up waited for all that, and has the session's check. With one attempt it only reports.
        let failed = stage.wait(&behind, 1);
        assert_eq!(failed["check"], json!({"command": TEST, "passed": false, "exit": 3, "attempts": 1, "tail": "expected 4, got 6"}));
        assert_eq!([&failed["error"]["code"], &failed["reply"], &failed["changes"]["files"][0]["path"]], ["check_failed", "Broke it.", "sum.txt"]);
        assert_eq!(stage.json(&["runs"])["runs"].as_array().unwrap().len(), 2);
        assert_eq!(stage.requests().len(), 6);

        stage.restart("TERM");
        let chat = prompts(stage, &run);
        assert!(chat[1].contains("got 5") && chat[1].contains("whole report again") && chat[3].contains("got 6"), "{chat:?}");
        let again = stage.baton(&["run", "--session", &run.session, "@say Still so."]).finish().exits(1);
        assert_eq!(again.stdout, "");
        for part in ["Still so.", "check_failed", "expected 4, got 6"] {
            assert_contains(&again.stderr, part);
        }
        let cleared = Mcp::new(stage).call("dsh_task", json!({"task": "hi", "session_id": run.session, "check": ""}));
        assert_eq!(cleared.field("state"), "completed");
        assert!(stage.run(&["--session", &run.session], "hi")["check"].is_null());
    }

    fn a_check_has_its_own_senders_variables_even_after_a_later_run_has_begun(stage) {
        stage.set("COLOUR", "red");
        let check = r#"echo "$COLOUR" >> seen"#;
        let first = stage.send_with(&["--check", check], &background("sleep 600"));
        stage.reaches(&first, "waiting");
        stage.set("COLOUR", "blue");
        stage.run(&["--session", &first.session], "hi");
        stage.json(&["cancel", "--jobs", &first.id]);
        stage.wait(&first, 0);
        assert_eq!(stage.read("seen"), "blue\nred\n");
    }

    fn cancel_the_deadline_and_the_stop_button_each_end_a_check(stage) {
        stage.seat_person();
        let start = |name: &str, options: &[&str]| {
            let check = format!("touch {name}; {}; touch late", shell_until(&stage.gate("late")));
            let run = stage.send_with(&[&["--check", &check], options].concat(), "@say Done.");
            until("the check is under way", || stage.project.join(name).exists());
            run
        };
        let cancelled = start("first", &[]);
        let now = stage.status(&cancelled);
        assert_eq!([&now["state"], &now["phase"]], ["running", "checking"]);
        stage.json(&["cancel", &cancelled.id]);
        let stopped = start("second", &[]);
        stage.person(json!(["stop", stopped.session]));
        let late = start("third", &["--deadline", "4"]);

        for run in [&cancelled, &stopped, &late] {
            let ended = stage.wait(run, 4);
            assert_eq!((&ended["reply"], &ended["check"]["passed"]), (&json!("Done."), &Value::Null));
        }
        assert_eq!(stage.status(&late)["error"]["code"], "deadline");
        stage.open("late");
        stage.run(&[], &bash("sleep 0.2"));
        assert!(!stage.project.join("late").exists());
    }
}

#[test]
fn a_check_has_the_sessions_folder_and_permission_and_no_more() {
    let stage = Stage::with_engine();
    let check = |options: &[&str], command: &str, message: &str, exit| {
        stage.wait(&stage.send_with(&[&["--check-attempts", "1", "--check", command], options].concat(), message), exit)
    };
    assert_contains(&check(&[], "touch inside && touch ../outside", "hi", 1)["check"]["tail"], "outside");
    assert!(stage.project.join("inside").exists() && !stage.root.join("outside").exists());
    check(&["--permission", "read-only"], "touch unwanted", "hi", 1);
    assert!(!stage.project.join("unwanted").exists());
    check(&["--permission", "danger-full-access"], "touch ../outside", "hi", 0);

    stage.write("other/file", "");
    check(&[], "test -e inside", &script::tool("working_directory", json!({"cd": "other"})), 0);
    // What a check leaves running does not hold it up, and its output is not taken for the sandbox's.
    assert_eq!(check(&[], "sleep 600 & echo 'bwrap: no' >&2; exit 9", "hi", 1)["check"]["exit"], 9);
    assert_eq!(check(&[], "(exit 7) | cat", "hi", 1)["check"]["exit"], 7, "a pipe hides no failure");
    assert_contains(&check(&[], "if then", "hi", 1)["check"]["tail"], "syntax error");
    assert_eq!(check(&[], r"printf '\033[31;1mred\033[0m'; false", "hi", 1)["check"]["tail"], "red");
    let noisy = check(&[], "seq 300000; false", "hi", 1);
    assert!(noisy["check"]["tail"].as_str().unwrap().ends_with("300000") && noisy.to_string().len() < 2000, "{noisy}");

    assert_contains(stage.refused(&["send", "--check-attempts", "2", "hi"], 2, "usage"), "needs a check");
    stage.refused(&["send", "--check", "true", "--check-attempts", "0", "hi"], 2, "usage");
    stage.refused(&["send", "--check", &"x".repeat(9000), "hi"], 2, "too_large");
}

#[test]
fn a_check_runs_three_times_at_most_once_for_a_shared_turn_and_only_after_all_the_work() {
    let stage = Stage::with_engine();
    stage.sh("git init -q");
    let stubborn =
        stage.send_with(&["--worktree", "--check", TEST], &(claims_success() + "@on The check\n@say I cannot."));
    let failed = stage.wait(&stubborn, 1);
    assert_eq!((&failed["check"]["attempts"], &failed["reply"]), (&json!(3), &json!("I cannot.")));
    assert!(std::path::Path::new(failed["worktree"]["path"].as_str().unwrap()).join("sum.txt").exists());
    let said = Mcp::new(&stage)
        .call("dsh_task", json!({"task": "@say Sorry.", "session_id": stubborn.session, "check_attempts": 1}));
    assert!(said.is_error && said.text.starts_with("Sorry.\n") && said.text.contains("got 5"), "{}", said.text);

    let steered = stage.send_with(&["--check", "echo ran >> count; test -e mended"], &stage.hold("steered"));
    until("the model is at work", || stage.model_saw("steered.gate"));
    let steer = stage.send_with(
        &["--session", &steered.session, "--mode", "steer"],
        &format!("@say both\n@on The check\n{}", bash("touch mended")),
    );
    stage.open("steered");
    assert_eq!([&steered, &steer].map(|run| stage.wait(run, 0)["check"]["passed"].clone()), [true, true]);
    assert_eq!(stage.read("count"), "ran\nran\n");

    let child = subagent(&(stage.hold("child") + &bash("echo 4 > sum.txt")));
    let delegating = stage.send_with(&["--check", TEST], &child);
    stage.reaches(&delegating, "waiting");
    stage.open("child");
    assert_eq!(stage.wait(&delegating, 0)["check"]["attempts"], 1);

    let broken_model = stage.wait(&stage.send_with(&["--check", "echo ran >> count"], "@fail 401"), 1);
    assert_eq!((&broken_model["error"]["code"], &*stage.read("count")), (&json!("AUTH"), "ran\nran\n"));
}

#[test]
fn a_check_that_fails_with_no_turn_of_its_own_open_leaves_a_session_that_still_works() {
    let mut stage = Stage::with_engine();
    let serving = background("sleep 600") + "@say Serving.\n@on The check\n@say Tried.";
    let alone = stage.send_with(&["--check", "false", "--check-attempts", "2"], &serving);
    let idle = stage.send_with(&["--check", "echo between turns; false", "--check-attempts", "1"], &serving);
    for run in [&alone, &idle] {
        stage.reaches(run, "waiting");
        stage.json(&["cancel", "--jobs", &run.id]);
    }
    assert_eq!([&alone, &idle].map(|run| stage.wait(run, 1)["reply"].clone()), ["Tried.", "Serving."]);

    // This one fails between another run's tool call and its result.
    let beside = stage.send_with(
        &["--session", &idle.session, "--check", "echo in a step; false", "--check-attempts", "1"],
        &serving,
    );
    stage.reaches(&beside, "waiting");
    let command = format!("touch began; {}", shell_until(&stage.gate("command")));
    let other = stage.send_with(&["--session", &idle.session, "--check", ""], &bash(&command));
    until("the other run is at work", || stage.project.join("began").exists());
    stage.json(&["cancel", "--jobs", &beside.id]);
    stage.wait(&beside, 1);
    stage.open("command");
    stage.wait(&other, 0);

    stage.restart("TERM");
    assert_eq!(stage.run(&["--session", &idle.session], "@say fine")["reply"], "fine");
    let chat = prompts(&stage, &idle).concat();
    assert!(chat.contains("between turns") && chat.contains("in a step"), "{chat}");
}
