//! Junctions, and the launchers that pip and uv really write. `scripts/wine` runs these.

use super::*;
use crate::sys::install::link_folder;

/// Writes `app-1-py3-none-any.whl`, an editable install of the folder `src` with the script `app`.
const WHEEL: &str = r#"
import os, zipfile
with zipfile.ZipFile("app-1-py3-none-any.whl", "w") as wheel:
    wheel.writestr("app.pth", os.path.abspath("src"))
    wheel.writestr("app-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: app\nVersion: 1\n")
    wheel.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("app-1.dist-info/entry_points.txt", "[console_scripts]\napp = app:main\n")
    wheel.writestr("app-1.dist-info/RECORD", "".join(f"{name},,\n" for name in wheel.namelist()))
"#;

/// A program in the environment of an installed tool, which `variable` names under Wine.
fn tool(variable: &str, usual: &str, program: &str) -> PathBuf {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join(usual);
    env::var_os(variable).map_or(usual, PathBuf::from).join("Scripts").join(program)
}

fn check_launcher(installer: &mut Command) {
    let scratch = Scratch::new();
    for (root, word) in [(&scratch.checkout, "checkout"), (&scratch.tree, "tree")] {
        fs::create_dir(root.join("src")).unwrap();
        fs::write(root.join(r"src\app.py"), format!("def main(): print('{word}')")).unwrap();
    }
    let python = || Command::new(tool("BATON_TEST_HARNESS", "target/harness", "python.exe"));
    output_of(python().args(["-m", "venv", "--without-pip", ".venv"]).current_dir(&scratch.checkout));
    output_of(python().args(["-c", WHEEL]).current_dir(&scratch.checkout));
    output_of(
        installer.args(["--no-index", "--no-cache-dir", "app-1-py3-none-any.whl"]).current_dir(&scratch.checkout),
    );

    assert_eq!(scratch.bring(&[".venv"]).1, Prepared::default());
    let run = |root: &Path| output_of(&mut Command::new(root.join(r".venv\Scripts\app.exe")));
    assert_eq!([run(&scratch.checkout), run(&scratch.tree)], ["checkout", "tree"]);
}

#[test]
fn pips_launcher_runs_the_trees_code() {
    let mut pip = Command::new(tool("BATON_TEST_HARNESS", "target/harness", "python.exe"));
    check_launcher(pip.args(["-m", "pip", "--disable-pip-version-check", "--python", ".venv", "install"]));
}

#[test]
fn uvs_launcher_runs_the_trees_code() {
    let mut uv = Command::new(tool("BATON_TEST_UV", "target/tools/uv", "uv.exe"));
    check_launcher(uv.args(["pip", "install", "--offline", "--python", ".venv"]));
}

#[test]
fn a_path_moves_in_any_case_and_in_each_spelling_of_windows() {
    let text = r#"c:\W\app\x "C:\\w\\app\\x" C:/w/app file:///C:/w/app /c/w/app C:\w\apps"#;
    let moved = r#"D:\a b\x "D:\\a b\\x" D:/a b file:///D:/a%20b /d/a b C:\w\apps"#;
    assert_eq!(moves(r"C:\w\app", r"D:\a b").text(text.as_bytes()), Some(moved.into()));
}

/// Wine 10 has no junctions, and so `scripts/wine` leaves this one out.
#[test]
fn a_junction_to_the_checkout_becomes_one_to_the_tree() -> std::io::Result<()> {
    let scratch = Scratch::new();
    for folder in [scratch.checkout.join("node_modules"), scratch.checkout.join("own"), scratch.tree.join("own")] {
        fs::create_dir(folder)?;
    }
    link_folder(&scratch.checkout.join("own"), &scratch.checkout.join(r"node_modules\own"))?;
    assert_eq!(scratch.bring(&["node_modules"]).1, Prepared::default());
    assert_eq!(sys::real_path(&scratch.tree.join(r"node_modules\own"))?, scratch.tree.join("own"));
    Ok(())
}
