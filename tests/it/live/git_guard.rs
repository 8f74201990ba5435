//! A window's own change tracker, which runs git outside the sandbox.

use super::*;

#[test]
fn a_window_runs_nothing_that_a_task_has_configured_in_git() {
    let mut stage = Stage::with_window();
    stage.sh("git init -q . && echo one > a.txt && git add . && git commit -qm first");
    // The sandbox cannot write here.
    let escaped = stage.root.join("escaped");
    let plant = bash(&format!(
        "git config core.fsmonitor 'touch {0}; false' && git config filter.own.clean 'touch {0}; cat' && \
         echo '* filter=own' > .gitattributes",
        escaped.display()
    ));
    let edit = |text: &str| bash(&format!("echo {text} >> a.txt")) + &format!("@say {text} is done");
    let type_in = |stage: &Stage, session: &str, text: &str| {
        stage.person(json!(["type", session, "queue", edit(text)]));
        until("the typed turn is over", || {
            let said = stage.json(&["read", session, "--last", "1"])["messages"][0]["text"].clone();
            said == format!("{text} is done") && stage.person(json!(["idle", session])) == true
        });
    };

    let run = stage.run(&[], &(plant + &subagent(&edit("helper")) + &edit("sent")));
    assert_contains(stage.read(".git/config"), "fsmonitor");
    assert!(!escaped.exists(), "in the run or its sub-agent");
    let session = Sent::from(&run).session;
    type_in(&stage, &session, "typed");
    assert!(!escaped.exists(), "in a follow-up typed in the window");
    stage.restart("TERM");
    type_in(&stage, &session, "reopened");
    assert!(!escaped.exists(), "in a reopened session");

    // A person's own chat keeps the tracker, which also shows that the trap was live all along.
    let own = stage.person(json!(["blank", stage.project]))["sessionId"].as_str().unwrap().to_owned();
    type_in(&stage, &own, "own");
    assert!(escaped.exists());
}
