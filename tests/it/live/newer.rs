//! The main job on an imitation of Harness 0.2.2, and engines that must not start.

use super::*;
use crate::support::repository;

/// The imitation, with a default effort that differs from the model's own.
fn imitated() -> Stage {
    let mut stage = Stage::with_engine();
    let default = json!({"provider": "deepseek-official", "model": "deepseek-flash", "reasoningEffort": "low"});
    stage.write(
        stage.home.join(".dsh/cordis.patch.yml"),
        json!([{"id": "agent-default-model", "config": default}]).to_string(),
    );
    stage.set("DSH_BATON_PATCHES", repository().join("tests/support/newer-harness.yml"));
    stage
}

#[test]
fn the_main_job_works_in_an_engine() {
    let stage = imitated();
    main_job(&stage);
    let sessions = stage.json(&["sessions", "--query", "@tool write"]);
    assert!(sessions["sessions"][0].is_object(), "only a trimmed engine takes a title from the message: {sessions}");
}

#[test]
fn the_main_job_works_in_a_window() {
    let mut stage = imitated();
    stage.window = Some(stage.start_window_with(&[], &[&stage.env["DSH_BATON_PATCHES"]]));
    stage.backend = "host";
    main_job(&stage);
}

fn main_job(stage: &Stage) {
    let mut mcp = Mcp::new(stage);
    files_and_models(stage, &mut mcp);
    cancels(stage, &mut mcp);
    approvals(stage, &mut mcp);
    let mends = "@times 1 drop\n@say Done.\n@on The check\n".to_owned() + &bash("touch mended");
    assert_eq!(stage.run(&["--check", "test -e mended"], &mends)["check"]["attempts"], 2);

    fs::create_dir(stage.root.join("other")).unwrap();
    let enter = script::tool("enter_worktree", json!({"path": stage.root.join("other")}));
    let moved = stage.run(&[], &(enter + "@say moved"));
    assert_contains(&moved["changes"]["note"], "moved to");
    let there =
        stage.run(&["--session", &Sent::from(&moved).session], &(script::write("there.txt", "x") + "@say done"));
    assert_eq!(there["cwd"], json!(stage.root.join("other")));
    assert_eq!(pluck(&there["changes"]["files"], "path"), json!(["there.txt"]));
}

fn files_and_models(stage: &Stage, mcp: &mut Mcp) {
    let choice = || {
        let request = stage.requests().pop().unwrap();
        json!([request["model"], request["output_config"]["effort"]])
    };
    let first = stage.run(&[], &(script::write("a.txt", "one\n") + "@say written"));
    assert_eq!([&first["reply"], &first["backend"]], ["written", stage.backend]);
    assert_eq!((stage.read("a.txt"), choice()), ("one\n".into(), json!(["deepseek-flash", "low"])));

    let session = Sent::from(&first).session;
    let task =
        script::tool("apply_patch", json!({"delete": "a.txt"})) + &script::write("b.txt", "two\n") + "@say again";
    let second = mcp.call("dsh_task", json!({"task": task, "session_id": session}));
    let files = json!([{"path": "a.txt", "added": 0, "deleted": 1}, {"path": "b.txt", "added": 1, "deleted": 0}]);
    assert_eq!(stage.json(&["status", second.field("run_id")])["changes"]["files"], files);

    mcp.call("dsh_task", json!({"task": "hi", "session_id": session, "model": "deepseek-v4-pro", "effort": "max"}));
    assert_eq!(choice(), json!(["deepseek-v4-pro", "max"]));
    assert_eq!(stage.run(&["--session", &session, "--preset", "standard"], "hi")["model"], "deepseek-v4-pro");
    assert_eq!(choice(), json!(["deepseek-v4-pro", "max"]));
}

fn cancels(stage: &Stage, mcp: &mut Mcp) {
    let names = ["job", "child-job", "child", "idle-child-job", "turn"];
    let late = |name: &str| format!("touch {name}; {}; touch late", shell_until(&stage.gate("late")));
    let [job, child_job, child, idle_child_job, turn] = names.map(late);
    let children = subagent(&(background(&child_job) + &bash(&child))) + &subagent(&background(&idle_child_job));
    let tree = stage.send(&(background(&job) + &children + &bash(&turn)));
    until("all are at work", || names.iter().all(|name| stage.project.join(name).exists()));
    assert_eq!(mcp.ok("dsh_cancel", json!({"run_id": tree.id}))["state"], "cancelled");
    let activity = mcp.ok("dsh_session_activity", json!({"session_id": tree.session}));
    assert_eq!([&activity["subagents"], &activity["jobs"]], [&json!([]); 2]);

    stage.open("late");
    let again = stage.run(&["--session", &tree.session], &(bash("sleep 0.3") + &subagent("@say works again")));
    assert_contains(&again["reply"], "works again");
    assert!(!stage.project.join("late").exists());
    let held = stage.send_to(&tree, &stage.hold("never"));
    assert_eq!(stage.json(&["cancel", &held.id])["state"], "cancelled");
}

fn approvals(stage: &Stage, mcp: &mut Mcp) {
    let connect = script::tool("use_connector", json!({})) + "@result\n";
    let run = stage.send_with(&["--attended"], &(escalate("touch ../granted") + &connect));
    let needed = |run: &Sent| stage.baton(&["wait", "--json", "--until-needed", &run.id]).finish().exits(6).json();
    assert_eq!(needed(&run)["request"]["command"], "touch ../granted");
    stage.json(&["answer", &run.id, "--approve"]);
    let request = needed(&run)["request"].clone();
    assert_eq!([&request["kind"], &request["tool"]], ["approval", "Calendar"]);
    assert_contains(&request["reason"], "read your calendar? It can see every event.");
    mcp.refused("dsh_answer", json!({"run_id": run.id, "answers": ["Allow"]}), "usage");
    mcp.refused("dsh_answer", json!({"run_id": run.id, "approve": true}), "needs_person");
    stage.json(&["answer", &run.id, "--approve"]);
    assert_eq!(stage.wait(&run, 0)["reply"], "chose Allow");
    assert!(stage.root.join("granted").exists());

    let refused = stage.send_with(&["--attended"], &connect);
    needed(&refused);
    mcp.ok("dsh_answer", json!({"run_id": refused.id, "approve": false}));
    let refused = stage.wait(&refused, 0);
    assert_eq!([&refused["reply"], &refused["denied"][0]["tool"]], ["chose Deny", "Calendar"]);
    if stage.window.is_none() {
        assert_eq!(stage.wait(&stage.send(&connect), 5)["reply"], "chose Deny");
    }
}

#[test]
fn an_engine_does_not_start_with_a_port_or_schedules() {
    let mut stage = Stage::with_engine();
    let plugin = "export const apply = ctx => ['webServer', 'schedule'].forEach(name => ctx.provide(name, {}))";
    let row = json!({"id": "renamed", "name": stage.write(stage.root.join("renamed.mjs"), plugin)});
    let patch = stage.write(stage.root.join("renamed.yml"), json!([{"insert": [row]}]).to_string());
    stage.set("DSH_BATON_PATCHES", patch);
    let output = stage.baton(&["sessions"]).finish().exits(7);
    assert_contains(output.stderr, "it would serve a port and run schedules");
    assert!(stage.card()["fallback"].is_string(), "the only host is the one for ACP");
}
