"""The preset layouts, for a table that fills the image."""

from pathlib import Path

from assistant.errors import InputError
from assistant.paths import get_resource_directory
from assistant.vision.calibration.layout import Layout, load_layout


def list_preset_layouts() -> dict[int, Path]:
    """Return the path of each preset layout by its seat count."""
    return {
        int(path.stem.removeprefix("seats-")): path
        for path in sorted(get_resource_directory("calibration").glob("seats-*.toml"))
    }


def load_preset_layout(seat_count: int) -> Layout:
    paths = list_preset_layouts()
    if seat_count not in paths:
        raise InputError(
            "preset layouts have {minimum} to {maximum} seats, not {seat_count}",
            minimum=min(paths),
            maximum=max(paths),
            seat_count=seat_count,
        )
    return load_layout(paths[seat_count])
