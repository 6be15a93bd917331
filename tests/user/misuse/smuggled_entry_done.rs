//! The proof that one entry is complete does not serve for another.

use statwire::messages::dl4j::static_info::{Block, encode, sw_environment_info as setting};
use statwire::wire::CountSink;

fn main() {
    let _ =
        encode(CountSink::new(), Block::new()).hw_device_info_group(|_| {}).sw_environment_info(|group| {
            group.push(setting::Block::new(), |outer| {
                let mut proof = Some(outer.env_key("key").env_value("value"));
                let _ = encode(CountSink::new(), Block::new())
                    .hw_device_info_group(|_| {})
                    .sw_environment_info(|group| {
                        group.push(setting::Block::new(), |_unwritten| proof.take().unwrap());
                    });
                proof.unwrap()
            });
        });
}
