"""Toppan's bank (シン): its auction, and its state during one dealer's reign."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from assistant.errors import IllegalError

BID_STEP_IN_ANTES = 10
MAX_EXCHANGE_COUNT = 6
MAX_OFFER_COUNT = 8


def get_bid_step(ante: int) -> int:
    return BID_STEP_IN_ANTES * ante


def get_min_bank(people_count: int, ante: int) -> int:
    return (people_count + 1) * get_bid_step(ante)


@dataclass(frozen=True, slots=True)
class Auction:
    rolls: dict[str, tuple[int, ...]] = field(default_factory=dict)
    bidder: str | None = None
    bid: int = 0

    def get_leaders(self, eligible_names: list[str]) -> list[str]:
        """Return the `eligible_names` with the highest roll. If there are several, they must roll again."""
        highest_rolls = max((self.rolls.get(name, ()) for name in eligible_names), default=())
        return [name for name in eligible_names if self.rolls.get(name, ()) == highest_rolls]

    def add_rolls(self, rolls: Mapping[str, int]) -> Auction:
        return replace(
            self, rolls=self.rolls | {name: (*self.rolls.get(name, ()), roll) for name, roll in rolls.items()}
        )

    def get_min_bid(self, people_count: int, ante: int) -> int:
        return self.bid + get_bid_step(ante) if self.bidder else get_min_bank(people_count, ante)

    def place_bid(self, name: str, points: int, people_count: int, ante: int) -> Auction:
        if points < (minimum := self.get_min_bid(people_count, ante)):
            raise IllegalError("the bank must be at least {minimum}", minimum=minimum)
        if self.bidder and (points - self.bid) % get_bid_step(ante):
            raise IllegalError("raises go in steps of {step}", step=get_bid_step(ante))
        return replace(self, bidder=name, bid=points)


@dataclass(frozen=True, slots=True)
class Reign:
    """One dealer's tenure. `base` is the bank after the bid or the last exchange.

    After a void hand the bank is unknown, and `min_base` is a lower bound on `base`.
    """

    bid: int
    bank: int
    base: int
    first_hand_number: Annotated[int, Field(alias="first_hand")]
    exchange_count: Annotated[int, Field(alias="exchanges")] = 0
    hand_count: Annotated[int, Field(alias="hands")] = 0
    can_retire: Annotated[bool, Field(alias="may_retire")] = False
    min_base: Annotated[int | None, Field(alias="least_base")] = None

    @property
    def is_bank_known(self) -> bool:
        return self.min_base is None

    @property
    def is_doubled(self) -> bool:
        return self.bank >= 2 * self.base

    @property
    def is_halved(self) -> bool:
        return 2 * self.bank <= self.base

    @property
    def is_exchange_due(self) -> bool:
        return self.is_bank_known and (self.is_doubled or self.is_halved)

    def can_exchange(self, points: int, bankroll: int) -> bool:
        is_valid_addition = points == self.bid or (points > 0 and points % (2 * self.bid) == 0)
        if not self.is_bank_known:
            return is_valid_addition or points == -self.bid
        is_withdrawal = self.is_doubled and points == -self.bid
        return self.is_exchange_due and (is_valid_addition or is_withdrawal) and 0 < self.bank + points <= bankroll

    def get_exchange_offers(self, bankroll: int) -> list[int]:
        """Return the legal exchange amounts, smallest first. Larger even multiples of the bid are legal too."""
        amounts = [-self.bid, self.bid, *(2 * units * self.bid for units in range(1, MAX_OFFER_COUNT))]
        return [points for points in amounts if self.can_exchange(points, bankroll)][:MAX_OFFER_COUNT]

    def apply_exchange(self, points: int) -> Reign:
        bank, min_base = max(1, self.bank + points), self.min_base
        if min_base is not None:
            min_base = points if points > 0 else max(1, 2 * min_base + points)
        return replace(self, bank=bank, base=bank, exchange_count=self.exchange_count + 1, min_base=min_base)

    def is_over(self, exchange_counts: str) -> bool:
        if exchange_counts == "hands":
            return self.hand_count >= MAX_EXCHANGE_COUNT
        return self.is_exchange_due and self.exchange_count >= MAX_EXCHANGE_COUNT - 1
