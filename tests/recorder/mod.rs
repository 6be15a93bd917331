//! The recorder and the background writer.

mod background;
mod periods;
mod recording;
