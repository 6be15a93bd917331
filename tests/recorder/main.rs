//! The recorder and the background writer.

mod background;
#[path = "../support/own.rs"]
mod own;
mod recording;
