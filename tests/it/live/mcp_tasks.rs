//! The tasks extension.

use super::*;

fn client(stage: &Stage) -> Mcp {
    Mcp::modern(stage, json!({"extensions": {"io.modelcontextprotocol/tasks": {}}, "elicitation": {"form": {}}}))
}

fn start(mcp: &mut Mcp, tool: &str, arguments: Value) -> Value {
    let created = mcp.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].clone();
    assert_eq!([&created["resultType"], &created["status"]], ["task", "working"], "{created}");
    json!({"taskId": created["taskId"]})
}

fn reaches(mcp: &mut Mcp, task: &Value, status: &str) -> Value {
    eventually(status, || {
        Some(mcp.request("tasks/get", task.clone())["result"].clone()).filter(|now| now["status"] == status)
    })
}

#[test]
fn a_task_outlives_its_server_and_only_a_client_that_declares_tasks_gets_one() {
    let stage = Stage::with_engine();
    let task = start(&mut client(&stage), "dsh_task", json!({"task": stage.hold("go") + "@say later"}));
    let run = Sent::from(&stage.json(&["runs"])["runs"][0]);
    assert_eq!(
        Mcp::modern(&stage, json!({})).ok("dsh_wait", json!({"run_id": run.id, "timeout_s": 0.1}))["timed_out"],
        true
    );
    assert_eq!(Mcp::new(&stage).request("tasks/get", task.clone())["error"]["code"], -32601);
    for method in ["tasks/get", "tasks/cancel"] {
        assert_eq!(Mcp::modern(&stage, json!({})).request(method, task.clone())["error"]["code"], -32021);
    }

    let mut successor = client(&stage);
    let wait = start(&mut successor, "dsh_wait", json!({"run_ids": [run.id]}));
    reaches(&mut successor, &task, "working");
    stage.open("go");
    let done = reaches(&mut successor, &task, "completed");
    assert!(Said::from(&done["result"]).text.starts_with("later\n"));
    assert_eq!(reaches(&mut client(&stage), &task, "completed"), done);
    assert_eq!(Said::from(&reaches(&mut successor, &wait, "completed")["result"]).json()["runs"][0]["reply"], "later");
    assert_eq!(
        successor.ok("dsh_wait", json!({"run_id": run.id}))["reply"],
        "later",
        "a wait that is over needs no task"
    );
    for unknown in ["hrun-none", "../runs/x"] {
        assert_eq!(successor.request("tasks/get", json!({"taskId": unknown}))["error"]["code"], -32602);
    }
}

#[test]
fn an_approval_goes_to_the_users_dialog_and_a_question_wakes_the_model() {
    let stage = Stage::with_engine();
    let mut mcp = client(&stage);
    let task = start(
        &mut mcp,
        "dsh_task",
        json!({"task": stage.hold("go") + &escalate("touch ../granted") + &script::question()}),
    );
    stage.open("go");
    let asked = reaches(&mut mcp, &task, "input_required");
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    mcp.request(
        "tasks/update",
        json!({"taskId": task["taskId"], "inputResponses": {key: {"action": "accept", "content": {"allow": true}}}}),
    );
    let woken = Said::from(&reaches(&mut mcp, &task, "completed")["result"]);
    assert!(
        woken.field("state") == "needs_input"
            && woken.text.contains("Which colour?")
            && stage.root.join("granted").exists()
    );
}

#[test]
fn stopping_a_task_cancels_its_run_but_stopping_a_wait_does_not() {
    let stage = Stage::with_engine();
    let mut mcp = client(&stage);
    let task = start(&mut mcp, "dsh_task", json!({"task": stage.hold("never")}));
    let run = Sent::from(&stage.json(&["runs"])["runs"][0]);
    let wait = start(&mut mcp, "dsh_wait", json!({"run_id": run.id}));
    for (stopped, state) in [(wait, "running"), (task, "cancelled")] {
        mcp.request("tasks/cancel", stopped.clone());
        reaches(&mut mcp, &stopped, "cancelled");
        assert_eq!(stage.status(&run)["state"], state);
    }
}
