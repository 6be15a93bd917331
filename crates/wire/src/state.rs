//! The states of a required enum in a block.

/// A required enum has its value. A generated `Block` has one type parameter for each such enum, and an encoder
/// takes it only if all are `Set`, which is their default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Set {}

/// A required enum of a composite has no value yet. In a `Block`, a type named after the field says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unset {}
