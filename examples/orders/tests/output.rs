//! What the example prints.

#[test]
fn it_writes_reads_edits_and_fuzzes_an_order() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_orders")).output().unwrap();
    let expected = r#"31 bytes: order 7, Buy ESZ6
{"message":"Order","version":0,"fields":{"id":8,"side":"Buy","symbol":"ESZ6","fills":[{"size":50}],"memo":"rush"}}
1000 round trips
"#;
    assert_eq!([output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap()), [expected, ""]);
}
