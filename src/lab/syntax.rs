//! As much of CUDA C's syntax as it takes to find a file's kernels and leave its host code out.

/// A `__global__` function.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    /// Without its qualifiers, such as `unsigned char`.
    pub type_name: String,
    pub is_pointer: bool,
    pub is_const: bool,
}

pub struct Outline {
    pub kernels: Vec<Signature>,
    /// The file with host functions and system includes blanked, which NVRTC would refuse. Every line keeps its number.
    pub device_code: String,
}

pub fn outline(text: &str) -> Outline {
    let (code, mut device_code, mut kernels) = (code_only(text), text.as_bytes().to_vec(), Vec::new());
    let (mut depth, mut start, mut body) = (0usize, 0, 0);
    for (at, byte) in code.bytes().enumerate() {
        match (byte, depth) {
            // What `extern "C" {` and a namespace hold is at the top level too.
            (b'{', 0)
                if !code[start..at].contains('(')
                    && ["extern", "namespace"].iter().any(|word| code[start..at].contains(word)) =>
            {
                start = at + 1
            }
            (b'{', 0) => (depth, body) = (1, at),
            (b'{', _) => depth += 1,
            (b';' | b'}', 0) => start = at + 1,
            (b'}', 1) => {
                let head = &code[start..body];
                if head.contains("__global__") {
                    kernels.extend(signature(head));
                } else if head.trim_end().ends_with(')') && !head.contains("__device__") {
                    blank(&mut device_code[body - head.trim_start().len()..=at]);
                }
                (depth, start) = (0, at + 1);
            }
            (b'}', _) => depth -= 1,
            _ => {}
        }
    }
    let is_system_include = |line: &str| {
        line.replace(' ', "").starts_with("#include<")
            || line.contains("#include \"cuda_runtime.h\"")
            || line.contains("#include \"device_launch_parameters.h\"")
    };
    let lines = String::from_utf8_lossy(&device_code);
    let kept = lines
        .lines()
        .map(|line| if is_system_include(line) || line.starts_with("using namespace") { "" } else { line });
    Outline { kernels, device_code: kept.collect::<Vec<_>>().join("\n") }
}

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The same length of text, with comments, quoted text and preprocessor lines blanked.
fn code_only(text: &str) -> String {
    let (source, mut code, mut at) = (text.as_bytes(), text.as_bytes().to_vec(), 0);
    let unescaped = |from: usize, ends: &[u8]| {
        let mut at = from;
        while at < source.len() && !ends.contains(&source[at]) {
            at += if source[at] == b'\\' { 2 } else { 1 };
        }
        at + 1
    };
    while at < source.len() {
        let end = match source[at..] {
            [b'/', b'/', ..] | [b'#', ..] => unescaped(at, b"\n"),
            [b'/', b'*', ..] => source[at + 2..]
                .windows(2)
                .position(|pair| pair == b"*/")
                .map_or(source.len(), |length| at + length + 4),
            [quote @ (b'"' | b'\''), ..] => unescaped(at + 1, &[quote, b'\n']),
            [byte, ..] if !byte.is_ascii() => at + 1,
            _ => {
                at += 1;
                continue;
            }
        };
        blank(&mut code[at..end.min(source.len())]);
        at = end;
    }
    String::from_utf8_lossy(&code).into_owned()
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The parameters are in the last brackets, since `__launch_bounds__(...)` may come before them.
fn signature(head: &str) -> Option<Signature> {
    let (before, list) = head.rsplit_once(')')?.0.rsplit_once('(')?;
    let parameter = |text: &str| {
        let text = text.split('=').next()?;
        let mut plain: Vec<_> = words(text)
            .filter(|word| !["const", "volatile", "__restrict__", "__restrict", "std"].contains(word))
            .collect();
        let name = plain.pop().filter(|name| *name != "void")?.into();
        Some(Parameter {
            name,
            type_name: plain.join(" "),
            is_pointer: text.contains(['*', '[']),
            is_const: text.trim_start().starts_with("const ") || text.contains(" const*"),
        })
    };
    Some(Signature {
        name: words(before).next_back()?.into(),
        parameters: list.split(',').filter_map(parameter).collect(),
    })
}
