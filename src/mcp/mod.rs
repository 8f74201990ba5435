//! The MCP server on stdin and stdout, for all five revisions of the protocol.

mod arguments;
mod batch;
mod budget;
mod call;
mod client;
mod elicit;
mod handlers;
mod log;
mod merge;
mod methods;
mod report;
mod rpc;
mod server;
mod tasks;
mod tools;

pub use server::serve;
