//! A step is used up by writing it.

use statwire::messages::dl4j::storage_meta_data::{Block, encode};
use statwire::wire::CountSink;

fn main() {
    let step = encode(CountSink::new(), Block::new()).extra_meta_data_bytes(|_| {});
    let _ = step.session_id("one");
    let _ = step.session_id("two");
}
