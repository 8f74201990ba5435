//! What earlier versions stored, and records that are damaged, too new, or old enough to go.
//!
//! In `tests/fixtures`, version 0.4.0 wrote `format-1`, and 0.5.0 wrote `0.5.0.tar.gz`. Both have `@HOME@` in place of
//! the user's home. Never change them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::mcp::{Mcp, Said};
use crate::support::{Succeed, World, assert_contains, repository, until};

const COMPLETED: &str = "hrun-zvyn3n9tktnm8qf1";
const FAILED: &str = "hrun-bjz387kv9m6tk8rp";
const LEFT_ASKING: &str = "hrun-5g4yyqqwtxe1fwrd";
const IN_WORKTREE: &str = "hrun-f7vw3g63b59xhjz8";
const TASK: &str = "hrun-k65hnez3f1q3gbe1-cf6hq95n";

fn world_with_format_1() -> World {
    let (world, fixture) = (World::new(), repository().join("tests/fixtures/format-1"));
    install_archive(&world, &fixture.join("worktree.tar.gz"));
    install(&world, &fixture, &world.baton_home());
    world
}

fn install_archive(world: &World, archive: &Path) {
    let unpacked = world.root.join("unpacked");
    world.write(unpacked.join("archive"), fs::read(archive).unwrap());
    world.command("tar").args(["-xzf", "archive"]).current_dir(&unpacked).succeed();
    install(world, &unpacked, &world.home);
}

fn install(world: &World, from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            install(world, &from, &to);
        } else if let Ok(text) = fs::read_to_string(&from) {
            world.write(to, text.replace("@HOME@", &world.home.to_str().unwrap().replace('\\', "/")));
        } else {
            fs::copy(from, to).unwrap();
        }
    }
}

fn states(world: &World) -> Vec<Value> {
    world.json(&["runs"])["runs"].as_array().unwrap().iter().map(|run| run["state"].clone()).collect()
}

#[test]
fn format_1_opens_whole_with_no_harness() {
    let mut world = world_with_format_1();
    world.set("DSH_BIN", "none");
    assert_eq!(states(&world), ["completed", "completed", "interrupted", "failed", "completed"]);

    let mut stored: Value =
        serde_json::from_str(&world.read(world.baton_home().join(format!("runs/{COMPLETED}.json")))).unwrap();
    stored.as_object_mut().unwrap().retain(|name, _| !["format", "host", "active_at"].contains(&name.as_str()));
    stored["elapsed_s"] = json!(1.0);
    assert_eq!(world.json(&["status", COMPLETED]), stored);
    assert_eq!(world.baton(&["wait", COMPLETED]).finish().exits(5).stdout, "完成 😀\n");
    assert_eq!(world.json(&["status", FAILED])["error"]["code"], "AUTH");
    assert!(world.json(&["status", LEFT_ASKING])["request"].is_null());
    assert_contains(world.baton(&["diff", COMPLETED]).succeed(), " one\n+two");
    assert_contains(world.baton(&["logs", COMPLETED]).succeed(), "> bash: echo two >> a.txt");
    assert_eq!(world.json(&["send", "--session", "session-stored", "--key", "first", "hi"])["run_id"], COMPLETED);

    let takes_tasks = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let task = Mcp::modern(&world, takes_tasks).request("tasks/get", json!({"taskId": TASK}));
    assert_eq!(Said::from(&task["result"]["result"]).json()["reply"], "later");
    world.json(&["merge", IN_WORKTREE]);
    assert_eq!(world.read(world.home.join("project/b.txt")), "from the worktree\n");
}

/// A batch of five: merged, failed in its worktree, discarded, with a typed result, and in the checkout itself.
#[test]
fn what_0_5_stored_opens_merges_and_is_undone_with_no_harness() {
    let mut world = World::new();
    install_archive(&world, &repository().join("tests/fixtures/0.5.0.tar.gz"));
    world.set("DSH_BIN", "none");
    world.project = world.home.join("project");
    let batch = world.json(&["runs"])["runs"][0]["batch_id"].as_str().unwrap().to_owned();
    let rows = world.baton(&["wait", &batch]).finish().exits(1).stdout;
    let rows: Vec<Vec<_>> = rows.lines().map(|row| row.split('\t').collect()).collect();
    let ids: Vec<_> = rows.iter().map(|row| row[1]).collect();
    assert_eq!(
        rows.iter().map(|row| row[2..].join("|")).collect::<Vec<_>>(),
        [
            "completed|check passed|1 file +1 -0|merged|完成 😀",
            "failed|check failed|2 files +1 -0|not merged|It works.",
            "completed|check passed|1 file +1 -0|discarded|Done.",
            r#"completed||0 files||{"ok":true}"#,
            "completed||1 file +1 -0||Done.",
        ]
    );
    assert_contains(world.baton(&["diff", ids[0]]).succeed(), "+merged");
    assert_contains(world.baton(&["merge", ids[1]]).finish().exits(1).stderr, "the last check");
    world.json(&["merge", "--force", ids[1]]);
    world.json(&["undo", ids[0], ids[2], ids[4]]);
    let revived = world.json(&["status", ids[2]])["worktree"]["path"].as_str().unwrap().to_owned();
    assert_eq!(world.read(Path::new(&revived).join(".env")), "K=1\n");
    world.json(&["merge", ids[2]]);
    assert_eq!(
        ["a.txt", "failed.txt", "discarded.txt"].map(|name| world.read(name)),
        ["one\n", "failed\n", "discarded\n"]
    );
    assert!(!world.project.join("merged.txt").exists());
}

#[test]
fn a_torn_or_future_record_is_named_and_hides_no_other() {
    let world = world_with_format_1();
    let record = |id: &str| world.baton_home().join(format!("runs/{id}.json"));
    world.write(record(COMPLETED), &world.read(record(COMPLETED))[..99]);
    world.write(record(FAILED), r#"{"format": 2, "state": {"all": "new"}}"#);
    let day = world.baton_home().join("days/2027-01-02");
    world.write(&day, world.read(&day).replacen('\n', "\n[\"hrun-torn\",\"/so\n", 3));
    assert_contains(world.baton(&["status", COMPLETED]).finish().exits(1).stderr, "damaged");
    assert_contains(world.baton(&["wait", FAILED]).finish().exits(1).stderr, "newer dsh-baton");
    assert_eq!(states(&world), ["completed", "completed", "interrupted"]);
    world.write(record(IN_WORKTREE), world.read(record(IN_WORKTREE)).replace("completed", "hibernating"));
    assert_contains(world.baton(&["status", IN_WORKTREE]).finish().exits(1).stderr, "newer version");
}

#[test]
fn runs_are_listed_in_order_across_days_and_blocks_of_the_index() {
    let world = world_with_format_1();
    let template = world.read(world.baton_home().join(format!("runs/{FAILED}.json")));
    let ids: Vec<_> = (0..600).map(|number| format!("hrun-{number}")).collect();
    for (day, ids) in ["2027-01-03", "2027-01-04"].iter().zip(ids.chunks(300)) {
        let lines: String = ids.iter().map(|id| format!("\n{}", json!([id, "é".repeat(60)]))).collect();
        world.write(world.baton_home().join("days").join(day), lines);
        ids.iter().for_each(|id| {
            drop(world.write(world.baton_home().join(format!("runs/{id}.json")), template.replace(FAILED, id)))
        });
    }
    let listed = world.baton(&["runs", "--limit", "600"]).succeed();
    assert_eq!(listed.lines().rev().map(|line| line.split('\t').next().unwrap()).collect::<Vec<_>>(), ids);
}

#[test]
fn after_thirty_days_a_run_is_pruned_unless_a_worktree_hangs_on_it_or_it_is_too_new_to_read() {
    prunes(|world| world.json(&["run", "hi"]));
    prunes(|world| world.set("DSH_BATON_BACKEND", "acp").json(&["run", "hi"]));
    prunes(|world| world.json(&["clean"]));
}

fn prunes(start: fn(&mut World) -> Value) {
    let mut world = world_with_format_1();
    let (days, runs) = (world.baton_home().join("days"), world.baton_home().join("runs"));
    fs::rename(days.join("2027-01-02"), days.join("2020-01-02")).unwrap();
    for file in fs::read_dir(&runs).unwrap().map(|entry| entry.unwrap().path()) {
        world.write(&file, world.read(&file).replace("_at\":179", "_at\":157"));
    }
    world.write(runs.join(format!("{FAILED}.json")), r#"{"format": 2}"#);
    let [old_key, new_key] = ["old", "new"].map(|name| world.write(world.baton_home().join("keys").join(name), ""));
    fs::File::options().write(true).open(&old_key).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let fresh = start(&mut world);
    until("what is old has been pruned", || !old_key.exists());
    assert!(new_key.exists() && states(&world).len() == 1 + usize::from(fresh["run_id"].is_string()));
    let mut left: Vec<_> =
        fs::read_dir(&runs).unwrap().map(|entry| entry.unwrap().path().file_stem().unwrap().to_owned()).collect();
    left.retain(|id| id.to_str() != fresh["run_id"].as_str());
    left.sort();
    assert_eq!(left, [FAILED, FAILED, IN_WORKTREE, IN_WORKTREE]);
}
