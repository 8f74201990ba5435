//! Windows.

mod calls;
mod copies;
mod files;
mod inherited;
mod listener;
mod modes;
mod paths;
mod stream;
mod terminal;
mod tree;

pub(super) use calls::{checked, code_of, wide};
pub use copies::*;
pub use files::*;
pub use inherited::*;
pub use listener::*;
pub use modes::*;
pub use paths::*;
pub use stream::*;
pub use terminal::*;
pub use tree::*;
