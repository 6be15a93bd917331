//! An entry needs its value as well as its key.

use statwire::messages::dl4j::static_info::{Block, encode, sw_environment_info as setting};
use statwire::wire::CountSink;

fn main() {
    let _ =
        encode(CountSink::new(), Block::new()).hw_device_info_group(|_| {}).sw_environment_info(|group| {
            group.push(setting::Block::new(), |entry| entry.env_key("key"));
        });
}
