#!/usr/bin/env python3
"""Packs a built binary for Windows or macOS, and prints the path of the zip file.

usage: archive.py TARGET BINARY OUTPUT_FOLDER

TARGET is the binary's Rust target, such as x86_64-pc-windows-gnu or aarch64-apple-darwin. It needs cargo, and for
Windows also MinGW's gcc and windres.
"""

from __future__ import annotations

import plistlib
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]["version"]


def add_licences(folder: Path, target: str) -> None:
    shutil.copy(ROOT / "LICENSE", folder / "LICENSE.txt")
    subprocess.run([sys.executable, PACKAGING / "licences.py", folder / "THIRD-PARTY-LICENSES.txt", target], check=True)


def windows_folder(binary: Path, target: str, parent: Path) -> Path:
    folder = parent / "Felucca"
    (folder / "bin").mkdir(parents=True)
    shutil.copy(binary, folder / "bin/felucca.exe")
    add_licences(folder, target)
    prefix = "" if sys.platform == "win32" else "x86_64-w64-mingw32-"
    resources = parent / "resources.o"
    launcher = ["-Os", "-s", "-mwindows", "-municode", "launcher.c", str(resources), "-lshlwapi"]
    subprocess.run([f"{prefix}windres", "launcher.rc", resources], cwd=PACKAGING / "windows", check=True)
    subprocess.run([f"{prefix}gcc", *launcher, "-o", folder / "Felucca.exe"], cwd=PACKAGING / "windows", check=True)
    return folder


def mac_bundle(binary: Path, target: str, parent: Path) -> Path:
    bundle = parent / "Felucca.app"
    program = bundle / "Contents/MacOS/felucca"
    resources = bundle / "Contents/Resources"
    program.parent.mkdir(parents=True)
    resources.mkdir()
    shutil.copy(binary, program)
    program.chmod(0o755)
    shutil.copy(PACKAGING / "icons/felucca.icns", resources)
    add_licences(resources, target)
    # It claims no type of file: Finder hands files over in an event that the window's toolkit does not deliver.
    description = {
        "CFBundleExecutable": "felucca",
        "CFBundleIconFile": "felucca.icns",
        "CFBundleIdentifier": "felucca.Felucca",
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleName": "Felucca",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": VERSION,
        "CFBundleVersion": VERSION,
        "LSApplicationCategoryType": "public.app-category.business",
        "LSMinimumSystemVersion": "11.0",
        "NSHighResolutionCapable": True,
    }
    (bundle / "Contents/Info.plist").write_bytes(plistlib.dumps(description))
    if sys.platform == "darwin":
        # A signature with no identity. A Mac calls a downloaded bundle damaged if it has none at all.
        subprocess.run(["codesign", "--force", "--sign", "-", bundle], check=True)
    return bundle


def main() -> None:
    if len(sys.argv) != 4 or not any(system in sys.argv[1] for system in ("windows", "darwin")):
        sys.exit(__doc__)
    target = sys.argv[1]
    binary = Path(sys.argv[2])
    if not binary.is_file():
        sys.exit(f"there is no binary at {binary}: build it with `cargo build --release --target {target}`")
    system, lay_out = ("windows", windows_folder) if "windows" in target else ("macos", mac_bundle)
    name = Path(sys.argv[3], f"felucca-{VERSION}-{system}-{target.split('-')[0]}").resolve()
    with tempfile.TemporaryDirectory() as work:
        print(shutil.make_archive(str(name), "zip", work, lay_out(binary, target, Path(work)).name))


if __name__ == "__main__":
    main()
