//! Everything that differs between operating systems, and nothing about the product.

pub mod install;
mod path_bytes;
#[cfg(unix)]
mod unix;

pub use path_bytes::path_from_bytes;
#[cfg(unix)]
pub use unix::*;
