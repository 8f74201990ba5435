//! Everything that differs between operating systems, and nothing about the product.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::*;
