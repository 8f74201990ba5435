//! Everything that differs between operating systems, and nothing about the product. `unix` and `windows` offer the
//! same items, and `unix` holds their documentation.

pub mod install;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
