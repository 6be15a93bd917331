//! What the suites share. Without all features, only a part of it is used.
#![allow(dead_code)]

#[cfg(feature = "cli")]
pub mod cli;
pub mod invariants;
pub mod own;
pub mod reading;
pub mod store_builder;
#[cfg(feature = "serde")]
pub mod strategies;
#[cfg(feature = "http")]
pub mod ui;
pub mod window;

use std::path::{Path, PathBuf};

use proptest::prelude::Rng;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRng};

pub fn vectors() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors")
}

/// The bytes of `exact/NAME.sbe`.
pub fn vector(name: &str) -> Vec<u8> {
    std::fs::read(vectors().join(format!("exact/{name}.sbe"))).unwrap()
}

/// The folder of reference data that is too large to keep here, or not ours.
pub fn corpus() -> PathBuf {
    std::env::var_os("STATWIRE_CORPUS").expect("set STATWIRE_CORPUS to run this test").into()
}

/// A sweep takes one case in this many. `.ci/full` sets `STATWIRE_FULL`, and so takes all.
fn thinning() -> u32 {
    if std::env::var_os("STATWIRE_FULL").is_some() { 1 } else { 16 }
}

/// A seeded sample of an exhaustive sweep.
pub fn sampled<T>(cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let thinning = thinning();
    cases.into_iter().filter(move |_| random.next_u32().is_multiple_of(thinning))
}

/// Takes the number of cases in a full run. A sample has at least 64.
pub fn seeded(cases: u32) -> Config {
    let cases = (cases / thinning()).max(cases.min(64));
    Config { cases, rng_seed: RngSeed::Fixed(21_335), failure_persistence: None, ..Config::default() }
}

/// JSON text in one spelling, with keys in their order and 32-bit floats at their own width.
pub fn canonical(json: &str) -> String {
    fn narrow(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::Array(items) => items.iter_mut().for_each(narrow),
            serde_json::Value::Object(members) => {
                for (key, member) in members {
                    match member.as_f64() {
                        Some(wide)
                            if member.is_f64()
                                && (key == "learning_rate" || key.ends_with("_per_second")) =>
                        {
                            *member = (wide as f32).into();
                        }
                        _ => narrow(member),
                    }
                }
            }
            _ => {}
        }
    }
    let mut value = serde_json::from_str(json).unwrap();
    narrow(&mut value);
    value.to_string()
}

pub fn canonical_lines(lines: &str) -> Vec<String> {
    lines.lines().map(canonical).collect()
}
