//! Each form of each instruction on edge values. `tests/data/card_answers.txt` has a digest of what a card gave.

use std::collections::HashMap;

use super::{kernel_around, run};
use crate::gpu::{Gpu, LaunchConfig};

const ANSWERS: &str = include_str!("../../../tests/data/card_answers.txt");
const CASES: usize = 1024;

/// Braces with commas stand for each of their choices. Operands are in registers 1 to 4 of every width, and the
/// result is what register 0 holds.
const EXACT: &str = "
    {add,sub,min,max,mul.lo,mul.hi}.{u16,s16} %h0, %h1, %h2
    {add,sub,min,max,mul.lo,mul.hi}.{u32,s32} %r0, %r1, %r2
    {add,sub,min,max,mul.lo,mul.hi}.{u64,s64} %d0, %d1, %d2
    or.b16 %h2, %h2, 1; {div,rem}.{u16,s16} %h0, %h1, %h2
    or.b32 %r2, %r2, 1; {div,rem}.{u32,s32} %r0, %r1, %r2
    or.b64 %d2, %d2, 1; {div,rem}.{u64,s64} %d0, %d1, %d2
    {add,sub}.sat.s32 %r0, %r1, %r2
    mul.wide.{u16,s16} %r0, %h1, %h2
    mul.wide.{u32,s32} %d0, %r1, %r2
    mad.wide.{u32,s32} %d0, %r1, %r2, %d3
    {mad.lo,mad.hi,mad24.lo,mad24.hi,sad}.{u32,s32} %r0, %r1, %r2, %r3
    mad.{lo,hi}.{u64,s64} %d0, %d1, %d2, %d3
    mul24.{lo,hi}.{u32,s32} %r0, %r1, %r2
    {abs,neg}.s16 %h0, %h1
    {abs.s32,neg.s32,not.b32,cnot.b32,popc.b32,clz.b32,brev.b32} %r0, %r1
    {abs.s64,neg.s64,not.b64,brev.b64} %d0, %d1
    {popc.b64,clz.b64,bfind.u64,bfind.s64} %r0, %d1
    {bfind,bfind.shiftamt}.{u32,s32} %r0, %r1
    {and,or,xor}.b32 %r0, %r1, %r2
    {and,or,xor}.pred %p0, %p1, %p2
    lop3.b32 %r0, %r1, %r2, %r3, {0x1a,0x96,0xe8}
    {shl.b16,shr.u16,shr.s16} %h0, %h1, %r2
    {shl.b32,shr.u32,shr.s32} %r0, %r1, %r2
    {shl.b64,shr.u64,shr.s64} %d0, %d1, %r2
    shf.{l,r}.{wrap,clamp}.b32 %r0, %r1, %r2, %r3
    bfe.{u32,s32} %r0, %r1, %r2, %r3
    and.b32 %r2, %r2, 255; and.b32 %r3, %r3, 255; bfe.{u64,s64} %d0, %d1, %r2, %r3
    bfi.b32 %r0, %r1, %r2, %r3, %r4
    and.b32 %r3, %r3, 255; and.b32 %r4, %r4, 255; bfi.b64 %d0, %d1, %d2, %r3, %r4
    prmt.b32 %r0, %r1, %r2, %r3
    {dp4a,dp2a.lo,dp2a.hi}.{u32,s32}.{u32,s32} %r0, %r1, %r2, %r3
    {vadd,vsub,vabsdiff}{2,4}.{u32.u32.u32,s32.s32.s32}{,.sat} %r0, %r1, %r2, %r3
    {vmin,vmax,vavrg}{2,4}.{u32.u32.u32,s32.s32.s32} %r0, %r1, %r2, %r3
    vabsdiff4.u32.u32.u32.add %r0, %r1, %r2, %r3
    vset4.{u32.u32,s32.s32}.{eq,lt,ge} %r0, %r1, %r2, %r3
    add.cc.u32 %r5, %r1, %r2; addc.u32 %r0, %r3, %r4
    sub.cc.u32 %r5, %r1, %r2; subc.u32 %r0, %r3, %r4
    mad.lo.cc.u32 %r5, %r1, %r2, %r3; madc.hi.u32 %r0, %r1, %r2, %r4
    setp.{eq,ne,lt,le,gt,ge}.{s32,u32,f32,ftz.f32} %p0, %r1, %r2
    setp.{lt,ge}.{s64,u64,f64} %p0, %d1, %d2
    setp.{lt,ge}.{s16,u16,f16} %p0, %h1, %h2
    setp.{equ,neu,ltu,leu,gtu,geu,num,nan}.f32 %p0, %r1, %r2
    setp.lt.{and,or,xor}.s32 %p5|%p0, %r1, %r2, !%p3
    set.lt.{u32,f32}.{s32,f32} %r0, %r1, %r2
    set.lt.{u32,f16x2}.f16x2 %r0, %r1, %r2
    selp.b32 %r0, %r1, %r2, %p3
    slct.b32.{s32,f32} %r0, %r1, %r2, %r3
    testp.{finite,infinite,number,notanumber,normal,subnormal}.f32 %p0, %r1
    {add,sub,mul,div}.{rn,rz,rm,rp}{,.ftz}.f32 %r0, %r1, %r2
    {add,mul}.rn.sat.f32 %r0, %r1, %r2
    fma.{rn,rz,rm,rp}{,.ftz,.sat}.f32 %r0, %r1, %r2, %r3
    {rcp,sqrt}.{rn,rz,rm,rp}{,.ftz}.f32 %r0, %r1
    {min,max,min.ftz,max.ftz,min.NaN,copysign}.f32 %r0, %r1, %r2
    {abs,neg}{,.ftz}.f32 %r0, %r1
    {add,sub,mul,div}.{rn,rz,rm,rp}.f64 %d0, %d1, %d2
    fma.{rn,rz,rm,rp}.f64 %d0, %d1, %d2, %d3
    {rcp,sqrt}.{rn,rz,rm,rp}.f64 %d0, %d1
    {min,max,copysign}.f64 %d0, %d1, %d2
    {add,sub,mul}{,.ftz,.sat}.f16 %h0, %h1, %h2
    {add,sub,mul}{,.ftz,.sat}.f16x2 %r0, %r1, %r2
    fma.rn{,.ftz,.sat,.relu}.f16x2 %r0, %r1, %r2, %r3
    fma.rn.bf16x2 %r0, %r1, %r2, %r3
    {min,max}.f16x2 %r0, %r1, %r2
    {abs,neg}.f16x2 %r0, %r1
    cvt{,.sat}.{u8,s8,u16,s16}.{u32,s32} %h0, %r1
    cvt.{u64,s64}.{u8,s8,u16,s16,u32,s32} %d0, %r1
    cvt.sat.{u32.s32,s32.u32} %r0, %r1
    cvt{,.sat}.{u32,s32}.{u64,s64} %r0, %d1
    cvt.{rn,rz,rm,rp}.f32.{u8,s16,u32,s32} %r0, %r1
    cvt.{rn,rz,rm,rp}.f32.{u64,s64,f64} %r0, %d1
    cvt.{rn,rz,rm,rp}.f64.{u64,s64} %d0, %d1
    cvt.{rn,rz,rm,rp}.f16.{f32,s32} %h0, %r1
    cvt.{rn,rz}.bf16.f32 %h0, %r1
    cvt.rn.f16x2.f32 %r0, %r1, %r2
    cvt.rn.f16.f64 %h0, %d1
    cvt.f32.f16 %r0, %h1
    cvt{,.ftz}.f64.f32 %d0, %r1
    cvt.{rni,rzi,rmi,rpi,sat,ftz}.f32.f32 %r0, %r1
    cvt.{rni,rzi,rmi,rpi}.f64.f64 %d0, %d1
    cvt.{rni,rzi,rmi,rpi}{,.ftz}.{u32,s32}.f32 %r0, %r1
    cvt.{rni,rzi}.{u8,s8,u16,s16}.f32 %h0, %r1
    cvt.{rni,rzi}.{u64,s64}.f32 %d0, %r1
    cvt.{rni,rzi}.{u32,s32}.f64 %r0, %d1
    cvt.{rni,rzi}.{u64,s64}.f64 %d0, %d1
    cvt.rzi.{u32,s32}.f16 %r0, %h1
    shfl.sync.{up,down,bfly,idx}.b32 {%r0,%r5|%p0}, %r1, %r2, {31,0,0x181f,0x1000}, -1
    vote.sync.{all,any,uni}.pred %p0, %p1, -1
    vote.sync.ballot.b32 %r0, !%p1, -1
    match.{any,all}.sync.b32 %r0, %r2, -1
    redux.sync.{add.u32,min.s32,max.u32,xor.b32} %r0, %r1, -1
    bar.red.popc.u32 %r0, 0, %p1
    bar.red.{and,or}.pred %p0, 0, %p1
    mov.u32 %r0, {%laneid,%lanemask_lt,%lanemask_ge}
    st.u32 [%d9], %r1; atom.global.{add.u32,min.s32,max.u32,and.b32,xor.b32,exch.b32,inc.u32,dec.u32,add.f32} %r5, [%d9], %r2; ld.u32 %r0, [%d9]
    st.u32 [%d9], %r1; atom.cas.b32 %r5, [%d9], %r2, %r3; ld.u32 %r0, [%d9]
    st.u64 [%d9], %d1; red.{add.u64,max.s64,add.f64} [%d9], %d2; ld.u64 %d0, [%d9]
    ld.{s8,u8,s16,u16,s32} %d0, [%d8+4]";

/// With the ISA's bound on the error, as a share of the result and as a number, for operands from 1/8 to 3.
const APPROXIMATE: [(&str, f32, f32); 9] = [
    ("rcp.approx.f32 %r0, %r1", 1.2e-7, 0.0),
    ("sqrt.approx.f32 %r0, %r1", 2.4e-7, 0.0),
    ("rsqrt.approx.f32 %r0, %r1", 2.4e-7, 0.0),
    ("div.{approx,full}.f32 %r0, %r1, %r2", 2.4e-7, 0.0),
    ("ex2.approx.f32 %r0, %r1", 2.4e-7, 0.0),
    ("lg2.approx.f32 %r0, %r1", 2.4e-7, 2.4e-7),
    ("sin.approx.f32 %r0, %r1", 0.0, 6.8e-7),
    ("cos.approx.f32 %r0, %r1", 0.0, 6.8e-7),
    ("tanh.approx.f32 %r0, %r1", 4.9e-4, 0.0),
];

fn expanded(pattern: &str) -> Vec<String> {
    let Some((before, (choices, after))) =
        pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![pattern.into()];
    };
    choices.split(',').flat_map(|choice| expanded(&format!("{before}{choice}{after}"))).collect()
}

fn exact_forms() -> impl Iterator<Item = String> {
    EXACT.trim().lines().flat_map(|line| expanded(line.trim()))
}

/// The float types in a form's opcodes, the result's first.
fn floats(form: &str) -> Vec<&str> {
    form.split(['.', ' ']).filter(|word| ["f16", "f16x2", "bf16", "bf16x2", "f32", "f64"].contains(word)).collect()
}

/// Four for each case: every pair of edge values, and then seeded noise.
fn operands(form: &str) -> Vec<u64> {
    let numbers = [0.0, 0.5, 1.0, 1.5, 2.5, 0.1, 255.5, 65504.0, 2147483648.0, 1e19, f64::INFINITY, f64::NAN];
    let (edges, sign): (Vec<u64>, u64) = match floats(form).last().copied().filter(|_| {
        !form.starts_with("cvt")
            || form
                .split(' ')
                .next()
                .is_some_and(|opcode| opcode.rsplit('.').next().is_some_and(|from| from.contains('f')))
    }) {
        Some("f64") => (numbers.map(f64::to_bits).into_iter().chain([1, 0x7fef_ffff_ffff_ffff]).collect(), 1 << 63),
        Some("f32") => (
            numbers
                .map(|number| (number as f32).to_bits().into())
                .into_iter()
                .chain([0x0040_0001, 0x7f7f_ffff])
                .collect(),
            1 << 31,
        ),
        Some(_) => (
            numbers
                .map(|number| u64::from(half::f16::from_f32(number as f32).to_bits()) * 0x1_0001)
                .into_iter()
                .chain([0x0001_03ff, 0x0400_7bff])
                .collect(),
            0x8000,
        ),
        None => (vec![0, 1, 2, 7, 31, 32, 64, 0x80, 0xff, 0x7fff, 0x8000, 0x7fff_ffff, 0x8000_0000, 1 << 63], u64::MAX),
    };
    let edges: Vec<_> = edges.iter().flat_map(|edge| [*edge, edge ^ sign]).collect();
    let noise =
        |seed: usize| (0..2).fold(seed as u64 + 1, |bits, _| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let case = |at: usize| match at < edges.len().pow(2) {
        true => [at, at / edges.len(), noise(at) as usize >> 40, noise(at) as usize >> 20]
            .map(|index| edges[index % edges.len()]),
        false => [0, 1, 2, 3].map(|index| noise(4 * at + index)),
    };
    (0..CASES).flat_map(case).collect()
}

fn results(gpu: &Gpu, form: &str, operands: &[u64]) -> crate::error::Result<Vec<u64>> {
    let loads: String = (1..=4).map(|n| format!("ld.u64 %d{n}, [%d8+{}]; cvt.u32.u64 %r{n}, %d{n}; cvt.u16.u64 %h{n}, %d{n}; and.b32 %r7, %r{n}, 1; setp.ne.u32 %p{n}, %r7, 0; ", 8 * (n - 1))).collect();
    let widen =
        [("%p0", "selp.u64 %d0, 1, 0, %p0;"), ("%h0", "cvt.u64.u16 %d0, %h0;"), ("%r0", "cvt.u64.u32 %d0, %r0;")];
    let widen = widen.into_iter().find(|(register, _)| form.contains(register)).map_or("", |(_, widen)| widen);
    let body = format!(
        "mad.wide.u32 %d8, %r9, 32, %d8; mad.wide.u32 %d9, %r9, 8, %d9; {loads}{form}; {widen} st.u64 [%d9], %d0;"
    );
    let mut results = run(gpu, &kernel_around(&body), LaunchConfig::new(CASES / 64, 64), operands)?;
    // The ISA leaves a NaN's bits open.
    let first_type = form.split(['.', ' ']).find(|word| word.ends_with(['2', '4', '6', '8']) && word.len() > 1);
    let (infinity, parts): (u64, &[u32]) = match floats(form).first().copied().filter(|float| {
        !form.contains("%p0") && !form.starts_with("s") && (Some(*float) == first_type || !form.starts_with("cvt"))
            || form.starts_with("sub")
            || form.starts_with("sqrt")
            || form.starts_with("st.")
    }) {
        Some("f64") => (0x7ff << 52, &[0]),
        Some("f32") => (0xff << 23, &[0]),
        Some("f16" | "f16x2") => (0x7c00, &[0, 16]),
        Some(_) => (0x7f80, &[0, 16]),
        None => (1, &[]),
    };
    let magnitude = u64::MAX >> infinity.leading_zeros();
    for (bits, shift) in parts.iter().flat_map(|shift| (0..CASES).map(move |case| (case, shift))) {
        if results[bits] >> shift & magnitude > infinity {
            results[bits] |= (2 * magnitude + 1) << shift;
        }
    }
    Ok(results)
}

fn digest(results: &[u64]) -> String {
    format!(
        "{:08x}",
        results.iter().fold(0_u64, |hash, bits| (hash.rotate_left(23) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            >> 32
    )
}

#[test]
fn every_form_gives_the_bits_that_a_card_gave() {
    let (simulator, answers): (_, HashMap<_, _>) = (
        Gpu::simulator(Default::default()),
        ANSWERS.lines().filter_map(|line| line.split_once(' ')).map(|(digest, form)| (form, digest)).collect(),
    );
    let differs = |form: &String| {
        answers.get(form.as_str()).copied() != Some(&digest(&results(&simulator, form, &operands(form)).unwrap()))
    };
    assert_eq!(exact_forms().filter(differs).collect::<Vec<_>>(), [""; 0]);
}

/// With `DIPTYCH_RECORD` set to a file's name, it writes the card's answers there.
#[test]
#[ignore = "needs a GPU"]
fn the_card_and_the_simulator_agree_on_every_form() {
    let card = Gpu::start().unwrap();
    let simulator = Gpu::simulator(Default::default());
    let mut record = format!("# {}\n", card.device().name);
    let mut differences = Vec::new();
    let mut compare = |form: &str, operands: &[u64], agree: &dyn Fn(u64, u64) -> bool| match [&card, &simulator]
        .map(|gpu| results(gpu, form, operands))
    {
        [Ok(real), Ok(simulated)] => {
            let wrong: Vec<_> = (0..CASES).filter(|&case| !agree(real[case], simulated[case])).collect();
            let shown = wrong.iter().step_by(wrong.len() / 3 + 1).map(|&case| {
                format!("{:x?} gives {:x}, not {:x}", &operands[4 * case..][..3], real[case], simulated[case])
            });
            differences.extend(
                (!wrong.is_empty())
                    .then(|| format!("{form}: {} differ: {}", wrong.len(), shown.collect::<Vec<_>>().join("; "))),
            );
            digest(&real)
        }
        [real, simulated] => {
            differences.push(format!("{form}: {:?} {:?}", real.err(), simulated.err()));
            String::new()
        }
    };
    for form in exact_forms() {
        record += &format!("{} {form}\n", compare(&form, &operands(&form), &|real, simulated| real == simulated));
    }
    let moderate: Vec<u64> =
        (0..4 * CASES).map(|at| (0.125 + (at * 37 % 4093) as f32 / 1424.0).to_bits().into()).collect();
    for (pattern, share, number) in APPROXIMATE {
        let agree = |real: u64, simulated: u64| {
            let [real, simulated] = [real, simulated].map(|bits| f32::from_bits(bits as u32));
            (real - simulated).abs() <= share * simulated.abs() + number
        };
        expanded(pattern).iter().for_each(|form| _ = compare(form, &moderate, &agree));
    }
    std::env::var_os("DIPTYCH_RECORD").into_iter().for_each(|file| std::fs::write(file, &record).unwrap());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
