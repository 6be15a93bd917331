//! How values are written to JSON and read from it. A compact format (one that is not human-readable) does
//! not describe itself, so it gets numbers as they are.

mod keys;
mod macros;
mod members;
mod number;
mod pairs;
mod read;
mod write;

pub use keys::{KeyReader, Keys, read_keys, required};
pub use members::{Absent, MemberWriter, Members, write_members};
pub use read::{
    FromJson, Given, Recode, deserialize_encoded, deserialize_enum, deserialize_object, deserialize_set,
    with_path,
};
pub use write::{Json, serialize_choices, serialize_encoded, serialize_message, serialize_set, unless_zero};

/// Presents a [`Json`] or [`FromJson`] value to serde.
#[derive(Debug)]
pub struct AsJson<T>(pub T);

/// An element type whose `Vec` is a JSON array. `u8` is not one, since bytes are written as base64.
pub trait Item {
    /// The most elements that an encoder accepts. Reading JSON stops just beyond it, before memory runs out.
    const LIMIT: usize = usize::MAX;
}

macro_rules! items {
    ($limit:expr => $($item:ty),*) => {$(
        impl Item for $item {
            const LIMIT: usize = $limit;
        }
    )*};
}

// Lists of these stand for groups with SBE's standard count of 16 bits.
items!(65_534 => alloc::string::String, alloc::vec::Vec<u8>, u32, i64);
items!(usize::MAX => u64, Option<i64>);
