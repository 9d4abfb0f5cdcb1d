//! NVRTC, loaded when it is first wanted.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use libloading::Library;

use super::Source;
use crate::error::{Error, Result};

pub const LIBRARY_VARIABLE: &str = "DIPTYCH_NVRTC";
const SYSTEM_NAMES: &[&str] = if cfg!(windows) {
    &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"]
} else {
    &["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "/usr/local/cuda/lib64/libnvrtc.so"]
};
/// What kernels expect of the system headers, which NVRTC does not have.
const PRELUDE: &str = "typedef unsigned char uint8_t; typedef signed char int8_t; typedef unsigned short uint16_t; \
    typedef short int16_t; typedef unsigned uint32_t; typedef int int32_t; typedef unsigned long long uint64_t; \
    typedef long long int64_t; typedef unsigned uint; typedef unsigned short ushort;\n#define M_PI 3.14159265358979323846\n";

type Program = *mut c_void;

#[derive(Clone)]
pub struct Compiled {
    pub ptx: Vec<u8>,
    /// Empty where NVRTC does not know the card.
    pub machine_code: Vec<u8>,
    /// The kernel's name in it.
    pub entry: String,
    pub warnings: String,
    pub capability: Option<(i32, i32)>,
}

pub struct Compiler {
    library: Library,
    /// A companion that NVRTC looks for by name, and so finds only when it is loaded already.
    _builtins: Option<Library>,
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
    pub fn load(named: Option<PathBuf>) -> Result<Self> {
        // SAFETY: loading runs the library's initialisers, and it is NVIDIA's or one that the user named.
        let open = |path: &Path| unsafe { Library::new(path) }.ok();
        let Some(named) =
            named.or_else(|| std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from))
        else {
            let library = SYSTEM_NAMES.iter().find_map(|name| open(Path::new(name))).ok_or_else(|| {
                Error::invalid(format!(
                    "compiling a kernel needs NVRTC: install the CUDA toolkit, or run \"pip install nvidia-cuda-nvrtc-cu12\" and set {LIBRARY_VARIABLE} to the folder with its library"
                ))
            })?;
            return Ok(Self { library, _builtins: None });
        };
        let folder = if named.is_dir() { &named } else { named.parent().unwrap_or(&named) };
        let in_folder = |starts: [&str; 2]| {
            let mut paths = folder
                .read_dir()
                .ok()?
                .flatten()
                .filter(|file| starts.iter().any(|start| file.file_name().to_string_lossy().starts_with(start)));
            paths.find_map(|file| open(&file.path()))
        };
        let _builtins = in_folder(["libnvrtc-builtins.so", "nvrtc-builtins64"]);
        let library = if named.is_dir() { in_folder(["libnvrtc.so", "nvrtc64"]) } else { open(&named) };
        Ok(Self { library: library.ok_or_else(|| Error::open(&named, "there is no NVRTC library there"))?, _builtins })
    }

    /// To machine code where NVRTC knows the card, since a driver refuses PTX from a newer compiler.
    pub fn compile(&self, source: &Source, capability: Option<(i32, i32)>) -> Result<Compiled> {
        let (known, card) = (self.architectures()?, capability.map(|(major, minor)| 10 * major + minor));
        let nearest = known.iter().copied().filter(|known| card.is_none_or(|card| *known <= card)).max();
        let nearest =
            nearest.ok_or_else(|| Error::invalid("this NVRTC is too new for the GPU: use that of CUDA 12"))?;
        let knows_card = card == Some(nearest);
        let target = if knows_card { "sm" } else { "compute" };
        let folder = source.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let text = |text: String| CString::new(text).map_err(|_| Error::open(&source.path, "it is not a text file"));
        let options = [
            text(format!("--gpu-architecture={target}_{nearest}"))?,
            text(format!("--include-path={}", folder.display()))?,
            text("--std=c++17".into())?,
        ];
        let file = source.path.display().to_string();
        let (code, file, name) =
            (text(format!("{PRELUDE}#line 1\n{}\n", source.device_code))?, text(file)?, text(source.name.clone())?);

        let (mut program, options) = (null_mut(), options.each_ref().map(|option| option.as_ptr()));
        // SAFETY: each call has the signature in nvrtc.h, the strings outlive the program, and the program is destroyed last.
        unsafe {
            nvrtc!(self, "nvrtcCreateProgram", &mut program => *mut Program, code.as_ptr() => *const c_char, file.as_ptr() => *const c_char, 0 => c_int, null() => *const c_void, null() => *const c_void);
            nvrtc!(self, "nvrtcAddNameExpression", program => Program, name.as_ptr() => *const c_char);
            let failed = nvrtc!(self, "nvrtcCompileProgram", program => Program, options.len() as c_int => c_int, options.as_ptr() => *const *const c_char)
                != 0;
            let log =
                String::from_utf8_lossy(&self.fetch(program, "ProgramLog")?).trim_end_matches(['\0', '\n']).to_owned();
            let mut entry = c"".as_ptr();
            let compiled = if failed {
                Err(Error::Invalid(log))
            } else {
                nvrtc!(self, "nvrtcGetLoweredName", program => Program, name.as_ptr() => *const c_char, &mut entry => *mut *const c_char);
                Ok(Compiled {
                    ptx: self.fetch(program, "PTX")?,
                    machine_code: if knows_card { self.fetch(program, "CUBIN")? } else { Vec::new() },
                    entry: CStr::from_ptr(entry).to_string_lossy().into(),
                    warnings: log,
                    capability,
                })
            };
            nvrtc!(self, "nvrtcDestroyProgram", &mut program => *mut Program);
            compiled
        }
    }

    fn architectures(&self) -> Result<Vec<c_int>> {
        let mut count = 0;
        // SAFETY: the signatures are those in nvrtc.h, and the list has the length that NVRTC gave.
        unsafe {
            nvrtc!(self, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int);
            let mut list = vec![0; count as usize];
            nvrtc!(self, "nvrtcGetSupportedArchs", list.as_mut_ptr() => *mut c_int);
            Ok(list)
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
