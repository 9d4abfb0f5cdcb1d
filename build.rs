//! Gives the Windows program its icon, version and manifest, and the stack that it has elsewhere.

use std::env;

/// As on Linux and macOS. The kernel lab's parser recurses, and Windows gives a main thread 1 MB.
const STACK_BYTES: usize = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=assets/windows");
    if env::var_os("CARGO_CFG_WINDOWS").is_none() {
        return;
    }
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
    println!("cargo::rustc-link-arg-bins={}{STACK_BYTES}", if is_msvc { "/STACK:" } else { "-Wl,--stack," });

    let mut resources = winresource::WindowsResource::new();
    resources.set("ProductName", "Diptych").set("FileDescription", "Diptych");
    resources.set_icon("assets/windows/diptych.ico").set_manifest_file("assets/windows/diptych.manifest");
    if let Err(cause) = resources.compile() {
        println!("cargo::warning=the program will have no icon, since the resource compiler failed: {cause}");
    }
}
