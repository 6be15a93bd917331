//! Misuse of a generated encoder does not compile. `TRYBUILD=overwrite` rewrites the messages.

#[test]
fn encoders_accept_only_the_schemas_order() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
