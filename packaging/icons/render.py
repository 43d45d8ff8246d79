#!/usr/bin/env python3
"""Makes the icons of Windows and macOS in this folder from assets/icon.svg. It needs rsvg-convert."""

import struct
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
DRAWING = FOLDER.parents[1] / "assets" / "icon.svg"
ICO_SIDES = [16, 24, 32, 48, 64, 256]
ICNS_SIDES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic13": 256, b"ic08": 256, b"ic14": 512, b"ic09": 512}


def png(side: int) -> bytes:
    return subprocess.check_output(["rsvg-convert", "--width", str(side), "--height", str(side), DRAWING])


def ico() -> bytes:
    pictures = [png(side) for side in ICO_SIDES]
    header = struct.pack("<3H", 0, 1, len(pictures))
    offset = len(header) + 16 * len(pictures)
    for side, picture in zip(ICO_SIDES, pictures, strict=True):
        header += struct.pack("<4B2H2I", side % 256, side % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    return header + b"".join(pictures)


def icns() -> bytes:
    def block(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    return block(b"icns", b"".join(block(kind, png(side)) for kind, side in ICNS_SIDES.items()))


if __name__ == "__main__":
    (FOLDER / "felucca.ico").write_bytes(ico())
    (FOLDER / "felucca.icns").write_bytes(icns())
