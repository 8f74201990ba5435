//! Approvals and questions.

use super::*;

const FORMS: &str = r#"{"elicitation": {"form": {}}}"#;

/// Sends a task over MCP that asks to create `name` outside its sandbox, and waits until it does ask.
fn send_escalation(stage: &Stage, mcp: &mut Mcp, name: &str) -> Sent {
    let run = Sent::from(
        &mcp.ok("dsh_send", json!({"message": escalate(&format!("touch ../{name}")), "cwd": stage.project})),
    );
    assert_eq!(mcp.ok("dsh_wait", json!({"run_id": run.id}))["state"], "needs_input");
    run
}

on_both_backends! {
    fn an_approval_ends_a_wait_once_and_is_granted_or_refused_from_the_shell(stage) {
        let run = stage.send_with(&["--attended"], &(escalate("touch ../first") + &escalate("touch ../second") + "@say over"));
        let needed = || stage.baton(&["wait", "--json", "--until-needed", &run.id]).finish().exits(6).json()["request"].clone();
        let first = needed();
        assert_eq!([&first["kind"], &first["tool"], &first["command"]], ["approval", "bash", "touch ../first"]);
        let again = stage.baton(&["wait", "--until-needed", "--timeout", "0.1", &run.id]).finish().exits(3);
        assert_contains(again.stderr, &format!("dsh-baton answer {}", run.id));
        stage.refused(&["answer", &run.id, "yes"], 2, "usage");
        stage.json(&["answer", &run.id, "--approve"]);

        assert_eq!(needed()["command"], "touch ../second");
        stage.refused(&["answer", &run.id, "--approve", "--request", first["id"].as_str().unwrap()], 1, "no_request");
        stage.json(&["answer", &run.id, "--deny"]);
        // Somebody was asked, so the exit code is 0.
        assert_eq!(stage.wait(&run, 0)["denied"], json!([{"tool": "bash", "command": "touch ../second"}]));
        assert!(stage.root.join("first").exists() && !stage.root.join("second").exists());
        stage.refused(&["answer", &run.id, "--deny"], 1, "no_request");

        let cancelled = stage.send_with(&["--attended"], &escalate("true").replacen('{', r#"{"workdir":"/usr","#, 1));
        assert_contains(&stage.reaches(&cancelled, "needs_input")["request"]["reason"], "to run in /usr");
        stage.json(&["cancel", &cancelled.id]);
        let cancelled = stage.wait(&cancelled, 4);
        assert!(cancelled["request"].is_null() && cancelled["denied"].is_null(), "{cancelled}");
    }

    fn a_model_may_answer_a_question_and_refuse_an_approval_but_not_grant_one(stage) {
        let mut mcp = Mcp::new(stage);
        let asked = mcp.call("dsh_task", json!({"task": script::question() + "@result", "cwd": stage.project}));
        assert_eq!((asked.field("state"), asked.is_error), ("needs_input", false));
        assert_contains(&asked.text, "Which colour?\nAnswer freely, or with one of these: Red | Blue");
        let id = asked.field("run_id");
        assert_contains(mcp.refused("dsh_answer", json!({"run_id": id, "answers": ["Red"]}), "usage"), "2 question");
        mcp.ok("dsh_answer", json!({"run_id": id, "answers": ["blue", "it is calm"]}));
        let reply = mcp.ok("dsh_wait", json!({"run_id": id}))["reply"].clone();
        assert!(reply.to_string().contains("Blue") && reply.to_string().contains("it is calm"), "{reply}");

        let run = send_escalation(stage, &mut mcp, "granted");
        assert_contains(mcp.refused("dsh_answer", json!({"run_id": run.id, "approve": true}), "needs_person"), "dsh-baton answer");
        mcp.refused("dsh_answer", json!({"run_id": run.id, "approve": true, "answers": ["yes"]}), "usage");
        mcp.refused("dsh_answer", json!({"run_id": run.id, "approve": true, "inputResponses": {}}), "usage");
        mcp.ok("dsh_answer", json!({"run_id": run.id, "approve": "false"}));
        assert_eq!(mcp.ok("dsh_wait", json!({"run_id": run.id}))["denied"][0]["command"], "touch ../granted");
        assert!(!stage.root.join("granted").exists());
    }

    fn a_sub_agents_refusal_is_listed_and_changes_the_exit_code(stage) {
        let done = stage.wait(&stage.send_with(&["--attended"], &subagent(&escalate("touch ../by-child"))), 5);
        assert_eq!(done["denied"], json!([{"tool": "bash", "command": "touch ../by-child", "unattended": true}]));
    }
}

#[test]
fn a_scripts_run_is_refused_at_once_and_the_next_run_is_not() {
    let stage = Stage::with_engine();
    let output = stage
        .baton(&["run", &(escalate("touch ../blocked") + &script::question() + "@say All done")])
        .finish()
        .exits(5);
    assert_eq!(output.stdout, "All done\n");
    assert_contains(
        output.stderr,
        "refused (nobody could be asked): bash `touch ../blocked`, ask_user_question `Which colour?`",
    );
    assert!(!stage.root.join("blocked").exists());

    let session = Sent::from(&stage.json(&["runs"])["runs"][0]).session;
    stage.reaches(&stage.send_with(&["--attended", "--session", &session], &escalate("true")), "needs_input");
}

#[test]
fn the_clients_dialog_decides_in_a_legacy_revision() {
    let stage = Stage::with_engine();
    let mut mcp = Mcp::legacy(&mut stage.baton(&["mcp"]), "codex-mcp-client", serde_json::from_str(FORMS).unwrap());
    let mut seen = 0;
    let mut answer_dialog = |mcp: &mut Mcp, run: &Sent, result: Value| {
        let call = mcp.begin_call("dsh_answer", json!({"run_id": run.id, "approve": true}));
        let dialog = eventually("the dialog opens", || {
            mcp.received().into_iter().filter(|message| message["method"] == "elicitation/create").nth(seen)
        });
        seen += 1;
        assert_contains(&dialog["params"]["message"], "touch ../");
        mcp.write(json!({"id": dialog["id"], "result": result}));
        mcp.said(call)
    };
    let granted = send_escalation(&stage, &mut mcp, "granted");
    assert!(answer_dialog(&mut mcp, &granted, json!({"action": "cancel"})).is_error);
    assert!(!answer_dialog(&mut mcp, &granted, json!({"action": "accept", "content": {"allow": true}})).is_error);
    let unfilled = send_escalation(&stage, &mut mcp, "unfilled");
    answer_dialog(&mut mcp, &unfilled, json!({"action": "accept", "content": {}}));
    stage.json(&["wait", &granted.id, &unfilled.id]);
    assert!(stage.root.join("granted").exists() && !stage.root.join("unfilled").exists());
}

#[test]
fn the_clients_dialog_decides_in_the_stateless_revision() {
    let stage = Stage::with_engine();
    let mut mcp = Mcp::modern(&stage, serde_json::from_str(FORMS).unwrap());
    let run = send_escalation(&stage, &mut mcp, "granted");
    let mut call = json!({"name": "dsh_answer", "arguments": {"run_id": run.id, "approve": true}});
    let allow = json!({"action": "accept", "content": {"allow": true}});
    call["inputResponses"] = json!({"an-earlier-request": allow});
    let asked = mcp.request("tools/call", call.clone())["result"].clone();
    assert_eq!((&asked["resultType"], &stage.status(&run)["state"]), (&json!("input_required"), &json!("needs_input")));

    let (key, dialog) = asked["inputRequests"].as_object().unwrap().iter().next().unwrap();
    assert_contains(&dialog["params"]["message"], "touch ../granted");
    (call["inputResponses"], call["requestState"]) = (json!({key: allow}), asked["requestState"].clone());
    assert!(!Said::from(&mcp.request("tools/call", call)["result"]).is_error);
    stage.wait(&run, 0);
    assert!(stage.root.join("granted").exists());
}

#[test]
fn run_asks_the_person_at_a_terminal() {
    let stage = Stage::with_engine();
    let mut terminal = on_terminal(&stage, &["run", &(escalate("touch ../granted") + &script::question() + "@result")]);
    for (cue, typed) in [("Allow it once?", "maybe\ny\n"), ("Which colour?", "red\n"), ("Why?", "it is warm\n")] {
        until(cue, || {
            terminal.stdout().contains(cue) && terminal.stdout().rsplit(cue).next().unwrap().contains(['>', ']'])
        });
        terminal.write(typed);
    }
    until("the run ends", || terminal.has_ended());
    assert_contains(terminal.finish().exits(0).stdout, "Red");
    assert!(stage.root.join("granted").exists());
}
