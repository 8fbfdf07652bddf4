"""Card faces and backs: collected decks, and procedurally generated variants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from assistant.simulate.faces import CARD_SIZE_PX
from assistant.simulate.scenes.artwork import SUIT_SYMBOLS, Artwork, Deck
from assistant.simulate.scenes.print_effects import (
    darken_inks,
    distort_elastically,
    sample_black_ink,
    sample_red_ink,
    stamp_mask,
    tint_image,
)
from assistant.simulate.scenes.rng import SceneRandom
from assistant.vision.recognition.types import CARDS, RANKS, Array, Box

WIDTH_PX, HEIGHT_PX = CARD_SIZE_PX
# Rank symbols that differ from A, J, Q and K: an ace indexed 1, a French deck and a German deck.
RANK_ALPHABETS = ({"A": "1"}, {"A": "1"}, {"A": "1", "J": "V", "Q": "D", "K": "R"}, {"J": "B", "Q": "D"})
_CORNER_PIPS = [(x, y) for x in (-1, 1) for y in (-1, 1)]
_SIX_PIPS = [*_CORNER_PIPS, (-1, 0), (1, 0)]
_EIGHT_PIPS = [*_CORNER_PIPS, *((x, y / 3) for x, y in _CORNER_PIPS)]
# For each rank, the arrangements of pips that decks use, with x and y from -1 to 1.
PIP_LAYOUTS: dict[str, Sequence[Sequence[tuple[float, float]]]] = {
    "A": [[(0, 0)]],
    "2": [[(0, -1), (0, 1)]],
    "3": [[(0, -1), (0, 0), (0, 1)]],
    "4": [_CORNER_PIPS],
    "5": [[*_CORNER_PIPS, (0, 0)]],
    "6": [_SIX_PIPS],
    "7": [[*_SIX_PIPS, (0, -0.5)]],
    "8": [[*_SIX_PIPS, (0, -0.5), (0, 0.5)], _EIGHT_PIPS],
    "9": [[*_EIGHT_PIPS, (0, y)] for y in (0, 0, 0, -2 / 3)],
    "10": [[*_EIGHT_PIPS, (0, -2 / 3), (0, 2 / 3)]],
}


@dataclass(frozen=True)
class CardFace:
    image: Array
    indices: list[Array]  # one quad per index, clockwise from its top left
    is_consistent: bool = True  # False if the center panel belongs to another rank


def choose_card_style(artwork: Artwork, rng: SceneRandom) -> Callable[[str], CardFace]:
    """Choose a deck at random, and return a function from a card name to its face."""
    is_builtin = rng.sample_bool(0.06)
    deck = artwork.decks[0] if is_builtin else rng.choice(artwork.decks)
    if is_builtin or not artwork.card_letters or rng.sample_bool(0.27):
        return lambda name: CardFace(deck.faces[name], _get_index_quads(deck.get_index_box(name), deck.corner_count))
    return _ProceduralDeck(artwork, deck, rng).draw_face


def generate_card_back(artwork: Artwork, rng: SceneRandom) -> Array:
    if rng.sample_bool(0.1):
        return artwork.card_backs[0]
    back = rng.choice(artwork.card_backs)
    if rng.sample_bool(0.3):
        back = _generate_patterned_back(rng)
    elif artwork.backgrounds and rng.sample_bool(0.12):
        return _add_border(rng.choice(artwork.backgrounds), rng.randint(12, 40))
    elif rng.sample_bool(0.6):
        back = back[..., rng.numpy.permutation(3)]
    return _add_border(back, rng.choice([0, 8, 12, 16]))


def draw_unknown_card(artwork: Artwork, rng: SceneRandom) -> CardFace:
    """Return a card that must not be named: a joker, a picture card, or a card of a deck without indices."""
    deck = rng.choice(artwork.decks)
    if rng.sample_bool(0.25):
        return CardFace(_erase_indices(deck, rng.choice(CARDS))[0], [])
    image: Array = np.full((HEIGHT_PX, WIDTH_PX, 3), 255, np.uint8)
    ink = rng.choice([sample_red_ink(rng), sample_black_ink(rng), sample_black_ink(rng), rng.sample_color()])
    x, y = rng.randint(42, 75), rng.randint(30, 100)
    illustrations = [deck.faces[rng.choice("JQK") + rng.choice("SHDC")][50:-50, 70:-70]]
    illustrations += [rng.choice(images) for images in (artwork.backgrounds, artwork.flowers) if images]
    illustrations += rng.choice(artwork.drawn_tiles).get(rng.choice(["1s", "1p"]), [])
    illustration = cv2.resize(rng.choice(illustrations), (WIDTH_PX - 2 * x, HEIGHT_PX - 2 * y))
    if rng.sample_bool(0.35):  # line art in one ink
        edges = cv2.Canny(cv2.GaussianBlur(illustration, (0, 0), rng.uniform(1, 3)), 30, 70)
        stamp_mask(image, edges, (WIDTH_PX / 2, HEIGHT_PX / 2), illustration.shape[1::-1], ink, rng.randint(1, 4))
    else:
        image[y:-y, x:-x] = illustration
    if not artwork.letters or rng.sample_bool(0.15):
        return CardFace(image, [])
    font, star = rng.choice(artwork.letters), _draw_star(rng)
    glyphs = rng.choice([[font[symbol] for symbol in "JOKER"]] * 3 + [[font["J"], star]] * 2 + [[star], [font["S"]]])
    height = rng.uniform(14, 30) if len(glyphs) > 2 else rng.uniform(24, 46)
    width, pitch = min(height * rng.uniform(0.6, 1), 34), height * rng.uniform(1.05, 1.25)
    left, top, weight = rng.uniform(5, 14), rng.uniform(8, 20), rng.randint(0, 4)
    for _ in range(2):
        for row, glyph in enumerate(glyphs):
            stamp_mask(image, glyph, (left + width / 2, top + height / 2 + row * pitch), (width, height), ink, weight)
        image = cv2.rotate(image, cv2.ROTATE_180)
    return CardFace(image, _get_index_quads((left, top, left + width, top + pitch + height), 2))


def _draw_star(rng: SceneRandom) -> Array:
    mask, point_count = np.zeros((64, 64), np.uint8), rng.choice([5, 5, 5, 6, 8])
    angles = np.arange(2 * point_count) * np.pi / point_count
    radii = np.tile([31, rng.uniform(11, 16)], point_count)
    cv2.fillPoly(mask, [(32 + radii * np.array([np.sin(angles), -np.cos(angles)])).T.astype(np.int32)], 255)
    return cv2.circle(mask, (32, 32), 30, 255, 3) if rng.sample_bool(0.3) else mask


def _erase_indices(deck: Deck, name: str) -> tuple[Array, list[float]]:
    """Return the card without its indices, and its paper color."""
    image = deck.faces[name].copy()
    face_color = np.median(image[8:14, 60:180:4], axis=(0, 1)).tolist()
    for quad in _get_index_quads(deck.get_index_box(name), deck.corner_count):
        low, high = quad.min(0).astype(int) - (3, 4), quad.max(0).astype(int) + np.array([3, 4])
        cv2.rectangle(image, low.tolist(), high.tolist(), face_color, cv2.FILLED)
    return image, face_color


def _add_border(image: Array, border_px: int) -> Array:
    inner = cv2.resize(image, (WIDTH_PX - 2 * border_px, HEIGHT_PX - 2 * border_px))
    return cv2.copyMakeBorder(
        inner, border_px, border_px, border_px, border_px, cv2.BORDER_CONSTANT, value=(250, 250, 250)
    )


def _generate_patterned_back(rng: SceneRandom) -> Array:
    """Return a fine white pattern on one color, symmetric about both axes like most real backs."""
    side = rng.choice([3, 4, 6, 12, 30, 60])
    pattern = rng.numpy.random((side, side), np.float32) < rng.uniform(0.15, 0.5)
    pattern = np.pad(pattern, ((0, 84 - side), (0, 60 - side)), mode="symmetric")
    pattern = np.pad(pattern, ((0, 84), (0, 60)), mode="symmetric")
    background_color = rng.choice([sample_red_ink(rng), (rng.uniform(90, 180), 60, 30), rng.sample_color(0, 160)])
    back = np.where(pattern[..., None], 240, background_color).astype(np.uint8)
    for y in rng.choice([(), (84,), (46, 122)]):
        cv2.circle(back, (60, y), 22, (240, 240, 240), 2)
    return back


def _get_index_quads(box: Box, corner_count: int) -> list[Array]:
    x1, y1, x2, y2 = box
    left = np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], np.float32)
    top = [left, left + np.array([WIDTH_PX - x2 - x1, 0], np.float32)][: corner_count // 2]
    return top + [np.array(CARD_SIZE_PX, np.float32) - quad for quad in top]


class _ProceduralDeck:
    """The pips and court figures of a collected deck, with indices of a random font, size, color and position."""

    def __init__(self, artwork: Artwork, deck: Deck, rng: SceneRandom) -> None:
        self.deck, self.rng = deck, rng
        uses_card_font = not artwork.letters or rng.sample_bool(0.45)
        self.letters = rng.choice(artwork.card_letters if uses_card_font else artwork.letters)
        self.pips = rng.choice(artwork.pips if artwork.pips and rng.sample_bool(0.35) else artwork.card_letters)
        self.weight = rng.choice([0, 0, 0, 1, 2, 3, 4, 5])
        self.is_hairline = not self.weight and rng.sample_bool(0.35)
        red, black = sample_red_ink(rng), sample_black_ink(rng)
        self.inks = {"S": black, "C": black, "H": red, "D": red}
        if rng.sample_bool(0.03):
            self.inks |= {"D": (190, 80, 20), "C": (50, 130, 20)}
        self.corner_count = rng.choice([2, 2, 4])
        self.rank_height = rng.uniform(48, 72) if rng.sample_bool(0.25) else rng.uniform(22, 48)
        self.rank_width = self.rank_height * rng.uniform(0.42, 0.85)
        self.ten_stretch, self.has_sans_serif_one = rng.uniform(1.0, 1.6), rng.sample_bool(0.5)
        self.pip_width = self.rank_width * rng.uniform(0.75, 1.2)
        self.pip_height = self.pip_width * rng.uniform(0.95, 1.45)
        self.gap, self.left, self.top = rng.uniform(1, 9), rng.uniform(3, 16), rng.uniform(6, 22)
        self.frame_color = rng.sample_color(0, 200) if rng.sample_bool(0.2) else None
        self.clearance = rng.uniform(0, 9)
        has_font = artwork.letters and rng.sample_bool(0.16)
        self.alphabet = rng.choice(RANK_ALPHABETS) if has_font else {}
        if self.alphabet:
            self.letters = rng.choice(artwork.letters)
        # A jumbo deck has a smaller center panel, which is often tinted.
        is_jumbo = self.rank_height > 46 and rng.sample_bool(0.75)
        self.top_inset = rng.randint(45, 90) if is_jumbo else rng.randint(8, 20)
        self.panel_color = rng.choice([None, (rng.uniform(180, 235), 245, 250)]) if is_jumbo else None
        self.frame_color = rng.sample_color(0, 160) if is_jumbo and rng.sample_bool(0.7) else self.frame_color
        self.pip_size = rng.numpy.uniform((0.26, 0.14), (0.38, 0.2)) if rng.sample_bool(0.4) else None

    def draw_face(self, name: str) -> CardFace:
        rank, suit, rng = name[:-1], name[-1], self.rng
        symbol = self.alphabet.get(rank, rank)
        rank_width = (
            self.rank_width * {"10": self.ten_stretch, "J": 0.8, "1": 0.5}.get(symbol, 1) * rng.uniform(0.93, 1.07)
        )
        width = max(rank_width, self.pip_width)
        box = (self.left, self.top, self.left + width, self.top + self.rank_height + self.gap + self.pip_height)
        # Occasionally use the center panel of another rank, so that the index classifier learns to ignore it.
        center_name = rng.choice(RANKS) + suit if rng.sample_bool(0.08) else name
        image = self._draw_center(center_name, box[2])
        letter = distort_elastically(np.pad(self._get_rank_mask(symbol), 2), 1.3, rng)
        if self.is_hairline:
            letter = cv2.addWeighted(letter, 0.35, cv2.erode(letter, np.ones((3, 3), np.uint8)), 0.65, 0)
        pip = distort_elastically(np.pad(self.pips[SUIT_SYMBOLS[suit]], 2), 0.9, rng)
        for _ in range(2):
            for x in (self.left + width / 2, WIDTH_PX - self.left - width / 2)[: self.corner_count // 2]:
                size = (rank_width + 1, self.rank_height + 1)
                stamp_mask(image, letter, (x, self.top + self.rank_height / 2), size, self.inks[suit], self.weight)
                size = (self.pip_width + 1, self.pip_height + 1)
                stamp_mask(image, pip, (x, box[3] - self.pip_height / 2), size, self.inks[suit])
            image = cv2.rotate(image, cv2.ROTATE_180)
        return CardFace(image, _get_index_quads(box, self.corner_count), center_name == name)

    def _get_rank_mask(self, rank: str) -> Array:
        if rank in self.letters:
            return self.letters[rank]
        one = np.full((60, 9), 255, np.uint8) if self.has_sans_serif_one else cv2.resize(self.letters["1"], (22, 60))
        return np.hstack([one, np.zeros((60, 7), np.uint8), cv2.resize(self.letters["0"], (34, 60))])

    def _draw_center(self, name: str, index_right: float) -> Array:
        """Return the collected card without its indices, resized to fit between the generated indices."""
        source, face_color = _erase_indices(self.deck, name)
        rank, is_court = name[:-1], name[0] in "JQK"
        inset = int(min(index_right + self.clearance - (0 if is_court else 4), 76))
        size = (WIDTH_PX - 2 * inset, HEIGHT_PX - 2 * self.top_inset)
        if self.pip_size is not None and not is_court:
            panel = self._draw_pips(
                rank, name[-1], np.full((*size[::-1], 3), face_color, np.uint8), self.pip_size * size
            )
        else:
            edge = int(min(self.deck.get_index_box(name)[2], 48))
            panel = cv2.resize(source[12:-12, edge:-edge], size)
        if is_court and self.rng.sample_bool(0.3):  # decks color their courts differently
            panel = darken_inks(panel, 0) if self.rng.sample_bool(0.5) else cv2.addWeighted(panel, 0.85, panel, 0, 38)
        panel = tint_image(panel, self.panel_color) if self.panel_color else panel
        image = cv2.copyMakeBorder(
            panel, self.top_inset, self.top_inset, inset, inset, cv2.BORDER_CONSTANT, value=face_color
        )
        if self.frame_color and (is_court or self.frame_color[0] < 70 or self.top_inset > 20):
            corner = (inset, self.top_inset)
            cv2.rectangle(image, corner, np.subtract(CARD_SIZE_PX, corner).tolist(), self.frame_color, 1, cv2.LINE_AA)
        return image

    def _draw_pips(self, rank: str, suit: str, panel: Array, pip_size: Array) -> Array:
        center = np.array(panel.shape[1::-1]) / 2
        offset = (center - pip_size / 2) * self.rng.numpy.uniform((0.8, 0.78), (0.98, 0.95))
        size = pip_size * (self.rng.uniform(1, 2.4) if rank == "A" else 1)
        for x, y in self.rng.choice(PIP_LAYOUTS[rank]):
            pip = self.pips[SUIT_SYMBOLS[suit]]
            stamp_mask(
                panel,
                pip[::-1].copy() if y > 0 else pip,
                tuple(center + offset * (x, y)),
                tuple(size),
                self.inks[suit],
            )
        return panel
