//! A required enum cannot be left out.

use statwire::messages::dl4j::update::{self, memory_use};
use statwire::wire::CountSink;

fn main() {
    let entry = memory_use::Block::new().with_memory_bytes(7);
    let _ = update::encode(CountSink::new(), update::Block::new()).memory_use(|group| group.push(entry));
}
