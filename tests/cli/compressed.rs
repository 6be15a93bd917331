//! Compressed inputs that are damaged, or unusual.

use serde_json::json;

use super::runs::encode;
use crate::support::cli::Folder;

/// A Zstandard frame of raw blocks, as RFC 8878 lays it out.
fn zstd_frame(content: &[u8], window_log: u8) -> Vec<u8> {
    let mut frame = vec![0x28, 0xB5, 0x2F, 0xFD, 0, (window_log - 10) << 3];
    for block in content.chunks(1000) {
        frame.extend(&((block.len() as u32) << 3).to_le_bytes()[..3]);
        frame.extend(block);
    }
    [frame, vec![1, 0, 0]].concat()
}

fn folder_with_log() -> Folder {
    let folder = Folder::new();
    encode(&folder, "log", (0..2000).map(|step| json!({"iteration": step, "score": f64::from(step).sin()})));
    folder
}

fn score_count(folder: &Folder, table: &str) -> usize {
    String::from_utf8(folder.read(table)).unwrap().matches(",score,").count()
}

#[cfg(unix)]
#[test]
fn a_cut_gzip_file_gives_what_gzip_recovers() {
    let folder = folder_with_log();
    folder
        .shell("gzip -c log | head -c 20000 > cut; gzip -dc < cut > recovered 2> complaint")
        .status()
        .unwrap();
    folder.run("export recovered --to csv -o expected").ends(0, "");
    folder.run("export cut --to csv -o found").ends(1, "the compressed data is cut off");
    assert!(score_count(&folder, "expected") > 500 && folder.read("found") == folder.read("expected"));
    assert!(folder.run("info cut").ends(1, "cut off").text().contains("Damaged"));
    folder.run("export cut --to parquet -o tables").ends(1, "cut off");
    assert!(folder.path("tables/scalars.parquet").exists());
}

#[test]
fn a_cut_zstandard_file_gives_its_whole_blocks() {
    let folder = folder_with_log();
    let (log, frame) = (folder.read("log"), zstd_frame(&folder.read("log"), 20));
    folder.write("cut", &frame[..6 + 50 * 1003 + 500]);
    folder.run("export cut --to csv -o found").ends(1, "the compressed data is cut off");
    assert_eq!(score_count(&folder, "found"), 50_000 / (log.len() / 2000));
}

#[test]
fn skippable_frames_and_long_windows_are_read() {
    let folder = folder_with_log();
    let (log, skippable) = (folder.read("log"), b"\x5E\x2A\x4D\x18\x02\0\0\0hi".to_vec());
    let (front, back) = log.split_at(777);
    std::fs::create_dir(folder.path("runs")).unwrap();
    folder.write(
        "runs/packed",
        [skippable.clone(), zstd_frame(front, 27), skippable, zstd_frame(back, 31)].concat(),
    );
    assert!(folder.run("convert runs -o -").quiet().stdout == log);
}
