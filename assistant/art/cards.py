"""A poker-size deck with an index in two corners."""

from functools import cache

from assistant.art.shapes import (
    Color,
    Disc,
    Drawing,
    Fill,
    Point,
    Shape,
    Stroke,
    fill_path,
    get_circle_points,
    get_rectangle_outline,
    stroke_path,
    transform_shapes,
)

WIDTH_MM, HEIGHT_MM, CORNER_RADIUS_MM = 63.0, 88.0, 3.5
# The top-left index, as x1, y1, x2, y2. The other index is this one rotated by 180°.
INDEX_BOX = (2.2, 3.8, 9.8, 22.6)
PAPER, BLACK, RED = (252, 251, 247), (22, 22, 28), (204, 24, 38)
BLUE, GOLD, SKIN, NAVY = (38, 78, 160), (234, 180, 48), (250, 226, 196), (30, 56, 122)

# Stroke center lines in a 10 × 16 box around the origin.
RANK_PATHS = {
    "A": "M-4.4 8 0 -8 4.4 8 M-2.9 3.4 2.9 3.4 M-5.4 8 -3 8 M3 8 5.4 8",
    "2": "M-4.2 -4 C-4.4 -9.4 4.4 -9.4 4.4 -3.8 C4.4 0.4 -4.4 2.6 -4.4 8 L4.4 8 4.4 6",
    "3": "M-4 -6.4 -4 -8 4 -8 -0.8 -1.8 C3 -2.2 4.5 0.4 4.5 3 C4.5 9 -2.8 9.4 -4.5 5.4",
    "4": "M2.4 8 2.4 -8 -5 3.6 5 3.6 M0.4 8 4.4 8",
    "5": "M3.8 -8 -3.4 -8 -4 -0.8 C-0.4 -3.8 4.5 -2.2 4.5 2.8 C4.5 9 -2.8 9.4 -4.5 5.4",
    "6": "M2.8 -8 C-2.6 -8 -4.5 -3.4 -4.5 2.8 C-4.5 9.8 4.5 9.8 4.5 3 C4.5 -3.4 -3.6 -3.2 -4.5 2",
    "7": "M-4.4 -5.8 -4.4 -8 4.4 -8 C1.2 -3 -0.8 2 -1 8",
    "8": "M0 -1 C-5.2 -1 -5.2 -8 0 -8 C5.2 -8 5.2 -1 0 -1 C-6 -1 -6 8 0 8 C6 8 6 -1 0 -1",
    "9": "M-2.8 8 C2.6 8 4.5 3.4 4.5 -2.8 C4.5 -9.8 -4.5 -9.8 -4.5 -3 C-4.5 3.4 3.6 3.2 4.5 -2",
    "10": "M-5.4 -8 -5.4 8 M-1.2 -4 C-1.2 -9.3 5.6 -9.3 5.6 -4 L5.6 4 C5.6 9.3 -1.2 9.3 -1.2 4 L-1.2 -4",
    "J": "M0 -8 4.8 -8 M2.5 -8 2.5 4 C2.5 9.3 -4.4 9.3 -4.4 4 L-4.4 3",
    "Q": "M-4.3 -3.6 C-4.3 -9.4 4.3 -9.4 4.3 -3.6 L4.3 3 C4.3 8.8 -4.3 8.8 -4.3 3 L-4.3 -3.6 M-0.6 2.6 Q2.4 9 5 8.4",
    "K": "M-3.4 -8 -3.4 8 M3.8 -8 -3.4 2 M-0.8 -1.4 4 8 M-5 -8 -1.8 -8 M-5 8 -1.8 8 M2.4 -8 5 -8 M2.4 8 5.2 8",
}
CARD_NAMES = tuple(rank + suit for suit in "SHDC" for rank in RANK_PATHS)

# Outlines of unit height around the origin.
_STEM_PATH = "M0 0.05 Q0.03 0.42 0.17 0.5 L-0.17 0.5 Q-0.03 0.42 0 0.05"
_SUIT_PATHS = {
    "S": "M0 -0.5 C0.14 -0.24 0.43 -0.1 0.43 0.12 C0.43 0.36 0.1 0.4 0 0.15 "
    "C-0.1 0.4 -0.43 0.36 -0.43 0.12 C-0.43 -0.1 -0.14 -0.24 0 -0.5" + _STEM_PATH,
    "H": "M0 0.5 C0.12 0.22 0.45 0 0.45 -0.25 C0.45 -0.56 0.06 -0.58 0 -0.24 "
    "C-0.06 -0.58 -0.45 -0.56 -0.45 -0.25 C-0.45 0 -0.12 0.22 0 0.5",
    "D": "M0 -0.52 Q0.16 -0.22 0.39 0 Q0.16 0.22 0 0.52 Q-0.16 0.22 -0.39 0 Q-0.16 -0.22 0 -0.52",
    "C": "M0 -0.2 0.2 0.08 -0.2 0.08" + _STEM_PATH,
}
# For each rank: the pips that are repeated at 180°, and the pips that are drawn once.
_OUTER_PIPS, _INNER_PIPS = [(-11.5, -27.0), (11.5, -27.0)], [(-11.5, -9.0), (11.5, -9.0)]
_PIP_POSITIONS: dict[str, tuple[list[Point], list[Point]]] = {
    "2": ([(0, -27)], []),
    "3": ([(0, -27)], [(0, 0)]),
    "4": (_OUTER_PIPS, []),
    "5": (_OUTER_PIPS, [(0, 0)]),
    "6": (_OUTER_PIPS, [(-11.5, 0), (11.5, 0)]),
    "7": (_OUTER_PIPS, [(-11.5, 0), (11.5, 0), (0, -13.5)]),
    "8": ([*_OUTER_PIPS, (0, -13.5)], [(-11.5, 0), (11.5, 0)]),
    "9": (_OUTER_PIPS + _INNER_PIPS, [(0, 0)]),
    "10": ([*_OUTER_PIPS, *_INNER_PIPS, (0, -18)], []),
}
_CENTER = (WIDTH_MM / 2, HEIGHT_MM / 2)


def get_suit_color(suit: str) -> Color:
    return RED if suit in "HD" else BLACK


def draw_suit_symbol(suit: str, position: Point, height: float) -> list[Shape]:
    shapes = fill_path(_SUIT_PATHS[suit], get_suit_color(suit))
    if suit == "C":
        shapes += [Disc(center, 0.215, BLACK) for center in ((0, -0.285), (-0.255, 0.1), (0.255, 0.1))]
    return transform_shapes(shapes, position, height)


@cache
def draw_card_face(name: str) -> Drawing:
    rank, suit = name[:-1], name[-1]
    upper_half = transform_shapes(
        stroke_path(RANK_PATHS[rank], 2.5, get_suit_color(suit)), (6 - WIDTH_MM / 2, 9.3 - HEIGHT_MM / 2), (0.55, 0.58)
    )
    upper_half += draw_suit_symbol(suit, (6 - WIDTH_MM / 2, 19.2 - HEIGHT_MM / 2), 6.6)
    center_shapes: list[Shape] = []
    if rank == "A":
        center_shapes = draw_suit_symbol(suit, (0, 0), 34 if suit == "S" else 22)
    elif rank in _PIP_POSITIONS:
        mirrored_pips, single_pips = _PIP_POSITIONS[rank]
        upper_half += [shape for position in mirrored_pips for shape in draw_suit_symbol(suit, position, 13.5)]
        center_shapes = [shape for position in single_pips for shape in draw_suit_symbol(suit, position, 13.5)]
    else:
        upper_half += _draw_court_figure(rank, suit)
        center_shapes = [Stroke(get_rectangle_outline(-20, -35, 20, 35), 0.45, BLUE)]
    return _create_card(
        transform_shapes(upper_half, _CENTER)
        + transform_shapes(upper_half, _CENTER, degrees=180)
        + transform_shapes(center_shapes, _CENTER)
    )


@cache
def draw_large_card_face(name: str) -> Drawing:
    rank, suit = name[:-1], name[-1]
    rank_shapes = transform_shapes(
        stroke_path(RANK_PATHS[rank], 2.7, get_suit_color(suit)),
        (WIDTH_MM / 2, 27),
        (3.1 if rank == "10" else 2.4, 2.15),
    )
    return _create_card(rank_shapes + draw_suit_symbol(suit, (WIDTH_MM / 2, 67), 31))


@cache
def draw_card_back() -> Drawing:
    shapes: list[Shape] = [
        Fill(get_rectangle_outline(-27.5, -40, 27.5, 40), NAVY),
        Stroke(get_rectangle_outline(-25.5, -38, 25.5, 38), 0.6, PAPER),
    ]
    lozenge = fill_path("M0 -2.4 1.7 0 0 2.4 -1.7 0", (150, 176, 226))
    for row in range(-8, 9):
        for column in range(-7 + (row + 1) % 2, 8, 2):
            shapes += transform_shapes(lozenge, (column * 3.1, row * 4.2))
    shapes += [Disc((0, 0), 13, PAPER), Disc((0, 0), 12, NAVY)]
    for petal in range(8):
        shapes += transform_shapes(
            fill_path("M0 -2.5 Q3.6 -7 0 -11 Q-3.6 -7 0 -2.5", PAPER), (0, 0), degrees=45 * petal
        )
    return _create_card(transform_shapes([*shapes, Disc((0, 0), 2, GOLD)], _CENTER))


def _create_card(shapes: list[Shape]) -> Drawing:
    return Drawing(WIDTH_MM, HEIGHT_MM, CORNER_RADIUS_MM, PAPER, tuple(shapes))


def _draw_court_figure(rank: str, suit: str) -> list[Shape]:
    """Return the upper half of a court card's figure, relative to the card's center."""
    robe_color, trim_color = (RED, BLUE) if (suit in "HD") == (rank != "Q") else (BLUE, RED)

    def fill_and_outline(path: str, color: Color) -> list[Shape]:
        return fill_path(path, color) + stroke_path(path, 0.35, BLACK)

    shapes = fill_and_outline("M-19.7 0 Q-19 -11 -5 -14 L7 -14 Q19 -11 19.7 0", robe_color)
    shapes += fill_path("M-7 -13.4 9 -13.4 5 0 -5 0", GOLD) + fill_path("M-3.5 -13 5.5 -13 2.2 0 -2.2 0", trim_color)
    shapes += stroke_path("M-10 -11.6 -8 -0.6 M12 -11.4 8.6 -0.6", 1.2, BLACK)
    shapes += [
        Disc(position, 0.9, PAPER) for position in ((-14, -7), (-15, -3), (-11.5, -3.5), (13, -4), (0.6, -7), (0, -3))
    ]
    hair_color = {"K": (214, 214, 220), "Q": (96, 56, 30), "J": GOLD}[rank]
    hair_bottom = -11 if rank == "Q" else -16
    shapes += fill_and_outline(f"M-5 -28 Q-8 -22 -8 {hair_bottom} L10 {hair_bottom} Q10 -22 7 -28", hair_color)
    shapes += fill_and_outline("M-3.8 -28 -3.8 -20 Q-3 -13.6 1 -13.6 Q5 -13.6 5.8 -20 L5.8 -28", SKIN)
    if rank == "K":
        shapes += fill_and_outline("M-3.8 -20 Q-4 -12 1 -9.6 Q6 -12 5.8 -20 Q1 -16.4 -3.8 -20", hair_color)
        shapes += fill_and_outline("M-5 -27 -7 -33.6 -2.6 -30.6 1 -34.2 4.6 -30.6 9 -33.6 7 -27 -5 -27", GOLD)
        shapes += fill_and_outline("M15.4 -11 15.4 -30 16.5 -33.4 17.6 -30 17.6 -11", (196, 206, 222))
        shapes += stroke_path("M13.8 -11 19 -11 M16.5 -11 16.5 -6", 1.2, GOLD)
    elif rank == "Q":
        shapes += fill_and_outline(
            "M-5 -26.6 -5.6 -31 -2 -29.6 1 -32.6 4 -29.6 7.6 -31 7 -26.6 Q1 -28.6 -5 -26.6", GOLD
        )
        shapes += stroke_path("M15.4 -20 Q16.6 -14 15 -8", 0.7, (30, 110, 60))
        shapes += transform_shapes(
            [Disc(position, 1.4, RED) for position in get_circle_points(5, 2)] + [Disc((0, 0), 1.1, GOLD)], (15.4, -22)
        )
    else:
        shapes += fill_and_outline("M-6 -26.4 -7.6 -31.6 Q1 -34 9.6 -31.6 L8 -26.4 -6 -26.4", trim_color)
        shapes += stroke_path("M-6 -27 8 -27 M16 -33 16 -4", 1.0, GOLD)
        shapes += fill_and_outline("M16 -30.6 12 -32.4 Q10.6 -28.4 12 -24.6 L16 -26.6", (196, 206, 222))
    shapes += stroke_path("M-2.4 -24.4 -0.4 -24.6 M2.4 -24.6 4.4 -24.4 M1 -23 1.8 -20 0.6 -19.8", 0.35, BLACK)
    shapes += [Disc((-1.3, -23.2), 0.55, BLACK), Disc((3.3, -23.2), 0.55, BLACK)]
    return shapes + stroke_path("M-0.3 -17.4 Q1 -16.8 2.3 -17.4", 0.6, RED) + draw_suit_symbol(suit, (-13.8, -27.5), 10)
