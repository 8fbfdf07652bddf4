"""Vector drawings of every card and tile, independent of any renderer."""

from assistant.art.cards import CARD_NAMES, draw_card_back, draw_card_face, draw_large_card_face
from assistant.art.shapes import Disc, Drawing, Fill, Shape, Stroke
from assistant.art.tiles import TILE_NAMES, draw_tile_back, draw_tile_face

__all__ = [
    "CARD_NAMES",
    "TILE_NAMES",
    "Disc",
    "Drawing",
    "Fill",
    "Shape",
    "Stroke",
    "draw_back",
    "draw_face",
]


def draw_face(name: str, *, is_large: bool = False) -> Drawing:
    """Return the face `name` (`10H`, `0p`). With `is_large`, a card shows only a large rank and suit."""
    if name in TILE_NAMES:
        return draw_tile_face(name)
    if name in CARD_NAMES:
        return draw_large_card_face(name) if is_large else draw_card_face(name)
    raise KeyError(name)


def draw_back(piece_type: str) -> Drawing:
    """Return the back for `piece_type`, which is `cards` or `tiles`."""
    return draw_tile_back() if piece_type == "tiles" else draw_card_back()
