//! Which fields are left out of JSON.

/// Whether a value is its type's default: nothing, false, zero, or an empty text or list.
pub fn is_empty<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
