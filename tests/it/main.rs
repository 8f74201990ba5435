//! Tests through the front door: the real binary against the real Harness, with only the model scripted.

mod support;
