# Shared by the scripts beside it: moves to the repository's root, and installs what a job needs.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

harness_version=0.2.1rc2

note() { printf '%s\n' "$*" >&2; }

# need COMMAND DEBIAN_PACKAGE: installs the package if the command is missing.
need() {
  command -v "$1" >/dev/null && return
  command -v apt-get >/dev/null || { note "Install $2, then run this again."; exit 1; }
  local sudo=sudo
  [ "$(id -u)" != 0 ] || sudo=
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2" >&2
}

# Installs the pinned Harness under target/harness, and on Linux the sandbox that its shell tool needs.
need_harness() {
  [ "$(uname)" != Linux ] || need bwrap bubblewrap
  [ ! -e "target/harness/$harness_version" ] || return 0
  note "Installing DeepSeek Harness $harness_version under target/harness"
  python3 -m venv target/harness
  target/harness/bin/pip install --quiet --disable-pip-version-check "deepseek-harness-runtime-bin==$harness_version" >&2
  touch "target/harness/$harness_version"
}

# Installs the packages of package-lock.json, unless that was done since it last changed.
need_node_modules() {
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts >&2
}
