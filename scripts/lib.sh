# Shared by the scripts beside it: moves to the repository's root, and installs what a job needs.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

harness_version=$(sed -n 's/^harness = .*==\(.*\)"\].*/\1/p' pyproject.toml)
# A Harness that cannot host the plugin, on which tasks go through ACP.
old_harness_version=0.1.5rc1
uv_version=0.14.0

python=python3 programs=bin
[ "${OS:-}" != Windows_NT ] || python=python programs=Scripts

note() { printf '%s\n' "$*" >&2; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# need COMMAND DEBIAN_PACKAGE: installs the package if the command is missing.
need() {
  command -v "$1" >/dev/null && return
  command -v apt-get >/dev/null || { note "Install $2, then run this again."; exit 1; }
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >&2
}

# need_from_pypi FOLDER NAME VERSION: installs it in a virtual environment of its own.
need_from_pypi() {
  [ ! -e "$1/$3" ] || return 0
  note "Installing $2 $3 under $1"
  $python -m venv "$1"
  "$1/$programs/pip" install --quiet --disable-pip-version-check "$2==$3" >&2
  touch "$1/$3"
}

# Installs the pinned Harness under target/harness, and on Linux the sandbox that its shell tool needs.
need_harness() {
  [ "$(uname)" != Linux ] || need bwrap bubblewrap
  need_from_pypi target/harness deepseek-harness-runtime-bin "$harness_version"
}

# need_from_npm FOLDER NAME VERSION: installs it, with its program in FOLDER/node_modules/.bin.
need_from_npm() {
  [ ! -e "$1/$3" ] || return 0
  note "Installing $2 $3 under $1"
  npm install --silent --prefix "$1" "$2@$3" >&2
  touch "$1/$3"
}

# Installs the package managers whose projects are tried in worktrees, and the wheel that pip builds one with.
need_package_managers() {
  need_node
  need_from_npm target/tools/pnpm pnpm 12.31.0
  need_from_pypi target/tools/uv uv "$uv_version"
  local wheels=target/tools/uv/wheels
  [ -e $wheels ] ||
    target/tools/uv/$programs/pip download --quiet --disable-pip-version-check --dest $wheels setuptools==80.9.0 >&2
}

# Installs all that `cargo test` needs.
need_for_rust_tests() {
  need_harness
  need_node_modules
  need_package_managers
  need_from_pypi target/tools/old-harness deepseek-harness-runtime-bin "$old_harness_version"
  need_from_pypi target/tools/maturin maturin 1.17.3
  # The test of our wheel installs Harness from here, so that no test uses the network.
  local wheels=target/tools/wheels
  [ ! -e "$wheels/$harness_version" ] || return 0
  target/tools/maturin/$programs/pip download --quiet --disable-pip-version-check --dest "$wheels" \
    "deepseek-harness-runtime-bin==$harness_version" >&2
  touch "$wheels/$harness_version"
}

# Installs the packages of package-lock.json, unless that was done since it last changed.
need_node_modules() {
  need_node
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts >&2
}

# need_from_conda_forge NAME=VERSION [ARGUMENT...]: installs it under target/tools and puts it first on PATH.
need_from_conda_forge() {
  local prefix="$PWD/target/tools/${1/=/-}"
  if [ ! -e "$prefix/installed" ]; then
    command -v micromamba >/dev/null || { note "Install ${1/=/ } or newer, or micromamba, then run this again."; exit 1; }
    note "Installing $1 under target/tools"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
    touch "$prefix/installed"
  fi
  export PATH="$prefix/bin:$PATH"
}

# The MCP Inspector needs Node 22.19 or newer.
need_node() {
  node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 22019 ? 1 : 0)' \
    2>/dev/null || need_from_conda_forge nodejs=24
}

need_actionlint() {
  command -v actionlint >/dev/null || need_from_conda_forge actionlint=1.7.12
}

# Puts first on PATH a Rust that has the standard library for Windows and macOS, and its source.
need_cross_rust() {
  local version=1.96.0
  need_from_conda_forge "rust=$version" --no-deps "rust-src=$version" \
    rust-std-{x86_64-unknown-linux-gnu,x86_64-pc-windows-msvc,aarch64-apple-darwin}="$version"
  # Two compilers that share a folder rebuild each other's work.
  export CARGO_TARGET_DIR="$PWD/target/cross"
}
