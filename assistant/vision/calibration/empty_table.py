"""The picture of the table without pieces. Each belongs to the layout that was drawn on it, and lies beside it."""

import zlib
from pathlib import Path

from assistant.errors import InputError
from assistant.paths import get_user_directory
from assistant.vision.calibration.layout import Layout
from assistant.vision.image_io import limit_image_size, load_image, save_image
from assistant.vision.recognition.types import Array

MAX_SIDE_PX = 960


def save_empty_table(layout: Layout, frame: Array) -> None:
    """`frame` is not mirrored."""
    save_image(_get_path(layout), limit_image_size(frame, MAX_SIDE_PX))


def load_empty_table(layout: Layout | None) -> Array | None:
    """Return None if no picture was saved, or it is damaged. The pipeline then starts from its first frame."""
    try:
        return load_image(_get_path(layout)) if layout else None
    except InputError, OSError:
        return None


def _get_path(layout: Layout) -> Path:
    return get_user_directory("layouts") / f"empty-table-{zlib.crc32(layout.model_dump_json().encode()):08x}.png"
