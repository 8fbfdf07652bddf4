"""The 136 tiles, and the parser for their notation."""

import re
import unicodedata

from assistant.errors import AmbiguousError, MalformedError
from assistant.rules.piece import UNKNOWN, Piece


def _create_tile(digit: int, suit: str) -> Piece:
    number = digit or 5
    return Piece(f"{digit}{suit}", str(number), suit, 1 if suit == "z" else 2 * number)


TILES_BY_NAME = {
    tile.name: tile
    for tile in [_create_tile(digit, suit) for suit in "mps" for digit in (1, 2, 3, 4, 5, 0, 6, 7, 8, 9)]
    + [_create_tile(digit, "z") for digit in range(1, 8)]
}
ANY_SUIT = "*"  # of a number tile that is not red, and whose suit was not entered
_PARSED_TILES = TILES_BY_NAME | {f"{digit}{ANY_SUIT}": _create_tile(digit, ANY_SUIT) for digit in range(1, 10)}
EAST = TILES_BY_NAME["1z"]
RED_FIVES = (TILES_BY_NAME["0m"], TILES_BY_NAME["0p"], TILES_BY_NAME["0s"])
TILE_SET = tuple(
    tile
    for tile in TILES_BY_NAME.values()
    for _ in range(1 if tile in RED_FIVES else 3 if tile.half_points == RED_FIVES[0].half_points else 4)
)

_HONORS = dict(zip("東南西北白發中発", ["1z", "2z", "3z", "4z", "5z", "6z", "7z", "6z"], strict=True))
# Unicode lists the dragons in reverse order, and bamboo before dots.
_UNICODE_BLOCK_NAMES = ["1z", "2z", "3z", "4z", "7z", "6z", "5z"] + [
    f"{digit}{suit}" for suit in "msp" for digit in range(1, 10)
]
_SYMBOL_TRANSLATION = (
    str.maketrans("一二三四五伍六七八九萬万筒索,、🀫", "1234556789mmps  ?", "\ufe0e\ufe0f")
    | {ord(symbol): name for symbol, name in _HONORS.items()}
    | dict(enumerate(_UNICODE_BLOCK_NAMES, ord("🀀")))
)
# A digit before a single-character tile has no suit, and must not take that tile's suit.
_SUITLESS_DIGIT_PATTERN = re.compile(f"[0-9一二三四五伍六七八九][{''.join(_HONORS)}🀀-🀡]")
_RUN_PATTERN = re.compile(r"([0-9]+)([mpsz*])|\?")


def parse_tiles(text: str) -> tuple[Piece, ...]:
    tiles = []
    for raw_token in unicodedata.normalize("NFKC", text).lower().split():
        token = raw_token.translate(_SYMBOL_TRANSLATION).replace("赤5", "0")
        if re.search("5[mps]r5", token):
            raise AmbiguousError("{text}: either five could be the red one; write it as 0", text=raw_token[:20])
        token = re.sub("5([mps])[r赤]", r"0\1", token).replace("r5", "0")
        names = [digit + suit for digits, suit in _RUN_PATTERN.findall(token) for digit in digits or "?"]
        if (
            _RUN_PATTERN.sub("", token).strip()
            or _SUITLESS_DIGIT_PATTERN.search(raw_token)
            or set(names) - {*_PARSED_TILES, "?"}
        ):
            raise MalformedError("{text} is not a tile", text=raw_token[:20])
        tiles += [_PARSED_TILES.get(name, UNKNOWN) for name in names]
    return tuple(tiles)


def is_dora(tile: Piece, indicator: Piece) -> bool:
    if UNKNOWN in (tile, indicator) or (tile.suit == "z") != (indicator.suit == "z"):
        return False
    if indicator.suit == "z":
        return (int(tile.rank) <= 4) == (int(indicator.rank) <= 4)
    return int(tile.rank) == int(indicator.rank) % 9 + 1
