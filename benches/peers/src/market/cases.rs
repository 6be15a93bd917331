//! The operations on the messages of `market.xml`, as cases that each go through a whole set of messages.

use std::hint::black_box;

use statwire::wire::{AppendSink, Encode};

use super::inputs::{Decoder, Encoder, Random};
use super::with_statwire::codec::OwnedMessage;
use super::{by_hand, with_statwire};
use crate::support::race::Case;

/// Room for any of the messages.
const SLOT: usize = 512;

/// Messages of one type, and their bytes as the code by hand writes them.
pub struct Set<Input: 'static> {
    pub name: &'static str,
    inputs: &'static [Input],
    pub wire: &'static [Vec<u8>],
    decode_by_hand: Decoder,
}

impl<Input> Set<Input> {
    fn new(
        name: &'static str,
        len: usize,
        draw: fn(&mut Random) -> Input,
        encode: Encoder<Input>,
        decode: Decoder,
    ) -> Self {
        let mut random = Random(1);
        let inputs = Vec::from_iter((0..len).map(|_| draw(&mut random))).leak();
        let wire = Vec::from_iter(inputs.iter().map(|input| encoded(encode, input))).leak();
        Self { name, inputs, wire, decode_by_hand: decode }
    }

    /// It checks first that the encoder writes the same bytes as the code by hand.
    pub fn encode(&self, name: &str, encode: Encoder<Input>) -> Case<'static> {
        assert!(
            self.inputs.iter().map(|input| encoded(encode, input)).eq(self.wire.iter().cloned()),
            "{name}"
        );
        let inputs = self.inputs;
        let mut slots = vec![[0; SLOT]; 16];
        Case::new(name, move || {
            for (index, input) in inputs.iter().enumerate() {
                black_box(black_box(encode)(input, &mut slots[index % 16]));
            }
        })
    }

    /// It checks first that the decoder reads the same values.
    pub fn decode(&self, name: &str, decode: Decoder) -> Case<'static> {
        let wire = self.wire;
        assert!(
            wire.iter().all(|bytes| decode(bytes) == Some((self.decode_by_hand)(bytes).unwrap())),
            "{name}"
        );
        Case::new(name, move || wire.iter().for_each(|bytes| _ = black_box(black_box(decode)(bytes))))
    }

    /// What only statwire is timed on: `AppendSink`, the editor and the owned type.
    fn others(
        &self,
        append: fn(&Input, &mut Vec<u8>) -> Option<usize>,
        edit: fn(&mut [u8]) -> Option<()>,
    ) -> [Case<'static>; 4] {
        let Self { inputs, wire, .. } = *self;
        let owned = Vec::from_iter(wire.iter().map(|bytes| OwnedMessage::decode(bytes).unwrap()));
        let mut appended = Vec::new();
        let mut editable = wire.to_vec();
        let mut slot = [0; SLOT];
        let mut reused = owned.clone();
        [
            Case::new("append", move || {
                for input in inputs {
                    appended.clear();
                    black_box(black_box(append)(input, &mut appended));
                }
            }),
            Case::new("edit", move || editable.iter_mut().for_each(|bytes| black_box(edit)(bytes).unwrap())),
            Case::new("encode owned", move || {
                owned.iter().for_each(|it| _ = it.encode(black_box(&mut slot)).unwrap())
            }),
            Case::new("decode owned", move || {
                reused.iter_mut().zip(wire).for_each(|(it, bytes)| black_box(it).decode_from(bytes).unwrap())
            }),
        ]
    }
}

fn encoded<Input>(encode: Encoder<Input>, input: &Input) -> Vec<u8> {
    let mut slot = [0; SLOT];
    let len = encode(input, &mut slot).unwrap();
    slot[..len].to_vec()
}

/// One message type: the code by hand, and statwire.
pub struct Contest<Input: 'static> {
    pub set: Set<Input>,
    /// Encoding and decoding.
    pub by_hand: [Case<'static>; 2],
    pub generated: [Case<'static>; 2],
    pub others: Vec<Case<'static>>,
}

macro_rules! contest {
    ($name:ident, $input:ident, $write:ident, $encode:ident, $decode:ident, $edit:ident $(, $label:literal => $further:ident)?) => {
        pub fn $name(len: usize) -> Contest<super::inputs::$input> {
            let set = Set::new(stringify!($name), len, Random::$name, by_hand::$encode, by_hand::$decode);
            let others = set.others(|input, bytes| with_statwire::$write(input, AppendSink::new(bytes)), with_statwire::$edit);
            Contest {
                by_hand: [set.encode("encode", by_hand::$encode), set.decode("decode", by_hand::$decode)],
                generated: [set.encode("encode", with_statwire::$encode), set.decode("decode", with_statwire::$decode)],
                others: others.into_iter()$(.chain([set.decode($label, with_statwire::$further)]))?.collect(),
                set,
            }
        }
    };
}

contest!(order, Order, write_order, encode_order, decode_order, edit_order);
contest!(book, Book, write_book, encode_book, decode_book, edit_book, "decode by Message and for_each" => decode_book_from_message);
contest!(basket, Basket, write_basket, encode_basket, decode_basket, edit_basket);
