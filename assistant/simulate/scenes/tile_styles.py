"""Tile faces on white: collected drawings, photos, and procedurally generated sets."""

from collections.abc import Callable

import cv2
import numpy as np

from assistant.simulate.faces import TILE_SIZE_PX
from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.print_effects import (
    darken_inks,
    distort_elastically,
    recolor_red,
    sample_black_ink,
    sample_red_ink,
    stamp_mask,
    stretch_from_center,
    tint_image,
)
from assistant.simulate.scenes.rng import Color, SceneRandom
from assistant.vision.recognition.types import NONE, Array

WIDTH_PX, HEIGHT_PX = TILE_SIZE_PX
Pattern = tuple[
    list[tuple[float, float]], str, float
]  # positions in the unit square, ink codes (dark, green, red), size


def _create_grid(xs: list[float], ys: list[float]) -> list[tuple[float, float]]:
    return [(x, y) for y in ys for x in xs]


TWO_PART_FACES = ("2p", "4p", "2s", "3s", "4s", "6s", "1m", "2m", "3m")
THIRDS = [0.17, 0.5, 0.83]
DOT_PATTERNS: dict[int, Pattern] = {
    2: (_create_grid([0.5], [0.27, 0.73]), "gd", 0.25),
    3: ([(0.22, 0.18), (0.5, 0.5), (0.78, 0.82)], "drg", 0.2),
    4: (_create_grid([0.26, 0.74], [0.25, 0.75]), "dggd", 0.21),
    5: ([*_create_grid([0.23, 0.77], [0.2, 0.8]), (0.5, 0.5)], "dggdr", 0.195),
    6: (_create_grid([0.3, 0.7], [0.15, 0.56, 0.85]), "ggrrrr", 0.185),
    7: ([(0.18, 0.12), (0.5, 0.23), (0.82, 0.34), *_create_grid([0.32, 0.68], [0.62, 0.87])], "gggrrrr", 0.16),
    8: (_create_grid([0.31, 0.69], [0.125, 0.375, 0.625, 0.875]), "d" * 8, 0.165),
    9: (_create_grid(THIRDS, THIRDS), "dddrrrggg", 0.16),
}
STICK_PATTERNS: dict[int, Pattern] = {
    2: (_create_grid([0.5], [0.25, 0.75]), "gg", 0.44),
    3: ([(0.5, 0.25), (0.24, 0.75), (0.76, 0.75)], "ggg", 0.44),
    4: (_create_grid([0.25, 0.75], [0.25, 0.75]), "gggg", 0.44),
    5: ([*_create_grid([0.18, 0.82], [0.25, 0.75]), (0.5, 0.5)], "ggggr", 0.44),
    6: (_create_grid(THIRDS, [0.25, 0.75]), "g" * 6, 0.44),
    7: ([(0.5, 0.16), *_create_grid(THIRDS, [0.5, 0.84])], "rgggggg", 0.3),
    9: (_create_grid(THIRDS, [0.16, 0.5, 0.84]), "grg" * 3, 0.3),
}


def choose_tile_style(artwork: Artwork, rng: SceneRandom) -> Callable[[str], Array]:
    """Choose a set at random, and return a function from a tile name to its face."""
    builtin_set, tiles = artwork.drawn_tiles[0] if rng.sample_bool(0.1) else {}, _ProceduralTileSet(artwork, rng)
    return lambda name: builtin_set[name][0] if name in builtin_set else tiles.draw_face(name)


class _ProceduralTileSet:
    def __init__(self, artwork: Artwork, rng: SceneRandom) -> None:
        self.artwork, self.rng = artwork, rng
        self.drawn_set = rng.choice(artwork.drawn_tiles)
        photo_sets = artwork.photographed_tiles
        self.photos = rng.choice(photo_sets) if photo_sets and rng.sample_bool(0.42) else {}
        self.kanji = rng.choice(artwork.kanji) if artwork.kanji and rng.sample_bool(0.3) else None
        self.is_japanese, self.five_character = rng.sample_bool(0.8), rng.choice("五伍伍")
        self.dot_mask = _generate_dot_mask(rng)
        self.stick_mask = _generate_stick_mask(rng)
        self.stick_width = rng.uniform(18, 28)
        green, red = rng.choice([0.4, 0.6, 1]), rng.choice([0.55, 0.75, 1])
        self.inks: dict[str, Color] = {
            "d": sample_black_ink(rng) if self.is_japanese else (rng.uniform(90, 160), rng.uniform(20, 60), 25),
            "g": (rng.uniform(20, 80) * green, rng.uniform(60, 130) * green, rng.uniform(0, 45) * green),
            "r": (sample_red_ink(rng)[0] * red, sample_red_ink(rng)[1] * red, sample_red_ink(rng)[2] * red),
        }
        self.weight, self.dilation_px = rng.choice([0, 2, 3, 4, 5]), rng.choice([0, 0, 1, 2])
        self.has_dark_inks = rng.sample_bool(0.55)
        self.emboss_strength = rng.uniform(0, 0.5)
        self.margin = rng.uniform(-0.04, 0.12)
        self.red_darkening = max(0, 1 - self.inks["r"][2] / 200) * 0.8
        self.glint_strength = rng.choice([0, 0, 0.3, 0.6])

        self.has_wide_spacing = rng.sample_bool(0.5)

    def draw_face(self, name: str) -> Array:
        """Return the face `name`. Many real sets have a wide gap between two rows of dots, or below a numeral."""
        face, rng = self._draw_base_face(name), self.rng
        if not self.has_wide_spacing:
            return face
        return stretch_from_center(
            face, rng.uniform(0, 0.09 if name in TWO_PART_FACES else 0.035), rng.uniform(-0.03, 0.03)
        )

    def _draw_base_face(self, name: str) -> Array:
        base_name, rng = name.replace("0", "5"), self.rng
        if name == NONE:
            return self._draw_flower()
        if name == "5z" and self.is_japanese:
            return np.full((HEIGHT_PX, WIDTH_PX, 3), 255, np.uint8)
        if photos := self.photos.get(name) or self.photos.get(base_name):
            face = distort_elastically(_normalize_white(rng.choice(photos)), 2.2, rng)
            if not self.photos.get(name):
                return self._make_red_five(face)
            return darken_inks(face, self.red_darkening) if self.has_dark_inks and name == base_name else face
        generated = self._generate_face(int(base_name[0]), base_name[1])
        face = self._get_collected_face(base_name) if generated is None else generated
        if name != base_name:
            face = self._make_red_five(face)
        face = cv2.addWeighted(face, 1, cv2.absdiff(face, np.roll(face, (2, 2), (0, 1))), self.emboss_strength, 0)
        if self.glint_strength:  # specular highlights on the paint in the grooves
            highlights = cv2.resize(rng.numpy.uniform(-390, 375, (40, 30)) * self.glint_strength, TILE_SIZE_PX).clip(0)
            face = cv2.max(face, cv2.merge([cv2.convertScaleAbs(highlights)] * 3))
        x, y = (self.margin + rng.uniform(-0.02, 0.04) for _ in range(2))
        zoom = np.array([[1 - 2 * x, 0, x * WIDTH_PX], [0, 1 - 2 * y, y * HEIGHT_PX]])
        face = distort_elastically(face, 3.2 if name[1] in "mz" else 1.8, rng)
        return cv2.warpAffine(face, zoom, TILE_SIZE_PX, borderValue=(255, 255, 255))

    def _draw_flower(self) -> Array:
        """Return a flower tile: a plant and the kanji of a season or flower."""
        artwork, rng = self.artwork, self.rng
        if artwork.flowers and rng.sample_bool(0.4):
            return _normalize_white(rng.choice(artwork.flowers))
        image, inks = np.full((HEIGHT_PX, WIDTH_PX, 3), 255, np.uint8), list(self.inks.values())
        for _ in range(rng.randint(3, 6)):
            stem = np.cumsum(rng.numpy.normal((0, -15), 11, (6, 2)), 0) + np.array([rng.uniform(35, 85), 155])
            cv2.polylines(image, [stem.astype(np.int32)], False, self.inks["g"], rng.randint(2, 5), cv2.LINE_AA)
            leaf = (rng.randint(5, 18), rng.randint(3, 8))
            for position in stem[rng.randint(2, 5) :].astype(int).tolist():
                cv2.ellipse(image, position, leaf, rng.uniform(0, 180), 0, 360, rng.choice(inks), rng.choice([2, -1]))
        if artwork.other_glyphs:
            glyph, size = rng.choice(list(rng.choice(artwork.other_glyphs).values())[:8]), rng.uniform(35, 65)
            stamp_mask(image, glyph, (rng.choice([30, 60, 90]), 36), (size, size), rng.choice(inks), 2)
        return image

    def _make_red_five(self, face: Array) -> Array:
        face = recolor_red(face, self.rng)
        if self.rng.sample_bool(0.4):  # the dot that identifies a red five to color-blind players
            position = self.rng.choice([(60, 18), (100, 24), (20, 24), (60, 80)])
            cv2.circle(face, position, 6, self.rng.choice([(50, 50, 220), (140, 190, 220)]), cv2.FILLED, cv2.LINE_AA)
        return face

    def _get_collected_face(self, name: str) -> Array:
        tiles = (
            self.drawn_set
            if name in self.drawn_set
            else self.rng.choice([t for t in self.artwork.drawn_tiles if name in t])
        )
        face = tiles[name][0]
        face = darken_inks(face, self.red_darkening) if self.has_dark_inks else face
        return cv2.erode(face, np.ones((self.dilation_px + 1, self.dilation_px + 1), np.uint8))

    def _generate_face(self, number: int, suit: str) -> Array | None:
        if not self.kanji:
            return None
        image, rng, inks = np.full((HEIGHT_PX, WIDTH_PX, 3), 255, np.uint8), self.rng, self.inks
        if suit == "m":
            glyph = self.kanji[self.five_character if number == 5 else "一二三四五六七八九"[number - 1]]
            width = rng.uniform(62, 88)
            stamp_mask(
                image,
                glyph,
                (60, rng.uniform(18 if number == 1 else 32, 44)),
                (width, min(56, width * glyph.shape[0] / glyph.shape[1])),
                inks["d"],
                self.weight,
            )
            stamp_mask(image, self.kanji["萬"], (60, 112), (rng.uniform(76, 100), 80), inks["r"], self.weight // 2)
        elif suit == "z" and number != 5:
            ink = inks[{6: rng.choice("gd"), 7: "r"}.get(number, "d")]
            size = (rng.uniform(80, 104), rng.uniform(88, 130))
            stamp_mask(image, self.kanji["東南西北白發中"[number - 1]], (60, 80), size, ink, self.weight)
        elif pattern := {"p": DOT_PATTERNS, "s": STICK_PATTERNS}.get(suit, {}).get(number):
            positions, ink_codes, span = pattern
            mask = self.dot_mask if suit == "p" else self.stick_mask
            size = (span * 208, span * 208) if suit == "p" else (self.stick_width, span * 144)
            if (number, suit) in ((2, "p"), (4, "p")):
                end, size = rng.uniform(0.18, 0.27), (rng.uniform(0.95, 1.22) * size[0],) * 2
                positions = [(x, end if y < 0.5 else 1 - end) for x, y in positions]
            for (x, y), ink_code in zip(positions, ink_codes, strict=True):
                ink = inks["d" if self.is_japanese and suit == "p" and ink_code == "g" else ink_code]
                stamp_mask(image, mask, (8 + x * (WIDTH_PX - 16), 8 + y * (HEIGHT_PX - 16)), size, ink)
        else:
            return None
        return image


def _normalize_white(photo: Array) -> Array:
    return tint_image(photo, 255 * 255 / np.percentile(photo[::6, ::6], 85, axis=(0, 1)).clip(60))


def _generate_dot_mask(rng: SceneRandom) -> Array:
    mask, radius, ink = np.zeros((64, 64), np.uint8), 31.0, 255
    while radius > 3:
        cv2.circle(mask, (32, 32), int(radius), ink, cv2.FILLED, cv2.LINE_AA)
        radius, ink = radius - (rng.uniform(5, 12) if ink else rng.uniform(2, 6)), 255 - ink
    for angle in np.linspace(0, 2 * np.pi, rng.choice([0, 0, 0, 4, 5, 6, 8]), endpoint=False):
        cv2.line(mask, (32, 32), (int(32 + 19 * np.cos(angle)), int(32 + 19 * np.sin(angle))), 0, 2, cv2.LINE_AA)
    return mask


def _generate_stick_mask(rng: SceneRandom) -> Array:
    mask, waist = np.zeros((96, 32), np.uint8), rng.randint(3, 9)
    cv2.rectangle(mask, (waist, 6), (31 - waist, 90), 255, cv2.FILLED)
    for y in (8, 48, 88):
        cv2.ellipse(mask, (16, y), (15, 7), 0, 0, 360, 255, cv2.FILLED, cv2.LINE_AA)
    grooves: list[list[tuple[int, int]]] = [[(12, 84)], [(12, 42), (54, 84)], []]
    for top, bottom in rng.choice(grooves):
        cv2.line(mask, (16, top), (16, bottom), 0, rng.randint(3, 5))
    return mask
