//! Reaching a Harness: cards, connections, tickets and engines. Nothing here knows what a request means.

pub mod boot;
mod bundles;
mod card;
mod connection;
mod deferred;
mod dial;
pub mod dsh;
pub mod engine;
mod engine_variables;
pub mod environment;
pub mod fallback;
mod fit;
mod frozen;
mod profile;
mod route;

pub use card::{Card, Kind, PROTOCOL, card, cards, running};
pub use connection::{Connection, Frame};
pub use frozen::{Heard, ask_briefly};
pub use profile::window_profile;
pub use route::{Answered, ask, ask_holder, ask_onlooker, ask_window, windows_for};
