//! Only the last step has `finish`.

use statwire::messages::dl4j::storage_meta_data::{Block, encode};
use statwire::wire::CountSink;

fn main() {
    let _ = encode(CountSink::new(), Block::new()).extra_meta_data_bytes(|_| {}).session_id("run").finish();
}
