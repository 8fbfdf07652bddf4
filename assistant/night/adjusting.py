"""The host's entries in the ledger: transfers, loans, accepted chip counts and repayments."""

from collections.abc import Mapping
from dataclasses import replace

from assistant.errors import IllegalError
from assistant.night.banking import limit_bank
from assistant.night.events import AcceptCount, MarkPaid, MovePoints
from assistant.night.table import Adjustment, AdjustmentKind, Table
from assistant.rules.game import Game

MAX_ENTRY_COUNT = 500  # of adjustments, and of repayments: every snapshot holds them all


def apply_transfer(table: Table, event: MovePoints) -> Table:
    if table.get_person(event.payer) is table.get_person(event.payee):
        raise IllegalError("choose two different people")
    if (event.is_loan or table.game is Game.TOPPAN) and event.points > table.get_points(event.payer):
        raise IllegalError("{name} holds only {points}", name=event.payer, points=table.get_points(event.payer))
    chips = {event.payer: -event.points, event.payee: event.points}
    if event.is_loan:
        return _apply_adjustment(table, AdjustmentKind.LOAN, chips, {}, event.note)
    return _apply_adjustment(table, AdjustmentKind.TRANSFER, chips, chips, event.note)


def apply_count(table: Table, event: AcceptCount) -> Table:
    differences = {name: points - table.get_points(name) for name, points in event.points.items()}
    if not (chips := {name: points for name, points in differences.items() if points}):
        raise IllegalError("nothing would change")
    return _apply_adjustment(table, AdjustmentKind.COUNT, chips, balance_differences(chips), event.note)


def balance_differences(differences: Mapping[str, int]) -> dict[str, int]:
    """Return the zero-sum part of `differences`: the larger of the gains and the losses is scaled down to the other.

    Chips that are missing or extra in total were won by nobody, so they change no balance.
    """
    sign = 1 if sum(differences.values()) > 0 else -1
    balanced = {name: points for name, points in differences.items() if points * sign <= 0}
    larger_side = {name: abs(points) for name, points in differences.items() if name not in balanced}
    remaining_points, remaining_weight = abs(sum(balanced.values())), sum(larger_side.values())
    for name, weight in larger_side.items():
        share = remaining_points * weight // remaining_weight
        balanced[name] = sign * share
        remaining_points, remaining_weight = remaining_points - share, remaining_weight - weight
    return {name: points for name, points in balanced.items() if points}


def apply_repayment(table: Table, event: MarkPaid) -> Table:
    repayment, repayments = event.repayment, list(table.repayments)
    if not event.is_paid:
        if repayment not in repayments:
            raise IllegalError("nothing would change")
        del repayments[len(repayments) - 1 - repayments[::-1].index(repayment)]
        return replace(table, repayments=tuple(repayments))
    if unknown_names := {repayment.payer, repayment.payee} - table.balances.keys():
        raise IllegalError("{name} is not at the table", name=min(unknown_names))
    _check_entry_count(len(repayments))
    return replace(table, repayments=(*repayments, repayment))


def _apply_adjustment(
    table: Table, kind: AdjustmentKind, chips: dict[str, int], points: dict[str, int], note: str
) -> Table:
    """The part of a stack's change that is not a result is booked as a change of the buy-in."""
    _check_entry_count(len(table.adjustments))
    game = table.game
    for name, chip_change in chips.items():
        person, result = table.get_person(name), points.get(name, 0)
        buy_ins = person.buy_ins | {game: person.buy_ins.get(game, 0) + chip_change - result}
        winnings = person.winnings | {game: person.winnings.get(game, 0) + result}
        table = table.replace_people(replace(person, buy_ins=buy_ins, winnings=winnings))
    adjustment = Adjustment(kind, game, table.hands_played, chips, points, note)
    return limit_bank(replace(table, adjustments=(*table.adjustments, adjustment)))


def _check_entry_count(entry_count: int) -> None:
    if entry_count >= MAX_ENTRY_COUNT:
        raise IllegalError("a night has at most {maximum} such entries", maximum=MAX_ENTRY_COUNT)
