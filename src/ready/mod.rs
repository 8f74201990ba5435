//! What a copy of a checkout needs, beside the files that git knows, to run the project's tests on its own code.

mod kinds;

#[allow(unused_imports)]
pub use kinds::is_installed;
