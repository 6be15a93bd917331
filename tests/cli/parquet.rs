//! `statwire export --to parquet`. The Python package's tests read the same tables with other tools.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::support::cli::{Folder, Running, wait_until};
use crate::support::reading::update;

const RUN: &str = r#"{"iteration":1,"score":0.9} {"iteration":2,"score":0.8} {"iteration":3,"score":0.7}
{"iteration":2,"score":"NaN","params":[{"name":"w","gradients":{"mean":3,"stdev":0,"histogram":{"min":3,"max":3,"counts":[1,0]}},"updates":{"mean":1}}]}
{"kind":"metrics","iteration":2,"non_finite":[{"name":"w","tensor":"updates","nan":7},{"name":"x","tensor":"activations","nan":8}]}"#;

fn table(folder: &Folder, name: &str) -> RecordBatch {
    let file = std::fs::File::open(folder.path(format!("out/{name}.parquet"))).unwrap();
    ParquetRecordBatchReader::try_new(file, 1 << 20).unwrap().next().unwrap().unwrap()
}

fn integers(batch: &RecordBatch, column: &str) -> Vec<Option<i64>> {
    batch[column].as_primitive::<Int64Type>().iter().collect()
}

#[test]
fn the_tables_hold_the_surviving_steps_unless_asked() {
    let folder = Folder::new();
    folder.pipe("encode - -o log", RUN).quiet();
    folder.pipe("export - --to parquet -o out --tag sc?re", folder.read("log")).quiet();
    let scalars = table(&folder, "scalars");
    assert_eq!(
        [integers(&scalars, "iteration"), integers(&scalars, "attempt")],
        [[Some(1), Some(2)], [Some(0), Some(1)]]
    );
    assert_eq!(format!("{:?}", &scalars["value"].as_primitive::<Float64Type>().values()[..]), "[0.9, NaN]");
    assert_eq!(integers(&table(&folder, "runs"), "last_iteration"), [Some(3), Some(2)]);
    let tensors = table(&folder, "tensors");
    assert_eq!(
        [integers(&tensors, "count"), integers(&tensors, "nan")],
        [[Some(1), None, None], [None, Some(7), Some(8)]]
    );

    folder.run("export log --to parquet -o out").ends(1, "--force replaces it");
    folder.run("export log --to parquet -o out --force --history all --tag score").quiet();
    assert_eq!(table(&folder, "scalars").num_rows(), 4);
    assert_eq!(
        folder.run("export log --to csv -o - --tag gradients.mean/*").quiet().text().lines().count(),
        2
    );
}

#[test]
fn an_interrupted_export_leaves_no_table() {
    let folder = Folder::new();
    let names = || {
        Vec::from_iter(
            folder
                .path("out")
                .read_dir()
                .into_iter()
                .flatten()
                .map(|it| it.unwrap().file_name().into_string().unwrap()),
        )
    };
    let mut export = Running::start(folder.command("export - --to parquet -o out"));
    let mut pipe = export.stdin();
    std::io::Write::write_all(&mut pipe, &update("w", 1)).unwrap();
    wait_until(|| !names().is_empty());
    drop(export);
    assert!(names().iter().all(|name| name.starts_with(".statwire-")));

    std::fs::remove_dir_all(folder.path("out")).unwrap();
    folder.write("in", Vec::from_iter((0..3000).flat_map(|iteration| update("w", iteration))));
    let full = folder.shell("trap '' XFSZ; ulimit -f 8; exec \"$0\" export in --to parquet -o out");
    Running::start(full).wait().ends(1, "cannot write out/scalars.parquet");
    assert_eq!(names(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_pipe_is_replaced_and_not_the_pipe() {
    let folder = Folder::new();
    assert!(
        folder.shell("mkfifo pipe && mkdir out && ln -s ../pipe out/ops.parquet").status().unwrap().success()
    );
    folder.pipe("export - --to parquet -o out --force", "").quiet();
    assert_eq!([folder.path("pipe").is_file(), folder.path("out/ops.parquet").is_file()], [false, true]);
}
