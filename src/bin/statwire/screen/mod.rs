//! Results for people to read.

pub mod compare;
pub mod info;
mod text;
