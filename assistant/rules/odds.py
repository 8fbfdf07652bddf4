"""Exact probabilities for the next piece, from public information only."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from assistant.rules.hand import Hand
from assistant.rules.kyutenhan import value as kyutenhan
from assistant.rules.payments import Bonus
from assistant.rules.piece import UNKNOWN, Piece
from assistant.rules.toppan import value as toppan
from assistant.rules.toppan.hand import ToppanHand


@dataclass(frozen=True, slots=True)
class Odds:
    bust: Fraction
    specials: dict[Bonus, Fraction]


def compute_next_piece_odds(hand: Hand, name: str) -> Odds | None:
    """Return the odds of the next hit for `name`, or None if no hit is possible.

    The hidden piece and the next piece are drawn uniformly from the unseen ones. In Toppan, hidden pieces that would
    have ended the hand are excluded, because a bust or a special hand must be declared.
    """
    holding = hand.get_holding(name)
    if UNKNOWN in holding.pieces[1:] or not holding.pieces:
        return None
    unseen = hand.shoe.get_unseen_pieces()
    first_piece_counts = unseen if holding.is_hidden else Counter(holding.pieces[:1])
    outcome_counts: Counter[Bonus | bool] = Counter()
    for first, first_copies in first_piece_counts.items():
        pieces = (first, *holding.pieces[1:])
        if isinstance(hand, ToppanHand) and toppan.evaluate_tiles(pieces, hand.indicator).is_final:
            continue
        for drawn, copies in unseen.items():
            value = _evaluate_pieces(hand, (*pieces, drawn), name == hand.dealer.name)
            outcome_counts[value.special or value.is_bust] += first_copies * (
                copies - (holding.is_hidden and drawn == first)
            )
    if not (total := outcome_counts.total()):
        return None
    specials = {
        kind: Fraction(count, total) for kind, count in outcome_counts.items() if isinstance(kind, Bonus) and count
    }
    return Odds(Fraction(outcome_counts[True], total), specials)


def _evaluate_pieces(hand: Hand, pieces: tuple[Piece, ...], is_dealer: bool) -> kyutenhan.Value | toppan.Value:
    if isinstance(hand, ToppanHand):
        return toppan.evaluate_tiles(pieces, hand.indicator)
    return kyutenhan.evaluate_cards(pieces, is_dealer=is_dealer)
