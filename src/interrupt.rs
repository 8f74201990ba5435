//! A one-shot signal with which one thread frees others from blocking calls.

use std::sync::{Arc, Mutex};

use crate::sync::lock;

type Action = Box<dyn FnOnce() + Send>;

/// Holds the actions that are due, or `None` once it has fired.
#[derive(Clone)]
pub struct Interrupt(Arc<Mutex<Option<Vec<Action>>>>);

impl Interrupt {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }

    /// Runs `action` when the signal fires, or now if it has.
    pub fn on_fire(&self, action: impl FnOnce() + Send + 'static) {
        match &mut *lock(&self.0) {
            Some(actions) => actions.push(Box::new(action)),
            None => action(),
        }
    }

    pub fn fire(&self) {
        let actions = lock(&self.0).take();
        actions.into_iter().flatten().for_each(|action| action());
    }

    pub fn has_fired(&self) -> bool {
        lock(&self.0).is_none()
    }
}
