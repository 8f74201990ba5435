//! An engine that is alive but does not answer, on every system.

use std::io::{ErrorKind, Read};
use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{PATIENCE, Succeed, World, until};

#[test]
fn it_is_not_taken_for_gone_and_a_forced_stop_ends_its_tree_alone() {
    let bystander = World::new();
    let spared = bystander.hold_a_run();

    let (mut world, listener) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let plugin = world.write("hang.mjs", include_str!("support/hang.mjs"));
    let patch = world.write("hang.yml", json!([{"insert": [{"id": "hang", "name": plugin}]}]).to_string());
    let (python, folder) = (Path::new(&world.env["DSH_BIN"]).with_file_name("python"), world.project.clone());
    world.set("DSH_BATON_PATCHES", patch).set("HANG_FOLDER", folder).set("HANG_PYTHON", python);
    world.set("HANG_PORT", listener.local_addr().unwrap().port().to_string());
    let id = world.hold_a_run();
    let (mut command, _) = listener.accept().unwrap();
    world.write("hang", "");
    until("the engine hangs", || world.project.join("hung").exists());

    // More connections than any system's backlog holds.
    let started = Instant::now();
    for _ in 0..5 {
        world.baton(&["wait", "--timeout", "0"]).args([&id; 256]).finish().exits(3);
    }
    assert!(started.elapsed() < Duration::from_secs(60), "a wait outlasted its timeout");

    assert_eq!(world.json(&["stop", "--force"])["stopped"].as_array().unwrap().len(), 1);
    command.set_read_timeout(Some(PATIENCE)).unwrap();
    let end = command.read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(end, Ok(0) | Err(ErrorKind::ConnectionReset)), "the engine's command lives on: {end:?}");
    assert_eq!(world.cards().len(), 0);
    assert_eq!(world.json(&["status", &id])["state"], "interrupted");
    assert_eq!(bystander.json(&["status", &spared])["state"], "running");
}
