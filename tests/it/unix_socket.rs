//! A Unix socket that refuses connections, or that somebody else listens at.

use std::fs::{self, File};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;

use crate::support::{Succeed, World, assert_contains};

/// Moves the engine's socket away, and listens in its place until the result is dropped. The function undoes it.
fn displace(world: &World) -> (UnixListener, impl FnOnce()) {
    let socket = PathBuf::from(world.cards()[0]["socket"].as_str().unwrap());
    let aside = socket.with_extension("away");
    fs::rename(&socket, &aside).unwrap();
    (UnixListener::bind(&socket).unwrap(), move || fs::rename(aside, socket).unwrap())
}

#[test]
fn a_refusal_is_retried_while_the_card_is_locked() {
    let world = World::new();
    let id = world.hold_a_run();
    let name = format!("hosts/{}.json", world.cards()[0]["id"].as_str().unwrap());
    let card = File::open(world.baton_home().join(name)).unwrap();
    assert_eq!(card.try_lock().is_err(), cfg!(target_os = "macos"), "an engine locks its card on macOS alone");

    let (listener, restore) = displace(&world);
    drop(listener);
    world.baton(&["wait", "--timeout", "0", &id]).finish().exits(3);
    restore();
    assert_eq!(world.json(&["status", &id])["state"], "running");
}

fn with_long_home() -> World {
    let mut world = World::new();
    world.set("DSH_BATON_HOME", world.home.join("long".repeat(30)));
    world
}

#[test]
#[cfg(target_os = "macos")]
fn a_long_home_gets_a_short_socket_whose_server_is_checked() {
    let world = with_long_home();
    let id = world.hold_a_run();
    let (_listener, restore) = displace(&world);
    assert_contains(world.baton(&["status", &id]).finish().exits(7).stderr, "another process has taken its place");
    restore();
    assert_eq!(world.json(&["status", &id])["state"], "running");
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_home_keeps_its_socket_where_no_task_can_delete_it() {
    for backend in ["headless", "acp"] {
        let mut world = with_long_home();
        let id = world.set("DSH_BATON_BACKEND", backend).hold_a_run();
        let socket = PathBuf::from(world.cards()[0]["socket"].as_str().unwrap());
        assert!(socket.starts_with(world.baton_home()) && socket.exists(), "{socket:?}");

        let mut sandboxed = world.command("bwrap");
        sandboxed.args(["--ro-bind", "/", "/", "--unshare-pid", env!("CARGO_BIN_EXE_dsh-baton"), "status", &id]);
        assert_contains(sandboxed.succeed(), "running");
        world.json(&["stop", "--force"]);
        assert!(!socket.exists());
    }
}
