//! dsh-baton hands work to DeepSeek Harness. `docs/architecture.md` has the map.

mod embedded;
mod error;
mod files;
mod git;
mod ids;
mod settings;
mod sys;

fn main() {}
