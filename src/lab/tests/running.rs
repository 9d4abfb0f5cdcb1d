use std::path::Path;

use proptest::prelude::*;

use super::device::DeviceCode;
use super::host::{self, Action, Script, Setting};
use super::*;
use crate::ops::testing::{on_cpu, seeded, step};

fn parsed(text: &str) -> Result<Source> {
    Source::parse(text, Path::new("mine.cu"), &Options::default())
}

/// For a 50×20 RGB picture, and an output of half that.
fn script(text: &str) -> Result<Script> {
    let source = parsed(text)?;
    let pictures = [[50, 20], [25, 10]].map(|size| survey::extent(size, 3));
    host::read(&source.unit, Setting { directives: &source.directives, pictures, guess: 0 })
        .map(Option::unwrap_or_default)
}

/// Each launch as its name, grid, block and numbers.
fn launches(text: &str) -> Vec<String> {
    let describe = |launch: &host::Launch| {
        let [grid, block] = [launch.grid, launch.block].map(|sides| sides.map_or("?".into(), sides_text));
        let numbers =
            launch.arguments.iter().flat_map(|argument| &argument.numbers).map(|(_, number)| number.value.to_string());
        format!("{} {grid} {block} {}", launch.name, numbers.collect::<Vec<_>>().join(","))
    };
    script(text).unwrap().launches().map(describe).collect()
}

const KERNEL: &str = "__global__ void k(const uchar* in, uchar* out, int width, int height) {}\n";

#[test]
fn the_launch_is_followed_however_it_is_written() {
    let hosts = [
        "void f(uchar* a, uchar* b, int w, int h) { dim3 t(8, 4), g((w + t.x - 1) / t.x, ceil(h / 4.0)); k << <g, t >> > (a, b, w, h); }",
        "#define UP(a, b) (((a) + (b) - 1) / (b))\n#define GO(n) n<<<dim3(UP(m.cols, 8), UP(m.rows, 4)), dim3{8, 4}>>>(m.data, o, m.cols, m.rows)\n\
         int main(int argc, char** argv) { cv::Mat m = cv::imread(argv[1]); if (m.empty()) return 1; uchar* o; GO(k); }",
        "class Filter { int cols_, rows_; public: Filter(int c, int r) : cols_(c), rows_(r) {} void go(uchar* a, uchar* b); };\n\
         void Filter::go(uchar* a, uchar* b) { dim3 g; g.x = iDivUp(cols_, 8); g.y = iDivUp(rows_, 4); k<<<g, {8, 4}>>>(a, b, cols_, rows_); }\n\
         int main() { int w = 0, h = 0; uchar* p = load(\"a.png\", &w, &h); Filter f(w, h); f.go(p, q); }",
        "template <class T> void f(T* a, T* b, int p, int q, Mode mode) { auto up = [](int n, int by) { return (n + by - 1) / by; };\n\
         switch (mode) { case SLOW: slow(a); break; case FAST: k<<<dim3(up(p, 8), up(q, 4)), dim3(8, 4)>>>(a, b, p, q); } }",
    ];
    hosts.into_iter().for_each(|host| assert_eq!(launches(&format!("{KERNEL}{host}")), ["k 7x5 8x4 50,20"], "{host}"));
}

#[test]
fn a_size_that_a_loader_reads_is_the_pictures() {
    let loaders = [
        "short magic; fread(&magic, 2, 1, f); if (magic != 19778) return; fread(&w, 4, 1, f); fread(&h, 4, 1, f);",
        "char line[99]; fgets(line, 99, f); if (line[0] != 35) sscanf(line, \"%d %d\", &w, &h);",
    ];
    for loader in loaders {
        let host =
            format!("int w = 0, h = 0; void load() {{ {loader} }} int main() {{ load(); k<<<h, w>>>(a, b, w, h); }}");
        assert_eq!(launches(&format!("{KERNEL}{host}")), ["k 20 50 50,20"], "{loader}");
    }
}

#[test]
fn a_kernel_is_found_in_the_one_other_file_that_defines_it() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let read = |name: &str| Source::read(&folder.path().join(name), &Options::default());
    write("k.h", "const int SIDE = 8; __global__ void k(int*); __device__ int side(); void go();");
    write("main.cpp", "#include \"k.h\"\nint main() { go(); }");
    write("go.cu", "#include \"k.h\"\n__device__ int side() { return SIDE; } void go() { k<<<1, SIDE>>>(a); }");
    write("k.cu", "#include \"k.h\"\n__global__ void k(int* out) { *out = side(); }");
    write("another_program.cu", "__global__ void k(int* out) {} int main() {}");
    for name in ["main.cpp", "go.cu", "k.cu"] {
        let source = read(name).unwrap();
        let kernels: Vec<_> = source.unit.kernels().map(|(item, _)| item.range.start).collect();
        let code = DeviceCode::of(&source.unit, &kernels, &[]).text;
        assert_eq!(["__global__", "SIDE = 8", "return SIDE"].map(|part| code.matches(part).count()), [1; 3], "{code}");
    }
    write("k_fast.cu", "__global__ void k(int* out) {}");
    assert!(read("go.cu").err().unwrap().to_string().contains("k_fast.cu define k, so #include"));
}

#[test]
fn the_hosts_mistakes_are_kept() {
    let host = "void f(uchar* a, uchar* b, int width, int height) { k<<<dim3(width / 16, height / 16), dim3(16, 16)>>>(a, b, height, width); }";
    assert_eq!(launches(&format!("{KERNEL}{host}")), ["k 3 16x16 20,50"]);
}

#[test]
fn names_and_lines_say_what_a_lone_kernels_parameters_mean() {
    let text = "// @argument taps 3\r\n/* __global__ void old() {} */ // @param[in] src\n// @todo speed\n// @output the smaller picture\n
        extern \"C\" { template <int TILE> __global__ void __launch_bounds__(256) shrink(float* __restrict__ dst, const float* src,
            unsigned numChannels, int newW, float gain, short taps, PtrStepSz<uchar3> view) {} }";
    assert_eq!(launches(text), ["shrink<16> ? ? 3,25,1,3,4096,50,20"]);
}

#[test]
fn weights_are_worked_out_but_never_guessed() {
    let program = |weight: &str| {
        format!(
            "__constant__ float taps[3];\n{KERNEL}void f() {{ std::vector<float> w(3); float sum = 0;
         for (int i = 0; i < 3; ++i) sum += w[i] = {weight}; for (size_t i = 0; i < w.size(); i++) w[i] /= sum;
         cudaMemcpyToSymbol(taps, w.data(), 3 * sizeof(float)); k<<<1, 1>>>(a, b, 1, 1); }}"
        )
    };
    let uploaded = |text: String| {
        script(&text)
            .unwrap()
            .actions
            .into_iter()
            .find_map(|action| if let Action::Upload(_, contents) = action { Some(contents) } else { None })
    };
    assert_eq!(
        uploaded(program("2 - abs(i - 1)")).flatten().unwrap().bytes,
        bytemuck::bytes_of(&[0.25_f32, 0.5, 0.25])
    );
    assert_eq!(uploaded(program("from_file(i)")), Some(None));
}

#[test]
fn what_is_ambiguous_is_named_with_its_cure() {
    let faults = [
        ("__global__ void one() {} __global__ void two() {}", "(one, two)"),
        ("\n// @blok 8x8\n__global__ void k() {}", "mine.cu:2: there is no @blok"),
        ("// @argument radios 2\n__global__ void k(int radius) {}", "nothing in it is called radios"),
        ("#include \"kernels.cuh\"\nint main() {}", "no whole __global__ function (not found: kernels.cuh"),
    ];
    for (text, words) in faults {
        let error = script(text).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}

const PROGRAM: &str = "#include <vector>\n#define SIDE(n) (2 * n + 1)\n#if defined(A) || SIDE(1) > 2\nnamespace a { struct P { uchar b, g; P(int x) : b(x) {} } ;
    template <typename T , int R = 1> __global__ void k ( T * in , P * out , float m [ ] [ 3 ] , int w ) { out [ 0 ] = in [ R ] ; } }\n#endif\n
    enum { ONE = 1 , TWO } ; typedef float row [ SIDE ( ONE ) ] ; texture < float , 2 > t ;
    int main ( ) { row r = { 1 , 2.f } , * d ; cudaMalloc ( & d , sizeof r ) ; for ( int i = 0 ; i < 3 ; i ++ ) r [ i ] += i ? - 1 : * r ;
    cudaMemcpy ( d , r , 12 , cudaMemcpyHostToDevice ) ; do { a :: k < float > <<< dim3 ( w / 2 ) , TWO >>> ( x , new a :: P [ 2 ] , d , w ) ; } while ( 0 ) ; }";

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_text_is_understood_or_refused(edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 0..5)) {
        let mut pieces: Vec<_> = PROGRAM.split_inclusive(' ').collect();
        for [to, from] in edits {
            let to = to.index(pieces.len());
            let from = from.index(pieces.len());
            pieces[to] = if from % 3 == 0 { "" } else { pieces[from] };
        }
        let text = pieces.concat();
        match parsed(&text).and_then(|source| Ok((script(&text)?, source))) {
            Ok((script, source)) => {
                let kernels: Vec<_> = script.launches().map(|launch| launch.item).collect();
                let is_whole = source.unit.items.iter().any(|item| kernels.contains(&item.range.start));
                prop_assert!(!is_whole || DeviceCode::of(&source.unit, &kernels, &[]).mentions("__global__"));
            }
            Err(error) => prop_assert!(matches!(error, Error::Invalid(_) | Error::Open { .. }), "{error}"),
        }
    }
}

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

/// On the simulator, or with `DIPTYCH_TEST_CARD` set, on the card.
fn lab() -> Lab {
    Lab::new(None, if std::env::var_os("DIPTYCH_TEST_CARD").is_some() { Processor::Card } else { Processor::Simulator })
        .unwrap()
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
    let bodies = [
        ("out[i] = in[i];", "which has only"),
        ("if (i < n - 5) out[i] = 0;", "left 5 pixels unwritten"),
        ("if (i < n) out[i] = ni[i];", "mine.cu(1): error: identifier \"ni\""),
        (
            "for (long long start = clock64(); i == 0 && clock64() - start < (n > 5000 ? 5e14 : 0);) out[0] = 1; out[i % n] = 1;",
            "after 2 seconds",
        ),
        ("if (i < n) { out[i] = in[i + 1]; assert(out[i] || i < n - 1); }", "after this fault"),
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
