//! `cargo install` gives a program that needs nothing else from the source.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::{Succeed, World, repository};

/// One test for both, since they share their build of the dependencies.
#[test]
fn an_archive_and_a_git_url_each_install_a_program_that_works_alone() {
    let cargo_home = offline_cargo_home();
    // Each run builds from a new path, and would otherwise leave one more copy.
    cargo(Command::new(env!("CARGO")).args(["clean", "--package", "dsh-baton"]));

    let world = World::new();
    cargo(Command::new(env!("CARGO")).args(["package", "--no-verify", "--allow-dirty", "--locked"]));
    let name = concat!("dsh-baton-", env!("CARGO_PKG_VERSION"));
    let archive = scratch().join("target/package").join(format!("{name}.crate"));
    // GNU tar would take a drive letter for the name of a host.
    fs::copy(archive, world.project.join("archive.tgz")).unwrap();
    world.command("tar").args(["-xzf", "archive.tgz"]).succeed();
    let source = world.project.join(name);
    install_and_use(&world, &cargo_home, &source, ["--path".as_ref(), source.as_ref()]);

    let world = World::new();
    let source = world.root.join("source.git");
    let git = |arguments: &[&str]| {
        let mut git = world.command("git");
        git.env("GIT_DIR", &source).args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        git.current_dir(repository()).env("GIT_WORK_TREE", repository()).args(arguments).succeed()
    };
    world.command("git").args(["init", "--bare"]).arg(&source).succeed();
    git(&["add", "--all"]);
    git(&["commit", "--message", "The working tree"]);
    let url = format!("file:///{}", source.to_str().unwrap().trim_start_matches('/').replace('\\', "/"));
    install_and_use(&world, &cargo_home, &source, ["--git".as_ref(), url.as_ref()]);
}

fn install_and_use(world: &World, cargo_home: &Path, source: &Path, from: [&OsStr; 2]) {
    let root = world.root.join("cargo");
    let mut install = Command::new(env!("CARGO"));
    cargo(
        install
            .env("CARGO_HOME", cargo_home)
            .env("CARGO_INCREMENTAL", "0")
            .args(["install", "--debug", "--locked", "--root"])
            .arg(&root)
            .args(from),
    );
    fs::remove_dir_all(source).unwrap();
    // Cargo keeps its own checkout of a git URL.
    let _ = fs::remove_dir_all(cargo_home.join("git"));

    world.command(root.join(format!("bin/dsh-baton{EXE_SUFFIX}"))).args(["setup", "--client", "cursor"]).succeed();
    fs::remove_dir_all(root).unwrap();
    assert_eq!(world.read_json(".cursor/mcp.json")["mcpServers"]["dsh-baton"]["command"], json!(world.installed()));
    assert_eq!(world.command(world.installed()).args(["run", "@say Installed"]).succeed(), "Installed");

    // Harness does not start if a file that the plugin's manifest names is missing.
    let manifest = world.read_json(world.installed_plugin().join("package.json"));
    for file in manifest["exports"].as_object().unwrap().values().chain([&manifest["dsh"]["bundle"]["patch"]]) {
        assert!(world.installed_plugin().join(file.as_str().unwrap()).is_file(), "{file} was not packed");
    }
}

/// A Cargo home with copies of the dependencies, so that installing leaves nothing in the developer's own.
fn offline_cargo_home() -> PathBuf {
    let home = scratch().join("cargo-home");
    let mut vendor = Command::new(env!("CARGO"));
    let config = cargo(vendor.args(["vendor", "--locked", "--respect-source-config"]).arg(home.join("vendor")));
    fs::write(home.join("config.toml"), config).unwrap();
    home
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("package")
}

/// Runs Cargo with no time limit, since a first build on a busy machine is slow.
fn cargo(command: &mut Command) -> Vec<u8> {
    let output = command.current_dir(repository()).env("CARGO_TARGET_DIR", scratch().join("target")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
