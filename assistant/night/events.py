"""The events of a night. Field names are the keys of stored events and of key files."""

from typing import Annotated, Literal

from pydantic import Field

from assistant.night.table import PlayedHand, Repayment, Table
from assistant.rules.fields import Amount, FrozenModel, Name, Note, PiecesText, Points, PositivePoints, Text
from assistant.rules.game import Game
from assistant.rules.house_rules import HouseRules
from assistant.rules.moves import AnyMove, Challenge, Hit, Move
from assistant.rules.record import AnyRecord

SeatNumber = Annotated[int, Field(ge=1, le=12)]


class Start(FrozenModel):
    """Begin the night, or switch game. Each person who has not played `game` yet buys in for `points`.

    `rules_version` is 1 for a game begun by release 0.1.0, in which the deal always passes to the next seat.
    """

    kind: Literal["start"] = "start"
    game: Game
    points: Points | None = None
    rules_version: Literal[1, 2] = 2


class SetRules(FrozenModel):
    kind: Literal["rules"] = "rules"
    rules: HouseRules


class Join(FrozenModel):
    """Seats are numbered clockwise from 1. The defaults are the first free seat and a newcomer's default buy-in."""

    kind: Literal["join"] = "join"
    name: Name
    seat: SeatNumber | None = None
    points: Points | None = None


class Leave(FrozenModel):
    kind: Literal["leave"] = "leave"
    name: Text


class Sit(FrozenModel):
    """Move to `seat`, swapping with its occupant."""

    kind: Literal["sit"] = "sit"
    name: Text
    seat: SeatNumber


class BuyIn(FrozenModel):
    kind: Literal["buy_in"] = "buy_in"
    name: Text
    points: PositivePoints


class Declare(FrozenModel):
    """Set the stack or bankroll of `name` to `points`, by changing the buy-in."""

    kind: Literal["declare"] = "declare"
    name: Text
    points: Points


class Rename(FrozenModel):
    kind: Literal["rename"] = "rename"
    name: Text
    new_name: Name


class ChooseDealer(FrozenModel):
    """Kyūtenhan: make `name` the dealer, out of turn."""

    kind: Literal["dealer"] = "dealer"
    name: Text


class Roll(FrozenModel):
    """One roll of the dice. A person who is missing from `rolls` counts as having rolled lower."""

    kind: Literal["roll"] = "roll"
    rolls: Annotated[dict[Text, Annotated[int, Field(ge=1, le=18)]], Field(min_length=1, max_length=12)]


class Bid(FrozenModel):
    kind: Literal["bid"] = "bid"
    name: Text
    points: PositivePoints


class TakeBank(FrozenModel):
    """The auction closes: the highest bidder deals, or with no bid the provisional dealer banks `points`."""

    kind: Literal["take_bank"] = "take_bank"
    name: Text
    points: PositivePoints


class Exchange(FrozenModel):
    """The dealer continues by adding `points` to the bank, or by withdrawing if `points` is negative."""

    kind: Literal["exchange"] = "exchange"
    points: Amount


class Retire(FrozenModel):
    kind: Literal["retire"] = "retire"


class Dora(FrozenModel):
    """The indicator is turned up. With `instead`, `piece` corrects the indicator that was entered."""

    kind: Literal["dora"] = "dora"
    piece: PiecesText
    instead: bool = False


class Shuffle(FrozenModel):
    """During a hand, the shuffle is deferred to its end. With `already`, it took place before the deal."""

    kind: Literal["shuffle"] = "shuffle"
    already: bool = False


class Ante(FrozenModel):
    """0 sits the hand out. When every player sits out, the round passes."""

    kind: Literal["ante"] = "ante"
    name: Text
    points: Points


class Deal(FrozenModel):
    """The hidden pieces are dealt. A player who has not anted sits out.

    `rules_version` is 1 for a hand dealt by release 0.1.0, which replays with `capped_remainder = "players"`.
    """

    kind: Literal["deal"] = "deal"
    rules_version: Literal[1, 2] = 2


class Revise(FrozenModel):
    """Replace the moves of the current hand with `moves`."""

    kind: Literal["revise"] = "revise"
    moves: Annotated[tuple[AnyMove, ...], Field(max_length=400)]


class Restake(FrozenModel):
    """Correct a player's ante in the current hand to `points`; 0 if they sat out."""

    kind: Literal["restake"] = "restake"
    name: Text
    points: Points


class Seen(FrozenModel):
    """`piece` was face up in public, outside every holding."""

    kind: Literal["seen"] = "seen"
    piece: PiecesText


class Settle(FrozenModel):
    kind: Literal["settle"] = "settle"


class ShowdownMove(FrozenModel):
    """Kyūtenhan: a move entered after the showdown. Missing bets become unknown, and a hit goes back to its turn."""

    kind: Literal["showdown"] = "showdown"
    move: Annotated[Hit | Challenge, Field(discriminator="kind")]


class Overrule(FrozenModel):
    """End the current hand with these results for its players, whatever the rules say. The dealer has the opposite."""

    kind: Literal["overrule"] = "overrule"
    points: Annotated[dict[Text, Amount], Field(max_length=12)]
    note: Note = ""


class Misdeal(FrozenModel):
    kind: Literal["misdeal"] = "misdeal"


class Void(FrozenModel):
    """A hand was played, but its moves are unknown. It takes a hand number and transfers no points."""

    kind: Literal["void"] = "void"


class Correct(FrozenModel):
    """Replace the record of hand `number` with `after`. Both versions stay in the log."""

    kind: Literal["correct"] = "correct"
    number: PositivePoints
    before: AnyRecord
    after: AnyRecord


class MovePoints(FrozenModel):
    """Chips of the current game change hands. A transfer changes both results; a loan changes neither."""

    kind: Literal["transfer"] = "transfer"
    payer: Text
    payee: Text
    points: PositivePoints
    is_loan: bool = False
    note: Note = ""


class AcceptCount(FrozenModel):
    """Set each stack in `points` to its counted value, and book the differences."""

    kind: Literal["count"] = "count"
    points: Annotated[dict[Text, Amount], Field(max_length=12)]
    note: Note = ""


class MarkPaid(FrozenModel):
    """Record `repayment`, or without `is_paid` remove it."""

    kind: Literal["paid"] = "paid"
    repayment: Repayment
    is_paid: bool = True


class SetRate(FrozenModel):
    """Combine the two ledgers, with one Kyūtenhan point worth `points` Toppan points. None separates them."""

    kind: Literal["rate"] = "rate"
    points: Annotated[int, Field(ge=1, le=1_000_000)] | None


class SetTitle(FrozenModel):
    kind: Literal["title"] = "title"
    title: Note


class End(FrozenModel):
    """End the night, or without `is_ended` resume it."""

    kind: Literal["end"] = "end"
    is_ended: bool = True


class Restore(FrozenModel):
    """Written by `recover` where the original events cannot be replayed: sets the table, and adds these hands."""

    kind: Literal["restore"] = "restore"
    table: Table
    hands: tuple[PlayedHand, ...]


PeopleEvent = Join | Leave | Sit | BuyIn | Declare
LedgerEvent = MarkPaid | SetRate | SetTitle  # legal during a hand too
HostEvent = Rename | MovePoints | AcceptCount | End | LedgerEvent
BankEvent = Roll | Bid | TakeBank | Exchange | Retire
HandEvent = Ante | Deal | Move | Revise | Restake | ShowdownMove | Settle | Overrule | Misdeal | Void
InputEvent = (
    Start | SetRules | PeopleEvent | ChooseDealer | BankEvent | Dora | Shuffle | Seen | HandEvent | Correct | HostEvent
)
Event = InputEvent | Restore
AnyEvent = Annotated[InputEvent, Field(discriminator="kind")]
