//! The invariants of the fuzz targets, on seeded input.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::reading::{FRAMINGS, assemble, check_decoder, check_readers};
use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn readers_agree_on_any_damage(script in vec(any::<u8>(), 0..80), step in 1..40usize) {
        for framing in FRAMINGS {
            for bytes in [&script, &assemble(framing, &script)] {
                check_readers(bytes, framing, step);
                check_decoder(bytes, step);
            }
        }
    }
}
