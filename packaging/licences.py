#!/usr/bin/env python3
"""Writes the licences of all that a binary holds: its crates, fonts, list of bots, map and table of countries.

usage: licences.py OUTPUT [TARGET]

TARGET is a Rust target, such as x86_64-pc-windows-gnu, and by default this machine's. It needs cargo, and builds nothing.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LICENCE_FILE = re.compile(r"(?i)(un)?licen[cs]e|copying|copyright|notice|patents|ofl|ufl|.*[-_.]licen[cs]e\b")
NOT_SHIPPED = {"benches", "examples", "fuzz", "test", "testdata", "tests"}
# Some crates name a licence and hold no text of it. These find its terms in the text of another crate.
STANDARD_TERMS = {
    "MIT": r"Permission is hereby granted, free of charge, to any person.*?IN\s+THE\s+SOFTWARE\.",
    "Apache-2.0": r"Apache License\s+Version 2\.0, January 2004.*?END OF TERMS AND CONDITIONS",
    "BSD-3-Clause": r"Redistribution and use in source.*?Neither the name of the copyright holder.*?SUCH\s+DAMAGE\.",
    "BSL-1.0": r"Boost Software License - Version 1\.0.*?IN\s+THE\s+SOFTWARE\.",
    "Zlib": r"This software is provided .as-is.,.*?from\s+any\s+source\s+distribution\.",
}
INTRODUCTION = """\
Felucca is under the MIT licence. It holds the works below, each under its own licence.
The source of each crate is at https://crates.io/crates/NAME/VERSION.

The map is Felucca's own sketch, under Felucca's licence. The table of countries comes with the crate
iptocc, which makes it from the public statistics of AFRINIC, APNIC, ARIN, LACNIC and RIPE NCC.
"""


@dataclass
class Work:
    name: str
    licence: str
    texts: list[str]
    authors: str = ""
    # Whether `texts` lacks the terms of `licence`.
    needs_terms: bool = False


def read(path: Path) -> str:
    text = path.read_text(encoding="utf-8", errors="replace")
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked", "--quiet"], cwd=ROOT, encoding="utf-8")


def host_target() -> str:
    return subprocess.check_output(["rustc", "--print", "host-tuple"], cwd=ROOT, encoding="utf-8").strip()


def licence_files(folder: Path) -> list[Path]:
    """Those in subfolders too, where a crate keeps the licences of its fonts and its C libraries."""

    def is_licence(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        is_about_font = path.suffix == ".txt" and path.with_suffix(".ttf").exists()
        is_named = any(LICENCE_FILE.match(part) for part in parts) and path.suffix not in {".rs", ".py", ".toml"}
        return (is_named or is_about_font) and NOT_SHIPPED.isdisjoint(parts) and path.is_file()

    return sorted(filter(is_licence, folder.rglob("*")))


def crates(target: str) -> list[Work]:
    # `cargo metadata` also lists what only tests, macros and unused features need.
    # A release has every feature.
    tree = cargo("tree", "--all-features", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    works = []
    metadata = cargo("metadata", "--all-features", "--format-version=1", f"--filter-platform={target}")
    for package in json.loads(metadata)["packages"]:
        if package["source"] and (package["name"], "v" + package["version"]) in linked:
            folder = Path(package["manifest_path"]).parent
            files = licence_files(folder)
            works.append(
                Work(
                    name=f"{package['name']} {package['version']}",
                    licence=package["license"] or "see the text",
                    texts=[read(file) for file in files],
                    authors=", ".join(re.sub(r"\s*<.*>", "", author) for author in package["authors"]),
                    needs_terms=all(file.parent != folder for file in files),
                )
            )
    return works


def other_works() -> list[Work]:
    return [
        Work("Felucca, with its map", "MIT", [read(ROOT / "LICENSE")]),
        Work("The Inter fonts", "OFL-1.1", [read(ROOT / "assets/fonts/OFL.txt")]),
        Work("crawler-user-agents, the list of bots", "MIT", [read(ROOT / "assets/bots/crawler-user-agents.LICENSE")]),
        Work("The Phosphor icons", "MIT", [], authors="Phosphor Icons", needs_terms=True),
        Work("The Rust standard library", "MIT OR Apache-2.0", [], "The Rust Project Developers", needs_terms=True),
    ]


def standard_terms(works: list[Work]) -> dict[str, str]:
    texts = [text for work in works for text in work.texts]
    terms = {}
    for licence, pattern in STANDARD_TERMS.items():
        found = next(filter(None, (re.search(pattern, text, re.DOTALL) for text in texts)), None)
        if found:
            terms[licence] = found.group()
    return terms


def notices(target: str) -> str:
    works = other_works() + crates(target)
    terms = standard_terms(works)
    # Many works have the same text, which is given once.
    holders: dict[str, tuple[str, list[str]]] = {}
    for work in works:
        line = f"{work.name} ({work.licence})"
        if work.needs_terms:
            work.texts += [terms[name] for name in re.findall(r"[\w.-]+", work.licence) if name in terms]
            line += f", copyright {work.authors or 'its authors'}"
        if not work.texts:
            raise SystemExit(f"{work.name} has no licence text: add {work.licence} to STANDARD_TERMS in {__file__}")
        for text in dict.fromkeys(work.texts):
            holders.setdefault(" ".join(text.split()), (text, []))[1].append(line)
    sections = ("\n".join(["=" * 100, *lines, "-" * 100, text, ""]) for text, lines in holders.values())
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    Path(sys.argv[1]).write_bytes(notices(sys.argv[2] if sys.argv[2:] else host_target()).encode())
