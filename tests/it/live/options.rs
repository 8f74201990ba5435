//! The send options, and the ceiling on permissions.

use super::*;

fn last_request(stage: &Stage) -> Value {
    stage.requests().pop().unwrap()
}

on_both_backends! {
    fn model_effort_preset_and_permission_stay_with_their_session_alone(stage) {
        stage.seat_person();
        let options = ["--model", "deepseek-v4-pro", "--effort", "low", "--preset", "minimal", "--permission", "read-only", "--title", "Review"];
        let chosen = Sent::from(&stage.run(&options, "hi"));
        let before = last_request(stage);
        let plain = stage.run(&[], "hi");
        let default = last_request(stage);
        assert_eq!([&before["model"], &plain["model"], &plain["permission"]], ["deepseek-v4-pro", "deepseek-flash", "workspace-write"]);
        assert!(before["output_config"]["effort"] == "low" && before["tools"] != default["tools"]);
        assert_eq!(stage.person(json!(["defaultModel"]))["model"], "deepseek-flash");

        stage.restart("TERM");
        let after = stage.run(&["--session", &chosen.session], &(script::write("denied.txt", "x") + &bash("touch denied.sh")));
        assert_eq!((pluck(&after["commands"], "command"), pluck(&after["commands"], "exit")), (json!(["touch denied.sh"]), json!([1])));
        assert_eq!([&after["title"], &after["permission"]], ["Review", "read-only"]);
        assert!(["model", "output_config", "tools"].iter().all(|field| last_request(stage)[field] == before[field]));
        assert_eq!(fs::read_dir(&stage.project).unwrap().count(), 0, "a read-only session stays read-only");

        for (option, code, listed) in [("--model", "unknown_model", "deepseek-v4-pro"), ("--effort", "unknown_effort", "max"), ("--preset", "unknown_preset", "minimal")] {
            assert_contains(stage.refused(&["send", option, "wrong", "hi"], 2, code), listed);
        }
        stage.refused(&["send", "--session", &chosen.session, "--preset", "standard", "hi"], 2, "usage");
        assert_eq!(stage.json(&["sessions"])["sessions"].as_array().unwrap().len(), 2);
    }

    fn a_busy_session_keeps_its_permission_and_its_turn_keeps_its_model(stage) {
        let busy = stage.send_with(&["--permission", "read-only"], &(stage.hold("go") + &bash("true")));
        stage.refused(&["send", "--session", &busy.session, "--permission", "workspace-write", "hi"], 1, "busy");
        let next = stage.send_with(&["--session", &busy.session, "--permission", "read-only", "--model", "deepseek-v4-pro"], "hi");
        stage.open("go");
        stage.wait(&next, 0);
        assert_eq!(pluck(&json!(stage.requests()), "model"), json!(["deepseek-flash", "deepseek-flash", "deepseek-v4-pro"]));
        stage.run(&["--session", &busy.session, "--permission", "workspace-write"], &bash("touch allowed"));
        assert!(stage.project.join("allowed").exists());
    }

    fn a_deadline_cancels_and_a_key_makes_a_retry_safe(stage) {
        let late = stage.send_with(&["--deadline", "0.2"], &stage.hold("never"));
        assert_eq!(stage.wait(&late, 4)["error"]["code"], "deadline");

        let racers: Vec<_> = (0..4).map(|_| Running::start(&mut stage.baton(&["send", "--key", "part/1", "@say once"]))).collect();
        let ids: Vec<_> = racers.into_iter().map(|mut racer| racer.finish().exits(0).stdout).collect();
        let retried = stage.run(&["--key", "part/1"], "@say once");
        assert!(ids.iter().all(|id| retried["run_id"] == id.trim()), "{ids:?}");
        assert_eq!(stage.requests().iter().filter(|request| request["messages"].to_string().contains("@say once")).count(), 1);
        assert_ne!(stage.run(&["--key", "part/1", "--cwd", ".."], "another project")["run_id"], retried["run_id"]);
    }
}

#[test]
fn a_calling_model_cannot_exceed_the_ceiling() {
    let mut stage = Stage::with_engine();
    stage.set("DSH_PERMISSION_MODE", "danger-full-access");
    let unbound = stage.run(&[], "from the shell");
    assert_eq!(unbound["permission"], "danger-full-access");

    let mut mcp = Mcp::new(&stage);
    let capped = mcp.call("dsh_task", json!({"task": bash("touch ../outside inside")}));
    assert!(stage.project.join("inside").exists() && !stage.root.join("outside").exists());
    for arguments in [
        json!({"task": "hi", "permission": "danger-full-access"}),
        json!({"task": "hi", "session_id": unbound["session_id"]}),
        json!({"task": "hi", "session_id": capped.field("session_id"), "permission": "danger-full-access"}),
    ] {
        assert_contains(mcp.refused("dsh_task", arguments, "permission_ceiling"), "DSH_BATON_MAX_PERMISSION");
    }
    mcp.refused("dsh_task", json!({"task": "hi", "max_permission": "danger-full-access"}), "usage");
    mcp.refused("dsh_task", json!({"task": "hi", "cwd": stage.baton_home()}), "bad_folder");

    stage.set("DSH_BATON_MAX_PERMISSION", "read-only");
    assert_eq!(
        Mcp::new(&stage).ok("dsh_send", json!({"message": "hi", "cwd": stage.project}))["permission"],
        "read-only"
    );
}
