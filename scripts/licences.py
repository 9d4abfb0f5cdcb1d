"""The licences of everything that is linked into the program, as one text."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LICENCE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice|patents|^[ou]fl\b", re.IGNORECASE)
CODE_SUFFIXES = {".rs", ".c", ".h", ".py", ".sh", ".toml"}
RULE = "=" * 100
PREFACE = """\
Diptych contains the Rust standard library (MIT OR Apache-2.0, by the Rust Project Developers) and the works below.
Where a work offers a choice of licences, Diptych takes a permissive one. Where it comes with no text, the standard
text of its licence applies. sctk-adwaita, on Linux, holds the font Cantarell (OFL-1.1, by the Cantarell Authors)."""


def cargo(*words: str) -> str:
    return subprocess.check_output(["cargo", *words, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates(target: str) -> list[dict[str, Any]]:
    tree = cargo("tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def texts_in(folder: Path) -> list[str]:
    """At any depth, since a crate may bundle a C library or fonts."""
    named = (path for path in folder.rglob("*") if LICENCE_NAME.search(path.name) or path.match("fonts/*.txt"))
    files = sorted(path for path in named if path.is_file() and path.suffix not in CODE_SUFFIXES)
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in files]


def third_party_licences(target: str) -> str:
    index = []
    works_by_text: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates(target):
        work = f"{crate['name']} {crate['version']}"
        credits = [crate["license"], ", ".join(crate["authors"]), crate["repository"]]
        index.append(f"{work}: {'; '.join(filter(None, credits))}")
        for text in dict.fromkeys(texts_in(Path(crate["manifest_path"]).parent)):
            works_by_text[text].append(work)
    for file in sorted(ROOT.glob("assets/fonts/*-LICENSE.txt")):
        works_by_text[file.read_text(encoding="utf-8").strip()].append(f"The font {file.name.split('-')[0]}")
    sections = [f"{RULE}\n{', '.join(works)}\n{RULE}\n\n{text}" for text, works in works_by_text.items()]
    return "\n\n".join([PREFACE, "\n".join(index), *sections]) + "\n"
