//! Tests through the front door: the real binary against the real Harness, with only the model scripted.

mod clients;
mod doctor;
mod package;
mod setup;
mod setup_files;
mod support;
