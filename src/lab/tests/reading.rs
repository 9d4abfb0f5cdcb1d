//! What the lab makes of a program's text, with no compiler.

use proptest::prelude::*;

use super::*;
use crate::lab::device::DeviceCode;
use crate::lab::host::{self, Action, Script, Setting};
use crate::ops::testing::seeded;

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
fn a_loop_over_frames_or_files_is_followed_for_one_picture() {
    let round = "uchar *a, *b; cudaMalloc(&a, m.cols * m.rows); cudaMalloc(&b, m.cols * m.rows);
        cudaMemcpy(a, m.data, m.cols * m.rows, cudaMemcpyHostToDevice); k<<<m.rows, m.cols>>>(a, b, m.cols, m.rows);";
    let loops = [
        "cv::VideoCapture camera(0); cv::Mat m; while (true) { camera >> m; if (m.empty()) break; ROUND }",
        "for (int i = 0; i < 100; i++) { cv::Mat m = cv::imread(names[i]); ROUND }",
        "std::vector<std::string> names; cv::glob(folder, names); for (size_t i = 0; i < names.size(); i++) { cv::Mat m = cv::imread(names[i]); ROUND }",
    ];
    for host in loops.map(|text| text.replace("ROUND", round)) {
        assert_eq!(launches(&format!("{KERNEL}int main() {{ {host} }}")), ["k 20 50 50,20"], "{host}");
    }
}

#[test]
fn a_loop_that_works_on_one_picture_keeps_every_round() {
    let rounds = [
        "k<<<h, w>>>(a, b, w, h); std::swap(a, b);",
        "cudaMemcpy(a, p, w * h, cudaMemcpyHostToDevice); k<<<h, w>>>(a, b, w, h); cudaMemcpy(p, b, w * h, cudaMemcpyDeviceToHost);",
        "cudaMemcpy(a, p + i * w * h, w * h, cudaMemcpyHostToDevice); k<<<h, w>>>(a, b, w, h);",
    ];
    for round in rounds {
        let host = format!(
            "void f(uchar* p, int w, int h) {{ uchar *a, *b; cudaMalloc(&a, w * h); cudaMalloc(&b, w * h);
             for (int i = 0; i < 3; i++) {{ {round} }} }}"
        );
        assert_eq!(launches(&format!("{KERNEL}{host}")).len(), 3, "{round}");
    }
}

#[test]
fn pixels_that_the_host_filters_itself_are_not_guessed_at() {
    let host = "int main() { cv::Mat m = cv::imread(name); int sum = 0; uchar* p = m.ptr();
        for (int i = 0; i < 200; i++) sum += p[i]; k<<<m.rows, m.cols>>>(a, b, m.cols, m.rows); }";
    let script = script(&format!("{KERNEL}{host}")).unwrap();
    assert_eq!(script.behind(script.used).filter(|open| open.is_guess).count(), 0);
    assert_eq!(launches(&format!("{KERNEL}{host}")), ["k 20 50 50,20"]);
}

#[test]
fn a_grid_is_kept_when_the_kernel_is_told_its_size() {
    let program = "__global__ void k(uchar* p, int blocks, int n) {}
        int main(int argc, char** argv) { int blocks = atoi(argv[1]); k<<<blocks, 32>>>(p, blocks, width * height); }";
    let launch = launches(program).remove(0);
    let grid = launch.split(' ').nth(1).unwrap();
    assert_eq!(launch, format!("k {grid} 32 {grid},1000"));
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
