"""A night as one self-contained HTML page, and the parts that a season's page shares."""

from collections.abc import Callable, Iterable
from html import escape

from assistant.night.carryover import is_carried_over
from assistant.night.debts import Ledger, compute_ledgers
from assistant.night.ledger import compute_balance_history, find_lost_hands
from assistant.night.night import Night
from assistant.night.notes import (
    format_adjustment,
    format_bank_events,
    format_carryover_note,
    format_game_name,
    format_ledger_title,
)
from assistant.night.table import PlayedHand
from assistant.rules.game import Game
from assistant.rules.notation import format_face, parse_pieces
from assistant.rules.record import ToppanRecord

_STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; margin-bottom: 1.5rem; }
th, td { padding: .2rem .8rem; border-bottom: 1px solid #8885; text-align: left; overflow-wrap: anywhere; }
.points { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.hands { width: 100%; }
.hands td:nth-child(2), .hands td:nth-child(3) { white-space: nowrap; }
.standings :is(th, td):not(:first-child) { text-align: right; overflow-wrap: normal; }
.hands th[colspan] { background: #8882; }
svg { width: 100%; font-size: 14px; fill: currentColor; }
"""
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b08900", "#56b4e9")
_DASHES = ("none", "8 4", "2 4")
_WIDTH, _HEIGHT, _LEFT_MARGIN, _RIGHT_MARGIN, _MARGIN, _LINE_HEIGHT = 960, 360, 90, 170, 16, 17
_MAX_LABEL_LENGTH = 11


def render_html_page(night: Night, translate: Callable[[str], str]) -> str:
    table, hands, start_time = night.table, night.get_hands(), night.start_time
    parts = [f"<p><b>{format_carryover_note(translate)}</b></p>"] * is_carried_over(start_time)
    for ledger in compute_ledgers(table):
        parts += [
            f"<h2>{format_ledger_title(ledger, translate)}</h2><h3>{translate('Who pays whom')}</h3>",
            render_debts(ledger, translate),
            f"<h3>{translate('Balances')}</h3>",
            render_table(render_row(name, points, is_signed=True) for name, points in ledger.balances.items()),
            render_chart(compute_balance_history(table, hands, ledger), translate("Balances")) if hands else "",
        ]
    notes = format_bank_events(night, translate)
    for adjustment in table.adjustments:
        notes[adjustment.after_hand].append(f"{translate('By the host')}: {format_adjustment(adjustment, translate)}")
    parts.append(f"<h2>{translate('Hands')}</h2>")
    if lost_numbers := ", ".join(map(str, find_lost_hands(table, hands))):
        lost_note = translate("Missing hands: {numbers}. The balances include their payments.")
        parts.append(f"<p>{lost_note.format(numbers=lost_numbers)}</p>")
    hands_by_number, rows = {hand.number: hand for hand in hands}, []
    for number in range(table.hands_played + 1):
        rows += [_render_hand(hands_by_number[number], translate)] if number in hands_by_number else []
        rows += [_render_note(" · ".join(notes[number]))] if notes[number] else []
    title = (table.title or translate("The night's results")) + (f" · {start_time.date()}" if start_time else "")
    return render_document(title, [*parts, render_table(rows, "hands")])


def render_document(title: str, parts: Iterable[str]) -> str:
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{escape(title)}</title><style>{_STYLE}</style></head><body>
<h1>{escape(title)}</h1>
{"\n".join(parts)}
</body></html>
"""


def render_debts(ledger: Ledger, translate: Callable[[str], str]) -> str:
    rows = [
        render_row(payer, "→", payee, points, translate("paid") if is_paid else "")
        for payer, payee, points, is_paid in ledger.debts
    ]
    return render_table(rows) if rows else f"<p>{translate('Everyone is even.')}</p>"


def render_table(rows: Iterable[str], css_class: str = "") -> str:
    return f'<table class="{css_class}">{"".join(rows)}</table>'


def render_headings(headings: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<th>{escape(heading)}</th>' for heading in headings)}</tr>\n"


def render_row(*cells: str | int, is_signed: bool = False) -> str:
    def render_cell(value: str | int) -> str:
        if isinstance(value, str):
            return f"<td>{escape(value)}</td>"
        return f'<td class="points">{value:{"+," if is_signed and value else ","}}</td>'

    return f"<tr>{''.join(map(render_cell, cells))}</tr>\n"


def _render_note(text: str) -> str:
    return f'<tr><td colspan="5"><i>{escape(text)}</i></td></tr>\n'


def _render_hand(hand: PlayedHand, translate: Callable[[str], str]) -> str:
    record, rows = hand.record, []
    heading_parts = [translate("Hand {number}").format(number=hand.number), format_game_name(hand.game, translate)]
    if isinstance(record, ToppanRecord):
        indicator = _format_faces(hand.game, record.dora_indicator)
        heading_parts.append(
            translate("bank {bank}, dora indicator {tile}").format(bank=f"{record.bank:,}", tile=indicator)
        )
    if hand.is_corrected or not record:
        heading_parts.append(translate("corrected") if record else translate("Void hand"))
    if record:
        heading_parts += [translate("overruled")] * record.is_overruled
        dealer_faces, dealer_points = _format_faces(hand.game, record.dealer), hand.points_by_name[hand.dealer]
        rows.append(render_row(hand.dealer, dealer_faces, "", dealer_points, translate("Dealer"), is_signed=True))
        for player, payment in zip(record.players, hand.settlement.payments, strict=True):
            stake = translate("Ante {points}") if player.bet is None else translate("Ante {ante} + bet {bet}")
            ante, bet = (f"{value:,}" if isinstance(value, int) else value for value in (player.ante, player.bet))
            cells = (player.name, _format_faces(hand.game, player.hand), stake.format(points=ante, ante=ante, bet=bet))
            rows.append(render_row(*cells, payment.points, payment.format_reason(translate), is_signed=True))
        if isinstance(record, ToppanRecord):
            rows += map(_render_note, hand.settlement.format_cap_reasons(record.bank, translate))
        rows += [_render_note(record.note)] if record.note else []
    return f'<tr><th colspan="5">{" · ".join(heading_parts)}</th></tr>\n{"".join(rows)}'


def _format_faces(game: Game, text: str) -> str:
    return " ".join(map(format_face, parse_pieces(game, text)))


def render_chart(history: dict[str, list[int]], title: str) -> str:
    height = max(_HEIGHT, _LINE_HEIGHT * (len(history) + 2))
    minimum, maximum = min(min(series) for series in history.values()), max(max(series) for series in history.values())

    def get_y(points: int) -> float:
        return round(_MARGIN + (maximum - points) / max(1, maximum - minimum) * (height - 2 * _MARGIN), 1)

    parts = [
        f'<path d="M{_LEFT_MARGIN} {get_y(tick)}H{_WIDTH - _RIGHT_MARGIN}" stroke="#8886"/>'
        f'<text x="{_LEFT_MARGIN - 8}" y="{get_y(tick) + 5}" text-anchor="end">{tick:,}</text>'
        for tick in sorted({minimum, 0, maximum})
    ]
    hand_count = len(next(iter(history.values()))) - 1
    step = (_WIDTH - _LEFT_MARGIN - _RIGHT_MARGIN) / hand_count
    parts += [
        f'<text x="{_LEFT_MARGIN + number * step:.1f}" y="{height + 6}" text-anchor="middle">{number:,}</text>'
        for number in sorted({hand_count * quarter // 4 for quarter in range(5)})
    ]
    label_y = 0.0
    for index, (name, series) in enumerate(sorted(history.items(), key=lambda item: -item[1][-1])):
        points = " ".join(
            f"{_LEFT_MARGIN + number * step:.1f},{get_y(balance)}" for number, balance in enumerate(series)
        )
        color, dashes = _COLORS[index % len(_COLORS)], _DASHES[index // len(_COLORS) % len(_DASHES)]
        # Each label is at the end of its line, shifted to avoid the other labels.
        label_y = min(
            max(label_y + _LINE_HEIGHT, get_y(series[-1]) + 5), height - _LINE_HEIGHT * (len(history) - index - 1) - 4
        )
        label = name if len(name) <= _MAX_LABEL_LENGTH else f"{name[: _MAX_LABEL_LENGTH - 1]}…"
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2" stroke-dasharray="{dashes}"/>'
            f'<text x="{_WIDTH - _RIGHT_MARGIN + 8}" y="{label_y}" fill="{color}">{escape(label)}</text>'
        )
    return f'<svg viewBox="0 0 {_WIDTH} {height + _MARGIN}" role="img" aria-label="{title}">{"".join(parts)}</svg>'
