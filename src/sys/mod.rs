//! Everything that differs between operating systems, and nothing about the product.

pub mod install;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::*;
