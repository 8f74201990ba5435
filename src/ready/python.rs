//! Python's environments. An editable install names the checkout, so a plain copy would test the checkout's code.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::kinds::is_environment;
use super::moves::Moves;
use crate::files::children;
use crate::settings::Variables;
use crate::{sys, text};

const PROJECT_FILES: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"];

/// Where Poetry keeps environments on Linux, macOS and Windows, and where Pipenv does, from the home folder.
const SHELVES: [&str; 5] = [
    ".cache/pypoetry/virtualenvs",
    "Library/Caches/pypoetry/virtualenvs",
    "AppData/Local/pypoetry/Cache/virtualenvs",
    ".local/share/virtualenvs",
    ".virtualenvs",
];

/// Linux reads no more of a `#!` line.
const LONGEST_SHEBANG: usize = 127;

/// The real path of the virtual environment that goes with the Python project around `folder`.
pub fn environment_of(checkout: &Path, folder: &Path, variables: &Variables, home: &Path) -> Option<PathBuf> {
    let mut above = folder.ancestors().take_while(|above| above.starts_with(checkout));
    let project = above.find(|above| PROJECT_FILES.iter().any(|name| above.join(name).is_file()))?;
    let named = variables.get("VIRTUAL_ENV").map(PathBuf::from).into_iter().chain([project.join(".venv")]);
    let shelved = SHELVES.iter().flat_map(|shelf| children(&home.join(shelf))).filter(|environment| {
        let of_pipenv = fs::read_to_string(environment.join(".project")).map(|path| path.trim().into());
        let mut sources = editable_paths(environment).into_iter().chain(of_pipenv);
        sources.any(|source| sys::real_path(&source).is_ok_and(|source| source.starts_with(project)))
    });
    sys::real_path(&named.chain(shelved).find(|environment| is_environment(environment))?).ok()
}

/// What an interpreter that is not copied, such as Conda's or pyenv's, must have on `PYTHONPATH` so that the packages
/// which are installed in it as editable come from the copy.
pub fn search_path(moves: &Moves, variables: &Variables, home: &Path) -> Vec<PathBuf> {
    let programs = env::split_paths(variables.get("PATH").unwrap_or_default());
    let mut prefixes: Vec<_> = programs.flat_map(|folder| [folder.join(".."), folder]).collect();
    prefixes.extend(variables.get("CONDA_PREFIX").map(PathBuf::from));
    prefixes.extend(children(&variables.get("PYENV_ROOT").map_or(home.join(".pyenv"), PathBuf::from).join("versions")));
    prefixes.push(home.join(".local"));
    prefixes.extend(["Library/Python", "AppData/Roaming/Python"].iter().flat_map(|own| children(&home.join(own))));
    let mut prefixes: Vec<_> = prefixes.iter().filter_map(|prefix| sys::real_path(prefix).ok()).collect();
    prefixes.sort();
    prefixes.dedup();
    let stay = prefixes.iter().filter(|prefix| moves.path(prefix).is_none());
    let mut moved: Vec<_> = stay.flat_map(|at| editable_paths(at)).filter_map(|path| moves.path(&path)).collect();
    moved.dedup();
    moved
}

/// Whether a file, given from the top of an environment, is one of the few that hold absolute paths.
pub fn holds_paths(path: &Path) -> bool {
    let folder = path.parent().unwrap_or(path);
    ["", "bin", "Scripts"].iter().any(|own| folder.as_os_str() == *own)
        || folder.ends_with("site-packages") && places_packages(path)
        || path.ends_with("direct_url.json")
}

pub fn relocate(moves: &Moves, path: &Path, text: &str) -> Option<Vec<u8>> {
    let mut moves = moves.clone();
    moves.learn_aliases(text);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_for_shell = ["activate", "activate.csh", "activate.fish"].contains(&&*name);
    let moved = moves.text_with(text.as_bytes(), |before, to| {
        let is_bare = matches!(before.last(), Some(b'=' | b' '));
        if is_for_shell && is_bare { text::shell_word(to) } else { to.into() }
    })?;
    Some(with_working_shebang(&moves, text).unwrap_or(moved))
}

/// A script whose interpreter has moved to a path that a `#!` line cannot hold, in the form that pip gives those.
fn with_working_shebang(moves: &Moves, script: &str) -> Option<Vec<u8>> {
    let (line, body) = script.strip_prefix("#!")?.split_once('\n')?;
    let (interpreter, options) = line.split_once(' ').unwrap_or((line, ""));
    let moved = String::from_utf8(moves.text(interpreter.as_bytes())?).ok()?;
    if !moved.starts_with('/') || !moved.contains(' ') && moved.len() + 2 <= LONGEST_SHEBANG {
        return None;
    }
    let start = format!("#!/bin/sh\n'''exec' {} {options} \"$0\" \"$@\"\n' '''\n", text::shell_word(&moved));
    Some([start.into_bytes(), moves.text(body.as_bytes()).unwrap_or_else(|| body.into())].concat())
}

/// Whether a file in `site-packages` may say where a package is: as a path, or as an import hook of a build backend.
fn places_packages(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".pth") || name.ends_with(".egg-link") || name.starts_with('_') && name.ends_with(".py")
}

/// The folders from which the editable installs under a prefix import.
fn editable_paths(prefix: &Path) -> Vec<PathBuf> {
    let is_pythons = |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("py"));
    let libraries = children(&prefix.join("lib")).into_iter().filter(is_pythons);
    let libraries = libraries.chain([prefix.join("Lib"), prefix.into()]);
    let sites = libraries.flat_map(|library| [library.join("site-packages"), library.join("dist-packages")]);
    let mut paths = Vec::new();
    for file in sites.flat_map(|site| children(&site)).filter(|file| places_packages(file) && file.is_file()) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        if file.extension().is_some_and(|ending| ending == "py") {
            paths.extend(mapped_packages(&text).filter_map(|package| Some(package.parent()?.into())));
        } else {
            paths.extend(text.lines().map(PathBuf::from).filter(|path| path.is_absolute()));
        }
    }
    paths
}

/// The packages that an import hook maps: setuptools' `MAPPING`, and the `map_module` calls of Hatch and PDM.
fn mapped_packages(hook: &str) -> impl Iterator<Item = PathBuf> {
    let lines = hook.lines().filter(|line| line.starts_with("MAPPING") || line.contains(".map_module("));
    let paths = lines.flat_map(|line| line.split(['\'', '"'])).map(|word| PathBuf::from(word.replace(r"\\", r"\")));
    let package = |path: PathBuf| if path.ends_with("__init__.py") { path.with_file_name("") } else { path };
    paths.filter(|path| path.is_absolute()).map(package)
}
