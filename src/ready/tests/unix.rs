use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::*;

/// A virtual environment at `$at`, with a script and an editable install that name the checkout as `$named`.
const ENVIRONMENT: &str = r#"python3 -m venv --without-pip "$at"; mkdir -p src; echo 'print("checkout")' > src/app.py
    mkdir -p "../the tree/src"; echo 'print("tree")' > "../the tree/src/app.py"
    echo "$named/src" > "$(echo "$at"/lib/*/site-packages)/app.pth"
    printf '#!%s/bin/python\nimport app\n' "$at" > "$at/bin/app"; chmod +x "$at/bin/app""#;

impl Scratch {
    #[track_caller]
    fn sh(&self, script: &str) -> String {
        output_of(Command::new("sh").args(["-ec", script]).current_dir(&self.checkout).env("HOME", &self.home))
    }

    /// Runs a script in the tree with what becomes of these variables, in which `~` is the home folder.
    #[track_caller]
    fn in_tree(&self, given: &[(&str, &str)], script: &str) -> String {
        let given = self.variables(given);
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.tree).envs(&given.0).envs(variables(&self.site(), &given));
        output_of(&mut shell)
    }

    fn variables(&self, given: &[(&str, &str)]) -> Variables {
        let usual = env::var("PATH").unwrap();
        let expand = |value: &str| value.replace('~', self.home.to_str().unwrap()).replace("$PATH", &usual);
        let given = [("PATH", "$PATH")].iter().chain(given);
        Variables(given.map(|(name, value)| (name.into(), expand(value).into())).collect())
    }
}

#[test]
fn a_copy_has_modes_and_times_and_no_link_in_it_leads_to_the_checkout() {
    let scratch = Scratch::new();
    scratch.sh("mkdir -p own ../beside node_modules/.cache node_modules/dep; cd node_modules; mkfifo pipe
         echo x > dep/run; chmod 750 dep/run; touch -t 200101010000 dep/run; ln -s ~/app ~/alias
         ln -s ../own near; ln -s ~/app/own whole; ln -s ~/alias/own aliased; ln -s ../../app/own round
         ln -s ../../beside beside; ln -s ../gone dangling");
    assert_eq!(scratch.bring(&["node_modules"]), (vec!["node_modules".into()], Prepared::default()));
    let look = "cd '../the tree/node_modules'; for link in $(ls -A | grep -v dep); do readlink $link; done";
    let links = scratch.sh(look).replace(scratch.home.to_str().unwrap(), "~");
    assert_eq!(links, "~/the tree/own\n../../beside\n../gone\n../own\n~/the tree/own\n~/the tree/own");
    let [old, new] = [&scratch.checkout, &scratch.tree].map(|at| at.join("node_modules/dep/run").metadata().unwrap());
    assert_eq!((old.permissions(), old.modified().unwrap()), (new.permissions(), new.modified().unwrap()));
}

#[test]
fn build_output_and_secrets_stay_behind_and_are_named() {
    let scratch = Scratch::new();
    scratch.sh("mkdir dist src .cargo __pycache__; touch .env .npmrc src/_version.py src/fast.so .cargo/config.toml");
    let ignored = [".cargo", ".env", ".npmrc", "__pycache__", "dist", "src/_version.py", "src/fast.so"];
    let (copies, prepared) = scratch.bring(&ignored);
    assert_eq!(copies, [".cargo/config.toml", ".npmrc", "src/_version.py", "src/fast.so"]);
    assert!(prepared.hints[0].contains(": .cargo, .env, dist."), "{prepared:?}");
}

#[test]
fn an_environment_runs_the_trees_code_though_it_knew_the_checkout_by_another_name() {
    let scratch = Scratch::new();
    scratch.sh(&format!("ln -s ~/app ~/alias; at=~/alias/.venv named=~/alias; {ENVIRONMENT}"));
    scratch.bring(&[".venv"]);
    assert_eq!(scratch.in_tree(&[], ".venv/bin/app; . .venv/bin/activate; python -c 'import app'"), "tree\ntree");
    assert_eq!(scratch.in_tree(&[("PATH", "~/alias/.venv/bin:$PATH")], "app"), "tree");
    assert_eq!(scratch.in_tree(&[("PYTHONPATH", "~/app/src")], "python3 -c 'import app'"), "tree");
    assert_eq!(scratch.sh(".venv/bin/app"), "checkout");
}

#[test]
fn an_environment_that_the_checkout_only_links_to_is_copied() {
    let scratch = Scratch::new();
    scratch.sh(&format!("at=~/elsewhere named=~/app; {ENVIRONMENT}; ln -s ~/elsewhere venv"));
    scratch.bring(&["venv"]);
    assert_eq!(scratch.in_tree(&[], "test ! -L venv; venv/bin/app"), "tree");
}

#[test]
fn poetrys_environment_is_found_outside_the_checkout_and_copied() {
    let mut scratch = Scratch::new();
    scratch.sh(&format!("touch pyproject.toml; at=~/.cache/pypoetry/virtualenvs/app-x named=~/app; {ENVIRONMENT}"));
    let none = scratch.variables(&[]);
    scratch.environment = environment_of(&scratch.checkout, &scratch.checkout.join("src"), &none, &scratch.home);
    bring_surroundings(&scratch.site(), &none, &mut Vec::new(), &mut Prepared::default());
    assert_eq!(scratch.in_tree(&[], r#"app; "$VIRTUAL_ENV/bin/python" -c 'import app'"#), "tree\ntree");
}

#[test]
fn an_interpreter_that_is_not_copied_imports_its_editable_installs_from_the_tree() {
    let scratch = Scratch::new();
    scratch.sh(&format!("at=~/conda named=~/app; {ENVIRONMENT}"));
    assert_eq!(scratch.in_tree(&[("PATH", "~/conda/bin:$PATH")], "app"), "tree");
    scratch
        .sh(r#"cd ~/conda/lib/*/site-packages; rm app.pth; echo "MAPPING = {'a': '$HOME/app/lib/a'}" > __finder.py"#);
    let found = scratch.in_tree(&[("CONDA_PREFIX", "~/conda"), ("PYTHONPATH", "/more")], "echo \"$PYTHONPATH\"");
    assert_eq!(found, format!("{}/lib:/more", scratch.tree.display()));
}

#[test]
fn cargo_reuses_what_it_fetched_and_builds_the_projects_own_code_however_old() {
    let scratch = Scratch::new();
    let cargo = env!("CARGO");
    scratch.sh(&format!(
        r#"mkdir -p src ../vendor/dep/src ../.cargo; cd ..
        printf '[source.crates-io]\nreplace-with = "v"\n[source.v]\ndirectory = "vendor"\n' > .cargo/config.toml
        printf '[package]\nname = "dep"\nversion = "1.0.0"\n' > vendor/dep/Cargo.toml; touch vendor/dep/src/lib.rs
        echo '{{"files": {{}}}}' > vendor/dep/.cargo-checksum.json; cd app
        printf '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\ndep = "1"\n' > Cargo.toml
        echo 'fn main() {{ print!("checkout") }}' > src/main.rs; '{cargo}' build --offline
        cp -R Cargo.* src "../the tree"; cd "../the tree"
        echo 'fn main() {{ print!("tree") }}' > src/main.rs; touch -t 200101010000 Cargo.* src/main.rs"#
    ));
    scratch.bring(&["target"]);
    let said = scratch.sh(&format!("cd '../the tree'; '{cargo}' run --offline 2>&1"));
    assert!(said.ends_with("tree") && !said.contains("Compiling dep"), "{said}");

    let shared = scratch.in_tree(&[("CARGO_TARGET_DIR", "~/builds")], "echo \"$CARGO_TARGET_DIR\"");
    assert!(Path::new(&shared).starts_with(&scratch.tree));
}

#[test]
fn a_folder_that_an_installer_is_writing_is_left_out_and_named() {
    let scratch = Scratch::new();
    scratch.sh("mkdir node_modules; cd node_modules; seq 3000 | xargs touch");
    let (is_writing, is_done) = (AtomicBool::new(false), AtomicBool::new(false));
    let (copies, prepared) = thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0_u64..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                let file = fs::File::options().write(true).open(scratch.checkout.join("node_modules/1")).unwrap();
                file.set_len(round % 4096).unwrap();
                is_writing.store(true, Ordering::Relaxed);
            }
        });
        while !is_writing.load(Ordering::Relaxed) {
            thread::yield_now();
        }
        let brought = scratch.bring(&["node_modules"]);
        is_done.store(true, Ordering::Relaxed);
        brought
    });
    assert_eq!(prepared.left_out, ["node_modules was left out: it changed while it was being copied."]);
    assert!(copies.is_empty() && !scratch.tree.join("node_modules").exists());
}

#[test]
fn what_is_too_large_is_cloned_or_else_left_out() {
    let scratch = Scratch::new();
    fs::File::create(scratch.checkout.join("model.so")).unwrap().set_len((1 << 30) + 1).unwrap();
    let can_clone = sys::clone_file(&scratch.checkout.join("model.so"), &scratch.home.join("probe")).is_ok();
    let refusal = "model.so was left out: it is larger than 1 GB, and the file system cannot clone it.";
    assert_eq!(scratch.bring(&["model.so"]).1.left_out, Vec::from_iter((!can_clone).then_some(refusal)));
    assert_eq!(scratch.tree.join("model.so").exists(), can_clone);
}
