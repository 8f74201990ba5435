//! Tests through the front door: the real binary against the real Harness, with only the model scripted.

mod clients;
mod doctor;
mod hung;
mod package;
mod setup;
mod setup_files;
mod support;
#[cfg(unix)]
mod unix_socket;
#[cfg(windows)]
mod windows;

mod cli;
mod contract;
mod manual;
mod mcp_protocol;
mod records;

/// These script Harness's `bash` tool, send signals, or open a Unix socket.
#[cfg(unix)]
mod live;
