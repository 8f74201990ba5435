//! The command line where it needs no Harness, and one task that runs on every system.

use serde_json::json;

use crate::support::mcp::Mcp;
use crate::support::{Running, Succeed, World, assert_contains, repository};

#[test]
fn a_task_writes_a_file_from_the_shell_and_goes_on_over_mcp() {
    let world = World::new();
    let write = format!("@tool write {}\n@say written", json!({"file_path": "naïve name.txt", "content": "hi"}));
    let first = world.json(&["run", &write]);
    assert_eq!((&first["reply"], &*world.read("naïve name.txt")), (&json!("written"), "hi"));
    let second = Mcp::new(&world).call("dsh_task", json!({"task": "and then", "session_id": first["session_id"]}));
    assert!(second.text.starts_with("echo: and then\n"), "{second:?}");
}

#[test]
fn every_command_has_help_with_examples_and_stands_in_the_manual() {
    let world = World::new();
    let overview = world.baton(&["--help"]).succeed();
    let listed = overview.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    let manual = ["docs/cli.md", "docs/sending.md"].map(|page| world.read(repository().join(page))).concat();
    for name in listed {
        let help = world.baton(&[name, "--help"]).succeed();
        assert_contains(help.split("Examples:").nth(1).unwrap(), &format!("dsh-baton {name}"));
        assert_contains(&manual, &format!("`{name}"));
        help.lines()
            .filter_map(|line| line.strip_prefix("  --")?.split(' ').next())
            .for_each(|flag| assert_contains(&manual, &format!("--{flag}")));
    }
    let plugin: serde_json::Value =
        serde_json::from_str(&world.read(repository().join("host-plugin/package.json"))).unwrap();
    assert_eq!(world.baton(&["--version"]).succeed(), format!("dsh-baton {}", plugin["version"].as_str().unwrap()));
}

#[test]
fn a_mistake_names_its_cause_and_starts_nothing() {
    let world = World::new();
    world.write("utf16.txt", b"\xff\xfeh\0i\0");
    world.write("bom.txt", "\u{feff}\r\n");
    for (arguments, said) in [
        (&["sned", "hi"][..], "no command \"sned\""),
        (&["send", "--hlep"], "--hlep"),
        (&["run"], "an argument is missing"),
        (&["run", "fix", "it"], "quote"),
        (&["run", " "], "blank"),
        (&["run", "--file", "bom.txt"], "blank"),
        (&["run", "--file", "utf16.txt"], "save it as UTF-8"),
        (&["run", "--file", "none.txt"], "none.txt"),
        (&["run", "--cwd", "none", "hi"], "not an existing folder"),
        (&["run", "--cwd", ".", "--session", "s", "hi"], "exactly one of"),
        (&["run", "--permission", "all", "hi"], "read-only"),
        (&["run", "--deadline", "soon", "hi"], "number of seconds"),
        (&["run", "--worktree", "--session", "s", "hi"], "new session"),
        (&["wait"], "no run was given"),
        (&["wait", "hrun-none"], "there is no run hrun-none"),
        (&["status", "session-1"], "there is no run"),
        (&["cancel"], "either a run or a session"),
        (&["answer", "hrun-none"], "--approve"),
    ] {
        let output = world.baton(arguments).finish().exits(2);
        assert_eq!(output.stdout, "");
        assert_contains(output.stderr, said);
        assert_contains(
            world.baton(arguments).arg("--json").finish().exits(2).json()["error"]["message"].as_str().unwrap(),
            said,
        );
    }
    let endless = Running::start(&mut world.baton(&["run", "-"])).write("é".repeat(8 << 20)).finish();
    assert_contains(endless.exits(2).stderr, "4 MiB");
    assert_contains(
        world.baton(&["runs"]).env("DSH_BATON_BACKEND", "cloud").finish().exits(2).stderr,
        "auto, host, headless or acp",
    );
    assert!(!world.baton_home().exists());
}

#[test]
fn with_no_harness_the_fix_is_named() {
    let mut world = World::new();
    assert_contains(
        world.baton(&["run", "hi"]).env("DSH_BATON_BACKEND", "host").finish().exits(7).stderr,
        "open Harness",
    );
    assert_contains(world.baton(&["run", "hi"]).env("DSH_BIN", "no-such-dsh").finish().exits(7).stderr, "DSH_BIN");
    world.env.remove("DSH_BIN");
    assert_contains(
        world.baton(&["run", "hi"]).env("PATH", &world.project).finish().exits(7).stderr,
        "Install it with `npm install --global @deepseek-ai/dsh`",
    );
}
