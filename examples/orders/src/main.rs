//! Writes, reads, edits and fuzzes the messages of `orders.xml`.

mod orders {
    include!(concat!(env!("OUT_DIR"), "/orders.rs"));
}

use std::error::Error;

use orders::order::{self, fills};
use orders::types::Side;
use orders::{Message, OwnedMessage};
use statwire_wire::{Chars, Encode, SliceSink};

fn main() -> Result<(), Box<dyn Error>> {
    let symbol = Chars::new("ESZ6").ok_or("the symbol is too long")?;
    let mut buffer = [0; order::encoded_len(order::Lengths { fills: 1, memo: "rush".len() })];
    order::encode(
        SliceSink::new(&mut buffer),
        order::Block::new().with_id(7).with_side(Side::BUY).with_symbol(symbol),
    )
    .fills(|group| group.push(fills::Block::new().with_size(100)))
    .memo("rush")
    .finish()?;

    let view = order::View::parse(&buffer)?;
    println!("{} bytes: order {}, {} {}", buffer.len(), view.id(), view.side(), view.symbol());

    let mut editor = order::edit(&mut buffer)?;
    editor.set_id(8);
    for mut fill in editor.fills() {
        fill.set_size(fill.size() / 2);
    }

    let json = serde_json::to_string(&Message::parse(&buffer)?)?;
    assert_eq!(serde_json::from_str::<OwnedMessage>(&json)?.to_vec()?, buffer);
    println!("{json}");

    // A fuzzer or proptest would bring the seeds.
    for round in 0..1000_u32 {
        let seed: Vec<u8> = (1..50)
            .flat_map(|index: u32| (round * index).wrapping_mul(2_654_435_761).to_be_bytes())
            .collect();
        let message: OwnedMessage = arbitrary::Unstructured::new(&seed).arbitrary()?;
        assert_eq!(OwnedMessage::decode(&message.to_vec()?)?, message);
    }
    println!("1000 round trips");
    Ok(())
}
