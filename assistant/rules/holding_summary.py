"""The public value of a holding, in one form for both games."""

from dataclasses import dataclass
from math import prod

from assistant.rules.hand import Hand, Holding
from assistant.rules.kyutenhan import value as kyutenhan
from assistant.rules.payments import Bonus
from assistant.rules.piece import UNKNOWN
from assistant.rules.toppan import value as toppan
from assistant.rules.toppan.hand import ToppanHand


@dataclass(frozen=True, slots=True)
class HoldingSummary:
    """If `is_partial`, the total and multiplier cover only the face-up pieces, and no result is declared.

    `must_show` is True in Toppan if the face-up tiles alone end the hand.
    """

    half_points: int
    is_partial: bool
    is_bust: bool = False
    special: Bonus | None = None
    multiplier: int = 1
    must_show: bool = False


def summarize_holding(hand: Hand, holding: Holding) -> HoldingSummary:
    is_partial = UNKNOWN in holding.pieces
    if not isinstance(hand, ToppanHand):
        card_value = kyutenhan.evaluate_cards(holding.pieces, is_dealer=holding.name == hand.dealer.name)
        return HoldingSummary(
            card_value.half_points,
            is_partial,
            card_value.is_bust and not is_partial,
            card_value.special,
            2 if card_value.special else 1,
        )
    if is_partial:
        visible_value = toppan.evaluate_face_up_tiles(holding.pieces, hand.indicator)
        return HoldingSummary(
            visible_value.half_points,
            is_partial,
            multiplier=1 << (visible_value.dora_count + visible_value.red_count),
            must_show=visible_value.is_final,
        )
    tile_value = toppan.evaluate_tiles(holding.pieces, hand.indicator)
    multiplier = 1 if tile_value.is_bust else prod(factor.multiplier for factor in tile_value.factors)
    return HoldingSummary(tile_value.half_points, is_partial, tile_value.is_bust, tile_value.special, multiplier)
