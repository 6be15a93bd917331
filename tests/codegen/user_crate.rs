//! Generated code in a crate of its own, as a user builds it.

use std::path::Path;
use std::process::Command;

#[test]
fn the_orders_example_builds_and_runs() {
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--locked", "--manifest-path", "examples/orders/Cargo.toml", "--target-dir"])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("orders"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(
        String::from_utf8_lossy(&output.stdout).lines().collect::<Vec<_>>(),
        [
            "31 bytes: order 7, Buy ESZ6",
            r#"{"message":"Order","version":0,"fields":{"id":8,"side":"Buy","symbol":"ESZ6","fills":[{"size":50}],"memo":"rush"}}"#,
            "1000 round trips",
        ]
    );
}
