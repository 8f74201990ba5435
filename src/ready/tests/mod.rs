//! Tests of the copying by itself, which need no git. `tests/it/live/projects.rs` has the package managers at work.

// They script a POSIX shell.
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::process::Command;
use std::{env, fs};

use super::copy::Content;
use super::*;
use crate::ids;

/// A home folder with a checkout, and an empty tree whose path has a space in it. It is deleted afterwards.
struct Scratch {
    home: PathBuf,
    checkout: PathBuf,
    tree: PathBuf,
    environment: Option<PathBuf>,
}

impl Scratch {
    fn new() -> Self {
        let home = sys::real_path(&env::temp_dir()).unwrap().join(format!("baton-ready-{}", ids::random(8)));
        let (checkout, tree) = (home.join("app"), home.join("the tree"));
        fs::create_dir_all(&checkout).unwrap();
        fs::create_dir(&tree).unwrap();
        Self { home, checkout, tree, environment: None }
    }

    fn site(&self) -> Site<'_> {
        let (checkout, tree, environment) = (&self.checkout, &self.tree, self.environment.as_deref());
        Site { checkout, tree, subfolder: "".as_ref(), environment, user_home: &self.home }
    }

    fn bring(&self, ignored: &[&str]) -> (Vec<String>, Prepared) {
        let extras = Extras { ignored: ignored.iter().map(|path| path.to_string()).collect(), ..Extras::default() };
        let (mut copies, mut prepared) = Default::default();
        bring(&self.site(), &extras, &mut copies, &mut prepared);
        (copies, prepared)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.home);
    }
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().into()
}

fn moves(from: &str, to: &str) -> Moves {
    let mut moves = Moves::default();
    moves.add(from.as_ref(), to.as_ref());
    moves
}

#[test]
fn only_whole_paths_move_and_each_in_its_own_spelling() {
    let moves = moves("/w/app", "/h/my é");
    for (text, moved) in [
        ("/w/app", "/h/my é"),
        ("a=/w/app/x:/w/app;'/w/app' -I/w/app", "a=/h/my é/x:/h/my é;'/h/my é' -I/h/my é"),
        (r#"{"url": "file:///w/app/x"}"#, r#"{"url": "file:///h/my%20%C3%A9/x"}"#),
    ] {
        assert_eq!(moves.text(text.as_bytes()), Some(moved.into()));
    }
    assert_eq!(moves.text("/w/app-2 /w/apps /w/app.old /w/appé /other/w/app ../w/app".as_bytes()), None);
}

#[test]
fn a_launcher_is_repointed_in_the_way_of_its_maker_or_left_out() {
    let relocated = |launcher: &str| match launchers::relocate(launcher.as_bytes(), &moves("/w/app", "/h/a b")) {
        Content::New(bytes) => String::from_utf8(bytes).unwrap(),
        Content::Same => "same".into(),
        Content::Unsafe => "unsafe".into(),
    };
    assert_eq!(relocated("MZ\0#!/w/app/python.exe -s\r\nPK\x03\x04"), "MZ\0#!\"/h/a b/python.exe\" -s\r\nPK\x03\x04");
    assert_eq!(relocated("MZ\0#!\"/w/app/pythonw.exe\"\nPK\x03\x04"), "MZ\0#!\"/h/a b/pythonw.exe\"\nPK\x03\x04");
    assert_eq!(relocated("MZ/w/app/python.exe\x11\0\0\0UVSC"), "MZ.\\.\\.\\\\python.exe\x11\0\0\0UVSC");
    assert_eq!(relocated("MZ\0/w/app/python.exe\0"), "unsafe");
    assert_eq!(relocated("MZ\0/usr/python.exe\0"), "same");
}
