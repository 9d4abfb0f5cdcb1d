use super::diagnose;
use crate::ops::testing::{noise, on_cpu, step};
use crate::raster::{Channels, Depth, Raster, Shape};

const WIDTH: usize = 141;
const HEIGHT: usize = 107;

/// Smooth in the large and grainy in the small, like a photo.
fn scene(seed: u64) -> Raster {
    let shape = Shape { width: 20, height: 15, channels: Channels::Rgb, depth: Depth::U8 };
    on_cpu(&step(&format!("resize width={WIDTH} height={HEIGHT} filter=bilinear")), &noise(shape, seed))
}

fn drawn(width: usize, height: usize, level: impl Fn(usize, usize, usize) -> u16) -> Raster {
    let samples: Vec<_> =
        (0..width * height * 3).map(|at| level(at / 3 % width, at / 3 / width, at % 3) as u8).collect();
    Raster::from_samples(width, height, Channels::Rgb, &samples)
}

fn jittered(raster: &Raster) -> Raster {
    let dice = noise(raster.shape(), 99);
    drawn(WIDTH, HEIGHT, |x, y, channel| raster.sample(x, y, channel).saturating_sub(dice.sample(x, y, channel) % 2))
}

fn assert_named(reference: &Raster, other: &Raster, kind: &str, words: &str) {
    let findings = diagnose(reference, other, None);
    assert!(
        findings.first().is_some_and(|best| best.kind == kind && best.text.contains(words)),
        "{kind}, {words}: {findings:?}"
    );
}

/// `spoil` gets the right picture, and a sample's place in the spoilt one.
fn check(kind: &str, words: &str, spoil: impl Fn(&Raster, usize, usize, usize) -> u16) {
    for seed in 0..2 {
        let right = scene(seed);
        for source in [right.clone(), jittered(&right)] {
            assert_named(&right, &drawn(WIDTH, HEIGHT, |x, y, channel| spoil(&source, x, y, channel)), kind, words);
        }
    }
}

fn flat(raster: &Raster, at: usize) -> u16 {
    raster.bytes().get(at).copied().unwrap_or(0).into()
}

#[test]
fn names_faults_of_value() {
    check("channels-swapped", "BGR", |right, x, y, channel| right.sample(x, y, 2 - channel));
    check("scaled", "multiply by 4", |right, x, y, channel| (right.sample(x, y, channel) + 2) / 4);
    check("scaled", "divide by 2", |right, x, y, channel| (right.sample(x, y, channel) * 2).min(255));
    assert_named(&scene(0), &jittered(&scene(0)), "rounding", "truncates");
}

#[test]
fn names_faults_of_place() {
    check("flipped", "upside down", |right, x, y, channel| right.sample(x, HEIGHT - 1 - y, channel));
    check("shifted", "2 pixels right and 1 pixel up", |right, x, y, channel| {
        right.sample(x.saturating_sub(2), (y + 1).min(HEIGHT - 1), channel)
    });
    check("shifted", "0.5 pixels right:", |right, x, y, channel| {
        (right.sample(x.saturating_sub(1), y, channel) + right.sample(x, y, channel)).div_ceil(2)
    });
    let right = scene(0);
    assert_named(&right, &drawn(HEIGHT, WIDTH, |x, y, channel| right.sample(y, x, channel)), "flipped", "transposed");
}

#[test]
fn names_faults_of_layout() {
    let index = |x, y, channel| (y * WIDTH + x) * 3 + channel;
    check("wrong-pitch", "padded to a pitch of 512", |right, x, y, channel| {
        let at = index(x, y, channel);
        if at % 512 < 3 * WIDTH { flat(right, at / 512 * 3 * WIDTH + at % 512) } else { 0 }
    });
    check("wrong-pitch", "read with a pitch of 448", |right, x, y, channel| flat(right, y * 448 + x * 3 + channel));
    check("wrong-channel-count", "3 channels were read as pixels of 4", |right, x, y, channel| {
        flat(right, (y * WIDTH + x) * 4 + channel)
    });
    check("wrong-channel-count", "4 channels were read as pixels of 3", |right, x, y, channel| {
        let at = index(x, y, channel);
        if at % 4 < 3 { flat(right, at / 4 * 3 + at % 4) } else { 255 }
    });
    let right = scene(0);
    assert_named(&right, &Raster::from_samples(HEIGHT, WIDTH, Channels::Rgb, right.bytes()), "size-swapped", "141×107");
}

#[test]
fn names_what_was_never_written() {
    let words = "The last 13 columns and 11 rows were never written: round the grid up for 16×16 blocks.";
    check("unwritten", words, |right, x, y, channel| if x < 128 && y < 96 { right.sample(x, y, channel) } else { 0 });
    let garbage = noise(scene(0).shape(), 5);
    check("unwritten", words, |right, x, y, channel| {
        if x < 128 && y < 96 { right } else { &garbage }.sample(x, y, channel)
    });
    let inside = |x, y| (1..WIDTH - 1).contains(&x) && (1..HEIGHT - 1).contains(&y);
    check(
        "unwritten",
        "frame 1 pixel wide",
        |right, x, y, channel| if inside(x, y) { right.sample(x, y, channel) } else { 0 },
    );
    check("unwritten", "Nothing was written", |_, _, _, _| 0);
}

#[test]
fn names_overflow_and_a_frame_left_out_together() {
    let source = scene(0);
    let right = drawn(WIDTH, HEIGHT, |x, y, channel| (source.sample(x, y, channel) * 3 / 2).min(255));
    let wrapped = |x, y, channel| source.sample(x, y, channel) * 3 / 2 % 256;
    assert_named(&right, &drawn(WIDTH, HEIGHT, wrapped), "overflow", "above 255");
    let framed =
        drawn(
            WIDTH,
            HEIGHT,
            |x, y, channel| if x % (WIDTH - 1) == 0 || y % (HEIGHT - 1) == 0 { 0 } else { wrapped(x, y, channel) },
        );
    assert_eq!(
        diagnose(&right, &framed, None).iter().map(|finding| finding.kind).collect::<Vec<_>>(),
        ["overflow", "unwritten"]
    );
}

#[test]
fn names_another_border_rule() {
    let [mirrored, wrapped] = ["blur sigma=2", "blur sigma=2 border=wrap"].map(|words| on_cpu(&step(words), &scene(0)));
    assert_named(&mirrored, &wrapped, "border", "6 pixels wide");
}

#[test]
fn invents_nothing() {
    let right = scene(0);
    let dabbed =
        drawn(WIDTH, HEIGHT, |x, y, channel| if x / 9 == 4 && y / 9 == 5 { 7 } else { right.sample(x, y, channel) });
    for other in [
        right.clone(),
        scene(1),
        dabbed,
        on_cpu(&step("blur sigma=3"), &right),
        on_cpu(&step("resize scale=0.5"), &right),
    ] {
        assert_eq!(diagnose(&right, &other, None), []);
    }
}

#[test]
fn names_faults_in_floats_and_blames_no_kernel_for_hidden_colour() {
    let right = scene(0).converted(Channels::Rgb, Depth::F32(crate::raster::FloatScale::Unit)).into_owned();
    let mut spoilt = right.clone();
    spoilt.samples_mut::<f32>().iter_mut().for_each(|value| *value *= 4.0);
    assert_named(&right, &spoilt, "scaled", "divide by 4");
    spoilt.samples_mut::<f32>()[3 * (WIDTH + 2)] = f32::NAN;
    assert_named(&right, &spoilt, "not-finite", "first at 2,1");

    let [kept, reset] =
        [90, 0].map(|hidden| Raster::from_samples::<u8>(2, 1, Channels::GreyAlpha, &[hidden, 0, 9, 255]));
    assert_named(&kept, &reset, "hidden-colour", "clear pixels");
}

#[test]
fn names_planes_channels_and_the_negative() {
    check("inverted", "negative", |right, x, y, channel| 255 - right.sample(x, y, channel));
    check(
        "channel",
        "green and blue are left empty",
        |right, x, y, channel| if channel == 0 { right.sample(x, y, 0) } else { 0 },
    );
    check("planar", "Planes were read", |right, x, y, channel| {
        let at = (y * WIDTH + x) * 3 + channel;
        flat(right, at % (WIDTH * HEIGHT) * 3 + at / (WIDTH * HEIGHT))
    });
    check(
        "unwritten",
        "number of blocks",
        |right, x, y, channel| if y * WIDTH + x < 14_336 { right.sample(x, y, channel) } else { 0 },
    );
}

#[test]
fn with_the_input_it_names_weights_seams_and_a_resizes_convention() {
    let input = crate::lab::test_picture([WIDTH, HEIGHT]);
    let of = |words: &str| on_cpu(&step(words), &input);
    let named = |right: &str, wrong: Raster, kind: &str, words: &str| {
        let findings = diagnose(&of(right), &wrong, Some(&input));
        assert!(
            findings.first().is_some_and(|best| best.kind == kind && best.text.contains(words)),
            "{kind}, {words}: {findings:?}"
        );
    };
    named("convolve box=3", input.clone(), "unchanged", "input itself");
    named(
        "convolve box=3",
        of("convolve matrix='1 2 1; 2 4 2; 1 2 1'"),
        "weights",
        "[1 2 1; 2 4 2; 1 2 1] / 16, and should be [1 1 1; 1 1 1; 1 1 1] / 9",
    );
    named("grey", of("grey weights=709"), "weights", "0.71");
    let tiled = drawn(WIDTH, HEIGHT, |x, y, channel| {
        let within = |at: usize, step: usize, length: usize| {
            (at + step).saturating_sub(1).clamp(at / 16 * 16, (at / 16 * 16 + 15).min(length - 1))
        };
        ((0..9).map(|tap| input.sample(within(x, tap % 3, WIDTH), within(y, tap / 3, HEIGHT), channel)).sum::<u16>()
            + 4)
            / 9
    });
    named("convolve box=3 border=clamp", tiled, "seams", "1 pixel of the edges of tiles 16 wide");
    named(
        "resize width=94 height=70 filter=bilinear no-antialias",
        drawn(94, 70, |x, y, channel| input.sample(x * WIDTH / 94, y * HEIGHT / 70, channel)),
        "shifted",
        "no half pixel",
    );
}
