//! Results for people to read.

pub mod compare;
mod findings;
pub mod info;
mod text;
