//! The command line's contract: exit statuses, messages, JSON and streams.

mod support;

use std::fs::File;
use std::process::Stdio;

use serde_json::{Value, json};
use support::{Folder, ends_with};

#[test]
fn bad_input_gets_one_sentence_and_no_file() {
    let folder = Folder::with_picture(8, 8);
    folder.write("page.png", b"<html>");
    let faults = [
        ("blur in.pgm -o out.png --sigma 1,5", "sigma must be a number from 0.1 to 250"),
        ("sobel in.pgm -o out.png --size 4", "size must be one of 3, 5, 7"),
        ("resize in.pgm -o out.png", "a width, a height or a scale"),
        ("resize in.pgm -o out.png --width 2000 --max-megapixels 1", "limit"),
        ("sobel page.png -o out.png", "page.png"),
        ("sobel missing.png -o out.png", "no such file"),
        ("sobel in.pgm -o out.xyz", ".xyz"),
        ("compare in.pgm dump.bin --raw 4x4,grey8", "dump.bin"),
    ];
    for (words, cause) in faults {
        let (_, said) = ends_with(2, &mut folder.diptych(words));
        assert!(said.contains(cause) && said.lines().count() == 1 && !folder.path("out.png").exists(), "{said}");
    }
}

#[test]
fn compare_reports_in_json_and_by_its_status() {
    let folder = Folder::with_picture(2, 2);
    folder.write("dump.bin", &[0, 1, 0, 3, 5, 0]);
    let (report, _) = ends_with(1, &mut folder.diptych("compare in.pgm dump.bin --raw 2x2,grey8,3 --json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(
        (&report["differing_pixels"], &report["worst"], &report["ssim"]),
        (&json!(1), &json!({ "x": 1, "y": 1 }), &Value::Null)
    );
    assert_eq!(report["findings"][0]["kind"], "rounding");
    ends_with(0, &mut folder.diptych("compare in.pgm dump.bin --raw 2x2,grey8,3 --tolerance 1"));
}

#[test]
fn a_dash_is_a_standard_stream_and_a_closed_pipe_is_quiet() {
    let folder = Folder::with_picture(900, 900);
    ends_with(0, &mut folder.diptych("sobel in.pgm -o file.pgm"));
    let piped =
        folder.diptych("sobel - -o - --format pgm").stdin(File::open(folder.path("in.pgm")).unwrap()).output().unwrap();
    assert!(piped.stdout == folder.read("file.pgm"));

    let mut unread = folder
        .diptych("convert in.pgm -o - --format pgm")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(unread.stdout.take());
    let ended = unread.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty());
}

#[test]
fn bench_gives_a_row_for_each_case_asked_for() {
    let folder = Folder::with_picture(40, 30);
    folder.write("edges.toml", b"version = 1\n[[step]]\nop = \"sobel\"\n");
    let (report, _) =
        ends_with(0, &mut folder.diptych("bench in.pgm --case resize-up --recipe edges.toml --backend cpu --json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    let rows: Vec<_> = report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["case"].as_str(), row["backend"].as_str(), row["compute_ms"].is_f64()))
        .collect();
    assert_eq!(rows, [(Some("resize-up"), Some("cpu"), true), (Some("edges.toml"), Some("cpu"), true)]);
}

#[test]
fn a_batch_takes_whole_paths_in_any_script() {
    let folder = Folder::with_picture(8, 8);
    folder.write("r.toml", b"[[step]]\nop = 'sobel'\n");
    std::fs::create_dir(folder.path("фото [1]")).unwrap();
    std::fs::copy(folder.path("in.pgm"), folder.path("фото [1]").join("写真 é.pgm")).unwrap();
    // On Windows it is the program that expands wildcards.
    let input = folder.path("фото [1]").join(if cfg!(windows) { "*.PGM" } else { "写真 é.pgm" });
    let output = format!("結果{}", std::path::MAIN_SEPARATOR);
    ends_with(0, folder.diptych("run r.toml").arg(input).arg("-o").arg(folder.path(&output)));
    ends_with(0, &mut folder.diptych("sobel in.pgm -o out.pgm"));
    assert_eq!(folder.read("結果/写真 é.pgm"), folder.read("out.pgm"));
}

#[test]
fn the_manual_and_completions_know_every_flag() {
    let folder = Folder::with_picture(1, 1);
    assert!(ends_with(0, &mut folder.diptych("man")).0.contains("linear\\-light"));
    assert!(ends_with(0, &mut folder.diptych("completions bash")).0.contains("lanczos3"));
}

#[test]
fn a_new_kernel_never_replaces_a_file() {
    let folder = Folder::with_picture(1, 1);
    ends_with(0, &mut folder.diptych("kernel --new mine.cu"));
    assert!(String::from_utf8_lossy(&folder.read("mine.cu")).contains("__global__"));
    ends_with(2, &mut folder.diptych("kernel --new in.pgm"));
    assert!(folder.read("in.pgm").starts_with(b"P5"));
}

#[test]
#[ignore = "needs a GPU"]
fn both_processors_give_the_same_bytes_and_transfers_are_checked() {
    let folder = Folder::with_picture(1301, 907);
    for words in ["blur --sigma 3", "sobel", "dog --show pyramid", "resize --scale 0.37"] {
        assert!(
            ends_with(0, &mut folder.diptych(&format!("{words} in.pgm -o out.png --backend both")))
                .1
                .contains("identical")
        );
    }
    assert!(ends_with(0, &mut folder.diptych("bench in.pgm --case transfer")).0.contains("transfer-pitched-pinned"));
}

#[test]
fn the_simulator_gives_the_same_bytes_and_is_never_timed_or_called_a_gpu() {
    let folder = Folder::with_picture(130, 90);
    let (_, said) = ends_with(0, &mut folder.diptych("sobel in.pgm -o out.png --backend cpu,sim"));
    assert!(
        said.contains("identical") && said.contains("Simulator") && !said.contains("GPU") && !said.contains("Speed-up"),
        "{said}"
    );
    let (json, _) = ends_with(0, &mut folder.diptych("bench in.pgm --step blur --backend sim --json"));
    assert!(json.contains(r#""compute_ms":null"#) && json.contains(r#""gpu":null"#), "{json}");
}

#[test]
fn a_stored_map_needs_no_model_until_its_picture_changes() {
    let folder = Folder::with_picture(64, 64);
    folder.write("p.diptych", include_bytes!("data/version-1-guided.diptych"));
    ends_with(0, &mut folder.diptych("run p.diptych -o out.pgm --model nowhere"));
    let mask = folder.read("out.pgm");
    assert_eq!([24, 44].map(|x| mask[mask.len() - 32 * 64 + x]), [255, 0]);

    let with_hair = [&folder.read("p.diptych")[..], b"strokes = 'hair 0.05 0.3,0.3'"].concat();
    folder.write("hair.diptych", &with_hair);
    ends_with(0, folder.diptych("run hair.diptych -o hair.pgm --model nowhere").env("DIPTYCH_MODEL", ""));

    ends_with(0, &mut folder.diptych("sobel in.pgm -o in.pgm"));
    let (_, said) = ends_with(2, &mut folder.diptych("run p.diptych -o out.pgm --model nowhere"));
    assert!(said.contains("model") && said.lines().count() == 1 && folder.read("out.pgm") == mask, "{said}");
}
