//! The life of a run: every state, on both backends.

use super::*;

on_both_backends! {
    fn a_task_works_in_its_folder_and_a_follow_up_remembers_it(stage) {
        let output = stage.baton(&["run", &(script::write("note.txt", "hi\n") + "@say written")]).finish().exits(0);
        assert_eq!((&*output.stdout, &*stage.read("note.txt")), ("written\n", "hi\n"));

        let first = &stage.json(&["runs"])["runs"][0];
        assert_eq!((&first["backend"], &first["cwd"]), (&json!(stage.backend), &json!(stage.project)));
        assert_eq!(first["usage"], json!({"input_tokens": 200, "output_tokens": 20}));
        let second = stage.run(&["--session", &Sent::from(first).session], "and again");
        assert_eq!((&second["reply"], &second["session_id"]), (&json!("echo: and again"), &first["session_id"]));
        assert_contains(&stage.requests().last().unwrap()["messages"], "note.txt");
    }

    fn follow_ups_take_turns_and_a_steer_shares_one(stage) {
        let first = stage.send(&(stage.hold("first") + "@say one"));
        let [second, third] = ["@say two", "@say three"].map(|message| stage.send_to(&first, message));
        until("the model is at work", || stage.model_saw("@say one"));
        let steer = stage.send_with(&["--session", &first.session, "--mode", "steer"], "@say steered");
        assert_eq!([&first, &second].map(|run| stage.status(run)["state"].clone()), ["running", "queued"]);
        assert_eq!(pluck(&stage.json(&["activity", &first.session])["queued"], "run_id"), json!([steer.id, second.id, third.id]));

        stage.open("first");
        let replies = stage.baton(&["wait", &first.id, &second.id, &third.id, &steer.id]).succeed();
        assert_eq!(replies, "steered\ntwo\nthree\nsteered");
    }

    fn a_person_can_interject_and_edit_or_delete_what_is_queued(stage) {
        stage.seat_person();
        let first = stage.send(&stage.hold("first"));
        let [deleted, edited] = ["@say deleted", "@say original"].map(|message| stage.send_to(&first, message));
        until("the model is at work", || stage.model_saw("first.gate"));
        stage.person(json!(["queue", first.session, deleted.id, "remove"]));
        stage.person(json!(["queue", first.session, edited.id, "edit", "@say edited"]));
        stage.person(json!(["type", first.session, "steer", "@say interjected"]));
        stage.person(json!(["type", first.session, "queue", "@say their own turn"]));
        assert_eq!(stage.wait(&deleted, 4)["error"]["code"], "removed");

        let last = stage.send_to(&first, "@say last");
        stage.open("first");
        let first = stage.wait(&first, 0);
        assert_eq!((&first["reply"], &first["human_interjections"]), (&json!("interjected"), &json!(1)));
        assert_eq!(stage.wait(&edited, 0)["reply"], "edited");
        let last = stage.wait(&last, 0);
        assert_eq!((&last["reply"], &last["human_interjections"]), (&json!("last"), &Value::Null));
        assert!(stage.model_saw("their own turn") && !stage.model_saw("@say deleted"));
    }

    fn overlapping_runs_each_get_the_reply_that_their_own_work_wakes(stage) {
        let with_child = stage.send(&(subagent(&(stage.hold("child") + "@say from the child")) + "@say delegated"));
        let waiting = stage.reaches(&with_child, "waiting");
        assert_eq!((&waiting["reply"], &waiting["waiting_on"]), (&json!("delegated"), &json!(["subagent: helper"])));
        let job = format!("{}; touch by-job", shell_until(&stage.gate("job")));
        let with_job = stage.send_to(&with_child, &(background(&job) + "@say started"));
        stage.reaches(&with_job, "waiting");
        assert_eq!(stage.run(&["--session", &with_child.session], "@say quick")["reply"], "quick");
        let activity = stage.json(&["activity", &with_child.session]);
        assert_eq!((pluck(&activity["subagents"], "label"), pluck(&activity["jobs"], "label")), (json!(["helper"]), json!([job])));

        stage.open("job");
        let done = stage.wait(&with_job, 0);
        assert!(stage.project.join("by-job").exists());
        assert_contains(&done["reply"], "echo: background job");
        assert_eq!(done["commands"], json!([{"command": job, "exit": 0}]));
        assert_eq!(stage.status(&with_child)["state"], "waiting");

        stage.open("child");
        let done = stage.wait(&with_child, 0);
        assert_eq!(done["reply"], "delegated\n\necho: from the child");
        // Two requests in its first turn, the child's one, and one in the turn that the child woke.
        assert_eq!(done["usage"]["input_tokens"], 400);
    }

    fn a_goal_holds_its_run_until_the_last_round(stage) {
        let goal = script::tool("create_goal", json!({"objective": "polish", "max_goal_rounds": 2}));
        assert_contains(&stage.run(&[], &(goal + "@say goal set"))["reply"], "Round: 2/2");
    }

    fn a_server_holds_its_run_only_so_long_and_then_lives_on(stage) {
        stage.set("DSH_BATON_JOBS_S", "0.2");
        let done = stage.run(&[], &(background("sleep 600") + "@say serving"));
        assert_eq!((&done["reply"], &done["jobs_left"]), (&json!("serving"), &json!(["sleep 600"])));
        let session = Sent::from(&done).session;
        assert_eq!(pluck(&stage.json(&["activity", &session])["jobs"], "label"), json!(["sleep 600"]));
        stage.json(&["cancel", "--session", &session]);
        assert_eq!(stage.json(&["activity", &session])["jobs"], json!([]));
    }

    fn a_model_failure_is_no_answer_and_parks_the_queue(stage) {
        let failing = stage.send(&(stage.hold("fail") + "@fail 401"));
        let behind = stage.send_to(&failing, "@say behind");
        stage.open("fail");
        let output = stage.baton(&["wait", &failing.id]).finish().exits(1);
        assert_eq!(output.stdout, "");
        assert_contains(output.stderr, "error AUTH");
        let parked = stage.wait(&behind, 6);
        assert_eq!((&parked["state"], &parked["parked"]), (&json!("queued"), &json!(true)));

        assert_eq!(stage.run(&["--session", &failing.session], "@say next")["reply"], "next");
        assert_eq!(stage.wait(&behind, 0)["reply"], "behind");
    }

    fn cancel_stops_the_whole_tree_and_says_what_stays_queued(stage) {
        let late = |name: &str| format!("touch {name}-began; {}; touch late", shell_until(&stage.gate("late")));
        let tree = stage.send(&(background(&late("job")) + &subagent(&bash(&late("child"))) + &bash(&late("turn"))));
        let [queued, removed] = ["@say queued", "@say removed"].map(|message| stage.send_to(&tree, message));
        until("all are at work", || ["job", "child", "turn"].iter().all(|name| stage.project.join(format!("{name}-began")).exists()));

        assert_eq!(stage.json(&["cancel", &removed.id])["cancelled"], json!([removed.id]));
        assert_eq!(stage.status(&tree)["state"], "running");
        let result = stage.json(&["cancel", &tree.id]);
        assert_eq!((&result["state"], pluck(&result["queued"], "run_id")), (&json!("cancelled"), json!([queued.id])));
        stage.wait(&tree, 4);
        stage.wait(&queued, 6);

        stage.open("late");
        let again = stage.run(&["--session", &tree.session], &(bash("sleep 0.3") + &subagent("@say works again")));
        assert!(again["reply"].as_str().unwrap().ends_with("echo: works again"), "{again}");
        assert_eq!(stage.wait(&queued, 0)["reply"], "queued");
        assert!(!stage.project.join("late").exists() && !stage.model_saw("@say removed"));

        let bystander = stage.send_to(&tree, &(stage.hold("bystander") + "@say untouched"));
        assert_eq!(stage.json(&["cancel", &tree.id])["cancelled"], json!([]));
        stage.open("bystander");
        assert_eq!(stage.wait(&bystander, 0)["reply"], "untouched");
    }

    fn killing_run_cancels_but_killing_wait_does_not(stage) {
        let mut run = Running::start(&mut stage.baton(&["run", &stage.hold("never")]));
        until("the run is under way", || run.stderr().contains("running"));
        run.child.kill().unwrap();
        let tethered = Sent::from(&stage.json(&["runs"])["runs"][0]);
        assert_eq!(stage.wait(&tethered, 4)["error"]["code"], "sender_left");

        let free = stage.send(&(stage.hold("free") + "@say survived"));
        let waiter = Running::start(&mut stage.baton(&["wait", &free.id]));
        until("the wait is under way", || waiter.stderr().contains("running"));
        drop(waiter);
        let timed_out = stage.baton(&["wait", "--json", "--timeout", "0.1", &free.id]).finish().exits(3).json();
        assert_eq!(timed_out, json!({"run_id": free.id, "session_id": free.session, "state": "running", "timed_out": true}));
        stage.open("free");
        assert_eq!([stage.wait(&free, 0)["reply"].clone(), stage.wait(&free, 0)["reply"].clone()], ["survived", "survived"]);
    }

    fn a_dead_harness_interrupts_its_runs_for_good_and_frees_the_session(stage) {
        let earlier = Sent::from(&stage.run(&[], "@say kept"));
        for signal in ["KILL", "TERM"] {
            let running = stage.send_to(&earlier, &stage.hold("never"));
            let queued = stage.send_to(&earlier, "@say must never start");
            let mut waiter = Running::start(&mut stage.baton(&["wait", "--json", &running.id, &queued.id]));
            until("the wait is under way", || waiter.stderr().contains("running"));
            stage.restart(signal);
            assert_eq!(pluck(&waiter.finish().exits(4).json()["runs"], "state"), json!(["interrupted", "interrupted"]), "{signal}");

            assert_eq!(stage.run(&["--session", &earlier.session], "@say back")["reply"], "back");
            assert_eq!(stage.status(&queued)["state"], "interrupted");
            // It had called no tool, so even after a kill it is known to have changed nothing.
            assert_eq!(stage.baton(&["diff", &running.id]).succeed(), "");
        }
        assert!(!stage.model_saw("must never start"));
        assert_eq!(stage.status(&earlier)["reply"], "kept");
    }

    fn one_wait_covers_many_runs(stage) {
        let runs = ["a", "b", "c"].map(|name| stage.send(&format!("{}@say {name}", stage.hold(name))));
        let ids = runs.each_ref().map(|run| run.id.as_str());
        stage.open("b");
        let any = stage.json(&[&["wait", "--any"], &ids[..]].concat());
        assert_eq!(pluck(&any["runs"], "state"), json!(["running", "completed", "running"]));
        assert_eq!(pluck(&any["runs"], "reply"), json!([null, "b", null]));

        let mut all = Running::start(&mut stage.baton(&["wait"]));
        all.write(format!("\u{feff}{}\r\n{}\n\n{}", ids[0], stage.status(&runs[1]), ids[2]));
        stage.open("c");
        stage.open("a");
        assert_eq!(all.finish().exits(0).stdout, "a\nb\nc\n");
        let piped = format!("'{0}' send '@say piped' | '{0}' wait", env!("CARGO_BIN_EXE_dsh-baton"));
        assert_eq!(stage.sh(&piped), "piped");
    }

    fn a_message_arrives_byte_for_byte_and_a_reply_comes_back_whole(stage) {
        for message in ["- fix the bug", "use --json in C:\\a\\b", "--json is \"broken\" $(here) %OS% 😀"] {
            assert_eq!(stage.baton(&["run", message]).succeed(), format!("echo: {message}"));
        }
        let long = format!("\u{feff}  {}\t", "第一行\r\n".repeat(20_000));
        let file = stage.write("task.md", &long);
        assert!(stage.json(&["run", "--file", file.to_str().unwrap()])["reply"] == format!("echo: {long}"));
        let from_stdin = Running::start(&mut stage.baton(&["run", "--json", "-"])).write(&long).finish();
        assert!(from_stdin.exits(0).json()["reply"] == format!("echo: {long}"));
        assert!(stage.baton(&["run", "@big 500000 😀"]).succeed() == "😀".repeat(500_000));
    }
}

#[test]
fn the_257th_unfinished_run_is_refused_and_one_wait_takes_256() {
    let stage = Stage::with_engine();
    let first = stage.send(&stage.hold("never"));
    let mut mcp = Mcp::new(&stage);
    let calls: Vec<_> =
        (1..256).map(|_| mcp.begin_call("dsh_send", json!({"message": "more", "session_id": first.session}))).collect();
    let mut ids: Vec<_> = calls.into_iter().map(|call| Sent::from(&mcp.said(call).json()).id).collect();
    assert_contains(stage.refused(&["send", "one too many"], 1, "too_many_runs"), "256");

    ids.push(first.id);
    let waited = mcp.ok("dsh_wait", json!({"run_ids": ids, "timeout_s": 0}));
    assert_eq!(pluck(&waited["runs"], "run_id"), json!(ids));
    ids.push(ids[0].clone());
    assert_contains(mcp.refused("dsh_wait", json!({"run_ids": ids}), "usage"), "256");
}
