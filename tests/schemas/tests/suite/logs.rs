//! A message of one's own schema through statwire's writers and readers.

use statwire::io::{Event, Framing, SliceReader, Writer};
use statwire::wire::Sink;
use statwire::{Encode, EncodeError};
use statwire_schemas::orders::order;

struct Order {
    id: u32,
    memo: String,
}

impl Encode for Order {
    fn encoded_len(&self) -> usize {
        order::MIN_LEN + self.memo.len()
    }

    fn encode_to<S: Sink>(&self, sink: S) -> Result<usize, EncodeError> {
        order::encode(sink, order::Block::new().with_id(self.id)).fills(|_| {}).memo(&self.memo).finish()
    }
}

#[test]
fn it_comes_back_as_a_foreign_record() {
    for framing in [Framing::Log, Framing::Sofh] {
        let mut log = Vec::new();
        let mut writer = Writer::new(&mut log, framing);
        writer.write(&Order { id: 7, memo: "rush".into() }).unwrap();
        drop(writer);

        let events = Vec::from_iter(SliceReader::new(&log).unwrap());
        let [Event::Foreign(record)] = &events[..] else { panic!("{events:?}") };
        let view = order::View::parse(record.bytes).unwrap();
        assert_eq!((view.id(), view.memo()), (7, "rush"));
        crate::codecs::orders().check(record.bytes);
    }
}

#[test]
fn every_form_of_a_message_knows_its_byte_order() {
    use statwire_schemas::{envelopes, orders};

    let owned = envelopes::OwnedMessage::from(envelopes::sample::Owned {
        kind: envelopes::types::Kind::BIG,
        values: vec![Default::default()],
        note: "hi".into(),
        ..Default::default()
    });
    let bytes = owned.to_vec().unwrap();
    let mut writer = Writer::new(Vec::new(), Framing::Sofh);
    writer.write(&envelopes::Message::parse(&bytes).unwrap()).unwrap();
    assert_eq!(writer.into_inner().unwrap()[4..6], [0x5B, 0xE0]);
    assert!(owned.is_big_endian() && !orders::OwnedMessage::default().is_big_endian());
}
