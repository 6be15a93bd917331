//! The fuzz targets check the same invariants as the property tests.

#[path = "../tests/support/invariants.rs"]
pub mod invariants;
#[path = "../tests/support/reading.rs"]
pub mod reading;
#[path = "../tests/support/window.rs"]
pub mod window;
