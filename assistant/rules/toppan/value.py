"""The value of a Toppan holding."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from assistant.rules.payments import Bonus, Factor
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.tiles import EAST, RED_FIVES, is_dora

TARGET_HALF_POINTS = 21
EAST_EXTRA_HALF_POINTS = 19  # added when 東 counts as 10
MIN_UNDER_TILE_COUNT = 5
MAX_UNKNOWN_COUNT = 2  # with more, both a bust and a special hand are possible
BASE_MULTIPLIERS = {Bonus.TOPPAN: 2, Bonus.NATURAL: 8, Bonus.WAHRHEIT: 32, Bonus.KETZEREI: 64}


class Value(NamedTuple):
    """A holding up to its first bust or special hand other than Under. `min_half_points` counts 東 as 0.5."""

    tile_count: int = 0
    min_half_points: int = 0
    east_count: int = 0
    dora_count: int = 0
    red_count: int = 0

    @property
    def half_points(self) -> int:
        max_half_points = self.min_half_points + EAST_EXTRA_HALF_POINTS
        return max_half_points if self.east_count and max_half_points <= TARGET_HALF_POINTS else self.min_half_points

    @property
    def special(self) -> Bonus | None:
        if self.red_count == self.tile_count == len(RED_FIVES):
            return Bonus.KETZEREI
        if self.half_points == TARGET_HALF_POINTS:
            return Bonus.TOPPAN if self.tile_count > 2 else Bonus.WAHRHEIT if self.east_count == 2 else Bonus.NATURAL
        return (
            Bonus.UNDER if self.tile_count >= MIN_UNDER_TILE_COUNT and self.half_points < TARGET_HALF_POINTS else None
        )

    @property
    def is_bust(self) -> bool:
        return self.half_points > TARGET_HALF_POINTS and self.special is None

    @property
    def is_final(self) -> bool:
        """True if further tiles are ignored."""
        return self.half_points >= TARGET_HALF_POINTS

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The multipliers of a win with this value."""
        special = self.special
        base = (
            [Factor(special, BASE_MULTIPLIERS.get(special) or 2 << (self.tile_count - MIN_UNDER_TILE_COUNT))]
            if special
            else []
        )
        red_count = 0 if special is Bonus.KETZEREI else self.red_count
        doublings = [(Bonus.DORA, self.dora_count), (Bonus.RED, red_count)]
        return (*base, *(Factor(bonus, 1 << count) for bonus, count in doublings if count))

    def add_tile(self, tile: Piece, indicator: Piece) -> Value:
        if self.is_final:
            return self
        return Value(
            self.tile_count + 1,
            self.min_half_points + tile.half_points,
            self.east_count + (tile == EAST),
            self.dora_count + is_dora(tile, indicator),
            self.red_count + (tile in RED_FIVES),
        )


def evaluate_tiles(tiles: Iterable[Piece], indicator: Piece) -> Value:
    return reduce(lambda value, tile: value.add_tile(tile, indicator), tiles, Value())


def evaluate_face_up_tiles(tiles: Iterable[Piece], indicator: Piece) -> Value:
    """Return the value of the known `tiles`, without truncating at a bust, and with 東 as 0.5."""
    known_tiles = [tile for tile in tiles if tile is not UNKNOWN]
    dora_count, red_count = (
        sum(is_dora(tile, indicator) for tile in known_tiles),
        sum(tile in RED_FIVES for tile in known_tiles),
    )
    return Value(len(known_tiles), sum(tile.half_points for tile in known_tiles), 0, dora_count, red_count)


def compute_possible_values(tiles: Iterable[Piece], indicator: Piece, unseen: Iterable[Piece]) -> set[Value]:
    """Return every value that `tiles` can have; an empty set if over `MAX_UNKNOWN_COUNT` unknown tiles count."""
    candidates = {evaluate_tiles([tile], indicator): tile for tile in unseen}.values()
    values, unknown_count = {Value()}, 0
    for tile in tiles:
        if all(value.is_final for value in values):
            break
        if (unknown_count := unknown_count + (tile is UNKNOWN)) > MAX_UNKNOWN_COUNT:
            return set()
        values = {
            value.add_tile(candidate, indicator)
            for value in values
            for candidate in (candidates if tile is UNKNOWN else [tile])
        }
    return values
