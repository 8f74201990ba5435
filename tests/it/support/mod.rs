//! What the tests share.

pub mod clients;
pub mod install;
pub mod mcp;
#[path = "../../scripted-model/model.rs"]
mod model;
mod process;
#[cfg(unix)]
pub mod script;
#[cfg(unix)]
pub mod stage;
mod world;

use std::thread;
use std::time::{Duration, Instant};

pub use process::{Running, Succeed};
pub use world::{WINDOWS_VARIABLES, World, repository};

/// The longest that anything may take before a test gives up on it.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Waits until `probe` finds what it looks for.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let limit = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < limit, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Waits until `condition` holds.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || condition().then_some(()));
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text:.4000}");
}

/// The same pseudo-random numbers for the same seed.
pub struct Seeded(pub u64);

impl Seeded {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}
