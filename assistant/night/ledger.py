"""The ledger: chips, balance history, the effect of a correction, and checking a chip count. See also `debts`."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from assistant.night.dealing import create_played_hand
from assistant.night.debts import Ledger
from assistant.night.events import Correct
from assistant.night.table import AdjustmentKind, PlayedHand, Table
from assistant.night.transfers import Transfer, compute_min_transfers
from assistant.rules.game import Game

RED_CHIP_POINTS = 5
STACK_WHITE_CHIP_COUNT = 10
MAX_EXPLANATION_COUNT = 12


class Chips(NamedTuple):
    white: int
    red: int

    @property
    def points(self) -> int:
        return self.white + RED_CHIP_POINTS * self.red


def convert_to_chips(points: int) -> Chips:
    """Return the fewest Kyūtenhan chips that sum to the absolute value of `points`."""
    red, white = divmod(abs(points), RED_CHIP_POINTS)
    return Chips(white, red)


def convert_to_stack(points: int) -> Chips:
    """Return `points` as a person holds them: with up to ten white chips, to bet with and to make change."""
    red = max(0, -((STACK_WHITE_CHIP_COUNT - points) // RED_CHIP_POINTS))
    return Chips(points - red * RED_CHIP_POINTS, red)


def get_hand_transfers(hand: PlayedHand) -> list[Transfer]:
    """Return the transfers between the dealer and each player of `hand`."""
    return [
        Transfer(hand.dealer, payment.name, payment.points)
        if payment.points > 0
        else Transfer(payment.name, hand.dealer, -payment.points)
        for payment in hand.settlement.payments
        if payment.points
    ]


def find_lost_hands(table: Table, hands: Sequence[PlayedHand]) -> list[int]:
    """Return the numbers of the hands that `recover` could not restore. `table.balances` includes their payments."""
    return sorted(set(range(1, table.hands_played + 1)) - {hand.number for hand in hands})


def sum_lost_points(table: Table, hands: Sequence[PlayedHand]) -> dict[str, int]:
    """Return the non-zero part of each balance that `hands` does not account for."""
    points = table.hand_balances
    for hand in hands:
        points.subtract(hand.points_by_name)
    return {name: amount for name, amount in points.items() if amount}


def compute_balance_history(table: Table, hands: Sequence[PlayedHand], ledger: Ledger) -> dict[str, list[int]]:
    """Return each balance of `ledger` before its first hand and after every hand.

    An adjustment counts with the hand before it, and the points of lost hands at the first gap.
    """
    first_gap = next((index + 1 for index, hand in enumerate(hands) if hand.number != index + 1), table.hands_played)
    numbers = [hand.number for hand in hands if hand.game in ledger.weights]
    changes = [Counter[str]() for _ in numbers or [0]]
    remainder = Counter(ledger.balances)
    for number, game, points_by_name in (
        *((hand.number, hand.game, hand.points_by_name) for hand in hands),
        *((adjustment.after_hand, adjustment.game, adjustment.points) for adjustment in table.adjustments),
    ):
        weighted_points = {name: points * ledger.weights.get(game, 0) for name, points in points_by_name.items()}
        changes[max(0, bisect_right(numbers, number) - 1)].update(weighted_points)
        remainder.subtract(weighted_points)
    changes[min(len(changes) - 1, bisect_right(numbers, first_gap))].update(remainder)
    return {name: list(accumulate((change[name] for change in changes), initial=0)) for name in ledger.balances}


@dataclass(frozen=True, slots=True)
class CorrectionEffect:
    """`later_hands_keep_bank` is True if the correction changes a bank on which later hands were played."""

    transfers: list[Transfer]
    later_hands_keep_bank: bool


def compute_correction_effect(correction: Correct, table: Table) -> CorrectionEffect:
    old_hand, new_hand = (
        create_played_hand(correction.number, record) for record in (correction.before, correction.after)
    )
    change = Counter(new_hand.points_by_name)
    change.subtract(old_hand.points_by_name)
    differences = {name: points for name, points in change.items() if points}
    has_later_hands = table.hands_played > correction.number or table.hand is not None
    is_bank_changed = new_hand.game is Game.TOPPAN and new_hand.dealer in differences
    return CorrectionEffect(compute_min_transfers(differences), is_bank_changed and has_later_hands)


class PaymentMistake(StrEnum):
    """Each value is a template and its translation key."""

    HAND_UNPAID = "the hand was never paid"
    UNPAID = "{name}'s payment was never made"
    REVERSED = "{name}'s payment went the wrong way"
    TWICE = "{name}'s payment was made twice"
    UNMULTIPLIED = "{name}'s payment was not multiplied"
    UNCAPPED = "{name}'s payment was not cut"


class CountExplanation(NamedTuple):
    """A mistake that explains all differences if `is_complete`, or else that of the player or the dealer."""

    hand_number: int
    mistake: PaymentMistake
    name: str
    is_complete: bool


@dataclass(frozen=True, slots=True)
class ChipCountResult:
    """`differences` are counted minus recorded points. `missing_points` is the total shortfall."""

    differences: dict[str, int]
    missing_points: int
    explanations: list[CountExplanation]


def check_chip_count(table: Table, hands: Sequence[PlayedHand], counted_points: Mapping[str, int]) -> ChipCountResult:
    """Compare `counted_points` with the ledger; omitted people match it. The likeliest explanations come first."""
    differences = {name: points - table.get_points(name) for name, points in counted_points.items()}
    discrepancies = {name: points for name, points in differences.items() if points}
    counts = (item for item in table.adjustments if item.kind is AdjustmentKind.COUNT and item.game is table.game)
    last_counted_hand = max((count.after_hand for count in counts), default=0)
    explanations = [
        CountExplanation(hand.number, mistake, name, deviations == discrepancies)
        for hand in (reversed(hands) if discrepancies else ())
        if hand.game is table.game and hand.number > last_counted_hand
        for mistake, name, deviations in _generate_mistakes(hand)
        if deviations and _matches_discrepancies(deviations, discrepancies, hand.dealer)
    ]
    explanations.sort(key=lambda explanation: not explanation.is_complete)
    return ChipCountResult(differences, -sum(differences.values()), explanations[:MAX_EXPLANATION_COUNT])


def _matches_discrepancies(deviations: dict[str, int], discrepancies: dict[str, int], dealer: str) -> bool:
    # Either the player or the dealer may have a second, unrelated discrepancy.
    return deviations.keys() <= discrepancies.keys() and (
        all(discrepancies[name] == points for name, points in deviations.items() if name != dealer)
        or (len(deviations) == 2 and discrepancies.get(dealer) == deviations.get(dealer))
    )


def _generate_mistakes(hand: PlayedHand) -> Iterator[tuple[PaymentMistake, str, dict[str, int]]]:
    """Yield each possible mistake in paying `hand`, the person concerned, and the deviations that it would cause."""
    payments = [payment for payment in hand.settlement.payments if payment.points]
    if len(payments) > 1:
        yield (
            PaymentMistake.HAND_UNPAID,
            hand.dealer,
            {name: -points for name, points in hand.points_by_name.items() if points},
        )
    for payment in payments:
        expected_points = payment.points
        for mistake, paid_points in (
            (PaymentMistake.UNPAID, 0),
            (PaymentMistake.REVERSED, -expected_points),
            (PaymentMistake.TWICE, 2 * expected_points),
            (
                PaymentMistake.UNMULTIPLIED,
                payment.direction * (payment.ante + payment.stake) if payment.factors else expected_points,
            ),
            (PaymentMistake.UNCAPPED, payment.direction * payment.uncapped_points),
        ):
            if paid_points != expected_points:
                yield (
                    mistake,
                    payment.name,
                    {payment.name: paid_points - expected_points, hand.dealer: expected_points - paid_points},
                )
