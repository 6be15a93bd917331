//! Generated code in private modules, where nearly all of it is unused.
#![no_std]
#![forbid(unsafe_code)]

mod envelopes {
    include!(concat!(env!("OUT_DIR"), "/envelopes.rs"));
}
mod features {
    include!(concat!(env!("OUT_DIR"), "/features.rs"));
}
mod grown {
    include!(concat!(env!("OUT_DIR"), "/grown.rs"));
}
mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}
mod shapes {
    include!(concat!(env!("OUT_DIR"), "/shapes.rs"));
}
mod v2 {
    include!(concat!(env!("OUT_DIR"), "/v2.rs"));
}

/// The id of an `Order` of any version.
pub fn order_id(bytes: &[u8]) -> Result<u32, statwire_wire::DecodeError> {
    v2::order::View::parse(bytes).map(|order| order.id())
}
