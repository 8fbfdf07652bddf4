"""The pieces seen since the last shuffle, and the conditions that force a shuffle."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import Annotated

from pydantic import Field

from assistant.errors import IllegalError
from assistant.rules.cards import DECK, SUITS
from assistant.rules.game import Game
from assistant.rules.notation import parse_piece
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.tiles import ANY_SUIT, EAST, RED_FIVES, TILE_SET

MIN_PIECES_PER_PERSON = 3
ALL_PIECES = {Game.KYUTENHAN: DECK, Game.TOPPAN: TILE_SET}
COPY_COUNTS = {game: Counter(piece.name for piece in pieces) for game, pieces in ALL_PIECES.items()}


def _get_suitless_name(piece: Piece) -> str:
    """Return the name of `piece` when its suit is not entered. An honor or a red five has only its full name."""
    if piece.suit in ("", *SUITS):
        return piece.rank
    return piece.name if piece.suit == "z" or piece in RED_FIVES else piece.rank + ANY_SUIT


_SUITLESS_NAMES = {piece.name: _get_suitless_name(piece) for piece in (*DECK, *TILE_SET)}
_SUITLESS_COPY_COUNTS = Counter(map(_get_suitless_name, (*DECK, *TILE_SET)))


class ShuffleReason(StrEnum):
    REDS = "reds"
    EASTS = "easts"
    LOW = "low"
    REQUESTED = "asked"


@dataclass(frozen=True, slots=True)
class Shoe:
    """`seen` names each piece that has been face up. `hidden_count` counts those drawn and never shown."""

    game: Game
    seen: tuple[str, ...] = ()
    hidden_count: Annotated[int, Field(alias="hidden")] = 0

    @property
    def remaining_count(self) -> int:
        return len(ALL_PIECES[self.game]) - len(self.seen) - self.hidden_count

    @property
    def seen_red_count(self) -> int:
        return sum(red.name in self.seen for red in RED_FIVES)

    @property
    def seen_east_count(self) -> int:
        return self.seen.count(EAST.name)

    @property
    def has_suitless_pieces(self) -> bool:
        return any(name not in _SUITLESS_NAMES for name in self.seen)

    def count_unseen_copies(self, piece: Piece) -> int:
        """If pieces of this rank were entered without a suit, this is an upper bound."""
        suitless_name = _get_suitless_name(piece)
        seen_count = sum(_SUITLESS_NAMES.get(name, name) == suitless_name for name in self.seen)
        unseen_count = _SUITLESS_COPY_COUNTS[suitless_name] - seen_count
        if piece.name == suitless_name:
            return unseen_count
        return min(unseen_count, COPY_COUNTS[self.game][piece.name] - self.seen.count(piece.name))

    def get_unseen_pieces(self) -> Counter[Piece]:
        """Return the candidates for a hidden or next piece. A suitless piece removes an arbitrary one of its rank."""
        counts = Counter(ALL_PIECES[self.game])
        for name in sorted(self.seen, key=lambda name: name not in _SUITLESS_NAMES):
            matches = (piece for piece, count in counts.items() if count and _SUITLESS_NAMES[piece.name] == name)
            counts[parse_piece(self.game, name) if name in _SUITLESS_NAMES else next(matches)] -= 1
        return +counts

    def draw_piece(self, piece: Piece) -> Shoe:
        if self.remaining_count <= 0:
            raise IllegalError("there is nothing left to deal")
        return Shoe(self.game, self.seen, self.hidden_count + 1).reveal_piece(piece)

    def reveal_piece(self, piece: Piece) -> Shoe:
        """Return the shoe after one of the hidden pieces is shown to be `piece`."""
        if piece is UNKNOWN:
            return self
        if self.count_unseen_copies(piece) <= 0:
            copies = COPY_COUNTS[self.game][piece.name]
            if not copies or self.seen.count(piece.name) < copies:
                name = _get_suitless_name(piece)
                raise IllegalError("there are only {copies} of {piece}", copies=_SUITLESS_COPY_COUNTS[name], piece=name)
            if self.game is Game.KYUTENHAN:
                raise IllegalError("{piece} appears twice", piece=piece.name)
            if copies == 1:
                raise IllegalError("there is only one {piece}", piece=piece.name)
            raise IllegalError("there are only {copies} of {piece}", copies=copies, piece=piece.name)
        return Shoe(self.game, (*self.seen, piece.name), max(0, self.hidden_count - 1))

    def replace_pieces(self, old_pieces: Iterable[Piece], new_pieces: Iterable[Piece]) -> Shoe:
        """Return the shoe with `new_pieces` drawn instead of `old_pieces`. One with no copy left counts as hidden."""
        change = Counter(new_pieces)
        change.subtract(old_pieces)
        removed_counts = Counter(piece.name for piece in (-change).elements())
        seen = Counter(self.seen) - removed_counts
        shoe = Shoe(self.game, tuple(seen.elements()), max(0, self.hidden_count - removed_counts[UNKNOWN.name]))
        for piece in islice(change.elements(), shoe.remaining_count):
            shoe = shoe.draw_piece(piece if shoe.count_unseen_copies(piece) > 0 else UNKNOWN)
        return shoe

    def is_shuffle_forced(self, unknown_count: int = 0) -> bool:
        """Return True if the seen tiles force a shuffle, or could with `unknown_count` more."""
        missing_count = min(
            len(RED_FIVES) - self.seen_red_count, COPY_COUNTS[Game.TOPPAN][EAST.name] - self.seen_east_count
        )
        return self.game is Game.TOPPAN and missing_count <= unknown_count

    def get_shuffle_reason(self, people_count: int) -> ShuffleReason | None:
        if self.seen_red_count == len(RED_FIVES):
            return ShuffleReason.REDS
        if self.seen_east_count == COPY_COUNTS[Game.TOPPAN][EAST.name]:
            return ShuffleReason.EASTS
        return ShuffleReason.LOW if self.remaining_count < MIN_PIECES_PER_PERSON * people_count else None
