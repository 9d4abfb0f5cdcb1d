#!/usr/bin/env python3
"""From x86-64 Linux, run the tests for Windows under Wine and for Arm under qemu, and check the code for macOS.

Words after -- go to Cargo. The exit status is 1 if a check failed, or else 2 if one could not be run.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WINE_PREFIX = ROOT / "target/wine"
MINGW = "x86_64-w64-mingw32-gcc"
# Rust's standard library gets its random numbers from a DLL that Wine 8 lacks.
PROCESS_PRNG = b"""
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
"""


def prepare_wine(environment: dict[str, str]) -> None:
    WINE_PREFIX.mkdir(parents=True, exist_ok=True)
    subprocess.run(["wine", "wineboot"], env=environment, check=True)
    library = WINE_PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        subprocess.run([MINGW, "-shared", "-o", library, "-x", "c", "-", "-ladvapi32"], input=PROCESS_PRNG, check=True)


@dataclass
class Check:
    target: str
    command: list[str]
    # Each program that is needed, with the Debian packages that give it.
    tools: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[dict[str, str]], None] | None = None

    def obstacle(self) -> str | None:
        if missing := [packages for tool, packages in self.tools.items() if not shutil.which(tool)]:
            return f"it needs apt install {' '.join(missing)}"
        if not shutil.which("rustup") or subprocess.run(["rustup", "target", "add", self.target]).returncode:
            return f"rustup could not add {self.target}"
        return None

    def passes(self, cargo_words: list[str]) -> bool:
        environment = {**os.environ, **self.environment}
        if self.prepare:
            self.prepare(environment)
        command = ["cargo", *self.command, "--locked", "--target", self.target, *cargo_words]
        return subprocess.run(command, cwd=ROOT, env=environment).returncode == 0


CHECKS = {
    "windows": Check(
        "x86_64-pc-windows-gnu",
        ["test", "--no-fail-fast"],
        {MINGW: "gcc-mingw-w64-x86-64-win32", "wine": "wine wine64"},
        {
            "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER": "wine",
            "WINEPREFIX": str(WINE_PREFIX),
            "WINEDEBUG": "-all",
            # Or Wine offers to download .NET and a browser.
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
            # Wine encodes the names of files as the locale does.
            "LC_ALL": "C.UTF-8",
        },
        prepare_wine,
    ),
    "arm": Check(
        "aarch64-unknown-linux-gnu",
        ["test", "--no-fail-fast", "--no-default-features"],
        {"aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu libc6-dev-arm64-cross", "qemu-aarch64": "qemu-user"},
        {
            "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER": "aarch64-linux-gnu-gcc",
            "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER": "qemu-aarch64",
            "DIPTYCH_TEST_EMULATOR": "qemu-aarch64",
            "QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu",
        },
    ),
    # The other features build C, which needs Apple's SDK.
    "macos": Check("aarch64-apple-darwin", ["check", "--no-default-features", "--features", "gui,heic,avif,jxl"]),
}


def main() -> None:
    words = sys.argv[1:]
    own_count = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CHECKS), help=f"any of {', '.join(CHECKS)}; all by default")
    names = parser.parse_args(words[:own_count]).names
    if unknown := set(names) - set(CHECKS):
        parser.error(f"there is no check named {unknown.pop()}")

    outcomes, cargo_words = {}, words[own_count + 1 :]
    for name in names:
        if obstacle := CHECKS[name].obstacle():
            outcomes[name] = f"NOT RUN: {obstacle}"
        else:
            outcomes[name] = "passed" if CHECKS[name].passes(cargo_words) else "FAILED"
    for name, outcome in outcomes.items():
        print(f"{name} (cargo {' '.join(CHECKS[name].command + cargo_words)}): {outcome}")
    if set(outcomes.values()) != {"passed"}:
        sys.exit(1 if "FAILED" in outcomes.values() else 2)


if __name__ == "__main__":
    main()
