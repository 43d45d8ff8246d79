"""Puts the `felucca` command and its licences into the wheel, which then suits any Python 3 on one system.

It runs `cargo build --release`, unless FELUCCA_BINARY names a binary that is built already. CARGO_BUILD_TARGET names
the system, if it is not this one.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build(root: str) -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bin=felucca", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, cwd=root).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def platform_tag(target: str, binary: Path) -> str:
    machine = target.partition("-")[0]
    if "windows" in target:
        return {"x86_64": "win_amd64", "aarch64": "win_arm64"}[machine]
    if "darwin" in target:
        # Rust's own oldest versions.
        oldest, name = {"x86_64": ("10.12", "x86_64"), "aarch64": ("11.0", "arm64")}[machine]
        return f"macosx_{os.environ.get('MACOSX_DEPLOYMENT_TARGET', oldest).replace('.', '_')}_{name}"
    # It links only the C library, so the newest symbol that it takes from there says where it runs.
    versions = re.findall(rb"\0GLIBC_2\.(\d+)", binary.read_bytes())
    return f"manylinux_2_{max(map(int, versions))}_{machine}" if versions else f"linux_{machine}"


class BinaryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("cargo") is None:
            raise SystemExit("Building Felucca takes Rust, from https://rustup.rs. A built wheel needs none.")
        host = subprocess.check_output(["rustc", "--print", "host-tuple"], cwd=self.root, text=True).strip()
        target = os.environ.get("CARGO_BUILD_TARGET") or host
        binary = Path(os.environ.get("FELUCCA_BINARY") or build(self.root)).resolve()
        if not binary.is_file():
            raise SystemExit(f"FELUCCA_BINARY names {binary}, which is no file.")
        self.scratch = tempfile.TemporaryDirectory()
        licences = Path(self.scratch.name, "THIRD-PARTY-LICENSES.txt")
        subprocess.check_call([sys.executable, Path(self.root, "packaging", "licences.py"), licences, target])
        build_data["shared_scripts"][str(binary)] = "felucca.exe" if "windows" in target else "felucca"
        build_data["extra_metadata"][str(licences)] = licences.name
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(target, binary)}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
