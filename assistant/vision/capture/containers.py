"""Detecting a truncated video file from the sizes that its container declares.

A frame count cannot tell: it includes frames that an edit list hides, or is estimated from the longest track.
"""

from pathlib import Path
from typing import BinaryIO

_EBML_MAGIC = bytes.fromhex("1a45dfa3")
_FIRST_BOX_TYPES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")


def is_truncated(path: Path) -> bool:
    """Return True if a top-level element of an MP4, MOV, MKV, WebM or AVI file extends past the end of the file."""
    file_size = path.stat().st_size
    with path.open("rb") as file:
        signature = file.read(8)
        if signature.startswith(b"RIFF"):
            read_size = _read_riff_size
        elif signature.startswith(_EBML_MAGIC):
            read_size = _read_ebml_size
        elif signature[4:] in _FIRST_BOX_TYPES:
            read_size = _read_box_size
        else:
            return False
        offset = 0
        while file.seek(offset) < file_size and (size := read_size(file)):
            if (offset := offset + size) > file_size:
                return True
    return False


# Each function returns the size of the element at the file position, with its header, or 0 if it declares none.


def _read_riff_size(file: BinaryIO) -> int:
    header = file.read(8)
    return 8 + int.from_bytes(header[4:], "little") if header.startswith(b"RIFF") else 0


def _read_box_size(file: BinaryIO) -> int:
    header = file.read(16)
    size = int.from_bytes(header[:4]) if header[4:8].isalnum() else 0
    return int.from_bytes(header[8:]) if size == 1 else size


def _read_ebml_size(file: BinaryIO) -> int:
    header = file.read(12)  # a 4-byte ID, then a size whose leading zero bits give its width
    if len(header) < 12 or not header[4]:
        return 0
    width = 9 - header[4].bit_length()
    unknown_size = (1 << 7 * width) - 1
    size = int.from_bytes(header[4 : 4 + width]) & unknown_size
    return 0 if size == unknown_size else 4 + width + size
