"""The layout file: the polygons of the seats and other zones in the camera image."""

from pathlib import Path
from typing import Annotated, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field

from assistant.files import read_model, write_atomically

# A zone may extend beyond the image.
Fraction = Annotated[float, Field(ge=-1, le=2)]
Polygon = Annotated[tuple[tuple[Fraction, Fraction], ...], Field(min_length=3, max_length=64)]


class Seat(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    pieces: Polygon
    bet: Polygon | None = None


class Layout(BaseModel):
    """Polygons in fractions of the image width and height, after any mirroring has been undone.

    Seats are clockwise from seat 1. The dealer's pieces are in `dealer` or in the dealer's own seat.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    mirrored: bool = False
    seats: Annotated[tuple[Seat, ...], Field(min_length=1, max_length=12)]
    dealer: Polygon | None = None
    dora: Polygon | None = None
    used: Polygon | None = None


def load_layout(path: Path) -> Layout:
    return read_model(path, Layout)


def save_layout(layout: Layout, path: Path) -> None:
    write_atomically(path, tomli_w.dumps(layout.model_dump(exclude_none=True)).encode())
