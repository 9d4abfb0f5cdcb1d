#!/usr/bin/env python3
"""Build the packages in target/packages: a .deb and a tarball for Linux, and a zip for Windows."""

import argparse
import gzip
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

from licences import ROOT, cargo, third_party_licences

MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
TARGETS = [f"{platform.machine()}-unknown-linux-gnu", "x86_64-pc-windows-gnu"]
# They keep their places, so that the manual's links and examples work.
DOCUMENTS = ["*.md", "LICENSE", "docs/**/*.*", "kernels/examples/*", "assets/README.md", "assets/sample.jpg"]
DESKTOP_FILES = {
    "assets/linux/diptych.desktop": "applications/diptych.desktop",
    "assets/linux/diptych.xml": "mime/packages/diptych.xml",
    "assets/diptych.svg": "icons/hicolor/scalable/apps/diptych.svg",
    "assets/diptych.png": "icons/hicolor/256x256/apps/diptych.png",
}
COMPLETIONS = {
    "bash": "bash-completion/completions/diptych",
    "fish": "fish/vendor_completions.d/diptych.fish",
    "zsh": "zsh/vendor-completions/_diptych",
}
DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
# The window loads these as it opens, so the program does not list them.
WINDOW_LIBRARIES = "libx11-6, libx11-xcb1, libxcursor1, libxi6, libxkbcommon-x11-0, libgl1, libegl1, libgl1-mesa-dri"


def build(target: str, profile: str) -> Path:
    command = ["build", "--target", target, "--profile", profile, "--message-format", "json-render-diagnostics"]
    messages = map(json.loads, cargo(*command).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def write(path: Path, contents: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    path.chmod(mode)


def add_documents(folder: Path, target: str) -> None:
    for file in (file for pattern in DOCUMENTS for file in ROOT.glob(pattern)):
        write(folder / file.relative_to(ROOT), file.read_bytes())
    write(folder / "THIRD-PARTY-LICENSES.txt", third_party_licences(target).encode())


def fill_prefix(prefix: Path, program: Path, target: str) -> None:
    """Lays the files out as under /usr or ~/.local."""
    runner = shlex.split(os.environ.get(f"CARGO_TARGET_{target.upper().replace('-', '_')}_RUNNER", ""))
    share = prefix / "share"
    write(prefix / "bin/diptych", program.read_bytes(), 0o755)
    add_documents(share / "doc/diptych", target)
    for source, place in DESKTOP_FILES.items():
        write(share / place, (ROOT / source).read_bytes())
    for shell, place in COMPLETIONS.items():
        write(share / place, subprocess.check_output([*runner, program, "completions", shell]))
    write(share / "man/man1/diptych.1.gz", gzip.compress(subprocess.check_output([*runner, program, "man"]), mtime=0))


def glibc_needed(program: Path) -> str:
    versions = re.findall(rb"\0GLIBC_2\.(\d+)", program.read_bytes())
    return f"2.{max(map(int, versions))}"


def make_deb(prefix: Path, processor: str, output: Path) -> Path:
    root, architecture = prefix.with_name("deb"), DEBIAN_ARCHITECTURES[processor]
    shutil.copytree(prefix, root / "usr")
    write(root / "usr/share/doc/diptych/copyright", (ROOT / "LICENSE").read_bytes())
    fields = {
        "Package": "diptych",
        "Version": MANIFEST["version"],
        "Architecture": architecture,
        "Maintainer": os.environ.get("DEBEMAIL", "The Diptych contributors"),
        "Installed-Size": sum(file.stat().st_size for file in root.rglob("*")) // 1024,
        "Depends": f"libc6 (>= {glibc_needed(prefix / 'bin/diptych')}), libgcc-s1, {WINDOW_LIBRARIES}",
        "Recommends": "ca-certificates, xdg-desktop-portal",
        "Suggests": "python3-pip",
        "Section": "graphics",
        "Priority": "optional",
        "Description": MANIFEST["description"],
    }
    write(root / "DEBIAN/control", "".join(f"{name}: {value}\n" for name, value in fields.items()).encode())
    deb = output / f"diptych_{MANIFEST['version']}_{architecture}.deb"
    subprocess.run(["dpkg-deb", "--root-owner-group", "--build", root, deb], check=True, stdout=subprocess.DEVNULL)
    return deb


def make_packages(program: Path, target: str, output: Path) -> list[Path]:
    processor, system = target.split("-")[0], "windows" if "windows" in target else "linux"
    name = f"diptych-{MANIFEST['version']}-{system}-{processor}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        if system == "windows":
            write(folder / "diptych.exe", program.read_bytes(), 0o755)
            add_documents(folder, target)
            return [Path(shutil.make_archive(str(output / name), "zip", scratch, name))]
        fill_prefix(folder, program, target)
        tarball = shutil.make_archive(str(output / name), "gztar", scratch, name, owner="root", group="root")
        return [Path(tarball), make_deb(folder, processor, output)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets",
        nargs="*",
        default=TARGETS,
        metavar="TARGET[=PROGRAM]",
        help=f"a Rust target, with its program if that is built already (default: {' '.join(TARGETS)})",
    )
    parser.add_argument("--profile", default="release", help="the Cargo profile to build with")
    parser.add_argument("--output", type=Path, default=ROOT / "target/packages")
    options = parser.parse_args()
    os.umask(0o022)
    options.output.mkdir(parents=True, exist_ok=True)
    for target, _, built in (word.partition("=") for word in options.targets):
        program = Path(built).resolve() if built else build(target, options.profile)
        print(*make_packages(program, target, options.output.resolve()), sep="\n")


if __name__ == "__main__":
    main()
