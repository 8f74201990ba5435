//! The reply is the answer: what counts as one, what hides one, and a model that falters.

use super::*;

#[test]
fn a_passing_remark_is_no_reply_and_a_worker_that_gives_none_is_asked_once() {
    let stage = Stage::with_engine();
    let remark = "@say Let me look first.\n".to_owned() + &bash("true");
    let asked = stage.run(&[], &(remark.clone() + "@think Done, I think.\n@on Give your report\n@say All is well."));
    assert_eq!(asked["reply"], "All is well.");

    let silent = stage.wait(&stage.send(&(remark + "@say  \n@on Give your report\n@think No.")), 1);
    assert_eq!((&silent["error"]["code"], &silent["reply"]), (&json!("no_reply"), &Value::Null));
    assert_eq!(stage.requests().len(), 6);
}

#[test]
fn no_later_turn_or_notice_erases_a_report() {
    let stage = Stage::with_engine();
    let job = |name: &str| background(&shell_until(&stage.gate(name)));
    let noted = "@say The report.\n@on background job\n@say The job has ended.";
    let woken = stage.send(&(job("later") + noted));
    stage.reaches(&woken, "waiting");
    stage.open("later");
    assert_eq!(stage.wait(&woken, 0)["reply"], "The report.\n\nThe job has ended.");

    // A job that ends while the report is being written makes the same turn go on.
    let same_turn = stage.send(&(job("meanwhile") + &stage.hold("writing") + noted));
    until("the report is being written", || stage.requests().len() == 5);
    stage.open("meanwhile");
    until("the job has ended", || stage.status(&same_turn)["commands"][0]["exit"] == 0);
    stage.open("writing");
    assert_eq!(stage.wait(&same_turn, 0)["reply"], "The report.\n\nThe job has ended.");

    let failing = stage.send(&(job("failing") + "@say The report.\n@on background job\n@fail 401"));
    stage.reaches(&failing, "waiting");
    stage.open("failing");
    let output = stage.baton(&["wait", &failing.id]).finish().exits(1);
    assert!(output.stdout.is_empty() && output.stderr.contains("The report."), "{}", output.stderr);
}

#[test]
fn a_reply_that_was_cut_is_shown_and_marked() {
    let stage = Stage::with_engine();
    let cut = stage.baton(&["run", "@say The first half\n@cut"]).finish().exits(1);
    assert_eq!(cut.stdout, "");
    assert_contains(cut.stderr, "The first half\n[the reply was cut off here]");
    let said = Mcp::new(&stage).call("dsh_task", json!({"task": "@say The first half\n@cut"}));
    assert!(said.is_error && said.text.starts_with("The first half\n[the reply was cut off here]\n"), "{}", said.text);

    let late =
        stage.wait(&stage.send_with(&["--deadline", "3"], &("@say So far\n".to_owned() + &stage.hold("never"))), 4);
    assert_eq!(
        [&late["reply"], &late["reply_cut"], &late["error"]["code"]],
        [&json!("So far"), &json!(true), &json!("deadline")]
    );
    let broken = stage.wait(&stage.send("@times 1 say Before the fault\n@times 1 drop\n@fail 401"), 1);
    assert_eq!((&broken["reply"], &broken["reply_cut"]), (&json!("Before the fault"), &json!(true)));
}

on_both_backends! {
    fn a_server_hides_no_reply_and_can_be_stopped_alone(stage) {
        let run = stage.send_with(&["--check", "true"], &(background("sleep 600") + "@say The site is up."));
        stage.reaches(&run, "waiting");
        let advice = format!("cancel --jobs {}", run.id);
        let waited = stage.baton(&["wait", "--timeout", "0.1", &run.id]).finish().exits(3);
        assert!(waited.stderr.contains("The site is up.") && waited.stderr.contains(&advice), "{}", waited.stderr);
        assert_contains(stage.refused(&["diff", &run.id], 1, "busy"), &advice);
        let mut mcp = Mcp::new(stage);
        let waited = mcp.ok("dsh_wait", json!({"run_id": run.id, "timeout_s": 0}));
        assert_eq!(waited["reply"], "The site is up.");
        assert_contains(&waited["next"], "jobs_only");

        // Another run's job, and the command that it is waiting for, are not this run's.
        let command = format!("touch began; {}", shell_until(&stage.gate("command")));
        let other = stage.send_with(&["--session", &run.session, "--check", ""], &(background("sleep 601") + &bash(&command)));
        until("the other run is at work", || stage.project.join("began").exists());
        let stopped = mcp.ok("dsh_cancel", json!({"run_id": run.id, "jobs_only": true}));
        assert_eq!((&stopped["jobs_stopped"], &stopped["cancelled"]), (&json!(["sleep 600"]), &json!([])));
        let done = stage.wait(&run, 0);
        assert_eq!([&done["reply"], &done["check"]["passed"], &done["jobs_left"]], [&json!("The site is up."), &json!(true), &Value::Null]);

        assert_eq!(stage.baton(&["cancel", "--jobs", "--session", &run.session]).succeed(), "stopped the job `sleep 601`");
        stage.open("command");
        assert_eq!(stage.wait(&other, 0)["commands"][1]["exit"], 0);
        assert_eq!(stage.requests().len(), 5, "a job that is stopped so costs no turn");
    }
}

#[test]
fn a_passing_fault_of_the_model_shows_and_does_not_fail_the_run() {
    let stage = Stage::with_engine();
    let silent = stage.send(&(stage.hold("silent") + "@say at last"));
    // Harness itself gives up at once on a wait of more than ten seconds, and on a closed stream.
    let limited = stage.send("@times 1 fail 429 11\n@say after the limit");
    let phase =
        |run: &Sent| eventually("the run has a phase", || stage.status(run)["phase"].as_str().map(String::from));
    assert_eq!(phase(&limited), "retrying: RATE_LIMIT, scripted failure; try 2 in 11 s");
    assert_eq!(stage.wait(&stage.send("@say whole\n@times 1 drop"), 0)["reply"], "whole");

    let output = stage.baton(&["run", "@times 2 fail 503\n@say third time"]).finish().exits(0);
    assert_contains(output.stderr, "running: retrying: SERVER");
    let hopeless = stage.send("@fail 500 0.01");
    assert_eq!(stage.wait(&hopeless, 1)["error"]["code"], "SERVER");
    // Five retries are Harness's, and three ours.
    assert_eq!(stage.baton(&["logs", &hopeless.id]).succeed().matches("[retrying: SERVER").count(), 8);
    let too_late = stage.send_with(&["--deadline", "60"], "@fail 429 90");
    assert_eq!(stage.wait(&too_late, 1)["error"]["code"], "RATE_LIMIT");
    let cancelled = stage.send("@fail 429 500");
    phase(&cancelled);
    assert_eq!(stage.json(&["cancel", &cancelled.id])["state"], "cancelled");

    assert_eq!(phase(&silent), "waiting for the model");
    stage.open("silent");
    assert_eq!(stage.baton(&["wait", &silent.id, &limited.id]).succeed(), "at last\nafter the limit");
}

#[test]
fn the_worker_is_told_where_it_is_beside_its_message_and_only_while_it_works_for_us() {
    let mut stage = Stage::with_window();
    stage.seat_person();
    let context = |request: &Value| {
        let blocks = request["messages"].as_array().unwrap().iter().flat_map(|message| message["content"].as_array());
        let texts = blocks.flatten().filter_map(|block| block["text"].as_str());
        texts.filter(|text| text.starts_with("Current runtime context")).map(String::from).collect::<Vec<_>>()
    };
    let run = Sent::from(&stage.run(&["--check", "true {{kept}}"], "the task"));
    let first = stage.requests().pop().unwrap();
    for part in ["Only your closing message goes back", "stop the servers", "must exit 0: true {{kept}}"] {
        assert_contains(&context(&first)[0], part);
    }
    assert_eq!(stage.run(&["--session", &run.session], "the next")["reply"], "echo: the next");
    assert_eq!(context(&stage.requests().pop().unwrap()).len(), 1, "the same note is not sent twice");

    stage.person(json!(["type", run.session, "queue", "typed here"]));
    until("the person's turn has begun", || stage.model_saw("typed here"));
    let typed = stage.requests().pop().unwrap();
    assert!(!context(&typed)[1].contains("closing message") && typed["system"] == first["system"]);

    stage.run(&["--preset", "minimal"], "hi");
    assert_contains(&context(&stage.requests().pop().unwrap())[0], "closing message");
    stage.run(&[], &subagent("@say the child"));
    let is_childs = |request: &&Value| request["messages"].to_string().contains("Your parent agent id");
    assert!(!context(stage.requests().iter().find(is_childs).unwrap()).concat().contains("closing message"));
}

#[test]
fn the_same_rules_hold_for_a_reply_and_commands_through_acp() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_BATON_BACKEND", "acp");
    let commands = bash("echo broken >&2; touch ../outside")
        + &["echo 1", "echo 2", "echo 3", "echo 4", "echo 5"].map(bash).concat();
    let done = stage
        .run(&[], &format!("@say Let me look first.\n{commands}@think Hm.\n@on Give your report\n@say All is well."));
    assert_eq!((&done["reply"], &done["commands_total"]), (&json!("All is well."), &json!(6)));
    assert_eq!(pluck(&done["commands"], "exit"), json!([1, 0, 0, 0, 0]));
    assert!(done["commands"][0]["tail"].as_str().unwrap().starts_with("broken\ntouch: "), "{done}");
    assert_eq!([&done["commands"][3]["tail"], &done["commands"][4]["tail"]], [&Value::Null, &json!("5")]);
    assert_eq!(pluck(&done["denied"], "sandbox"), json!([true]));
    let cut = stage.wait(&stage.send("@say The first half\n@cut"), 1);
    assert_eq!((&cut["reply"], &cut["reply_cut"]), (&json!("The first half"), &json!(true)));
}
