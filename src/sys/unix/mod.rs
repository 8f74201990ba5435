//! Linux and macOS.

mod files;
mod paths;
mod processes;
mod stream;
mod terminal;
mod tree;

pub use files::*;
pub use paths::*;
pub use stream::*;
pub use terminal::*;
pub use tree::*;
