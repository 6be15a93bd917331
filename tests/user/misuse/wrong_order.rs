//! Data cannot come before a group.

use statwire::messages::dl4j::storage_meta_data::{Block, encode};
use statwire::wire::CountSink;

fn main() {
    let _ = encode(CountSink::new(), Block::new()).session_id("run").extra_meta_data_bytes(|_| {});
}
