//! Arbitrary XML into the schema compiler.
#![no_main]

libfuzzer_sys::fuzz_target!(|xml: &[u8]| {
    match statwire::codegen::Config::new().serde(true).arbitrary(true).generate(xml) {
        Ok(code) => assert!(code.contains("pub mod types") && !code.contains(['\r', '\0'])),
        Err(error) => assert!(error.line().is_some() && !error.to_string().contains(char::is_control)),
    }
});
