//! Many tasks in one call.

use super::*;
use crate::support::script::write;

/// Writes a list with a task on each line, and gives its name.
fn list(stage: &Stage, tasks: &[Value]) -> String {
    let lines: String = tasks.iter().map(|task| format!("{task}\n")).collect();
    stage.write(stage.root.join("tasks.jsonl"), lines).to_str().unwrap().into()
}

fn send_batch(stage: &Stage, options: &[&str], tasks: &[Value]) -> String {
    stage.baton(&[&["send", "--batch", &list(stage, tasks)], options].concat()).succeed()
}

fn states(stage: &Stage, batch: &str) -> Value {
    pluck(&stage.json(&["status", batch])["runs"], "state")
}

fn until_states(stage: &Stage, batch: &str, wanted: Value) {
    until(&format!("the states are {wanted}"), || states(stage, batch) == wanted);
}

on_both_backends! {
    fn a_plan_folder_ends_as_one_checked_checkout_that_can_be_undone(stage) {
        stage.sh("git init -q; echo base > base.txt; git add .; git commit -qm base");
        for (file, name) in [("10-last.md", "c"), ("2-second.md", "b"), ("1-first.md", "a")] {
            let task = format!("\u{feff}{}@say Wrote {name}.\n", write(&format!("{name}.txt"), "one\n"));
            stage.write(stage.root.join("plan").join(file), task.replace('\n', "\r\n"));
        }
        stage.write(stage.root.join("plan/.1-first.md.swp"), [0xff]);
        let arguments = ["run", "--batch", "../plan/", "--check", "test -e base.txt", "--merge", "Be brief."];
        let output = stage.baton(&arguments).finish().exits(0);
        let rows: Vec<Vec<_>> = output.stdout.lines().map(|row| row.split('\t').collect()).collect();
        assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), ["1-first", "2-second", "10-last"]);
        assert_eq!(rows[1][2..], ["completed", "check passed", "1 file +1 -0", "merged", "Wrote b."]);
        assert_contains(&output.stderr, "3 completed, 3 merged");
        assert!(stage.model_saw("Be brief.\\n\\n@tool write"));
        assert_eq!(stage.sh("git status --short"), "?? a.txt\n?? b.txt\n?? c.txt");

        let second = stage.json(&["status", rows[1][1]]);
        assert_eq!([&second["name"], &second["title"]], ["2-second", "2-second"]);
        let batch = second["batch_id"].as_str().unwrap();
        assert_eq!(stage.baton(&["diff", batch]).succeed().matches("\n+one").count(), 3);
        assert_eq!(stage.json(&["runs", "--cwd", "."])["runs"].as_array().unwrap().len(), 3);
        stage.json(&["undo", batch]);
        assert_eq!(stage.sh("git status --short"), "");
        assert_eq!(stage.run(&["--session", rows[1][1]], "again")["session_id"], second["session_id"]);
    }
}

#[test]
fn tasks_take_turns_and_start_from_the_checkout_as_it_was_at_the_send() {
    let stage = Stage::with_engine();
    stage.sh("git init -q; echo old > note.txt; git add .; git commit -qm base");
    let tasks = [
        json!(stage.hold("first") + "@say one"),
        json!({"name": "reader", "message": bash("cat note.txt") + "@result", "deadline_s": 60}),
        json!({"message": "@say three", "deadline_s": 0.001, "worktree": false}),
        json!("@say four"),
    ];
    let options = ["--jobs", "1", "--worktree", "--key", "plan"];
    let batch = send_batch(&stage, &options, &tasks);
    until_states(&stage, &batch, json!(["running", "queued", "queued", "queued"]));
    assert_eq!(send_batch(&stage, &options, &tasks[..1]), batch, "a key stands for the whole batch");
    let runs = stage.json(&["status", &batch])["runs"].clone();
    assert!(runs[1]["session_id"].is_null() && runs[1]["worktree"].is_null(), "{}", runs[1]);
    assert_eq!(stage.json(&["activity", runs[0]["run_id"].as_str().unwrap()])["running"], true);
    assert_contains(
        stage.refused(&["send", "--session", runs[1]["run_id"].as_str().unwrap(), "hi"], 1, "busy"),
        "turn",
    );
    assert_eq!(stage.json(&["cancel", runs[3]["run_id"].as_str().unwrap()])["cancelled"], json!([runs[3]["run_id"]]));
    assert_eq!(stage.baton(&["wait", "--json", "--timeout", "0", &batch]).finish().exits(3).json()["timed_out"], true);

    stage.write("note.txt", "new\n");
    stage.open("first");
    let ended = stage.baton(&["wait", "--json", &batch]).finish().exits(4).json();
    assert_eq!(ended["batch_id"], batch);
    assert_eq!(pluck(&ended["runs"], "state"), json!(["completed", "completed", "cancelled", "cancelled"]));
    assert_eq!(pluck(&ended["runs"], "name"), json!(["1", "reader", "3", "4"]));
    assert_eq!(ended["runs"][1]["reply"].as_str().unwrap().trim(), "old");
    assert_eq!(
        [&ended["runs"][2]["error"]["code"], &ended["runs"][2]["cwd"]],
        [&json!("deadline"), &json!(stage.project)]
    );
    assert!(ended["runs"][2]["ended_at"].as_u64() >= ended["runs"][1]["ended_at"].as_u64(), "its deadline ran early");
}

#[test]
fn a_batch_never_has_more_at_work_than_it_may_and_those_that_wait_are_not_counted() {
    let stage = Stage::with_engine();
    let held = send_batch(&stage, &["--jobs", "1"], &vec![json!(stage.hold("never")); 256]);
    let task = json!(bash("echo + >> log; sleep 0.2; echo - >> log") + "@say done");
    stage.json(&["run", "--jobs", "3", "--batch", &list(&stage, &vec![task; 9])]);
    let at_work = stage.read("log").lines().fold(vec![0], |mut counts, sign| {
        counts.push(counts.last().unwrap() + if sign == "+" { 1 } else { -1 });
        counts
    });
    assert!(at_work.len() == 19 && matches!(at_work.iter().max(), Some(2 | 3)), "{at_work:?}");
    assert_eq!(stage.json(&["cancel", &held])["cancelled"].as_array().unwrap().len(), 256);
    assert_eq!(states(&stage, &held), json!(vec!["cancelled"; 256]));
}

#[test]
fn a_batch_stops_for_a_failure_that_would_hit_all_for_its_killed_sender_and_for_a_crash() {
    let mut stage = Stage::with_engine();
    let tasks = [json!("@fail 400"), json!("@say fine"), json!("@fail 401"), json!("never"), json!("never")];
    let output = stage.baton(&["run", "--jobs", "1", "--batch", &list(&stage, &tasks)]).finish().exits(1);
    assert_contains(&output.stderr, "task 4, 5: error batch_stopped: it was not started, since task 3 failed");
    assert_contains(&output.stderr, "2 cancelled, 1 completed, 2 failed");
    assert!(!stage.model_saw("never"));

    let tasks = [json!("@say done"), json!(stage.hold("go")), json!("later")];
    let mut sender = Running::start(&mut stage.baton(&["run", "--jobs", "1", "--batch", &list(&stage, &tasks)]));
    let batch = eventually("the batch is there", || {
        let newest = stage.json(&["runs"])["runs"][0].clone();
        (newest["name"] == "3" && newest["state"] == "queued").then(|| newest["batch_id"].as_str().unwrap().to_owned())
    });
    until_states(&stage, &batch, json!(["completed", "running", "queued"]));
    signal(sender.child.id(), "KILL");
    until("the sender has gone", || sender.has_ended());
    until_states(&stage, &batch, json!(["completed", "cancelled", "cancelled"]));

    for signal_name in ["TERM", "KILL"] {
        let batch = send_batch(&stage, &["--jobs", "1"], &tasks);
        until_states(&stage, &batch, json!(["completed", "running", "queued"]));
        stage.restart(signal_name);
        stage.baton(&["wait", &batch]).finish().exits(4);
        stage.run(&[], "a new Harness starts none of them");
        assert_eq!(states(&stage, &batch), json!(["completed", "interrupted", "interrupted"]), "{signal_name}");
    }
    assert!(!stage.model_saw("later"));
}

#[test]
fn a_list_is_read_as_people_save_it_and_a_bad_task_is_named_before_any_starts() {
    let stage = Stage::with_engine();
    let refused = |text: &str, code: &str| {
        stage.write("tasks", text);
        stage.refused(&["send", "--batch", "tasks"], 2, code)
    };
    for (text, code, words) in [
        ("fine\n\n{\"message\": \"torn\n", "usage", "line 3 of tasks opens with {"),
        ("fine\r\n{\"mesage\": \"x\"}\r\n", "usage", "line 2 of tasks: a task has no argument \"mesage\""),
        ("[\n \"fine\",\n {\"message\": \" \"}\n]", "usage", "task 2, on line 3 of tasks: the message is blank"),
        ("[\n \"fine\",\n 3]", "usage", "task 2, on line 3 of tasks: give a task as"),
        ("[\"fine\",\n {", "usage", "line 2 of tasks is not valid JSON"),
        ("fine\n{\"message\": \"x\", \"worktree\": true}", "usage", "line 2 of tasks: "),
        ("fine\n{\"message\": \"x\", \"model\": \"none\"}", "unknown_model", "line 2 of tasks: "),
        ("```json\n[\n \"fine\"\n]\n```", "usage", "line 1 of tasks is no task"),
        ("Plan:\n[\n \"fine\"\n]", "usage", "line 2 of tasks is no task"),
        ("\n# nothing\n", "usage", "no task"),
        (&"task\n".repeat(257), "too_large", "256"),
    ] {
        assert_contains(refused(text, code), words);
    }
    assert_eq!(stage.json(&["runs"])["runs"], json!([]));

    for text in [
        "\u{feff}[docs] one\r\n\r\n# later\r\n  {\"message\": \"#2 two\"}\r\n",
        "\"[docs] one\"\r#2 two",
        "\u{feff}// the plan\r\n[\r\n  \"[docs] one\", // first\r\n  {\"message\": \"#2 two\"},\r\n]\r\n",
    ] {
        let mut sender = Running::start(&mut stage.baton(&["run", "--json", "--batch", "-"]));
        sender.write(text);
        let replies = pluck(&sender.finish().exits(0).json()["runs"], "reply");
        assert_eq!(replies, json!(["echo: [docs] one", "echo: #2 two"]), "{text}");
    }
}

#[test]
fn over_mcp_each_task_meets_the_ceiling_and_one_request_wakes_the_caller_while_the_others_go_on() {
    let stage = Stage::with_engine();
    let mut mcp = Mcp::new(&stage);
    let bold = json!({"tasks": ["fine", {"message": "x", "permission": "danger-full-access"}]});
    assert_contains(mcp.refused("dsh_task", bold, "permission_ceiling"), "task 2: ");

    let tasks =
        json!([{"name": "asker", "message": script::question() + "@say asked"}, stage.hold("go") + "@say free"]);
    let woken = mcp.call("dsh_task", json!({"tasks": tasks.to_string(), "max_parallel": "2"}));
    assert_contains(&woken.text, "Which colour?");
    let batch = woken.field("batch_id");
    assert!(woken.field("wait_command").ends_with(batch), "{}", woken.text);
    stage.open("go");
    until_states(&stage, batch, json!(["needs_input", "completed"]));
    let asker = stage.json(&["status", batch])["runs"][0]["run_id"].clone();
    assert_contains(mcp.call("dsh_status", json!({"run_id": batch})).text, "completed | 0 files | free");
    mcp.ok("dsh_answer", json!({"run_id": asker, "answers": ["Red", "because"]}));
    let ended = mcp.call("dsh_wait", json!({"run_id": batch}));
    assert!(ended.text.starts_with(&format!("asker | {} | completed", asker.as_str().unwrap())), "{}", ended.text);

    let sent = mcp.ok("dsh_send", json!({"cwd": stage.project, "tasks": [stage.hold("never")]}));
    assert_eq!(mcp.ok("dsh_cancel", json!({"run_id": sent["batch_id"]}))["cancelled"].as_array().unwrap().len(), 1);
}

#[test]
fn a_terminal_has_a_bar_and_asks_for_each_approval_in_turn() {
    let stage = Stage::with_engine();
    let tasks =
        ["a", "b"].map(|name| json!({"name": name, "message": escalate(&format!("touch ../{name}")) + "@say ok"}));
    let mut terminal = on_terminal(&stage, &["run", "--batch", &list(&stage, &tasks)]);
    until("both ask", || pluck(&stage.json(&["runs"])["runs"], "state") == json!(["needs_input", "needs_input"]));
    for asked in [1, 2] {
        until("it asks", || terminal.stdout().matches("Allow it once?").count() == asked);
        terminal.write("y\n");
    }
    until("it ends", || terminal.has_ended());
    assert!(stage.root.join("a").exists() && stage.root.join("b").exists());
    assert_contains(terminal.stdout(), "] 0 of 2 ended");
}

/// The whole job, as a person asks for it.
#[test]
fn claude_code_hands_over_thirty_tasks_in_one_call_and_is_woken_once() {
    let mut stage = Stage::with_engine();
    stage.sh("git init -q; echo base > base.txt; git add .; git commit -qm base");
    let requests = stage.with_claude_code();
    stage.set("TERM", "xterm-256color").json(&["setup"]);
    let task = |number| {
        let report = "I added the file as asked, ran the check, and found nothing else that needed a change there.";
        let message = stage.hold("go") + &write(&format!("part-{number}.txt"), "done\n") + "@say " + report;
        json!({"name": format!("add-the-part-numbered-{number}"), "message": message})
    };
    let arguments =
        json!({"tasks": (1..=30).map(task).collect::<Vec<_>>(), "check": "test -e base.txt", "merge": true});
    let prompt = format!("Delegate.\n@tool mcp__dsh-baton__dsh_task {arguments}\n@say Idle");
    let terminal = ["python3", "-c", include_str!("../support/terminal.py")];
    let mut claude = Running::start(stage.claude(&terminal).args([&prompt, "--allowedTools", "mcp__dsh-baton"]));
    until("its turn is over, with the batch in the background", || stage.claude_turns() == 1);
    stage.open("go");
    let batch = stage.json(&["runs"])["runs"][0]["batch_id"].as_str().unwrap().to_owned();
    for run in stage.json(&["status", &batch])["runs"].as_array().unwrap() {
        stage.json(&["wait", run["run_id"].as_str().unwrap()]);
    }
    until("the result has started a turn, which is over", || stage.claude_turns() == 2);
    claude.finish();
    let last = requests.lock().unwrap().iter().rfind(|sent| sent.to_string().contains("30 merged")).unwrap().clone();
    let heard = last["messages"].as_array().unwrap().iter().filter(|message| message["role"] != "assistant");
    assert_eq!(heard.filter(|message| message.to_string().contains("batch_id: ")).count(), 1);

    let mut mcp = Mcp::new(&stage);
    let result = mcp.call("dsh_wait", json!({"run_id": batch})).text;
    assert!(result.len() < 6000, "{} bytes:\n{result}", result.len());
    assert_eq!(result.matches("| completed | check passed | 1 file +1 -0 | merged | I added").count(), 30, "{result}");
    assert_eq!(mcp.call("dsh_diff", json!({"run_id": batch})).text.matches("\n+done").count(), 30);
    assert_eq!(stage.sh("git status --short").lines().count(), 30);
}

#[test]
fn the_same_task_goes_three_ways_and_the_best_is_kept() {
    let stage = Stage::with_engine();
    stage.sh("git init -q; echo 0 > answer; git add .; git commit -qm base");
    let way =
        |name: &str, value: u8| json!({"name": name, "message": bash(&format!("echo {value} > answer")) + "@say done"});
    let options = ["--worktree", "--check", "test $(cat answer) -gt 1", "--check-attempts", "1"];
    let batch = send_batch(&stage, &options, &[way("quick", 1), way("careful", 2), way("bold", 3)]);
    let output = stage.baton(&["wait", &batch]).finish().exits(1);
    assert_contains(&output.stderr, "task quick: error check_failed");
    let careful = output.stdout.lines().nth(1).unwrap().split('\t').collect::<Vec<_>>();
    assert_eq!(careful[2..6], ["completed", "check passed", "1 file +1 -1", "not merged"]);
    stage.json(&["merge", careful[1]]);
    stage.json(&["merge", "--discard", &batch]);
    assert_eq!(stage.read("answer"), "2\n");
    assert_eq!(pluck(&stage.json(&["status", &batch])["runs"], "outcome"), json!(["discarded", "merged", "discarded"]));
}
