use std::time::Duration;

use proptest::prelude::*;

use super::{FIRST_LINE, kernel_around, run};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, LaunchConfig};
use crate::ops::testing::seeded;
use crate::ptx::Machine;

/// `%r1` is the thread's word of `tile`, `%r2` that of a thread in the other warp, and `%d1` its word of the output.
const SETUP: &str = "mov.u32 %r0, %tid.x; mov.u32 %r3, tile; mad.lo.u32 %r1, %r0, 4, %r3; xor.b32 %r2, %r1, 128; mad.wide.u32 %d1, %r9, 8, %d9; ";

fn simulator() -> Gpu {
    let mut machine = Machine::with_checks();
    machine.limits.timeout = Some(Duration::from_millis(50));
    Gpu::simulator(machine)
}

fn attempt(gpu: &Gpu, lines: &[&str]) -> Result<Vec<u64>> {
    run(gpu, &kernel_around(&format!("{SETUP}{}", lines.join("\n"))), LaunchConfig::new(40, 64), &[7; 4])
}

/// Each fault's kind, and its index among the lines.
fn faults(lines: &[&str]) -> Vec<(&'static str, u32)> {
    let gpu = simulator();
    attempt(&gpu, lines).unwrap();
    let findings = gpu.machine().unwrap().take_findings();
    findings
        .iter()
        .filter(|finding| !finding.kind.is_advice())
        .map(|finding| (finding.kind.name(), finding.position.line - FIRST_LINE))
        .collect()
}

const WRITE: &str = "st.shared.u32 [%r1], %r9;";
const READ: &str = "ld.shared.u32 %r4, [%r2];";
const OUTPUT: &str = "st.global.u32 [%d1], %r4;";
const UPPER_HALF: &str = "setp.ge.u32 %p1, %r0, 32;";

#[test]
fn each_fault_is_named_with_its_line() {
    assert_eq!(faults(&[WRITE, READ, OUTPUT]), [("race", 1)]);
    assert_eq!(faults(&[READ, "add.u32 %r4, %r4, 1;", OUTPUT]), [("uninitialised", 0)]);
    assert_eq!(faults(&[READ, "setp.eq.u32 %p1, %r4, 12345; @%p1 ret;"]), [("uninitialised", 0)]);
    assert_eq!(faults(&[WRITE, UPPER_HALF, "@%p1 bar.sync 0;", READ]), [("barrier", 2)]);
    assert_eq!(faults(&[UPPER_HALF, "@%p1 bar.sync 0;", "@!%p1 bar.sync 0;"]), [("barrier", 1)]);
    assert_eq!(
        faults(&["st.shared.u32 [%r1+4], %r9;", "ld.global.u32 %r4, [%d8+-4];"]),
        [("out-of-bounds", 0), ("out-of-bounds", 1)]
    );
    assert_eq!(faults(&["shfl.sync.bfly.b32 %r4, %r9, 1, 31, 0xffff;"]), [("barrier", 0)]);
    assert_eq!(faults(&[WRITE, "membar.cta;", READ, OUTPUT]), [("race", 2)]);
    assert_eq!(faults(&["ld.global.u32 %r4, [%d8+2];"]), [("misaligned", 0)]);
    assert_eq!(
        faults(&["mov.u32 %r4, %ctaid.x; setp.eq.u32 %p1, %r0, 0;", "@%p1 st.global.u32 [%d9], %r4;"]),
        [("race", 1)]
    );
    assert_eq!(faults(&["atom.global.add.u32 %r4, [%d9], 1;"]), [("uninitialised", 0)]);
}

#[test]
fn a_fault_shows_whatever_the_values_and_the_order() {
    let both = "ld.shared.u32 %r5, [%r1]; min.u32 %r4, %r4, %r5;";
    assert_eq!(faults(&[&format!("{READ}{both}"), OUTPUT]), [("uninitialised", 0)]);
    let vote = "setp.ne.u32 %p1, %r4, 0; vote.sync.ballot.b32 %r4, %p1, -1;";
    assert_eq!(faults(&[READ, vote, OUTPUT]), [("uninitialised", 0)]);
    let [by_one_warp, by_all] = ["@!%p1 st.shared.u32 [tile], 5;", "ld.shared.u32 %r4, [tile];"];
    assert_eq!(faults(&[UPPER_HALF, by_one_warp, by_all, OUTPUT]), [("race", 2)]);
    let cleared = "st.shared.u32 [tile], 0; bar.sync 0;";
    for first in
        ["setp.eq.u32 %p1, %r0, 0; setp.eq.u32 %p2, %r0, 63;", "setp.eq.u32 %p2, %r0, 0; setp.eq.u32 %p1, %r0, 63;"]
    {
        assert_eq!(
            faults(&[cleared, first, "@%p1 st.shared.u32 [tile], 0; @%p2 st.shared.u32 [tile], 9;"]),
            [("race", 2)]
        );
    }
}

#[test]
fn a_line_is_named_in_a_file_of_any_name() {
    for (written, name) in [(r"C:\\cuda\\include\\a.cu", r"C:\cuda\include\a.cu"), (r"\303\274bung.cu", "übung.cu")] {
        let ptx = kernel_around(".loc 1 7 1\nld.global.u32 %r4, [%d8+2];") + &format!("\n.file 1 \"{written}\"");
        let gpu = simulator();
        run(&gpu, &ptx, LaunchConfig::new(1, 1), &[7]).unwrap();
        assert_eq!(gpu.machine().unwrap().take_findings()[0].position.to_string(), format!("line 7 of {name}"));
    }
}

#[test]
fn what_only_looks_like_a_fault_is_none() {
    let right: [&[&str]; 9] = [
        &[
            "st.shared.v2.u32 [tile], {0, 0}; bar.sync 0; and.b32 %r5, %r0, 31; setp.ne.u32 %p1, %r5, 0; @%p1 ret;",
            "LOCK: atom.shared.cas.b32 %r5, [tile], 0, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra LOCK; membar.cta;",
            "ld.shared.u32 %r4, [tile+4]; add.u32 %r4, %r4, 1; st.shared.u32 [tile+4], %r4;",
            "membar.cta; atom.shared.exch.b32 %r5, [tile], 0;",
            OUTPUT,
        ],
        &[WRITE, "bar.sync 0;", READ, OUTPUT],
        &[WRITE, UPPER_HALF, "@%p1 ret;", "bar.sync 0;", READ, OUTPUT],
        &["st.shared.u32 [tile], 5; ld.shared.u32 %r4, [tile]; st.global.u32 [%d9], %r4;"],
        &[WRITE, "bar.warp.sync -1; xor.b32 %r2, %r1, 4;", READ, OUTPUT],
        &[READ, "shl.b32 %r4, %r4, 8; or.b32 %r4, %r4, 9; and.b32 %r4, %r4, 255;", OUTPUT],
        &[READ, "setp.lt.u32 %p1, %r0, 64; selp.u32 %r4, 1, %r4, %p1;", OUTPUT],
        &["atom.global.add.u32 %r4, [%d8], 1;", OUTPUT],
        &[
            "setp.eq.u32 %p1, %r0, 0; @%p1 st.shared.u32 [tile], 5;",
            "ld.shared.u32 %r4, [tile]; selp.u32 %r4, %r4, 1, %p1;",
            OUTPUT,
        ],
    ];
    right.into_iter().for_each(|lines| assert_eq!(faults(lines), [], "{lines:?}"));
}

#[test]
fn findings_are_the_same_at_any_thread_count() {
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let gpu = simulator();
        let picture = pool
            .install(|| attempt(&gpu, &[WRITE, READ, "st.global.u32 [%d1+8], %r4; ld.global.u32 %r4, [%d1];", OUTPUT]));
        (picture, gpu.machine().unwrap().take_findings())
    });
    assert!(one.1.len() > 1 && one == five);
}

#[test]
fn a_lane_that_spins_lets_the_one_that_it_waits_for_run() {
    let lines = [
        "st.shared.u32 [tile], 0; bar.sync 0; setp.eq.u32 %p1, %r0, 63; @%p1 bra SET;",
        "SPIN: ld.volatile.shared.u32 %r4, [tile]; setp.eq.u32 %p2, %r4, 0; @%p2 bra SPIN;",
        OUTPUT,
        "ret; SET: st.volatile.shared.u32 [tile], 9;",
    ];
    assert_eq!(attempt(&Gpu::simulator(Default::default()), &lines).unwrap()[..63], [9; 63]);
}

#[test]
fn what_cannot_be_run_is_refused_by_name_and_line() {
    let refusals = [
        ("sust.b.2d.b32.trap [%d1, {%r1, %r2}], {%r4};", "`sust.b.2d.b32.trap` in this form (line 5"),
        ("add.magic.u32 %r4, %r1, %r2;", "`add.magic.u32`"),
        ("call malloc;", "the function `malloc`"),
        ("AGAIN: bra AGAIN;", "after 0.05 seconds"),
        ("trap;", "thread [0, 0, 0] of block [0, 0, 0]"),
    ];
    for (line, words) in refusals {
        let error = attempt(&simulator(), &[line]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let unchecked =
        attempt(&Gpu::simulator(Default::default()), &["st.global.u32 [%d1+8], 1;"]).unwrap_err().to_string();
    assert!(unchecked.contains("writes element 5120 of a buffer, which has only 5120"), "{unchecked}");
}

const SAMPLE: &str = "st.shared.v2.u16 [%r1], {%h1, %h2}; bar.sync 0; ld.shared.u32 %r4, [%r2+0]; setp.lt.and.s32 %p1|%p2, %r4, -1, !%p3;
    @%p1 bra END; { .reg .b32 t; .local .align 4 .b8 depot[8]; mov.b64 {t, %r5}, %d1; st.local.u32 [depot+4], t; }
    shfl.sync.up.b32 %r5|%p1, %r4, 1, 0, -1; fma.rz.sat.f32 %r4, %r5, 0f3F800000, 1.5; cvt.rzi.s8.f32 %r4, %r4;
    tex.2d.v4.f32.f32 {%r1, %r2, %r3, %r4}, [%d1, {%r4, %r5}]; atom.global.cas.b32 %r4, [%d1], %r4, 0x10; END: bfi.b32 %r4, %r1, %r2, 3, 70;";

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_runs_or_is_refused(edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..4), cuts: bool) {
        let ptx = kernel_around(&format!("{SETUP}{SAMPLE}"));
        let mut pieces: Vec<_> = ptx.split_inclusive([' ', '.', ',', ';']).collect();
        for [to, from] in edits {
            let to = to.index(pieces.len());
            let from = from.index(pieces.len());
            pieces[to] = if cuts && from % 2 == 0 { "" } else { pieces[from] };
        }
        let ran = run(&simulator(), &pieces.concat(), LaunchConfig::new(1, 40), &[7; 4]);
        prop_assert!(!matches!(&ran, Err(Error::Cancelled | Error::Gpu(_) | Error::OutOfMemory { .. })), "{ran:?}");
    }
}
