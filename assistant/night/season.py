"""A season: the standings, unpaid balances and statistics of several nights."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from assistant.night.carryover import Account, load_account, save_account
from assistant.night.debts import Debt, Ledger, compute_game_ledger, compute_ledgers, create_ledger
from assistant.night.night import Night
from assistant.night.store import Store
from assistant.night.table import Repayment, Table
from assistant.rules.fields import normalize_name
from assistant.rules.game import Game
from assistant.rules.payments import Outcome

_COUNT_FIELDS = ("hands", "wins", "losses", "bluffs_caught", "caught_bluffing", "special_hands")
_BLUFF_OUTCOMES = (Outcome.BUST.name, Outcome.BOTH_BUST.name)


@dataclass(frozen=True, slots=True)
class SeasonNight:
    """The mappings are by game, and then by name. `counts` has a value for each of `_COUNT_FIELDS`."""

    path: Path
    start_time: datetime
    table: Table
    counts: dict[str, dict[str, tuple[int, ...]]]
    ledger_balances: dict[Game, dict[str, int]]
    unpaid_balances: dict[Game, dict[str, int]]

    @property
    def title(self) -> str:
        return self.table.title or self.path.stem


@dataclass(slots=True)
class Standing:
    """One person's season in one game. `wins` and `losses` are as a player. A bluff is a challenged bust."""

    name: str
    balance: int = 0
    nights: int = 0
    hands: int = 0
    wins: int = 0
    losses: int = 0
    bluffs_caught: int = 0  # as the dealer
    caught_bluffing: int = 0
    special_hands: int = 0
    best_night: int = 0
    best_night_date: str = ""

    @property
    def win_rate(self) -> float | None:
        return self.wins / (self.wins + self.losses) if self.wins + self.losses else None


@dataclass(frozen=True, slots=True)
class GameSeason:
    """`standings` are highest first. `history` has each balance before the first night and after every night.

    `ledger` holds what the nights left unpaid, and the repayments made for the season.
    """

    standings: list[Standing]
    history: dict[str, list[int]]
    ledger: Ledger


@dataclass(frozen=True, slots=True)
class Season:
    """`account` has `nights`, and any other night that shares a payment with them."""

    nights: list[SeasonNight]
    account: Account
    games: dict[Game, GameSeason]


def load_season_night(path: Path) -> SeasonNight:
    """Hands are read as plain JSON, which is many times faster than validating them."""
    with Night(path, store=Store(path, is_writable=False, is_sparse=True)) as night:
        hands = {hand["number"]: hand for column in night.get_hands_columns() for hand in from_json(column)}
        start_time = night.start_time or datetime.fromtimestamp(path.stat().st_mtime)
        table = night.table
    return SeasonNight(
        path,
        start_time,
        table,
        _count_outcomes(hands.values(), table.current_names),
        {game: compute_game_ledger(table, game).balances for game in table.games if table.people},
        {ledger.game: ledger.unpaid_balances for ledger in compute_ledgers(table)},
    )


def _count_outcomes(hands: Iterable[dict[str, Any]], names: Mapping[str, str]) -> dict[str, dict[str, tuple[int, ...]]]:
    keys = []
    for hand in hands:
        game, dealer, payments = hand["game"], names.get(hand["dealer"], hand["dealer"]), hand["settlement"]["payments"]
        keys += [(game, dealer, "hands")] * bool(payments)
        has_dealer_special = False
        for payment in payments:
            name, outcome = names.get(payment["name"], payment["name"]), payment["outcome"]
            keys.append((game, name, "hands"))
            if direction := payment["direction"]:
                keys.append((game, name, "wins" if direction > 0 else "losses"))
            if outcome == "SPECIAL":
                keys.append((game, name, "special_hands"))
            elif outcome == "DEALER_SPECIAL":
                has_dealer_special = True
            elif outcome in _BLUFF_OUTCOMES and game == Game.KYUTENHAN:
                keys += [(game, name, "caught_bluffing"), (game, dealer, "bluffs_caught")]
        keys += [(game, dealer, "special_hands")] * has_dealer_special
    counter = Counter(keys)
    counts: dict[str, dict[str, tuple[int, ...]]] = defaultdict(dict)
    for game, name in {key[:2] for key in counter}:
        counts[game][name] = tuple(counter[game, name, field] for field in _COUNT_FIELDS)
    return counts


def compute_season(nights: Iterable[SeasonNight]) -> Season:
    """Names that differ only in case or width are one person, spelled as on the latest night."""
    nights = _drop_recovered_originals(sorted(nights, key=lambda night: night.start_time))
    stored = load_account(night.start_time for night in nights)
    own_items = [(night.start_time.timestamp(), night.unpaid_balances) for night in nights]
    own_keys = {key for key, _ in own_items}
    items = [*(item for item in stored.nights.items() if item[0] not in own_keys), *own_items]
    newest_first_names = dict.fromkeys(person.name for night in reversed(nights) for person in night.table.people)
    # A stored payment can name someone who has been renamed since.
    spellings = {normalize_name(old): new for night in nights for old, new in night.table.current_names.items()}
    spellings |= {normalize_name(name): name for name in reversed(newest_first_names)}

    @cache
    def get_spelling(name: str) -> str:
        return spellings.setdefault(normalize_name(name), name)

    repayments = tuple(
        replace(item, payer=get_spelling(item.payer), payee=get_spelling(item.payee)) for item in stored.repayments
    )
    games = {}
    for game in Game:
        if game_nights := [night for night in nights if game in night.ledger_balances]:
            unpaid: dict[str, int] = defaultdict(int)
            for _, balances in items:
                for name, points in balances.get(game, {}).items():
                    unpaid[get_spelling(name)] += points
            ledger = create_ledger(game, {game: 1}, unpaid, repayments)
            games[game] = _compute_game_season(game_nights, ledger, get_spelling)
    return Season(nights, Account(nights=dict(items), repayments=repayments), games)


def _drop_recovered_originals(nights: list[SeasonNight]) -> list[SeasonNight]:
    """A damaged file can pass the sparse verification, and would then count beside its recovered copy."""
    copies = {night.start_time: night for night in nights if " recovered" in night.path.name}
    return [night for night in nights if copies.get(night.start_time, night) is night]


def toggle_season_debt(season: Season, game: Game, debt: Debt) -> None:
    """Store `debt` as paid, or as unpaid if it is paid."""
    repayment, repayments = Repayment(game, *debt[:3]), list(season.account.repayments)
    if debt.is_paid:
        del repayments[len(repayments) - 1 - repayments[::-1].index(repayment)]
    else:
        repayments.append(repayment)
    save_account(season.account.model_copy(update={"repayments": tuple(repayments)}))


def _compute_game_season(nights: list[SeasonNight], ledger: Ledger, get_spelling: Callable[[str], str]) -> GameSeason:
    standings: dict[str, Standing] = {}
    count_rows = defaultdict(list)
    results = [
        {get_spelling(name): points for name, points in night.ledger_balances[ledger.game].items()} for night in nights
    ]
    for night, result in zip(nights, results, strict=True):
        for name, points in result.items():
            standing = standings.get(name) or standings.setdefault(name, Standing(name))
            if not standing.nights or points > standing.best_night:
                standing.best_night, standing.best_night_date = points, night.start_time.date().isoformat()
            standing.balance += points
            standing.nights += 1
        for name, row in night.counts.get(ledger.game, {}).items():
            count_rows[get_spelling(name)].append(row)
    for name, standing in standings.items():
        for field, column in zip(_COUNT_FIELDS, zip(*count_rows[name], strict=True), strict=False):
            setattr(standing, field, sum(column))
    return GameSeason(
        sorted(standings.values(), key=lambda standing: -standing.balance),
        {name: list(accumulate((result.get(name, 0) for result in results), initial=0)) for name in standings},
        ledger,
    )
