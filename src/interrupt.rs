//! A one-shot signal with which one thread frees others from blocking calls.

use std::sync::{Arc, Mutex, PoisonError};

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
        match &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(actions) => actions.push(Box::new(action)),
            None => action(),
        }
    }

    pub fn fire(&self) {
        let actions = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        actions.into_iter().flatten().for_each(|action| action());
    }

    pub fn has_fired(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_none()
    }
}
