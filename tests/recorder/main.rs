//! The recorder and the background writer.

mod background;
#[path = "../support/own.rs"]
mod own;
mod periods;
mod recording;
