//! Runs the snippets of the README and the guide, in order and in the current folder. The others
//! only have to compile.
#![allow(unused, clippy::all)]

mod orders {
    include!(concat!(env!("OUT_DIR"), "/orders.rs"));
}

/// What a fragment of a reference page takes for granted.
#[allow(non_upper_case_globals)]
mod context {
    pub use statwire::Encode;

    pub use crate::orders::OwnedMessage;
    pub use crate::orders::order::{self, fills};

    pub const loss: f32 = 0.5;
    pub const validation_loss: f32 = 0.6;
    pub const accuracy: f32 = 0.9;
    pub const weights: [f32; 2] = [0.1; 2];
    pub const gradients: [f32; 2] = [0.01; 2];
}

/// Stands for the fuzzer, whose own crate needs a C++ compiler.
mod libfuzzer_sys {
    macro_rules! fuzz_target {
        (|$input:ident: $type:ty| $body:block) => {
            for byte in 0..=u8::MAX {
                let $input: $type = arbitrary::Unstructured::new(&[byte; 200]).arbitrary()?;
                $body
            }
        };
    }
    pub(crate) use fuzz_target;
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let snippets: &[(bool, fn() -> Outcome)] = &include!(concat!(env!("OUT_DIR"), "/snippets.rs"));
    snippets.iter().filter(|(runs, _)| *runs).try_for_each(|(_, snippet)| snippet())
}
