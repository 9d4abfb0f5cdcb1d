//! Programs compiled, run and judged.

use super::*;
use crate::ops::testing::{is_on_card, on_cpu, step};

#[test]
fn a_missing_compiler_is_named() {
    assert!(
        Lab::new(Some("no/such/folder".into()), Processor::Simulator)
            .err()
            .unwrap()
            .to_string()
            .contains("no NVRTC library")
    );
}

fn lab() -> Lab {
    Lab::new(None, if is_on_card() { Processor::Card } else { Processor::Simulator }).unwrap()
}

fn trial(lab: &mut Lab, source: &Source) -> Result<Trial> {
    let picture = Arc::new(on_cpu(&step("resize width=151 height=103"), &crate::codec::sample_photo().unwrap().raster));
    let experiment = Experiment {
        source,
        sliders: &[],
        against: None,
        picture: &picture,
        timeout: Duration::from_secs(2),
        wants_inspector: true,
    };
    lab.run(&experiment, &Cancel::default())
}

fn example(name: &str) -> Source {
    Source::read(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("kernels/examples/{name}.cu")),
        &Options::default(),
    )
    .unwrap()
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_right_examples_match_and_faulty_ones_are_diagnosed() {
    let examples = [
        ("sobel", None),
        ("texture_resize", None),
        ("dog", None),
        ("tiled_blur", None),
        ("sobel_overflow", Some("overflow")),
        ("sobel_short_grid", Some("unwritten")),
        ("texture_resize_shifted", Some("shifted")),
        ("texture_resize_wrong_pitch", Some("wrong-pitch")),
        ("dog_missing_gain", Some("scaled")),
        ("tiled_blur_race", Some("race")),
    ];
    let mut lab = lab();
    for (name, fault) in examples {
        let trial = trial(&mut lab, &example(name)).unwrap();
        let first = trial.findings.iter().find(|finding| judgement::is_fault(finding));
        assert_eq!(first.map(|finding| finding.kind.as_str()), fault, "{name}: {:?}", trial.findings);
        assert_eq!((trial.is_right(), trial.warnings.as_str()), (fault.is_none(), ""), "{name}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_a_whole_program_is_recognised_and_traced() {
    let trial = trial(&mut lab(), &example("tiled_blur")).unwrap();
    assert_eq!(trial.comparison.unwrap().reference.words, "convolve box=3 border=clamp");
    let trace = trial.inspector.unwrap().trace([32, 20], &Cancel::default()).unwrap().unwrap();
    assert_eq!((trace.block, trace.thread, trace.written_by_block.len()), ([2, 1, 0], [0, 4, 0], 256));
    assert_eq!(trace.reads, (19..22).flat_map(|y| (31..34).map(move |x| [x, y])).collect::<Vec<_>>());
}

/// The reference's words, and the first fault's kind. The kernel's body runs for each pixel `i`, at `x` and `y`.
fn verdict(lab: &mut Lab, parameters: &str, body: &str, host: &str) -> (String, Option<String>) {
    let text = format!(
        "typedef unsigned char u8; __global__ void k({parameters}, int w, int h) {{
         int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * w + x;
         if (x >= w || y >= h) return; {body} }}\n{host}"
    );
    let trial = trial(lab, &parsed(&text).unwrap()).unwrap();
    let words = trial.comparison.map(|comparison| comparison.reference.words).unwrap_or_default();
    (words, trial.findings.into_iter().find(judgement::is_fault).map(|fault| fault.kind))
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_buffers_get_what_their_author_means() {
    let luma =
        |[red, green, blue]: [&str; 3]| format!("out[i] = .299f * {red} + .587f * {green} + .114f * {blue} + .5f;");
    let cleared = "void f(u8* p, int w, int h) { u8 *a, *b; cudaMalloc(&a, w * h); cudaMalloc(&b, w * h); cudaMemset(a, 0, w * h);
        cudaMemcpy(a, p, w * h, cudaMemcpyHostToDevice); k<<<dim3(w / 8 + 1, h / 8 + 1), dim3(8, 8)>>>(a, b, w, h); }";
    let programs = [
        ("u8* inB, u8* inG, u8* inR, u8* out", &*luma(["inR[i]", "inG[i]", "inB[i]"]), "", "grey"),
        (
            "u8* red, u8* green, u8* blue",
            "red[i] = green[i] = blue[i] = (red[i] + green[i] + blue[i] + 1) / 3;",
            "",
            "grey weights=mean",
        ),
        ("uchar3* in, u8* r, u8* g, u8* b", "r[i] = ~in[i].x, g[i] = ~in[i].y, b[i] = ~in[i].z;", "", "levels invert"),
        (
            "uchar3* in, u8* out",
            &luma(["in[i].x", "in[i].y", "in[i].z"]),
            "void f(cv::Mat m) { cvtColor(m, m, CV_BGR2RGB); }",
            "grey",
        ),
        (
            "uchar3* in, uchar3* out",
            "uchar3 p = in[i]; out[i] = (uchar3){p.x, p.y, p.z};",
            "",
            "convolve box=1 border=clamp",
        ),
        (
            "u8* in, int src_w, int src_h, u8* out",
            "out[i] = in[2 * y * src_w + 2 * x];",
            "",
            "resize width=75 height=51 filter=nearest",
        ),
        ("u8* in, u8* out", "out[i] = ~in[i];", cleared, "levels invert"),
        (
            "u8* in, u8* out",
            "for (int j = 0; j < 4; j++) out[(2 * y + j / 2) * 2 * w + 2 * x + j % 2] = in[i];",
            "",
            "resize width=302 height=206 filter=nearest",
        ),
        (
            "u8* in, int src_w, int src_h, u8* out",
            "out[i] = in[y * src_h / h * src_w + x * src_w / w];",
            "",
            "resize width=226 height=154 filter=nearest",
        ),
    ];
    let mut lab = lab();
    for (parameters, body, host, reference) in programs {
        assert_eq!(verdict(&mut lab, parameters, body, host), (reference.into(), None), "{body}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_an_output_that_the_host_fills_first_is_not_unwritten() {
    let mut lab = lab();
    for source in ["picture", "result"] {
        let host = format!(
            "void f(u8* picture, u8* result, int w, int h) {{ u8 *a, *b; cudaMalloc(&a, w * h); cudaMalloc(&b, w * h);
             cudaMemcpy(a, picture, w * h, cudaMemcpyHostToDevice); cudaMemcpy(b, {source}, w * h, cudaMemcpyHostToDevice);
             k<<<dim3(w / 8 + 1, h / 8 + 1), dim3(8, 8)>>>(a, b, w, h); cudaMemcpy(result, b, w * h, cudaMemcpyDeviceToHost); }}"
        );
        let body = if source == "picture" { "if (in[i] < 128) out[i] = 0;" } else { "if (in[i] > 127) out[i] = 255;" };
        assert_eq!(verdict(&mut lab, "u8* in, u8* out", body, &host).1, None, "{source}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_planes_may_go_to_an_output_that_the_host_fills_first() {
    let host = "void f(u8* r, u8* g, u8* b, u8* result, int w, int h) { u8* out; cudaMalloc(&out, w * h);
        cudaMemcpy(out, result, w * h, cudaMemcpyHostToDevice); k<<<dim3(w / 8 + 1, h / 8 + 1), dim3(8, 8)>>>(r, g, b, out, w, h); }";
    let found = verdict(&mut lab(), "u8* r, u8* g, u8* b, u8* out", "out[i] = (r[i] + g[i] + b[i] + 1) / 3;", host);
    assert_eq!(found, ("grey weights=mean".into(), None));
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_each_output_plane_holds_what_the_host_filled_it_with() {
    let upload = |colour| {
        format!(
            "u8 *in{colour}, *out{colour}; cudaMalloc(&in{colour}, w * h); cudaMalloc(&out{colour}, w * h);
             cudaMemcpy(in{colour}, {colour}, w * h, cudaMemcpyHostToDevice); cudaMemcpy(out{colour}, {colour}, w * h, cudaMemcpyHostToDevice);"
        )
    };
    let host = format!(
        "void f(u8* R, u8* G, u8* B, int w, int h) {{ {}
         k<<<dim3(w / 8 + 1, h / 8 + 1), dim3(8, 8)>>>(inR, inG, inB, outR, outG, outB, w, h); }}",
        ["R", "G", "B"].map(upload).concat()
    );
    let body = "if (y % 2) outR[i] = inR[i], outG[i] = inG[i], outB[i] = inB[i];";
    let found = verdict(&mut lab(), "u8* inR, u8* inG, u8* inB, u8* outR, u8* outG, u8* outB", body, &host);
    assert_eq!(found, ("convolve box=1 border=clamp".into(), None));
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_managed_variables_hold_what_the_host_put_there() {
    let program = parsed(
        "__managed__ int gain = -1, n; __device__ __managed__ float taps[2]; __managed__ uint8_t* in;
         __global__ void k(uint8_t* out) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) out[i] = gain * (taps[0] * in[i] + taps[1]); }
         void f(uint8_t* host, uint8_t* out, int w, int h) { n = w * h; taps[0] = 1; taps[1] = -255;
         cudaMallocManaged(&in, n); memcpy(in, host, n); k<<<(n + 63) / 64, 64>>>(out); }",
    );
    let trial = trial(&mut lab(), &program.unwrap()).unwrap();
    assert!(trial.findings.is_empty());
    assert_eq!(trial.comparison.unwrap().reference.words, "levels invert");
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_faults_that_leave_no_trace_in_memory_are_named() {
    let in_place = |grid: &str| format!("void f(u8* p, int w, int h) {{ k<<<dim3({grid}), dim3(8, 8)>>>(p, w, h); }}");
    let drawn_on = "void f(u8* host, int w, int h) { u8* p; cudaMalloc(&p, w * h); cudaMemcpy(p, host, w * h, cudaMemcpyHostToDevice);
        k<<<dim3(w / 8 + 1, h / 8 + 1), dim3(8, 8)>>>(p, w, h); }";
    let programs = [
        ("u8* p", "p[i] = ~p[i];", in_place("w / 8, h / 8"), Some("unwritten")),
        (
            "u8* p",
            "if (x > 0 && y > 0 && x < w - 1 && y < h - 1) p[i] = ~p[i];",
            in_place("w / 8 + 1, h / 8 + 1"),
            None,
        ),
        ("u8* in, u8* out", "out[i] = x;", String::new(), None),
        ("u8* p", "if (x < 4) p[i] = 255;", drawn_on.into(), None),
        ("u8* in, u8* out", "float sum; sum += in[i]; out[i] = sum;", String::new(), Some("uninitialised")),
    ];
    let mut lab = lab();
    for (parameters, body, host, fault) in programs {
        assert_eq!(verdict(&mut lab, parameters, body, &host).1.as_deref(), fault, "{body}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_a_pixel_is_traced_to_the_store_in_its_own_buffer() {
    let kernel = parsed(
        "__global__ void k(uint8_t* in, uint8_t* out, uint8_t* spare, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x;
         if (i < n) out[i] = ~in[i];
         if (i < n) spare[i] = in[0]; }",
    );
    let inspector = trial(&mut lab(), &kernel.unwrap()).unwrap().inspector.unwrap();
    let trace = inspector.trace([5, 7], &Cancel::default()).unwrap().unwrap();
    assert_eq!((trace.line, trace.reads), (2, vec![[5, 7]]));
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_every_misbehaviour_is_a_message_and_the_next_run_works() {
    // Past the input the simulator reads zero, which trips the assertion. The card reads the guard, which does not.
    let stray_read = if is_on_card() { "What lies outside the input" } else { "after this fault" };
    let bodies = [
        ("out[i] = in[i];", "which has only"),
        ("if (i < n - 5) out[i] = 0;", "left 5 pixels unwritten"),
        ("if (i < n) out[i] = ni[i];", "mine.cu(1): error: identifier \"ni\""),
        (
            "for (long long start = clock64(); i == 0 && clock64() - start < (n > 5000 ? 5e14 : 0);) out[0] = 1; out[i % n] = 1;",
            "after 2 seconds",
        ),
        ("if (i < n) { out[i] = in[i + 1]; assert(out[i] || i < n - 1); }", stray_read),
        ("assert(i != 7); out[0] = 0;", "assertion"),
        ("if (i < n) out[i] = in[i]; if (i == 0) printf(\"%d of %s\\n\", n, \"them\");", "15553 of them"),
    ];
    let mut lab = lab();
    for (body, words) in bodies {
        let kernel = parsed(&format!(
            "__global__ void k(uint8_t* in, uint8_t* out, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
        ));
        let said = match trial(&mut lab, &kernel.unwrap()) {
            Ok(trial) => trial.findings.into_iter().next().map_or(trial.printed, |finding| finding.text),
            Err(error) => error.to_string(),
        };
        assert!(said.contains(words), "{body}: {said}");
    }
}
