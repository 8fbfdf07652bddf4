"""The results of a night as people read them: standings, whom to pay, and a summary for a chat."""

from datetime import datetime

from assistant.night import notes
from assistant.night.debts import Debt, Ledger, compute_ledgers
from assistant.night.events import MarkPaid
from assistant.night.table import Repayment, Table
from assistant.presentation.i18n import format_amount, format_game_name, format_signed, tr, translate


def format_ledger_title(ledger: Ledger) -> str:
    return notes.format_ledger_title(ledger, translate)


def format_carryover_note() -> str:
    return notes.format_carryover_note(translate)


def format_games(table: Table) -> str:
    return " + ".join(map(format_game_name, table.games))


def rank_people(ledger: Ledger) -> list[tuple[int, str, int]]:
    """Return each rank, name and balance. Equal balances share a rank."""
    balances = list(ledger.balances.values())
    return [(balances.index(points) + 1, name, points) for name, points in ledger.balances.items()]


def format_debt(debt: Debt) -> str:
    return f"{debt.payer} → {debt.payee}  {format_amount(debt.points)}" + f"  ✓ {tr('paid')}" * debt.is_paid


def format_cash_out(table: Table, name: str) -> str:
    """Say whom `name` has yet to pay, or who has yet to pay `name`."""
    ledgers, parts = compute_ledgers(table), []
    for ledger in ledgers:
        texts = [
            tr("{payer} pays {payee} {points}", payer=payer, payee=payee, points=points)
            for payer, payee, points, is_paid in ledger.debts
            if name in (payer, payee) and not is_paid
        ]
        prefix = f"{format_ledger_title(ledger)}: " * (len(table.games) > 1)
        parts += [prefix + ", ".join(texts)] * bool(texts)
    return " · ".join(parts) or tr("{name} is even", name=name)


def format_summary(table: Table, start_time: datetime | None, *, is_carried_over: bool = False) -> str:
    """Return plain text that needs no fixed-width font."""
    heading = [
        table.title,
        str(start_time.date()) if start_time else "",
        tr("Hands: {count}", count=table.hands_played),
    ]
    lines = [" · ".join(filter(None, heading))]
    for ledger in compute_ledgers(table):
        lines += ["", format_ledger_title(ledger)]
        lines += [f"{rank}. {name} {format_signed(points)}" for rank, name, points in rank_people(ledger)]
        if debts := ledger.debts:
            lines += ["", tr("Who pays whom"), *map(format_debt, debts)]
    return "\n".join(lines + ["", format_carryover_note()] * is_carried_over)


def create_paid_toggle(table: Table, ledger: Ledger, debt: Debt) -> MarkPaid:
    """Return the event that marks `debt` of `ledger` as paid, or as unpaid if it is paid."""
    matches = (
        item
        for item in (table.repayments if debt.is_paid else ())
        if (item.payer, item.payee, item.points * ledger.weights.get(item.game, 0)) == debt[:3]
    )
    repayment = next(matches, Repayment(ledger.game, debt.payer, debt.payee, debt.points))
    return MarkPaid(repayment=repayment, is_paid=not debt.is_paid)
