"""The state of a night, derived from its events. It holds only public information.

Field names, or their aliases, are the keys of stored snapshots and of `Restore` events.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated

from pydantic import Field, GetPydanticSchema
from pydantic_core import core_schema

from assistant.errors import IllegalError
from assistant.night.bank import Auction, Reign, get_min_bank
from assistant.rules.fields import DEALER, OMIT_IF_EMPTY, Text
from assistant.rules.game import MIN_PEOPLE, Game
from assistant.rules.hand import Hand
from assistant.rules.house_rules import HouseRules
from assistant.rules.payments import Settlement
from assistant.rules.record import AnyRecord
from assistant.rules.shoe import Shoe, ShuffleReason


class Step(StrEnum):
    """The kind of input that the table needs next."""

    PEOPLE = "people"
    BUY_IN = "buy_in"  # nobody can afford the bank
    ROLL = "roll"
    AUCTION = "auction"
    EXCHANGE = "exchange"
    SHUFFLE = "shuffle"
    DORA = "dora"
    ANTE = "ante"
    PLAY = "play"
    ENDED = "ended"


@dataclass(frozen=True, slots=True)
class Person:
    """A participant in the night. `seat` is None after leaving. `buy_ins` and `winnings` are kept per game."""

    name: str
    seat: int | None
    buy_ins: Annotated[dict[Game, int], Field(alias="bought")] = field(default_factory=dict)
    winnings: Annotated[dict[Game, int], Field(alias="won")] = field(default_factory=dict)
    # The names under which earlier hands are stored
    former_names: Annotated[tuple[str, ...], OMIT_IF_EMPTY] = ()

    def get_points(self, game: Game) -> int:
        """Return the stack or bankroll in `game`. A negative value is a debt."""
        return self.buy_ins.get(game, 0) + self.winnings.get(game, 0)

    @property
    def balance(self) -> int:
        return sum(self.winnings.values())


@dataclass(frozen=True, slots=True)
class PlayedHand:
    """One version of a finished hand. A void hand has no record and no payments."""

    number: int
    game: Game
    dealer: str
    record: AnyRecord | None = None
    settlement: Settlement = field(default=Settlement(()))
    is_corrected: Annotated[bool, Field(alias="corrected")] = False

    @property
    def points_by_name(self) -> dict[str, int]:
        """The settlement's `net`, with the dealer keyed by name."""
        return {self.dealer if name == DEALER else name: points for name, points in self.settlement.net.items()}


class AdjustmentKind(StrEnum):
    TRANSFER = "transfer"
    LOAN = "loan"
    COUNT = "count"


@dataclass(frozen=True, slots=True)
class Adjustment:
    """The host's change to the stacks (`chips`) and to the balances (`points`, which sum to zero), by name."""

    kind: AdjustmentKind
    game: Game
    after_hand: int
    chips: dict[str, int]
    points: dict[str, int]
    note: str


@dataclass(frozen=True, slots=True)
class Repayment:
    """A debt that was paid."""

    game: Game
    payer: Text
    payee: Text
    points: Annotated[int, Field(ge=1)]


@dataclass(frozen=True, slots=True)
class Table:
    game: Game = Game.KYUTENHAN
    rules: HouseRules = field(default_factory=HouseRules)
    people: tuple[Person, ...] = ()
    dealer: str | None = None
    # The shoe before the current hand; see `shoe`
    base_shoe: Annotated[Shoe, Field(alias="stock")] = field(default=Shoe(Game.KYUTENHAN))
    # The number of the last hand before the latest shuffle
    last_shuffled_hand: Annotated[int, Field(alias="shuffled_after")] = 0
    is_shuffle_requested: Annotated[bool, Field(alias="shuffle_asked")] = False
    antes: dict[str, int] = field(default_factory=dict)
    previous_antes: Annotated[dict[str, int], Field(alias="usual_antes")] = field(default_factory=dict)
    previous_bets: Annotated[dict[str, int], Field(alias="usual_bets")] = field(default_factory=dict)
    # Tables are stored between hands only.
    hand: Annotated[Hand | None, GetPydanticSchema(lambda *_: core_schema.none_schema())] = None
    hands_played: int = 0
    last_hand: Annotated[PlayedHand | None, Field(alias="last")] = None
    # Kyūtenhan
    past_dealers: Annotated[tuple[str, ...], Field(alias="have_dealt")] = ()
    games_played: int = 0
    # Toppan
    auction: Auction = field(default_factory=Auction)
    reign: Reign | None = None
    indicator: str | None = None
    # The maximum error in a bankroll due to void hands
    bankroll_uncertainty: Annotated[int, Field(alias="slack")] = 0
    # The dealer whom the exchange limit retired, until the next one takes the bank
    retired_dealer: Annotated[str | None, OMIT_IF_EMPTY] = None
    # False only in a game begun by release 0.1.0; see `events.Start`
    skips_past_dealers: Annotated[bool, OMIT_IF_EMPTY] = False
    # True if face-up cards may have gone unentered since the shuffle
    is_count_incomplete: Annotated[bool, OMIT_IF_EMPTY] = False
    title: Annotated[str, OMIT_IF_EMPTY] = ""
    is_ended: Annotated[bool, OMIT_IF_EMPTY] = False
    adjustments: Annotated[tuple[Adjustment, ...], OMIT_IF_EMPTY] = ()
    repayments: Annotated[tuple[Repayment, ...], OMIT_IF_EMPTY] = ()
    # Toppan points per Kyūtenhan point, if the ledgers are combined
    rate: Annotated[int | None, OMIT_IF_EMPTY] = None

    @property
    def seated_people(self) -> list[Person]:
        """Clockwise from seat 1."""
        return sorted((person for person in self.people if person.seat), key=lambda person: person.seat or 0)

    @property
    def players(self) -> list[str]:
        """Everyone but the dealer, clockwise from the dealer's left."""
        names = [person.name for person in self.seated_people]
        if self.dealer is None:
            return names
        index = names.index(self.dealer)
        return names[index + 1 :] + names[:index]

    @property
    def ante(self) -> int:
        return self.rules.get_ante(self.game)

    @property
    def shoe(self) -> Shoe:
        return self.hand.shoe if self.hand else self.base_shoe

    @property
    def balances(self) -> dict[str, int]:
        """The plain sum over both games. What people owe is in `ledger.compute_ledgers`."""
        return {person.name: person.balance for person in self.people}

    @property
    def hand_balances(self) -> Counter[str]:
        """The part of `balances` that comes from hands."""
        points = Counter(self.balances)
        for adjustment in self.adjustments:
            points.subtract(adjustment.points)
        return points

    @property
    def games(self) -> list[Game]:
        """The games that have results, or else the current game."""
        return [game for game in Game if any(game in person.winnings for person in self.people)] or [self.game]

    @property
    def current_names(self) -> dict[str, str]:
        """The current name for each former name."""
        return {name: person.name for person in self.people for name in person.former_names}

    @property
    def round_count(self) -> int:
        """Kyūtenhan: the number of rounds in this game, including those dealt by people who have left."""
        return len({*self.past_dealers, *(person.name for person in self.seated_people)})

    @property
    def may_need_shuffle(self) -> bool:
        """True between hands if pieces that were not entered could have made a shuffle due."""
        if self.hand or self.shuffle_reason:
            return False
        return self.is_count_incomplete or self.shoe.is_shuffle_forced(self.shoe.hidden_count)

    @property
    def is_game_complete(self) -> bool:
        """Kyūtenhan: True between hands if everyone has just dealt once."""
        return self.game is Game.KYUTENHAN and self.games_played > 0 and not self.past_dealers and not self.hand

    @property
    def shuffle_reason(self) -> ShuffleReason | None:
        """The reason for a shuffle before the next hand, if any. It can become known during a hand."""
        if self.game is Game.KYUTENHAN and self.rules.kyutenhan.reshuffle == "every_round":
            return None
        return self.shoe.get_shuffle_reason(len(self.seated_people)) or (
            ShuffleReason.REQUESTED if self.is_shuffle_requested else None
        )

    @property
    def eligible_bankers(self) -> list[str]:
        minimum = get_min_bank(len(self.seated_people), self.ante)
        return [
            person.name
            for person in self.seated_people
            if person.get_points(self.game) + self.bankroll_uncertainty >= minimum
        ]

    @property
    def dice_leaders(self) -> list[str]:
        """The people who must roll. If only one remains, that is the provisional dealer."""
        return self.auction.get_leaders(self.eligible_bankers)

    @property
    def exchange_offers(self) -> list[int]:
        return self.reign.get_exchange_offers(self.get_points(self.dealer)) if self.reign and self.dealer else []

    @property
    def step(self) -> Step:
        if self.hand:
            return Step.PLAY
        if self.is_ended:
            return Step.ENDED
        if len(self.seated_people) < MIN_PEOPLE:
            return Step.PEOPLE
        if self.game is Game.TOPPAN and not self.reign:
            if not self.eligible_bankers:
                return Step.BUY_IN
            return Step.AUCTION if self.auction.bidder or len(self.dice_leaders) == 1 else Step.ROLL
        if self.reign and self.reign.is_exchange_due:
            return Step.EXCHANGE
        if self.shuffle_reason:
            return Step.SHUFFLE
        return Step.DORA if self.game is Game.TOPPAN and not self.indicator else Step.ANTE

    def get_person(self, name: str) -> Person:
        for person in self.people:
            if person.name == name and person.seat:
                return person
        raise IllegalError("{name} is not at the table", name=name)

    def get_person_at_seat(self, seat: int) -> Person | None:
        return next((person for person in self.people if person.seat == seat), None)

    def get_points(self, name: str) -> int:
        return self.get_person(name).get_points(self.game)

    def get_max_ante(self, name: str) -> int | None:
        return (self.get_points(name) + self.bankroll_uncertainty) // 2 if self.game is Game.TOPPAN else None

    def is_broke(self, name: str) -> bool:
        """Return True if `name` cannot cover the table's ante. In Kyūtenhan they may play on, in debt."""
        maximum = self.get_max_ante(name)
        return (self.get_points(name) if maximum is None else maximum) < self.ante

    def get_default_ante(self, name: str) -> int:
        """Return the previous ante of `name` if affordable, or else the table's ante if affordable, or else 0."""
        points, maximum = max(self.ante, self.previous_antes.get(name, 0)), self.get_max_ante(name)
        return points if maximum is None or points <= maximum else self.ante if self.ante <= maximum else 0

    def get_default_bet(self, name: str) -> int:
        minimum, maximum = self.hand.get_bet_range(name) if self.hand else (0, 0)
        return min(maximum, max(minimum, self.previous_bets.get(name, 0)))

    def get_next_dealer(self) -> str | None:
        """Kyūtenhan: return the first person clockwise who has not dealt in this game, or else the next seat's."""
        pending_names = [name for name in self.players if self.skips_past_dealers and name not in self.past_dealers]
        return next(iter(pending_names or self.players), None)

    def replace_people(self, *people: Person) -> Table:
        people_by_name = {person.name: person for person in (*self.people, *people)}
        return replace(self, people=tuple(people_by_name.values()))
