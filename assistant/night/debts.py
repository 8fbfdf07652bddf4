"""Who owes whom: one ledger per game, or one for both if the table has set a rate."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from assistant.night.table import Repayment, Table
from assistant.night.transfers import Transfer, compute_min_transfers
from assistant.rules.game import Game

MAX_PLAN_ATTEMPT_COUNT = 12


class Debt(NamedTuple):
    payer: str
    payee: str
    points: int
    is_paid: bool


@dataclass(frozen=True, slots=True)
class Ledger:
    """Amounts are in points of `game`; `weights` converts each included game's. `balances` are highest first."""

    game: Game
    weights: dict[Game, int]
    balances: dict[str, int]
    unpaid_balances: dict[str, int]
    repayments: list[Transfer]

    @property
    def debts(self) -> list[Debt]:
        """The fewest transfers that clear `balances`. Paying one of them leaves the others as they are."""
        count = len(self.repayments)
        for start in range(max(0, count - MAX_PLAN_ATTEMPT_COUNT), count + 1):
            plan = compute_min_transfers(subtract_transfers(self.balances, self.repayments[:start]))
            if Counter(self.repayments[start:]) <= Counter(plan):
                break
        return [
            *(Debt(*transfer, True) for transfer in self.repayments[:start]),
            *(Debt(*transfer, transfer in self.repayments[start:]) for transfer in plan),
        ]


def subtract_transfers(balances: Mapping[str, int], transfers: Iterable[Transfer]) -> dict[str, int]:
    remaining = Counter(balances)
    for payer, payee, points in transfers:
        remaining[payer] += points
        remaining[payee] -= points
    return dict(remaining)


def create_ledger(
    game: Game, weights: dict[Game, int], balances: Mapping[str, int], repayments: Sequence[Repayment]
) -> Ledger:
    transfers = [
        Transfer(repayment.payer, repayment.payee, repayment.points * weights[repayment.game])
        for repayment in repayments
        if repayment.game in weights
    ]
    ranked_balances = dict(sorted(balances.items(), key=lambda item: -item[1]))
    return Ledger(game, weights, ranked_balances, subtract_transfers(ranked_balances, transfers), transfers)


def compute_game_ledger(table: Table, game: Game) -> Ledger:
    return _compute_ledger(table, game, {game: 1})


def compute_ledgers(table: Table) -> list[Ledger]:
    """Return the ledgers by which the night is settled. The combined one is in Toppan points, so nothing is rounded."""
    if table.rate and len(table.games) > 1:
        return [_compute_ledger(table, Game.TOPPAN, {Game.KYUTENHAN: table.rate, Game.TOPPAN: 1})]
    return [compute_game_ledger(table, game) for game in table.games]


def _compute_ledger(table: Table, game: Game, weights: dict[Game, int]) -> Ledger:
    balances = {
        person.name: sum(weight * person.winnings.get(included, 0) for included, weight in weights.items())
        for person in table.people
        if weights.keys() & (person.buy_ins.keys() | person.winnings.keys())
    }
    return create_ledger(game, weights, balances, table.repayments)
