//! A stand-in for the NVIDIA driver that fails in the way that `FAULT` names. It computes nothing.
#![allow(non_snake_case)]

use std::ffi::c_void;

fn is(fault: &str) -> bool {
    std::env::var("FAULT").is_ok_and(|named| named == fault)
}

fn status(fault: &str, code: i32) -> i32 {
    if is(fault) { code } else { 0 }
}

/// With a fault such as `init=46`, that code.
fn coded(call: &str) -> i32 {
    std::env::var("FAULT").ok().and_then(|fault| fault.strip_prefix(call)?.strip_prefix('=')?.parse().ok()).unwrap_or(0)
}

/// Each function writes `value` through its first argument, if it has one, and returns `status`.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*) $(writes $target:ident = $value:expr)? => $status:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($argument: $type),*) -> i32 {
            $(*$target = $value;)?
            $status
        }
    )*};
}

functions! {
    cuInit() => status("stub", 34) + status("no-device", 100) + coded("init");
    cuDriverGetVersion(out: &mut i32) writes out = if is("old-driver") { 10_020 } else { 12_000 } => 0;
    cuDeviceGetCount(out: &mut i32) writes out = 2 => 0;
    cuDeviceGet(out: &mut i32, index: i32) writes out = index => 0;
    cuDeviceGetName(out: &mut [u8; 7], _length: i32, device: i32) writes out = *[b"Card A\0", b"Card B\0"][device as usize] => 0;
    cuDeviceTotalMem_v2(out: &mut usize) writes out = 1 << 30 => 0;
    cuDeviceGetAttribute(out: &mut i32, which: i32) writes out = attribute(which) => 0;
    cuDevicePrimaryCtxRetain(out: &mut usize) writes out = 1 => coded("context");
    cuStreamCreate(out: &mut usize) writes out = 16 => 0;
    cuMemAlloc_v2(out: &mut usize) writes out = 4096 => status("memory", 2);
    cuMemcpy2DAsync_v2(_copy: *const c_void) => status("lost", 700) + coded("copy");
    cuMemHostRegister_v2() => 1;
    cuCtxSetCurrent() => 0;
    cuMemFree_v2() => 0;
    cuMemsetD2D8Async() => 0;
    cuStreamSynchronize() => 0;
    cuStreamDestroy_v2() => 0;
    cuDevicePrimaryCtxRelease_v2() => 0;
}

fn attribute(which: i32) -> i32 {
    const CAPABILITY_MAJOR: i32 = 75;
    match which {
        CAPABILITY_MAJOR if is("old-card") => 5,
        CAPABILITY_MAJOR => 8,
        _ => 0,
    }
}
