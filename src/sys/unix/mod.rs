//! Linux and macOS.

mod copies;
mod files;
mod inherited;
mod listener;
mod modes;
mod paths;
mod processes;
mod stream;
mod terminal;
mod tree;

pub use copies::*;
pub use files::*;
pub use inherited::*;
pub use listener::*;
pub use modes::*;
pub use paths::*;
pub use processes::is_suspended;
pub use stream::*;
pub use terminal::*;
pub use tree::*;
