//! Locks and channels that outlast the thread at their other end, since the MCP server lives on after a fault.

use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends to a listener that may have left, and then misses nothing that it wants.
pub fn tell<T>(listener: &Sender<T>, message: T) {
    let _ = listener.send(message);
}
