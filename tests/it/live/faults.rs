//! A home that cannot be written, and callers that do not read.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use super::*;

#[cfg(target_os = "linux")]
#[test]
fn a_full_home_refuses_new_work_and_loses_no_reply() {
    let mut stage = Stage::with_engine();
    fs::create_dir(stage.baton_home()).unwrap();
    let (home, script) = (stage.baton_home(), stage.hold("go") + "@big 100000");
    let gate = stage.gate("go");
    stage.set("BATON", env!("CARGO_BIN_EXE_dsh-baton")).set("SCRIPT", script).set("GATE", gate);
    let steps = r#"run=$("$BATON" send "$SCRIPT")
        cat /dev/zero > ~/.dsh-baton/filler
        "$BATON" send refused; echo "send: $?"
        touch "$GATE"
        "$BATON" wait "$run" | wc -c
        "$BATON" status --json "$run" | grep -c '"state":"completed"'
        rm ~/.dsh-baton/filler
        "$BATON" run '@say room again'
        "$BATON" stop >&2
        "$BATON" wait "$run" | wc -c"#;
    let mut small_disk = stage.command("bwrap");
    small_disk.args(["--dev-bind", "/", "/", "--size", "4000000", "--tmpfs"]).arg(home).args(["sh", "-c", steps]);
    let output = small_disk.finish();
    assert_eq!(output.stdout, "send: 1\n100001\n1\nroom again\n100001\n", "{}", output.stderr);
    assert_contains(output.stderr, "nothing was sent");
    assert!(!stage.model_saw("refused"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_home_can_be_read_and_waited_on_but_starts_nothing() {
    let stage = Stage::with_engine();
    let read_only = |arguments: &[&str]| {
        stage
            .command("bwrap")
            .args(["--ro-bind", "/", "/", "--unshare-pid", env!("CARGO_BIN_EXE_dsh-baton")])
            .args(arguments)
            .finish()
    };
    assert_contains(read_only(&["run", "hi"]).exits(7).stderr, "Read-only file system");
    let run = stage.send(&(stage.hold("go") + "@say readable"));
    assert_contains(read_only(&["run", "hi"]).exits(1).stderr, "nothing was sent");
    read_only(&["wait", "--timeout", "0", &run.id]).exits(3);
    stage.open("go");
    assert_eq!(read_only(&["wait", &run.id]).exits(0).stdout, "readable\n");
}

#[test]
fn callers_that_never_read_hold_up_nobody_else() {
    let stage = Stage::with_engine();
    let big = Sent::from(&stage.run(&[], "@big 2000000"));
    let mut deaf = UnixStream::connect(stage.socket()).unwrap();
    let request = format!("{}\n", json!({"method": "status", "params": {"run_id": big.id}}));
    deaf.write_all(request.repeat(100).as_bytes()).unwrap();

    let mut server = stage.baton(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for id in 0..50 {
        let call = json!({"id": id, "method": "tools/call", "params": {"name": "dsh_status", "arguments": {"run_id": big.id}}});
        writeln!(server.stdin.as_ref().unwrap(), "{call}").unwrap();
    }
    assert_eq!(stage.run(&[], "@say served")["reply"], "served");
    drop(server.stdin.take());
    until("the server has given up on its client", || server.try_wait().unwrap().is_some());
    let mut received = Vec::new();
    deaf.read_to_end(&mut received).unwrap();
    assert!(received.len() < 40 << 20, "Harness kept {} bytes for a caller that did not read", received.len());
}
