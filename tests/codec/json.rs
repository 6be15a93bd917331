//! How values are spelt in JSON.

use statwire::report::Param;
use statwire::{Message, StatsReport};

fn read(json: &str) -> Result<StatsReport, String> {
    serde_json::from_str(json).map_err(|error| error.to_string())
}

#[test]
fn floats_print_at_their_width_with_a_point_or_an_exponent() {
    let params = vec![Param { learning_rate: Some(0.001), ..Param::new("w") }];
    let json =
        serde_json::to_string(&StatsReport { score: Some(2.0), params, ..StatsReport::default() }).unwrap();
    assert!(json.ends_with(r#""score":2.0,"params":[{"name":"w","learning_rate":0.001}]}"#), "{json}");
}

#[test]
fn a_single_float_is_not_rounded_twice() {
    let report = read(r#"{"params":[{"name":"","learning_rate":7.038531e-26}]}"#).unwrap();
    assert_eq!(report.params[0].learning_rate, Some(7.038_531e-26));
}

#[test]
fn null_and_missing_keys_mean_absent() {
    let report =
        read(r#"{"score":null,"gc":null,"params":[{"name":"w","gradients":null}],"worker_id":null}"#);
    assert_eq!(report, Ok(StatsReport { params: vec![Param::new("w")], ..StatsReport::new("default", "0") }));
}

#[test]
fn whole_floats_are_integers_and_integers_are_floats() {
    let report = read(r#"{"iteration":1e3,"timestamp_ms":5.0,"score":2}"#).unwrap();
    assert_eq!((report.iteration, report.timestamp_ms, report.score), (1000, 5, Some(2.0)));
}

#[test]
fn nothing_is_guessed_or_dropped() {
    for (json, problem) in [
        (r#"{"scor":1}"#, "unknown field `scor`"),
        (r#"{"score":null,"score":1}"#, "duplicate field `score`"),
        (r#"{"iteration":1.5}"#, "expected an integer from -2147483648 to 2147483647"),
        (r#"{"iteration":2147483648}"#, "expected an integer"),
        (r#"{"timestamp_ms":9007199254740993.0}"#, "expected an integer"),
        (r#"{"score":"nan"}"#, "expected a number"),
        (r#"{"params":[{}]}"#, "missing field `name`"),
        (r#"{"params":[{"name":"","learning_rate":1e39}]}"#, "32-bit float"),
        (r#"{"metadata":{"items":["!"]}}"#, "invalid base64"),
        (r#"{"kind":"static_info"}"#, "unknown variant `static_info`"),
    ] {
        assert!(read(json).unwrap_err().contains(problem), "{json}: {:?}", read(json));
    }
    let repeated = r#"{"kind":"static_info","software":{"environment":{"a":"1","a":"2"}}}"#;
    assert!(
        serde_json::from_str::<Message>(repeated).unwrap_err().to_string().contains("duplicate field `a`")
    );
}

#[test]
fn an_entry_needs_what_tells_it_apart() {
    for (members, key) in [
        (r#""kind":"metrics","scalars":[{"name":"accuracy"}]"#, "value"),
        (r#""kind":"metrics","scalars":[{"value":1}]"#, "name"),
        (r#""kind":"metrics","non_finite":[{"name":"w","nan":1}]"#, "tensor"),
        (r#""kind":"transfer_profile","transfers":[{"bytes":1}]"#, "direction"),
    ] {
        let error = serde_json::from_str::<Message>(&format!("{{{members}}}")).unwrap_err();
        assert!(error.to_string().contains(&format!("missing field `{key}`")), "{error}");
    }
}

#[test]
fn a_negative_integer_is_a_float_too() {
    assert_eq!(read(r#"{"score":-3}"#).unwrap().score, Some(-3.0));
}

#[test]
fn a_value_of_the_wrong_type_says_what_was_expected() {
    for (members, expected) in [
        (r#""kind":"static_info","software":{"environment":[]}"#, "expected an object of strings"),
        (
            r#""kind":"metrics","non_finite":[{"name":"w","tensor":true}]"#,
            r#"expected "parameters", "gradients""#,
        ),
    ] {
        let error = serde_json::from_str::<Message>(&format!("{{{members}}}")).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn an_array_is_no_object() {
    assert!(read(r#"{"gc":[["young",1,2]]}"#).unwrap_err().contains("expected an object"));
}

#[test]
fn a_list_is_refused_at_its_limit_and_not_after_it_is_in_memory() {
    let json = format!(r#"{{"params":[{}"#, r#"{"name":""},"#.repeat(70_000));
    assert!(read(&json).unwrap_err().contains("exceed the limit of 65534"));
}

/// Stored data may have that form.
#[test]
fn a_message_with_the_keys_of_json_is_read_from_a_binary_format() {
    let json = serde_json::json!({"kind": "metrics", "iteration": 3, "non_finite": [{"name": "w", "tensor": "updates"}]});
    let mut cbor = Vec::new();
    ciborium::into_writer(&json, &mut cbor).unwrap();
    assert_eq!(ciborium::from_reader::<Message, _>(&*cbor).unwrap(), serde_json::from_value(json).unwrap());
}
