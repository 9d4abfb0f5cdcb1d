use std::path::Path;

use proptest::prelude::*;

use super::protocol::{Argument, Call};
use super::*;
use crate::ops::testing::{gpu, seeded};
use crate::raster::{Channels, Depth, Shape};

fn source(text: &str) -> Source {
    Source::parse(text, Path::new("mine.cu")).unwrap()
}

fn example(name: &str) -> Source {
    Source::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("kernels/examples/{name}.cu"))).unwrap()
}

fn experiment<'a>(source: &'a Source, picture: &'a Arc<Raster>) -> Experiment<'a> {
    Experiment { source, sliders: &[], against: None, picture, timeout: Duration::from_secs(1) }
}

/// On a 50×20 RGB picture.
fn call(text: &str) -> Result<Call> {
    let picture = Arc::new(Raster::zeroed(Shape { width: 50, height: 20, channels: Channels::Rgb, depth: Depth::U8 }));
    let source = Source::parse(text, Path::new("mine.cu"))?;
    call::build(&experiment(&source, &picture), String::new(), source.layouts(picture.shape())?, picture.shape())
}

#[test]
fn a_plain_kernel_needs_no_comments() {
    let call =
        call("__global__ void sobel(unsigned char* in, unsigned char* out, int height, int width) { blockIdx.y; }")
            .unwrap();
    assert_eq!(call.arguments, [Argument::Input, Argument::Output, Argument::Bits(20), Argument::Bits(50)]);
    assert_eq!((call.block, call.grid, call.input.pitch), ([16, 16], [4, 2], 50));
}

#[test]
fn names_types_and_comments_say_what_parameters_mean() {
    let text = "// @size 0.5\r\n// @slider gain 0 4 1.5\r\n// @argument taps 3\r\n/* __global__ void old() {} */
        extern \"C\" { __global__ void __launch_bounds__(256) shrink(float* __restrict__ dst, const float* src,
            size_t srcPitch, int dst_stride, unsigned numChannels, int newW, float gain, short taps) {} }";
    let call = call(text).unwrap();
    let numbers = [1024, 128, 3, 25, 1.5f32.to_bits().into(), 3].map(Argument::Bits);
    assert_eq!(call.arguments, [&[Argument::Output, Argument::Input][..], &numbers].concat());
    assert_eq!((call.output.size, call.output.pixel_bytes, call.grid), ([25, 10], 12, [1, 1]));
}

#[test]
fn what_is_ambiguous_is_named_with_its_cure() {
    let faults = [
        ("__global__ void k(uchar* a, uchar* b, float strength) {}", "@slider strength"),
        ("__global__ void k(Pixel* a, Pixel* b) {}", "@output rgb8"),
        ("__global__ void one() {} __global__ void two() {}", "(one, two)"),
        ("\n// @blok 8x8\n__global__ void k() {}", "mine.cu:2: there is no @blok"),
        ("int main() {}", "no whole __global__"),
    ];
    for (text, words) in faults {
        let error = call(text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_is_understood_or_refused(pieces in prop::collection::vec(prop_oneof![
        6 => prop::sample::select(&["__global__ void k(uchar4* a, float* b, int w) {}", "{", "}", "(", ")", ";", "\n", "\"", "'", "\\", "/*", "*/", "#", "é", "extern ", "f()"]).prop_map(String::from),
        2 => "\n// @(size|pitch|block|grid|shared|slider w|argument w|texture|input) [0-9x.e -]{0,24}\n",
        1 => "\\PC{0,4}",
    ], 0..12)) {
        let text = pieces.concat();
        // The compiler's messages name lines, so whatever is left of a line must stay on it.
        let kept = syntax::outline(&text).device_code;
        for (kept, line) in kept.lines().zip(text.lines().chain(std::iter::repeat(""))) {
            let mut letters = line.chars();
            let is_part = kept.chars().filter(char::is_ascii_graphic).all(|letter| letters.any(|other| other == letter));
            prop_assert!(is_part, "{kept:?} is not from {line:?}");
        }
        if let Err(error) = call(&text) {
            prop_assert!(matches!(error, crate::error::Error::Invalid(_)), "{error}");
        }
    }
}

const EXAMPLES: [(&str, Option<&str>); 8] = [
    ("sobel", None),
    ("texture_resize", None),
    ("dog", None),
    ("sobel_overflow", Some("overflow")),
    ("sobel_short_grid", Some("unwritten")),
    ("texture_resize_shifted", Some("shifted")),
    ("texture_resize_wrong_pitch", Some("wrong-pitch")),
    ("dog_missing_gain", Some("scaled")),
];

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_examples_and_a_whole_program_and_names_an_errors_line() {
    let mut lab = Lab::new(None).unwrap();
    for (name, _) in EXAMPLES {
        assert_eq!(lab.compile(&example(name), None).unwrap(), "", "{name}");
    }
    let program = "#include <stdio.h>\n__global__ void k(uint8_t* in, uint8_t* out) {\n*out = *in;\n}\nint main() { k<<<1, 1>>>(0, 0); puts(\"}\"); }";
    lab.compile(&source(program), None).unwrap();
    let error = lab.compile(&source(&program.replace("*in;", "*ni;")), None).unwrap_err().to_string();
    assert!(error.contains("mine.cu(3)") && error.contains("ni"), "{error}");
}

#[test]
fn a_missing_compiler_is_named() {
    assert!(Lab::new(Some("no/such/folder".into())).err().unwrap().to_string().contains("no NVRTC library"));
}

fn photo() -> Arc<Raster> {
    let sample = crate::codec::sample_photo().unwrap().raster;
    Runner::cpu()
        .run(&sample, &[Step::from_words("resize width=301 height=203").unwrap()], &Cancel::default())
        .unwrap()
        .raster
}

#[test]
#[ignore = "needs a GPU"]
fn right_examples_match_and_faulty_ones_are_diagnosed() {
    let (mut lab, photo) = (Lab::new(None).unwrap(), photo());
    for (name, fault) in EXAMPLES {
        let trial = lab.run(&experiment(&example(name), &photo), gpu(), &Cancel::default()).unwrap();
        let comparison = trial.comparison.unwrap();
        assert_eq!(
            comparison.findings.first().map(|finding| finding.kind),
            fault,
            "{name}: {:?}",
            comparison.difference
        );
        assert_eq!(comparison.matches() && trial.faults.is_empty(), fault.is_none(), "{name}: {:?}", trial.faults);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_misbehaviour_is_a_message_and_the_next_run_works() {
    let (mut lab, photo) = (Lab::new(None).unwrap(), photo());
    let bodies = [
        ("out[i] = in[i];", "past its end"),
        ("if (i < n - 5) out[i] = 0;", "left 5 pixels unwritten"),
        ("if (i < n) out[i] = in[i + 1];", "decides 1 pixel"),
        ("if (i < n) out[i] = clock() * 2654435761u >> 24;", "From one run to the next"),
        ("out[(size_t)i << 24] = 1;", "crashed"),
        ("for (long long start = clock64(); i == 0 && clock64() - start < 5e9;) out[0] = 1;", "stopped after 1 s"),
        ("if (i < n) out[i] = in[i]; if (i == 0) printf(\"a line of its own\\n\");", "all is well"),
    ];
    for (body, words) in bodies {
        let kernel = source(&format!(
            "__global__ void k(uint8_t* in, uint8_t* out, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
        ));
        let said = match lab.run(&experiment(&kernel, &photo), gpu(), &Cancel::default()) {
            Ok(trial) => trial.faults.into_iter().next().unwrap_or("all is well".into()),
            Err(error) => error.to_string(),
        };
        assert!(said.contains(words), "{body}: {said}");
    }
}
