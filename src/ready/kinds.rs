//! Telling dependency folders by what their installers leave in them.

use std::path::Path;

/// What npm, pnpm, Yarn 1, later Yarns and Bun write in the `node_modules` that they make.
const NODE_MARKERS: [&str; 6] =
    [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bun", ".bin"];

/// Whether a tool made this folder, and can make it again: so it is nobody's work, even where git does not ignore it.
pub fn is_installed(folder: &Path) -> bool {
    let holds = |name: &str| folder.join(name).exists();
    let is_node = folder.ends_with("node_modules") && NODE_MARKERS.into_iter().any(holds);
    is_node || holds("pyvenv.cfg") && (holds("lib") || holds("Lib")) || holds(".rustc_info.json")
}
