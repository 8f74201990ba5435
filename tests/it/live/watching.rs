//! Logs and progress.

use super::*;

on_both_backends! {
    fn a_log_is_followed_from_its_start_as_it_happens(stage) {
        let run = stage.send(&format!("@say looking\n{}@say halfway\n{}@say done", bash("echo found"), stage.hold("go")));
        let mut follower = Running::start(&mut stage.baton(&["logs", "--follow", &run.id]));
        until("the log shows the step that is streaming", || follower.stdout().ends_with("halfway\n"));
        assert_eq!(stage.json(&["status", "--tail", "2", &run.id])["recent"], json!(["bash: echo found", "halfway"]));
        stage.open("go");
        let whole = "[running]\nlooking\n> bash: echo found\n  found\nhalfway\ndone\n[completed]\n";
        assert_eq!(follower.finish().exits(0).stdout, whole);

        let lines = stage.baton(&["logs", "--json", &run.id]).succeed();
        let events: Value = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
        assert_eq!(pluck(&events, "type"), json!(["state", "text", "tool_call", "tool_result", "text", "text", "state"]));
    }
}

#[test]
fn a_terminal_gets_live_lines_and_tables_and_nothing_to_obey() {
    let mut stage = Stage::with_engine();
    stage.set("TERM", "xterm");
    let nasty = "\u{1b}]0;title\u{7}\u{9b}2J\r";
    let message = format!("{}@say <{nasty}>", bash(&format!("echo '{nasty}'")));
    let screen = |stage: &Stage, arguments: &[&str]| {
        let mut terminal = on_terminal(stage, arguments);
        until("the command ends", || terminal.has_ended());
        let screen = terminal.finish().exits(0).stdout;
        assert!(!screen.contains("\u{1b}]") && !screen.contains(['\u{7}', '\u{9b}']), "{screen:?}");
        screen
    };
    let live = screen(&stage, &["run", &message]);
    assert!(live.contains("\u{1b}[1F\u{1b}[J") && live.contains("\u{1b}[36m"), "{live:?}");
    let run = Sent::from(&stage.json(&["runs"])["runs"][0]);
    for arguments in
        [&["logs", &run.id][..], &["status", &run.id], &["status", "--json", &run.id], &["read", &run.session]]
    {
        assert_contains(screen(&stage, arguments), "title");
    }
    assert!(screen(&stage, &["runs"]).starts_with("RUN                    STATE      SENT"));
    stage.set("NO_COLOR", "1");
    assert!(!screen(&stage, &["run", "hi"]).contains("\u{1b}[3"));

    let piped = stage.baton(&["run", &message]).finish().exits(0);
    assert_eq!(piped.stdout, format!("<{nasty}>\n"), "a pipe gets the reply as it is");
    assert!(
        piped.stderr.contains("running: bash: echo") && !piped.stderr.contains(['\u{1b}', '\r']),
        "{:?}",
        piped.stderr
    );
}
