"""Export of a night as JSON, CSV or HTML. A night stores no hidden piece, so neither does an export."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from enum import StrEnum

from assistant.night.carryover import is_carried_over
from assistant.night.debts import Ledger, compute_ledgers
from assistant.night.html_export import render_html_page
from assistant.night.ledger import find_lost_hands, sum_lost_points
from assistant.night.night import Night, group_hand_versions
from assistant.night.notes import format_adjustment, format_bank_events, list_bank_events
from assistant.night.table import PlayedHand
from assistant.night.transfers import compute_min_transfers
from assistant.rules.fields import normalize_name
from assistant.rules.record import ToppanRecord

EXPORT_FORMAT_VERSION = 1
_CSV_HEADINGS = (
    *("hand", "game", "name", "role", "pieces", "ante", "bet", "points", "reason", "corrected"),
    *("date", "bank", "dora_indicator", "bank_events", "overruled", "note"),
)


class ExportFormat(StrEnum):
    JSON = "json"
    CSV = "csv"
    HTML = "html"


def export_night(night: Night, export_format: ExportFormat, translate: Callable[[str], str] = str) -> bytes:
    """`translate` applies to HTML only, because programs read the other formats."""
    if export_format is ExportFormat.CSV:
        return encode_csv(_CSV_HEADINGS, _generate_csv_rows(night))
    return (_format_json(night) if export_format is ExportFormat.JSON else render_html_page(night, translate)).encode()


def encode_csv(headings: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    writer = csv.DictWriter(buffer := io.StringIO(), headings)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue().encode("utf-8-sig")  # Excel detects UTF-8 only by its BOM


def serialize_debts(ledger: Ledger) -> list[dict[str, object]]:
    return [dict(zip(("from", "to", "points", "paid"), debt, strict=True)) for debt in ledger.debts]


def _format_json(night: Night) -> str:
    table, hands = night.table, group_hand_versions(night.iter_hand_versions())
    document = {
        "version": EXPORT_FORMAT_VERSION,
        "hands": [
            _serialize_hand(hand) | {"earlier_versions": list(map(_serialize_hand, earlier_versions))}
            for *earlier_versions, hand in hands
            if hand.record
        ],
        "void_hands": [hand.number for *_, hand in hands if not hand.record],
        "lost_hands": find_lost_hands(table, [hand for *_, hand in hands]),
        "balances": table.balances,
        "transfers": [
            {"from": payer, "to": payee, "points": points}
            for payer, payee, points in compute_min_transfers(table.balances)
        ],
        "people": [{"name": person.name, "bought": person.buy_ins, "won": person.winnings} for person in table.people],
        "date": night.start_time and night.start_time.isoformat(timespec="seconds"),
        "title": table.title,
        "ended": table.is_ended,
        "carried_over": is_carried_over(night.start_time),
        "ledgers": [
            {
                "unit": ledger.game,
                "games": ledger.weights,
                "balances": ledger.balances,
                "transfers": serialize_debts(ledger),
            }
            for ledger in compute_ledgers(table)
        ],
        "adjustments": list(map(asdict, table.adjustments)),
        "bank_events": list_bank_events(night),
        "undos": [
            {
                "kind": row.kind,
                "time": datetime.fromtimestamp(row.time).isoformat(timespec="seconds"),
                "device": row.events or None,
            }
            for row in night.undo_rows
        ],
    }
    return json.dumps(document) + "\n"


def _serialize_hand(hand: PlayedHand) -> dict[str, object]:
    assert hand.record
    fields = {"hand": hand.number} | hand.record.model_dump(exclude_none=True) | hand.settlement.to_json()
    return fields | {"overruled": True} if hand.record.is_overruled else fields


def _generate_csv_rows(night: Night) -> Iterator[dict[str, object]]:
    """Yield one row per person and hand or adjustment, so that summing `points` by `name` gives the balances."""
    hands, bank_events = night.get_hands(), format_bank_events(night)
    date = night.start_time and night.start_time.date()
    for hand in hands:
        if not (record := hand.record):
            continue
        common: dict[str, object] = {"hand": hand.number, "game": hand.game, "date": date}
        common |= {"corrected": "yes" * hand.is_corrected, "overruled": "yes" * record.is_overruled}
        common |= {"note": escape_cell(record.note)}
        if isinstance(record, ToppanRecord):
            common |= {"bank": record.bank, "dora_indicator": record.dora_indicator}
        for player, payment in zip(record.players, hand.settlement.payments, strict=True):
            stakes = {"ante": player.ante, "bet": player.bet, "points": payment.points}
            person = {"name": escape_cell(player.name), "role": "player", "pieces": player.hand}
            yield common | person | stakes | {"reason": payment.format_reason()}
        person = {"name": escape_cell(hand.dealer), "role": "dealer", "pieces": record.dealer}
        events_text = escape_cell("; ".join(bank_events[hand.number - 1]))
        yield common | person | {"points": hand.points_by_name[hand.dealer], "bank_events": events_text}
    for item in night.table.adjustments:
        common = {"game": item.game, "date": date, "role": item.kind, "overruled": "yes"}
        common |= {"reason": escape_cell(format_adjustment(item)), "note": escape_cell(item.note)}
        yield from (common | {"name": escape_cell(name), "points": item.points.get(name, 0)} for name in item.chips)
    for name, points in sum_lost_points(night.table, hands).items():
        yield {"name": escape_cell(name), "points": points, "reason": "hands lost from a damaged file", "date": date}


def escape_cell(text: str) -> str:
    """Prefix `text` if a spreadsheet would interpret it as a formula, a number or a date."""
    return f"'{text}" if re.match(r"[=+@-]|\d[\d\s.,/:%e-]*$", normalize_name(text).lstrip()) else text
