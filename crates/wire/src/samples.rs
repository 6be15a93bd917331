//! Types as the generator writes them, for the unit tests.
#![allow(dead_code)]

use crate::__private as wire;

wire::block! {
    pub struct Bin([u8; 4]);
}
wire::block!(unversioned Bin, 4);

wire::block! {
    pub struct Padded([u8; 4]);
}
wire::block!(unversioned Padded, 5);

impl wire::Single for Bin {
    type Value = u32;
    const ORDER: wire::Order = wire::Order::Little;
}

wire::open_enum! {
    pub struct Side(u8);
    const SELL = 2, "Sell";
}

wire::choice_set! {
    pub struct Flags(u8);
    const LATE = 0, "late";
    const OPEN = 1, "open";
    const HELD = 2, "held";
}
