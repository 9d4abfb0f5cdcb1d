//! Where NVRTC may be, and installing it. Its licence is NVIDIA's own, so Diptych never bundles it.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::process::command;
use crate::cancel::Cancel;
use crate::error::{Error, Result};

pub const LIBRARY_VARIABLE: &str = "DIPTYCH_NVRTC";
/// To be shown before it is installed.
pub const OFFER: &str = "NVRTC is NVIDIA's compiler, under the CUDA Toolkit licence (docs.nvidia.com/cuda/eula). Your pip downloads about 90 MB.";

/// The compiler and the headers for halves, for drivers of CUDA 12 and later, and for those of 11.
const PACKAGES: [[&str; 2]; 2] = [
    ["nvidia-cuda-nvrtc-cu12==12.9.86", "nvidia-cuda-runtime-cu12==12.9.79"],
    ["nvidia-cuda-nvrtc-cu11==11.8.89", "nvidia-cuda-runtime-cu11==11.8.89"],
];
const PYTHONS: [&str; 3] = ["python3", "python", "py"];
const IN_TOOLKIT: [&str; 5] = ["lib64", "lib", "bin", "bin/x64", "Library/bin"];
const IN_PACKAGES: [&str; 5] =
    ["nvidia/cuda_nvrtc/lib", "nvidia/cuda_nvrtc/bin", "nvidia/cu13/lib", "nvidia/cu13/bin/x86_64", "torch/lib"];
const SYSTEM_NAMES: &[&str] = match cfg!(windows) {
    true => &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"],
    false => &["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"],
};

fn own_folder() -> PathBuf {
    let named =
        env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" }).filter(|path| !path.is_empty());
    named.map_or_else(|| env::home_dir().unwrap_or_default().join(".local/share"), PathBuf::from).join("diptych/nvrtc")
}

/// The first that is there runs.
fn python<T>(run: impl Fn(&mut Command) -> Option<T>) -> Option<T> {
    // Away from the user's folder, where a file named like a module would be imported.
    PYTHONS.iter().find_map(|name| {
        run(command(name).current_dir(own_folder().ancestors().find(|folder| folder.is_dir())?).stdin(Stdio::null()))
    })
}

/// Folders and names of libraries, the likeliest first. Python is asked only if it comes to that.
pub fn places() -> impl Iterator<Item = PathBuf> {
    let in_packages = |root: PathBuf| IN_PACKAGES.map(|folder| root.join(folder));
    let named = ["CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let beside_nvcc = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|folder| folder.join(format!("nvcc{}", env::consts::EXE_SUFFIX)).is_file())
        .map(|folder| folder.join(".."))
        .collect::<Vec<_>>();
    let toolkits = named
        .chain(beside_nvcc)
        .chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from))
        .filter(|root| root.is_absolute());
    let of_python = std::iter::once_with(|| {
        let listed = python(|python| {
            python
                .args(["-X", "utf8", "-c", "import sys; print(*sys.path, sep='\\n')"])
                .output()
                .ok()
                .filter(|output| output.status.success())
        });
        listed.map(|output| {
            String::from_utf8_lossy(&output.stdout)
                .lines()
                .map(PathBuf::from)
                .filter(|root| root.is_absolute())
                .collect::<Vec<_>>()
        })
    });
    let folders = in_packages(own_folder())
        .into_iter()
        .chain(toolkits.flat_map(|root| IN_TOOLKIT.map(|folder| root.join(folder))));
    folders
        .chain(of_python.flatten().flatten().flat_map(in_packages))
        .filter(|folder| folder.is_dir())
        .chain(SYSTEM_NAMES.iter().map(PathBuf::from))
}

/// With the user's own pip, which knows their mirror and proxy. Gives the folder.
pub fn fetch_compiler(cancel: &Cancel) -> Result<PathBuf> {
    if cfg!(target_os = "macos") {
        return Err(Error::invalid("NVIDIA makes no NVRTC for macOS, so the kernel lab needs Linux or Windows"));
    }
    let folder = own_folder();
    let is_old = crate::gpu::driver_version().is_ok_and(|version| version < 12_000);
    let failed = |cause: std::io::Error| Error::save(&folder, cause.kind());
    let parent = folder.parent().unwrap_or(&folder);
    let partial = std::fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).map_err(failed)?;
    let target = partial.path().join("packages");
    let log = partial.path().join("log");
    let install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--only-binary=:all:",
        "--no-deps",
        "--target",
    ];
    let pip = python(|python| {
        let has_pip = command(python.get_program())
            .current_dir(partial.path())
            .args(["-m", "pip", "--version"])
            .output()
            .ok()?
            .status
            .success();
        let command = python.args(install).arg(&target).args(PACKAGES[usize::from(is_old)]);
        has_pip.then(|| command.stdout(Stdio::null()).stderr(std::fs::File::create(&log).ok()?).spawn().ok())?
    });
    let mut pip = pip.ok_or_else(|| Error::invalid("installing NVRTC needs Python with pip, and none was found"))?;
    let status = loop {
        match (pip.try_wait().map_err(failed)?, cancel.check()) {
            (Some(status), _) => break status,
            (None, Ok(())) => std::thread::sleep(Duration::from_millis(100)),
            (None, Err(cancelled)) => return pip.kill().and_then(|()| pip.wait()).map_err(failed).and(Err(cancelled)),
        }
    };
    if !status.success() {
        let said = std::fs::read_to_string(&log).unwrap_or_default();
        return Err(Error::invalid(format!(
            "pip could not install NVRTC: {}",
            said.trim().lines().last().unwrap_or("it gave no reason")
        )));
    }
    // The old one goes with the temporary folder.
    _ = std::fs::rename(&folder, partial.path().join("old"));
    std::fs::rename(target, &folder).map_err(failed).map(|()| folder)
}
