"""A card or a tile, or the placeholder for a hidden one."""

from typing import NamedTuple


class Piece(NamedTuple):
    """`half_points` is twice the point value, so that totals are exact. A card typed as a bare rank has no suit."""

    name: str
    rank: str
    suit: str
    half_points: int

    def __str__(self) -> str:
        return self.name


UNKNOWN = Piece("?", "", "", 0)


def format_half_points(half_points: int) -> str:
    return f"{half_points // 2}.5" if half_points % 2 else str(half_points // 2)


def format_pieces(pieces: tuple[Piece, ...]) -> str:
    return " ".join(piece.name for piece in pieces)
