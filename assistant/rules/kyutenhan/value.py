"""The value of a Kyūtenhan holding."""

from collections.abc import Iterable
from typing import NamedTuple

from assistant.rules.payments import Bonus
from assistant.rules.piece import UNKNOWN, Piece

TARGET_HALF_POINTS = 19


class Value(NamedTuple):
    half_points: int
    special: Bonus | None = None

    @property
    def is_bust(self) -> bool:
        return self.half_points > TARGET_HALF_POINTS and self.special is None

    @property
    def strength(self) -> int:
        return TARGET_HALF_POINTS + 1 if self.special else 0 if self.is_bust else self.half_points


def evaluate_cards(cards: tuple[Piece, ...], *, is_dealer: bool = False) -> Value:
    """Only players have special hands. An unknown card adds nothing."""
    half_points = sum(card.half_points for card in cards)
    if is_dealer or UNKNOWN in cards:
        return Value(half_points)
    if len(cards) == 2 and {card.rank for card in cards} == {"J", "10"}:
        return Value(half_points, Bonus.JACK_TEN)
    return Value(half_points, Bonus.NATURAL if half_points == TARGET_HALF_POINTS else None)


def compute_possible_values(
    cards: tuple[Piece, ...], unseen: Iterable[Piece], *, is_dealer: bool = False
) -> set[Value]:
    """Return every value that `cards` can have when each unknown card is one of `unseen`."""
    if UNKNOWN not in cards:
        return {evaluate_cards(cards, is_dealer=is_dealer)}
    candidates = {card.rank: card for card in unseen}.values()
    hands: list[tuple[Piece, ...]] = [()]
    for card in cards:
        hands = [(*hand, candidate) for hand in hands for candidate in (candidates if card is UNKNOWN else [card])]
        if len(cards) > 2:  # no Jack-Ten is possible, so keep one hand per total
            hands = list(
                {min(sum(c.half_points for c in hand), TARGET_HALF_POINTS + 1): hand for hand in hands}.values()
            )
    return {evaluate_cards(hand, is_dealer=is_dealer) for hand in hands}
