//! A window that is there but does not answer.

use super::*;

#[test]
fn a_frozen_window_holds_up_only_its_own_sessions_and_nothing_is_sent_twice() {
    let stage = Stage::with_window();
    stage.sh("git init -q . && echo one > a.txt && git add . && git commit -qm first");
    let window = stage.card();
    let own = stage.send_with(&["--worktree"], "@say first");
    stage.wait(&own, 0);
    let unfinished = stage.send_to(&own, &stage.hold("own"));
    stage.reaches(&unfinished, "running");

    signal(&window["pid"], "STOP");
    let run = stage.run(&["--worktree"], &(bash("echo two >> a.txt") + "@say edited"));
    assert_eq!(run["backend"], "headless");
    let run = Sent::from(&run);
    assert_eq!(stage.run(&["--session", &run.session], "more")["reply"], "echo: more");
    assert_eq!(
        pluck(&stage.json(&["runs"])["runs"], "state"),
        json!(["completed", "completed", "running", "completed"])
    );
    stage.json(&["merge", &run.id]);
    assert_eq!(stage.read("a.txt"), "one\ntwo\n");
    assert_contains(stage.baton(&["doctor"]).finish().stdout, "it is suspended");
    // What it does hold is neither taken from it nor called idle.
    stage.refused(&["merge", &own.id], 1, "busy");
    assert_contains(stage.refused(&["send", "--session", &own.session, "never"], 7, "unavailable"), "`fg`");
    stage.refused(&["cancel", "--session", &own.session], 7, "unavailable");
    signal(&window["pid"], "CONT");

    // This time nothing but its silence shows it, so the request is in its socket when the sender gives up.
    stage.person(json!(["hang", stage.gate("window")]));
    assert_eq!(stage.run(&[], "just once")["backend"], "headless");
    stage.open("window");
    stage.open("own");
    stage.wait(&unfinished, 0);
    assert_eq!(stage.run(&[], "awake")["backend"], "host");
    let saw = |text| stage.requests().iter().filter(|request| request["messages"].to_string().contains(text)).count();
    assert_eq!((saw("just once"), saw("never\"")), (1, 0));
    assert_eq!(stage.json(&["sessions"])["sessions"].as_array().unwrap().len(), 4);
}
