//! Generated code beside other SBE generators and code written by hand.

mod by_hand;
pub mod cases;
mod inputs;
mod with_ergo;
mod with_sbe_gen;
pub mod with_statwire;

use cases::Contest;
use inputs::{Decoder, Encoder};

use crate::support::race::race;

/// The branch predictor learns the first set of messages, and not the second.
const SET_LENS: [usize; 2] = [64, 8192];

macro_rules! peers {
    ($encode:ident, $decode:ident) => {
        [(with_sbe_gen::$encode, with_sbe_gen::$decode), (with_ergo::$encode, with_ergo::$decode)]
    };
}

pub fn report(rounds: usize) {
    println!(
        "| message | of | work | statwire, ns | by hand | sbe_gen | ergo-sbe | over by hand | over the best peer |"
    );
    println!("|---|--:|---|--:|--:|--:|--:|--:|--:|");
    for len in SET_LENS {
        print_rows(cases::order(len), peers!(encode_order, decode_order), rounds);
        print_rows(cases::book(len), peers!(encode_book, decode_book), rounds);
        print_rows(cases::basket(len), peers!(encode_basket, decode_basket), rounds);
    }
    println!();
}

fn print_rows<Input>(contest: Contest<Input>, peers: [(Encoder<Input>, Decoder); 2], rounds: usize) {
    let Contest { set, by_hand, generated, others } = contest;
    let peers = peers.map(|(encode, decode)| [set.encode("a peer", encode), set.decode("a peer", decode)]);
    let mut cases = Vec::from_iter([generated, by_hand].into_iter().chain(peers).flatten().chain(others));
    let len = set.wire.len();
    let times = Vec::from_iter(race(&mut cases, rounds).iter().map(|time| time / len as f64));
    for work in 0..2 {
        let [ours, by_hand, sbe_gen, ergo] = [0, 2, 4, 6].map(|first| times[first + work]);
        println!(
            "| {} | {len} | {} | {ours:.1} | {by_hand:.1} | {sbe_gen:.1} | {ergo:.1} | {:.2} | {:.2} |",
            set.name,
            cases[work].name,
            ours / by_hand,
            ours / sbe_gen.min(ergo)
        );
    }
    for (case, time) in cases.iter().zip(&times).skip(8) {
        println!("| {} | {len} | {} | {time:.1} | | | | | |", set.name, case.name);
    }
}
