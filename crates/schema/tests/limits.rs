//! Schemas that try to exhaust the stack or the clock, and schemas with random damage.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use statwire_schema::codegen::Config;

use super::support::{code, refusal, schema};

#[track_caller]
fn assert_refused(schema: String, rule: &str) {
    let error = refusal(schema).to_string();
    assert!(error.ends_with(rule), "{error}");
}

/// Composites `C0` to `C{last}`, each of which wraps a `ref` to the next.
fn chain(last: usize, wrap: impl Fn(String) -> String) -> Vec<String> {
    let link = |n| {
        format!("<composite name='C{n}'>{}</composite>", wrap(format!("<ref name='r' type='C{}'/>", n + 1)))
    };
    (0..last).map(link).chain([format!("<composite name='C{last}'/>")]).collect()
}

#[test]
fn elements_nest_at_most_32_deep() {
    let groups = |depth| {
        schema("", &("<group name='g' id='1' description='/>'>".repeat(depth) + &"</group>".repeat(depth)))
    };
    assert_eq!(code(groups(30)).matches("pub mod g {").count(), 30);
    for depth in [31, 100_000] {
        assert_refused(groups(depth), "<group>: elements may nest at most 32 deep");
    }
    assert_refused(format!("<!DOCTYPE a>{}", "<a>".repeat(100_000)), "nest at most 32 deep");
}

#[test]
fn types_nest_at_most_32_deep_in_any_order() {
    let field = "<field name='f' id='1' type='C0'/>";
    assert!(code(schema(&chain(31, |link| link).concat(), field)).contains("pub struct C31("));
    let inline = |link| format!("{}{link}{}", "<composite name='c'>".repeat(28), "</composite>".repeat(28));
    for mut types in [chain(32, |link| link), chain(5_000, |link| link), chain(40, inline)] {
        for _ in 0..2 {
            assert_refused(schema(&types.concat(), field), "types may nest at most 32 deep");
            types.reverse();
        }
    }
}

#[test]
fn references_cannot_multiply_members_without_bound() {
    let types = chain(30, |link| link.replace("'r'", "'s'") + &link).concat();
    assert_refused(schema(&types, ""), "a composite may have at most 65536 members in all");
}

#[test]
fn attributes_are_limited() {
    let attributes: String = (0..100_000).map(|n| format!(" a{n}=''")).collect();
    assert_refused(
        schema("", &format!("<field{attributes}/>")),
        "<field>: an element may have at most 64 attributes",
    );
}

#[test]
fn an_array_cannot_overflow_its_block() {
    let array = format!("<type name='T' primitiveType='int64' length='{}'/>", usize::MAX);
    assert_refused(schema(&array, "<field name='f' id='1' type='T'/>"), "at most 1048576 bytes");
}

const SEED_SCHEMA: &str = include_str!("../../../schema/dl4j-stats.xml");
const VALUES: [&str; 12] = [
    "",
    " ",
    "0",
    "-1",
    "255",
    "18446744073709551615",
    "char",
    "double",
    "constant",
    "messageHeader",
    "é\n",
    "<",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_attribute_value_gives_code_or_a_located_error(edits in prop::collection::vec(any::<(Index, Index)>(), 1..4)) {
        let mut pieces: Vec<_> = SEED_SCHEMA.split('"').collect();
        for (place, value) in edits {
            let place = place.index(pieces.len() / 2) * 2 + 1;
            pieces[place] = *value.get(&VALUES);
        }
        let schema = pieces.join("\"");
        match statwire_schema::Schema::parse(&schema).and_then(|it| Config::new().serde(true).generate(&it)) {
            Ok(code) => prop_assert_eq!(code.matches("pub const TEMPLATE_ID").count(), 3),
            Err(error) => prop_assert!((1..=schema.lines().count()).contains(&error.line().unwrap())),
        }
    }
}

/// The least time that loading takes in three tries, and the bytes that it allocates.
fn cost_of_loading(prologue: &str, description: &str, fields: usize) -> (Duration, u64) {
    let ty = format!("<type name='t' primitiveType='uint8' description='{description}'/>");
    let fields: String = (0..fields).map(|id| format!("<field name='f{id}' id='{id}' type='t'/>")).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{prologue}{}", schema(&ty, &fields))).unwrap();
    let load = |_| {
        let start = Instant::now();
        let memory = allocation_counter::measure(|| drop(statwire_schema::Schema::load(&file).unwrap()));
        (start.elapsed(), memory.bytes_total)
    };
    (0..3).map(load).min().unwrap()
}

#[test]
fn a_long_description_is_not_copied_for_each_field() {
    let description = "x".repeat(100_000);
    let added = cost_of_loading("", &description, 1000).1 - cost_of_loading("", "x", 1000).1;
    assert!(added < 50 * description.len() as u64, "{added} bytes");
}

#[test]
fn a_long_prologue_is_not_walked_for_each_element() {
    let prologue = "<!---->".repeat(50_000);
    let apart = cost_of_loading(&prologue, "x", 1).0 + cost_of_loading("", "x", 5000).0;
    let together = cost_of_loading(&prologue, "x", 5000).0;
    assert!(together < 10 * apart, "{together:?} together, {apart:?} apart");
}
