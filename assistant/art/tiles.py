"""A Japanese set: black, green and red on white, a blank 白, and red fives that also carry a dot."""

from functools import cache

from assistant.art.kanji import KANJI_STROKES
from assistant.art.shapes import (
    Color,
    Disc,
    Drawing,
    Point,
    Shape,
    draw_brush_strokes,
    fill_path,
    get_circle_points,
    stroke_path,
    transform_shapes,
)

WIDTH_MM, HEIGHT_MM, CORNER_RADIUS_MM = 21.0, 28.0, 2.0
IVORY, AMBER = (250, 248, 238), (226, 164, 44)
BLACK, GREEN, RED, BRIGHT_RED = (24, 26, 38), (16, 92, 54), (168, 26, 32), (232, 32, 40)
TILE_NAMES = (*(f"{number}{suit}" for suit in "mps" for number in range(10)), *(f"{n}z" for n in range(1, 8)))
_INKS = {"k": BLACK, "g": GREEN, "r": RED}


def _create_grid(xs: list[float], ys: list[float]) -> list[Point]:
    return [(x, y) for y in ys for x in xs]


# Positions relative to the tile's center, the ink code of each, and the coin radius or stick length.
_COIN_PATTERNS: dict[int, tuple[list[Point], str, float]] = {
    2: (_create_grid([0], [-5.8, 5.8]), "kk", 4.9),
    3: ([(-4.9, -7.9), (0, 0), (4.9, 7.9)], "krk", 4.0),
    4: (_create_grid([-4.5, 4.5], [-6.2, 6.2]), "kkkk", 3.9),
    5: ([*_create_grid([-5, 5], [-7.6, 7.6]), (0, 0)], "kkkkr", 3.7),
    6: (_create_grid([-3.8, 3.8], [-8.4, 1.4, 8.6]), "kkrrrr", 3.4),
    7: ([(-5.9, -9.3), (0, -6.7), (5.9, -4.1), *_create_grid([-3.4, 3.4], [3, 9.3])], "kkkrrrr", 3.0),
    8: (_create_grid([-3.6, 3.6], [-9.3, -3.1, 3.1, 9.3]), "k" * 8, 2.95),
    9: (_create_grid([-6.1, 0, 6.1], [-8.2, 0, 8.2]), "kkkrrrkkk", 2.95),
}
_STICK_PATTERNS: dict[int, tuple[list[Point], str, float]] = {
    2: (_create_grid([0], [-6.2, 6.2]), "gg", 10.8),
    3: ([(0, -6.2), (-4.8, 6.2), (4.8, 6.2)], "ggg", 10.8),
    4: (_create_grid([-4.4, 4.4], [-6.2, 6.2]), "gggg", 10.8),
    5: ([*_create_grid([-5.9, 5.9], [-6.2, 6.2]), (0, 0)], "ggggr", 10.8),
    6: (_create_grid([-5.9, 0, 5.9], [-6.2, 6.2]), "g" * 6, 10.8),
    7: ([(0, -8.3), *_create_grid([-5.9, 0, 5.9], [0, 8.3])], "rgggggg", 7.4),
    9: (_create_grid([-5.9, 0, 5.9], [-8.3, 0, 8.3]), "grg" * 3, 7.4),
}
_RED_FIVE_DOT = {"m": (7.9, -11.4), "p": (0.0, -10.6), "s": (0.0, -10.0)}


@cache
def draw_tile_face(name: str) -> Drawing:
    number, suit = int(name[0]) or 5, name[1]
    inks = dict.fromkeys(_INKS, BRIGHT_RED) if name[0] == "0" else _INKS
    shapes = {"m": _draw_character_tile, "p": _draw_coin_tile, "s": _draw_bamboo_tile, "z": _draw_honor_tile}[suit](
        number, inks
    )
    if name[0] == "0":
        shapes.append(Disc(_RED_FIVE_DOT[suit], 1.15, BRIGHT_RED))
    return Drawing(
        WIDTH_MM, HEIGHT_MM, CORNER_RADIUS_MM, IVORY, tuple(transform_shapes(shapes, (WIDTH_MM / 2, HEIGHT_MM / 2)))
    )


def draw_tile_back() -> Drawing:
    return Drawing(WIDTH_MM, HEIGHT_MM, CORNER_RADIUS_MM, AMBER, ())


def _draw_kanji(character: str, ink: Color, y: float, width: float, height: float, weight: float = 1) -> list[Shape]:
    return transform_shapes(
        draw_brush_strokes(KANJI_STROKES[character], ink, weight),
        (-width / 2, y - height / 2),
        (width / 100, height / 100),
    )


def _draw_character_tile(number: int, inks: dict[str, Color]) -> list[Shape]:
    numeral = _draw_kanji("一二三四伍六七八九"[number - 1], inks["k"], -7.1, 13.4, 9.8, 1.2)
    return numeral + _draw_kanji("萬", inks["r"], 5.3, 15, 13.6, 1.1)


def _draw_honor_tile(number: int, inks: dict[str, Color]) -> list[Shape]:
    if number == 5:
        return []
    ink = inks["kkkk gr"[number - 1]]
    return _draw_kanji(
        "東南西北白發中"[number - 1], ink, 0, 15 if number == 7 else 17, 19 if number in (3, 4) else 22, 1.1
    )


def _draw_coin_tile(number: int, inks: dict[str, Color]) -> list[Shape]:
    if number == 1:
        shapes: list[Shape] = [
            Disc((0, 0), 8.7, BLACK),
            *(Disc(point, 0.8, IVORY) for point in get_circle_points(18, 7.1)),
        ]
        shapes += [Disc((0, 0), 5.6, IVORY), Disc((0, 0), 5, BLACK), Disc((0, 0), 4.4, IVORY)]
        return [*shapes, *(Disc(point, 1.15, RED) for point in get_circle_points(8, 2.8)), Disc((0, 0), 1.2, RED)]
    positions, ink_codes, radius = _COIN_PATTERNS[number]
    return [
        shape
        for position, ink_code in zip(positions, ink_codes, strict=True)
        for shape in transform_shapes(_draw_coin(inks[ink_code]), position, radius)
    ]


def _draw_coin(ink: Color) -> list[Shape]:
    petals = [Disc(point, 0.2, ink) for point in get_circle_points(5, 0.38)]
    return [Disc((0, 0), 1, ink), Disc((0, 0), 0.72, IVORY), *petals, Disc((0, 0), 0.3, ink), Disc((0, 0), 0.13, IVORY)]


def _draw_bamboo_tile(number: int, inks: dict[str, Color]) -> list[Shape]:
    if number == 1:
        return _draw_peacock()
    if number == 8:
        # The lower four make an M, and the upper four a W.
        quarter = transform_shapes(_draw_stick(GREEN, 10.8), (6.7, 6.3), (0.85, 1))
        quarter += transform_shapes(_draw_stick(GREEN, 10), (2.5, 6.0), (0.8, 1), 32)
        return [shape for flip in _create_grid([-1, 1], [-1, 1]) for shape in transform_shapes(quarter, (0, 0), flip)]
    positions, ink_codes, length = _STICK_PATTERNS[number]
    return [
        shape
        for position, ink_code in zip(positions, ink_codes, strict=True)
        for shape in transform_shapes(_draw_stick(inks[ink_code], length), position)
    ]


def _draw_stick(ink: Color, length: float) -> list[Shape]:
    end = length / 2 - 0.75
    shapes = stroke_path(f"M0 {0.6 - end} 0 {end - 0.6}", 2.5, ink)
    shapes += stroke_path("".join(f"M-1.15 {y} 1.15 {y}" for y in (-end, 0, end)), 1.5, ink)
    return shapes + stroke_path(f"M0 {0.6 - end} 0 -0.8 M0 0.8 0 {end - 0.6}", 0.6, IVORY)


def _draw_peacock() -> list[Shape]:
    feather = [*stroke_path("M0 0 0 -8", 0.55, GREEN), *fill_path("M0 -4.6 Q3 -9 0 -10.8 Q-3 -9 0 -4.6", GREEN)]
    feather += [Disc((0, -8.5), 0.95, IVORY), Disc((0, -8.5), 0.55, RED)]
    tail = [shape for degrees in range(-66, 67, 22) for shape in transform_shapes(feather, (0, 0), degrees=degrees)]
    shapes = transform_shapes(tail, (0, -0.6), (0.88, 1.08))
    body = "M-4.6 -0.6 C-3.6 -3 -1.2 -1.8 -1.6 1 C2 -1 6 1.6 7.6 6.4 C3 8.6 -4.6 9 -4.2 3.4 Q-3.6 1 -4.6 -0.6"
    shapes += stroke_path(body, 1.1, IVORY) + fill_path(body, GREEN)
    shapes += stroke_path("M-1.4 3.2 Q1 6.2 5 5.8 M0.4 2.6 Q2.2 4.4 4.6 4.4", 0.45, IVORY)
    shapes += [*fill_path("M-4.3 -1.1 -7 0.2 -4 0.5", RED), Disc((-3.2, -0.6), 0.42, IVORY)]
    return shapes + stroke_path("M-0.8 8 -1.4 11.4 -3.4 11.8 M1.6 8 2 11.4 0.2 12 M2 11.4 3.6 12", 0.7, RED)
