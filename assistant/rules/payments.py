"""The payments of a hand, and their reasons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from math import prod
from operator import attrgetter
from typing import Annotated, NamedTuple

from pydantic import Field
from pydantic_core import core_schema

from assistant.rules.fields import DEALER
from assistant.rules.piece import format_half_points


class _TemplateEnum(StrEnum):
    """Each value is a template for `Payment.format_reason`, and its translation key. Files store member names."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(
            cls.__members__.__getitem__,
            core_schema.literal_schema(list(cls.__members__)),
            serialization=core_schema.plain_serializer_function_ser_schema(attrgetter("name")),
        )


class Outcome(_TemplateEnum):
    DEALER_TEN = "the dealer's first card is a 10"
    UNCHALLENGED = "not challenged"
    HIGHER = "{player} beats the dealer's {dealer}"
    LOWER = "{player} loses to the dealer's {dealer}"
    TIE = "a tie at {player} goes to the player"
    PUSH = "a push at {player} costs the ante"
    BUST = "bust"
    DEALER_BUST = "the dealer is bust"
    BOTH_BUST = "both are bust"
    FOLD = "folded"
    SPECIAL = "a special hand"
    DEALER_SPECIAL = "the dealer's special hand"
    EITHER_WAY = "whatever the hidden piece is"
    AGREED = "as the table agreed"


class Bonus(_TemplateEnum):
    NATURAL = "Natural"
    JACK_TEN = "Jack-Ten"
    TOPPAN = "Toppan"
    WAHRHEIT = "Wahrheit"
    UNDER = "Under"
    KETZEREI = "Ketzerei"
    DORA = "dora"
    RED = "red"


class Cap(_TemplateEnum):
    BANK = "cut to {points} by the bank"
    BANKROLL = "cut to {points} by the bankroll"


class Factor(NamedTuple):
    bonus: Bonus
    multiplier: int


class Reduction(NamedTuple):
    cap: Cap
    points: int


@dataclass(frozen=True, slots=True)
class Payment:
    """The amount is ante + stake × factors, limited by `reductions`.

    `direction` is 1 if the player gains and -1 if the player pays.
    """

    name: str
    outcome: Outcome
    direction: int = 0
    stake: int = 0
    factors: tuple[Factor, ...] = ()
    ante: int = 0
    reductions: Annotated[tuple[Reduction, ...], Field(alias="cuts")] = ()
    player_half_points: Annotated[int, Field(alias="own_halves")] = 0
    dealer_half_points: Annotated[int, Field(alias="dealer_halves")] = 0

    @property
    def uncapped_points(self) -> int:
        return self.ante + self.stake * prod(factor.multiplier for factor in self.factors)

    @property
    def points(self) -> int:
        return self.direction * (self.reductions[-1].points if self.reductions else self.uncapped_points)

    def format_reason(self, translate: Callable[[str], str] = str) -> str:
        """For example: "a special hand: 500 × 2 Toppan × 2 dora = 2,000, cut to 1,500 by the bank"."""
        reason = translate(self.outcome).format(
            player=format_half_points(self.player_half_points), dealer=format_half_points(self.dealer_half_points)
        )
        if not self.direction or self.outcome is Outcome.AGREED:
            return reason
        product = " × ".join(
            [f"{self.stake:,}", *(f"{multiplier} {translate(bonus)}" for bonus, multiplier in self.factors)]
        )
        terms = [translate("{points} ante").format(points=f"{self.ante:,}")] * bool(self.ante)
        calculation = " + ".join(terms + [product] * bool(self.stake))
        if self.factors or (self.ante and self.stake):
            calculation += f" = {self.uncapped_points:,}"
        elif self.stake and self.outcome is not Outcome.EITHER_WAY:
            # a bare number after a total would read as part of it
            calculation = translate("a stake of {points}").format(points=calculation)
        reductions = [translate(cap).format(points=f"{points:,}") for cap, points in self.reductions]
        return f"{reason}: {', '.join([calculation, *reductions])}"


def merge_payments(payments: Sequence[Payment]) -> Payment:
    """Merge equal `payments` that differ in a hidden piece into one whose reason does not depend on that piece."""
    first = payments[0]
    if len(set(payments)) == 1:
        return first
    if len({payment.format_reason() for payment in payments}) == 1:
        return replace(first, player_half_points=0, dealer_half_points=0)
    return Payment(first.name, Outcome.EITHER_WAY, first.direction, stake=abs(first.points))


@dataclass(frozen=True, slots=True)
class Settlement:
    payments: tuple[Payment, ...]
    required_challenges: int | None = None

    @property
    def net(self) -> dict[str, int]:
        """Points won or lost by name, the dealer's under "dealer"."""
        points_by_name = {payment.name: payment.points for payment in self.payments}
        return points_by_name | {DEALER: -sum(points_by_name.values())}

    def format_cap_reasons(self, bank: int, translate: Callable[[str], str] = str) -> list[str]:
        """Return one sentence for each direction in which the payments were scaled to `bank`, with the ratio."""
        templates = {
            1: translate("Wins total {total}, over the bank: each × {bank} ÷ {total} ({ratio})."),
            -1: translate("Losses total {total}, over the bank: each × {bank} ÷ {total} ({ratio})."),
        }
        reasons = []
        for direction, template in templates.items():
            payments = [payment for payment in self.payments if payment.direction == direction]
            if any(Cap.BANK in dict(payment.reductions) for payment in payments):
                total = sum(dict(p.reductions).get(Cap.BANKROLL, p.uncapped_points) for p in payments)
                reasons.append(template.format(total=f"{total:,}", bank=f"{bank:,}", ratio=f"{bank / total:.1%}"))
        return reasons

    def to_json(self) -> dict[str, object]:
        fields: dict[str, object] = {"net": self.net}
        if self.required_challenges is not None:
            fields["required_challenges"] = self.required_challenges
        return fields | {
            "reasons": [{"name": payment.name, "why": payment.format_reason()} for payment in self.payments]
        }
