//! DL4J's stores and envelopes, through the library.

mod envelope;
mod store;
