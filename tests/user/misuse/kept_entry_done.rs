//! The proof cannot be kept for the next entry.

use statwire::messages::dl4j::static_info::{Block, encode, sw_environment_info as setting};
use statwire::wire::CountSink;

fn main() {
    let _ =
        encode(CountSink::new(), Block::new()).hw_device_info_group(|_| {}).sw_environment_info(|group| {
            let mut kept = None;
            group.push(setting::Block::new(), |entry| {
                kept = Some(entry.env_key("key").env_value("value"));
                unreachable!()
            });
        });
}
