#!/usr/bin/env python3
"""Compile kernels/ops/*.cu to the PTX that Diptych embeds. Needs neither a GPU nor a CUDA toolkit."""

import argparse
import ctypes
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "kernels"
SOURCES = KERNELS / "ops"
# Drivers refuse PTX newer than themselves, so an old compiler reaches the most machines.
NVRTC_PACKAGE = "nvidia-cuda-nvrtc-cu11==11.8.89"
NVRTC_HOME = ROOT / "target" / "nvrtc"
OPTIONS = [b"--std=c++17", b"--fmad=false"]
OLDEST_ARCHITECTURE = "compute_61"
# Only cards that have their instructions are given these.
NEWER_ARCHITECTURES = {"tensor_cores": "compute_80"}


def load_nvrtc() -> ctypes.CDLL:
    if not NVRTC_HOME.exists():
        install = ["pip", "install", "--quiet", "--target", str(NVRTC_HOME), NVRTC_PACKAGE]
        subprocess.run([sys.executable, "-m", *install], check=True)
    builtins, compiler = "libnvrtc-*.so.*", "libnvrtc.so.*"
    if sys.platform == "win32":
        builtins, compiler = "nvrtc-builtins64_*.dll", "nvrtc64_*.dll"
    ctypes.CDLL(str(next(NVRTC_HOME.rglob(builtins))))
    return ctypes.CDLL(str(next(NVRTC_HOME.rglob(compiler))))


def strings(items: list[bytes]) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * len(items))(*items)


def compile_kernel(nvrtc: ctypes.CDLL, source: Path) -> str:
    headers = sorted(KERNELS.rglob("*.cuh"))
    texts = strings([header.read_bytes() for header in headers])
    # Both include/ and ops/ are on the include path.
    names = strings(["/".join(header.relative_to(KERNELS).parts[1:]).encode() for header in headers])
    program, code = ctypes.c_void_p(), source.read_bytes()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), code, source.name.encode(), len(headers), texts, names)
    architecture = NEWER_ARCHITECTURES.get(source.stem, OLDEST_ARCHITECTURE)
    options = [*OPTIONS, f"--gpu-architecture={architecture}".encode()]
    failed = nvrtc.nvrtcCompileProgram(program, len(options), strings(options))

    def fetch(what: str) -> str:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    log = fetch("ProgramLog")
    if failed or log.strip():
        sys.exit(log)
    ptx = fetch("PTX")
    if ".extern .func" in ptx:
        sys.exit(f"{source.name} calls a function that NVRTC left unresolved, so no driver would load it")
    # These comments count calls across the whole process, and would make a file depend on those built before it.
    return re.sub(r" // callseq .*", "", ptx)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the kernels to build, such as blur; all by default")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if any PTX is stale")
    options = parser.parse_args()
    nvrtc = load_nvrtc()
    for source in [SOURCES / f"{name}.cu" for name in options.names] or sorted(SOURCES.glob("*.cu")):
        ptx, target = compile_kernel(nvrtc, source), KERNELS / "ptx" / f"{source.stem}.ptx"
        if target.exists() and target.read_text() == ptx:
            continue
        if options.check:
            sys.exit(f"{target.relative_to(ROOT)} is stale: run python3 scripts/build_ptx.py")
        target.write_text(ptx, newline="\n")


if __name__ == "__main__":
    main()
