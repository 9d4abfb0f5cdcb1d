//! Each way that a GPU can fail, made to happen by a stand-in for the driver.
// The stand-in is compiled for the machine that runs the test, which an emulated program could not load.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod support;

use std::process::Command;

use support::{Folder, ends_with};

#[test]
fn every_fault_is_named_and_auto_finishes_on_the_cpu() {
    let folder = Folder::with_picture(3000, 2600);
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/stand_in_driver.rs");
    ends_with(
        0,
        Command::new("rustc")
            .args(["--edition=2024", "--crate-type=cdylib", driver, "-o"])
            .arg(folder.path("libcuda.so")),
    );
    let run = |status, fault: &str, words: &str| {
        ends_with(status, folder.diptych(words).env("FAULT", fault).env("LD_LIBRARY_PATH", folder.path("")))
    };

    let faults = [
        ("no-device", "finds no GPU"),
        ("stub", "toolkit's stub"),
        ("old-driver", "it has CUDA 10.2"),
        ("old-card", "compute capability 5.0"),
        ("memory", "out of memory"),
        ("lost", "lost while running"),
        ("init=36", "too old"),
        ("context=46", "exclusive"),
        ("copy=226", "lost while running"),
        ("init=4321", "code 4321"),
    ];
    for (fault, words) in faults {
        let (_, said) = run(2, fault, "sobel in.pgm -o gpu.pgm --backend gpu");
        assert!(said.contains(words) && said.lines().count() == 1 && !folder.path("gpu.pgm").exists(), "{said}");
    }

    // Slow enough on one thread for `auto` to try the GPU.
    let slow = "median in.pgm --radius 12 --threads 1";
    run(0, "", "median in.pgm --radius 12 -o cpu.pgm --backend cpu");
    for fault in ["memory", "context=46", "copy=4321"] {
        let (_, said) = run(0, fault, &format!("{slow} -o auto.pgm"));
        assert!(said.contains("the CPU took over") && folder.read("auto.pgm") == folder.read("cpu.pgm"), "{said}");
    }

    assert!(run(0, "", "devices").0.contains("GPU 1  Card B"));
    assert!(run(2, "old-card", "sobel in.pgm -o gpu.pgm --backend gpu --gpu 1").1.contains("Card B"));
    assert!(run(2, "", "sobel in.pgm -o gpu.pgm --backend gpu --gpu 2").1.contains("no GPU 2"));
}
