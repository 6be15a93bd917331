//! Arbitrary XML into the schema compiler.
#![no_main]

libfuzzer_sys::fuzz_target!(|xml: &[u8]| {
    let config = statwire::codegen::Config::new().serde(true).arbitrary(true).rows(true);
    match statwire::sbe::Schema::parse(xml).and_then(|schema| config.generate(&schema)) {
        Ok(code) => assert!(code.contains("pub mod types") && !code.contains(['\r', '\0'])),
        Err(error) => assert!(error.line().is_some() && !error.to_string().contains(char::is_control)),
    }
});
