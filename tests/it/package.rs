//! `cargo install` and `pip install` each give a program that needs nothing else from the source.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::{Succeed, World, repository};

/// Where a Python environment keeps its programs.
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// One test for all three, since they share their build of the dependencies.
#[test]
fn an_archive_a_git_url_and_a_wheel_each_install_a_program_that_works_alone() {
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
    let checkout = world.root.join("checkout");
    world.command("git").arg("clone").args([&source, &checkout]).succeed();
    install_and_use(&world, &cargo_home, &source, ["--git".as_ref(), url.as_ref()]);

    install_wheel_and_use(World::new(), &cargo_home, &checkout);
}

/// The wheel's `harness` extra is the only Harness here, and its Python environment is not on `PATH`.
fn install_wheel_and_use(mut world: World, cargo_home: &Path, source: &Path) {
    let (tools, wheels) = (repository().join("target/tools"), world.root.join("wheels"));
    let mut maturin = Command::new(tools.join("maturin").join(PROGRAMS).join("maturin"));
    maturin.env("CARGO_HOME", cargo_home).env("CARGO_INCREMENTAL", "0");
    cargo(maturin.arg("build").arg("--manifest-path").arg(source.join("Cargo.toml")).arg("--out").arg(&wheels));
    fs::remove_dir_all(source).unwrap();

    world.env.remove("DSH_BIN");
    let programs = world.root.join("python").join(PROGRAMS);
    let python = tools.join("maturin").join(PROGRAMS).join("python");
    world.command(&python).args(["-m", "venv", "--without-pip"]).arg(programs.parent().unwrap()).succeed();
    let mut pip = world.command(&python);
    pip.args(["-m", "pip", "--python"]).arg(programs.join(format!("python{EXE_SUFFIX}")));
    pip.args(["install", "--no-index", "--disable-pip-version-check", "dsh-baton[harness]"]);
    pip.arg("--find-links").arg(wheels).arg("--find-links").arg(tools.join("wheels")).succeed();

    let program = programs.join("dsh-baton");
    world.command(&program).args(["setup", "--client", "cursor"]).succeed();
    let entry = &world.read_json(".cursor/mcp.json")["mcpServers"]["dsh-baton"];
    assert_eq!(entry["env"]["DSH_BIN"], json!(programs.join(format!("dsh{EXE_SUFFIX}"))));
    assert_eq!(world.command(&program).args(["run", "@say Installed"]).succeed(), "Installed");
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

/// Runs Cargo, or a tool that does, with no time limit, since a first build on a busy machine is slow.
fn cargo(command: &mut Command) -> Vec<u8> {
    let output = command.current_dir(repository()).env("CARGO_TARGET_DIR", scratch().join("target")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
