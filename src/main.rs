//! dsh-baton hands work to DeepSeek Harness. `docs/architecture.md` has the map.

mod acp;
mod background;
mod cli;
mod disk;
mod doctor;
mod embedded;
mod empty;
mod error;
mod files;
mod git;
mod hosts;
mod ids;
mod interrupt;
mod mcp;
mod ops;
mod ready;
mod runs;
mod settings;
mod setup;
mod sync;
mod sys;
mod text;
mod time;
mod wire;

fn main() -> std::process::ExitCode {
    sys::withhold_inherited_handles();
    cli::main()
}
