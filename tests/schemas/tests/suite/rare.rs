//! Rare groups take a shorter path when they are empty, with the same bytes and values.

use statwire_schemas::rare::tick::{self, Block, View, halts, prices};

use crate::codecs::{self, encoded, hex};

const USUAL: &str = "0100 0100 0c00 0100  07  0100 0000  0000 0000  0200 0100 0900  0200 0000";

#[test]
fn skipping_writes_the_empty_groups() {
    let bytes = encoded(|sink| {
        let message = tick::encode(sink, Block::new().with_time(7)).skip_rare();
        message.prices(|group| group.push(prices::Block::new().with_price(9))).skip_rare().finish()
    });
    assert_eq!(bytes, hex(USUAL));
    assert!(View::__parse_usual(&bytes).is_some());
    let fields = r#"{"time":7,"halts":[],"news":[],"prices":[{"price":9}],"corrections":[]}"#;
    assert_eq!(codecs::rare().fields(&bytes), fields);
    codecs::rare().check(&bytes);
}

#[test]
fn any_other_message_takes_the_general_walk() {
    let halted = encoded(|sink| {
        let message =
            tick::encode(sink, Block::new()).halts(|group| group.push(halts::Block::new().with_reason(3)));
        message.news(|_| {}).prices(|_| {}).skip_rare().finish()
    });
    assert_eq!(View::parse(&halted).unwrap().halts().get(0).map(|halt| halt.reason()), Some(3));
    let older = hex("0100 0100 0c00 0000  07  0100 0000  0000 0000  0200 0000");
    assert!(View::parse(&older).unwrap().corrections().is_none());
    let wider = hex(&USUAL.replace("0200 0100 0900", "0300 0100 0900ff"));
    assert_eq!(codecs::rare().fields(&wider), codecs::rare().fields(&hex(USUAL)));
}
