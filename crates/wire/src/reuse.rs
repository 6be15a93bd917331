//! Overwriting owned values without giving up their allocations.

use alloc::string::String;
use alloc::vec::Vec;

/// Growing an empty string takes a slower path than allocating one, so `set_text` and `clear_for` allocate anew.
#[inline]
pub fn set_text(target: &mut String, text: &str) {
    if target.capacity() < text.len() {
        *target = String::with_capacity(text.len());
    }
    target.clear();
    target.push_str(text);
}

/// Empties `target`, with room for `len` items.
#[inline]
pub fn clear_for<T>(target: &mut Vec<T>, len: usize) {
    if target.capacity() < len {
        *target = Vec::with_capacity(len);
    }
    target.clear();
}

#[inline]
pub fn set_bytes(target: &mut Vec<u8>, bytes: &[u8]) {
    clear_for(target, bytes.len());
    target.extend_from_slice(bytes);
}

#[inline]
pub fn set_all<T>(target: &mut Vec<T>, items: impl Iterator<Item = T>) {
    target.clear();
    target.extend(items);
}

/// Makes `target` as long as `items`, and overwrites each element with `set`.
#[inline]
pub fn set_each<T: Default, U>(
    target: &mut Vec<T>,
    items: impl ExactSizeIterator<Item = U>,
    mut set: impl FnMut(&mut T, U),
) {
    target.resize_with(items.len(), T::default);
    for (place, item) in target.iter_mut().zip(items) {
        set(place, item);
    }
}

#[inline]
pub fn set_option<T: Default, U>(target: &mut Option<T>, value: Option<U>, set: impl FnOnce(&mut T, U)) {
    match value {
        Some(value) => set(target.get_or_insert_default(), value),
        None => *target = None,
    }
}
