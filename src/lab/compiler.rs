//! NVRTC, loaded when it is first wanted.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::installation::{self, LIBRARY_VARIABLE};
use super::plan::Image;
use crate::error::{Error, Result};

/// Turing's, which every NVRTC from 11 to 13 knows.
const SIMULATED_ARCHITECTURE: i32 = 75;

type Program = *mut c_void;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Simulator,
    /// With its compute capability.
    Card((i32, i32)),
}

pub struct Compiled {
    pub ptx: String,
    /// Empty where NVRTC does not know the card.
    pub machine_code: Vec<u8>,
    /// What the module calls each kernel and variable that was asked for.
    names: HashMap<String, String>,
    pub warnings: String,
}

impl Compiled {
    pub fn image(&self) -> Image<'_> {
        Image { ptx: &self.ptx, machine_code: Some(&self.machine_code[..]).filter(|code| !code.is_empty()) }
    }

    pub fn lowered(&self, name: &str) -> Result<String> {
        self.names.get(name).cloned().ok_or_else(|| Error::Internal(format!("{name} was not compiled")))
    }

    /// No less than any one kernel has.
    pub fn static_shared_bytes(&self) -> usize {
        let declarations = self.ptx.lines().filter(|line| line.trim_start().starts_with(".shared"));
        declarations
            .map(|line| {
                line.split(['[', ']'])
                    .nth(1)
                    .and_then(|bytes| bytes.parse::<usize>().ok())
                    .unwrap_or(8)
                    .next_multiple_of(16)
            })
            .sum()
    }
}

pub struct Compiler {
    library: Library,
    /// A companion that NVRTC looks for by name, and so finds only when it is loaded already.
    _builtins: Option<Library>,
    /// Of `cuda_fp16.h` and its like.
    header_folders: Vec<PathBuf>,
}

/// Calls an NVRTC function, given as its name and its arguments with their C types, and gives its status.
macro_rules! nvrtc {
    ($compiler:expr, $name:expr, $($argument:expr => $type:ty),*) => {
        $compiler.library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name.as_bytes())
            .map(|function| function($($argument),*))
            .map_err(|_| Error::invalid(format!("this NVRTC is too old, or is another library: it has no {}", $name)))?
    };
}

impl Compiler {
    /// `named` is the library or its folder. With a card, one is sought whose output its driver can load.
    pub fn load(named: Option<PathBuf>, card: Option<(i32, i32)>) -> Result<Self> {
        if let Some(named) =
            named.or_else(|| std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from))
        {
            return Self::open(&named).ok_or_else(|| Error::open(&named, "there is no NVRTC library there"));
        }
        let found = || installation::places().filter_map(|place| Self::open(&place));
        let suitable =
            found().find(|compiler| card.is_none_or(|card| compiler.architecture(Target::Card(card)).is_ok()));
        suitable.or_else(|| found().next()).ok_or_else(|| {
            Error::invalid(format!("compiling a kernel needs NVIDIA's NVRTC: run \"diptych kernel --fetch-compiler\", or set {LIBRARY_VARIABLE} to its folder"))
        })
    }

    fn open(named: &Path) -> Option<Self> {
        // SAFETY: loading runs the library's initialisers, and it is NVIDIA's or one that the user named.
        let open = |path: &Path| unsafe { Library::new(path) }.ok();
        let folder = if named.is_dir() { named } else { named.parent()? };
        let in_folder = |starts: [&str; 2]| {
            let mut paths: Vec<_> = folder.read_dir().ok()?.flatten().map(|file| file.path()).collect();
            paths.sort();
            let is_wanted = |name: &str| starts.iter().any(|start| name.starts_with(start)) && !name.contains(".alt.");
            paths
                .iter()
                .filter(|path| path.file_name().is_some_and(|name| is_wanted(&name.to_string_lossy())))
                .find_map(|path| open(path))
        };
        let _builtins = in_folder(["libnvrtc-builtins.so", "nvrtc-builtins64"]);
        let library = if named.is_dir() { in_folder(["libnvrtc.so", "nvrtc64"]) } else { open(named) }?;
        let header_folders =
            ["../include", "../../include", "../../cuda_runtime/include"].map(|relative| folder.join(relative));
        Some(Self {
            library,
            _builtins,
            header_folders: header_folders.into_iter().filter(|folder| folder.join("cuda_fp16.h").is_file()).collect(),
        })
    }

    /// Machine code where NVRTC knows the card, since a driver refuses PTX from a newer compiler.
    fn architecture(&self, target: Target) -> Result<String> {
        let Target::Card((major, minor)) = target else { return Ok(format!("compute_{SIMULATED_ARCHITECTURE}")) };
        let (card, mut count, mut version) = (10 * major + minor, 0, [0; 2]);
        // SAFETY: the signatures are those in nvrtc.h, and the list has the length that NVRTC gave.
        let known = unsafe {
            nvrtc!(self, "nvrtcVersion", &raw mut version[0] => *mut c_int, &raw mut version[1] => *mut c_int);
            nvrtc!(self, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int);
            let mut list = vec![0; count as usize];
            nvrtc!(self, "nvrtcGetSupportedArchs", list.as_mut_ptr() => *mut c_int);
            list
        };
        let driver = crate::gpu::driver_version()?;
        match known.into_iter().filter(|known| *known <= card).max() {
            Some(nearest) if nearest == card && version[0] <= driver / 1000 => Ok(format!("sm_{card}")),
            Some(nearest) if 1000 * version[0] + 10 * version[1] <= driver => Ok(format!("compute_{nearest}")),
            _ => Err(Error::Gpu(format!(
                "NVRTC {}.{} is too new for this GPU or its driver: run \"diptych kernel --fetch-compiler\" for one that fits",
                version[0], version[1]
            ))),
        }
    }

    /// `names` are kernels, and variables with `&` before them.
    pub fn compile(&self, code: &str, names: &[String], target: Target) -> Result<Compiled> {
        let architecture = self.architecture(target)?;
        let text = |text: &str| CString::new(text).map_err(|_| Error::invalid("a kernel's file is not text"));
        let folders = self.header_folders.iter().map(|folder| format!("--include-path={}", folder.display()));
        // 177 and 550 are of what is never used, which here may be used by the host code alone.
        let usual =
            ["--std=c++17", "--generate-line-info", "--device-as-default-execution-space", "--diag-suppress=177,550"]
                .map(String::from);
        let options = usual.into_iter().chain([format!("--gpu-architecture={architecture}")]).chain(folders);
        let options = options.map(|option| text(&option)).collect::<Result<Vec<_>>>()?;
        let code = text(code)?;
        let expressions = names.iter().map(|name| text(name)).collect::<Result<Vec<_>>>()?;
        let mut program = null_mut();
        let options = options.iter().map(|option| option.as_ptr()).collect::<Vec<_>>();
        let as_text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n']).to_owned();
        // SAFETY: each call has the signature in nvrtc.h, the strings outlive the program, and the program is destroyed last.
        unsafe {
            nvrtc!(self, "nvrtcCreateProgram", &mut program => *mut Program, code.as_ptr() => *const c_char, c"__nv_diptych.cu".as_ptr() => *const c_char, 0 => c_int, null() => *const c_void, null() => *const c_void);
            for expression in &expressions {
                nvrtc!(self, "nvrtcAddNameExpression", program => Program, expression.as_ptr() => *const c_char);
            }
            let failed = nvrtc!(self, "nvrtcCompileProgram", program => Program, options.len() as c_int => c_int, options.as_ptr() => *const *const c_char)
                != 0;
            let log = as_text(self.fetch(program, "ProgramLog")?);
            let compiled = if failed {
                Err(Error::Invalid(log))
            } else {
                let mut lowered = HashMap::new();
                for (name, expression) in names.iter().zip(&expressions) {
                    let mut found = c"".as_ptr();
                    nvrtc!(self, "nvrtcGetLoweredName", program => Program, expression.as_ptr() => *const c_char, &mut found => *mut *const c_char);
                    lowered.insert(name.clone(), CStr::from_ptr(found).to_string_lossy().into());
                }
                let machine_code =
                    if architecture.starts_with("sm") { self.fetch(program, "CUBIN")? } else { Vec::new() };
                Ok(Compiled { ptx: as_text(self.fetch(program, "PTX")?), machine_code, names: lowered, warnings: log })
            };
            nvrtc!(self, "nvrtcDestroyProgram", &mut program => *mut Program);
            compiled
        }
    }

    /// # Safety
    /// `program` must be live, and `what` one of the things that NVRTC gives as a size and then bytes.
    unsafe fn fetch(&self, program: Program, what: &str) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the caller's promise, and the buffer has the size that NVRTC gave.
        unsafe {
            nvrtc!(self, format!("nvrtcGet{what}Size"), program => Program, &mut size => *mut usize);
            let mut bytes = vec![0; size];
            nvrtc!(self, format!("nvrtcGet{what}"), program => Program, bytes.as_mut_ptr() => *mut u8);
            Ok(bytes)
        }
    }
}
