"""What a phone shows, as JSON values in the active language. It is derived from public state only."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import Any

from assistant.night.debts import Debt, Ledger, compute_ledgers
from assistant.night.ledger import get_hand_transfers
from assistant.night.table import PlayedHand
from assistant.night.transfers import Transfer
from assistant.presentation.controls import Controls
from assistant.presentation.counter import format_counter_warning, tally_values
from assistant.presentation.entry_formatting import format_entry, format_entry_source, get_current_game_entries
from assistant.presentation.i18n import format_amount, format_game_name, format_piece, format_signed, get_language, tr
from assistant.presentation.phone_session import PhoneControls
from assistant.presentation.prompt import Action
from assistant.presentation.seats import SeatView, create_seat_views
from assistant.presentation.session import Session
from assistant.presentation.settlement_view import create_settlement_rows, format_settlement_notes
from assistant.presentation.standings import format_carryover_note, format_ledger_title, rank_people
from assistant.presentation.table_prompts import format_retirement, format_shuffle_reason, format_shuffle_warning
from assistant.rules.cards import DECK
from assistant.rules.game import Game
from assistant.rules.kyutenhan.hand import KyutenhanHand
from assistant.rules.record import create_record
from assistant.rules.shoe import COPY_COUNTS
from assistant.rules.tiles import TILES_BY_NAME

type Json = dict[str, Any]
PRESET_MULTIPLES = (1, 2, 3, 5, 10)
LOG_ENTRY_COUNT = 6


class PhoneView:
    """Holds what all phones with one language share, until the session changes.

    A page is tabs of sections of rows, so that the phone needs no knowledge of the games.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._table = session, session.table
        table, self._prompt = session.table, Controls(session).prompt
        self._hand = table.hand or session.displayed_settled_hand
        self._payout = None if table.hand else table.last_hand
        if (hand := table.hand) and hand.result:
            number = table.hands_played + 1
            self._payout = PlayedHand(number, table.game, hand.dealer.name, create_record(hand), hand.result)
        self._seats = create_seat_views(table, self._hand, session.referee.proposed_bets)
        self._seat_rows = {seat.name: self._create_seat_row(seat) for seat in self._seats}

    def create_page(self, name: str | None) -> Json:
        """Return the page of the person `name`, or of a phone without a seat if it is None."""
        table = self._table
        own_seat = next((seat for seat in self._seats if seat.name == name), None)
        seats = sorted(self._seats, key=lambda seat: (seat.name != name, not seat.is_dealer))
        seat_rows = [self._seat_rows[seat.name] | {"isOwn": seat.name == name} for seat in seats]
        table_sections = [self._create_payout_section(name), {"rows": [*self._center_rows, *seat_rows]}, self._log]
        return self._shared_fields | {
            "name": name or "",
            "points": format_amount(own_seat.points) if own_seat else "",
            "tabs": [
                {"label": tr("Table"), "sections": table_sections},
                {"label": tr("Counter"), "sections": [self._counter]},
                {"label": tr("Ledger"), "sections": self._create_ledger_sections(name)},
            ],
            "isFinal": table.is_ended or bool(name and not own_seat),
        }

    @cached_property
    def _shared_fields(self) -> Json:
        table, alert = self._table, format_shuffle_warning(self._table)
        if table.shuffle_reason and not table.is_ended:
            title = tr("SHUFFLE after this hand") if table.hand else tr("SHUFFLE")
            alert = f"{title} — {format_shuffle_reason(table.shuffle_reason)}"
        number = table.hands_played + (not (self._session.displayed_settled_hand or table.is_ended))
        return {
            "language": get_language(),
            "title": f"{format_game_name(table.game)} · {tr('Hand {number}', number=number)}",
            "headline": self._prompt.headline,
            "alert": alert,
            "texts": {
                "otherLanguage": "English" if get_language() == "ja" else "日本語",
                "amount": tr("Points"),
                "offline": tr("Reconnecting… Check that this phone is on the laptop's Wi-Fi."),
                "revoked": tr("This link no longer works. Scan the QR code again."),
                "stopped": tr("The laptop has switched phones off."),
            },
        }

    def _describe_piece(self, name: str) -> Json:
        return _describe_face(name) | ({"image": f"back-{self._table.game.piece_type}"} if name == "?" else {})

    def _create_seat_row(self, seat: SeatView) -> Json:
        total = f"{seat.total}+?" if seat.is_partial and seat.total else seat.total
        return {
            "title": seat.name,
            "badge": tr("Dealer") if seat.is_dealer else "",
            "detail": " · ".join(filter(None, [format_amount(seat.points), seat.stake, seat.status])),
            "pieces": [
                self._describe_piece(piece) | {"isDora": index in seat.dora_indices}
                for index, piece in enumerate(seat.pieces)
            ],
            "value": total + f" ×{seat.multiplier}" * (seat.multiplier > 1),
            "tone": seat.tone,
            "isTurn": seat.name == self._prompt.turn,
            "isDimmed": seat.is_sitting_out,
        }

    @cached_property
    def _center_rows(self) -> list[Json]:
        table, hand = self._table, self._hand
        if isinstance(hand, KyutenhanHand) and not hand.has_dealer_ten:
            made, required = hand.challenge_count, hand.required_challenges
            return [{"detail": tr("{made} of {required} challenges made", made=made, required=required)}]
        if not (reign := table.reign):
            return [{"detail": format_retirement(table)}] if table.retired_dealer else []
        half, double = tr("half {points}", points=reign.base // 2), tr("double {points}", points=2 * reign.base)
        return [
            {
                "title": f"{tr('Bank')} {format_amount(reign.bank) if reign.is_bank_known else '?'}",
                "detail": f"{half} · {double}",
                "caption": tr("Indicator") if table.indicator else "",
                "pieces": [self._describe_piece(table.indicator)] if table.indicator else [],
            }
        ]

    @cached_property
    def _log(self) -> Json:
        entries = get_current_game_entries(self._session.recent_entries)[:LOG_ENTRY_COUNT]
        rows = [{"detail": format_entry(entry), "caption": format_entry_source(entry)} for entry in entries]
        return {"title": tr("Latest entries"), "rows": rows}

    @cached_property
    def _counter(self) -> Json:
        shoe = self._table.shoe
        pieces = DECK if shoe.game is Game.KYUTENHAN else tuple(TILES_BY_NAME.values())
        suits = list(dict.fromkeys(piece.suit for piece in pieces))
        totals = tr("{seen} seen · {left} left", seen=len(shoe.seen), left=shoe.remaining_count)
        rows = [{"detail": text} for text in (format_counter_warning(self._table), totals) if text]
        if shoe.game is Game.TOPPAN:
            rows.append({"title": tr("Red fives"), "value": f"{shoe.seen_red_count}/3"})
            rows.append({"title": tr("East"), "value": f"{shoe.seen_east_count}/4"})
        has_copies = shoe.game is Game.TOPPAN
        grid = [
            [
                self._describe_piece(piece.name)
                | {"isDimmed": not (count := shoe.count_unseen_copies(piece)), "count": str(count) * has_copies}
                for piece in suit_pieces
            ]
            for _, suit_pieces in groupby(sorted(pieces, key=lambda p: suits.index(p.suit)), lambda p: p.suit)
        ]
        tally = [{"label": value, "count": str(count)} for value, count in tally_values(shoe).items()]
        return {"title": tr("Not yet seen"), "grid": [tally, *grid], "rows": rows}

    @cached_property
    def _reason_rows(self) -> list[Json]:
        hand = self._payout or self._table.last_hand
        return [
            {"title": row.name, "detail": row.reason, "pieces": [*map(self._describe_piece, row.pieces)]}
            | _describe_net(row.points)
            for row in (create_settlement_rows(hand) if hand else ())
        ]

    def _create_payout_section(self, name: str | None) -> Json:
        if not (hand := self._payout):
            return {}
        reasons = {row["title"]: row["detail"] for row in self._reason_rows}
        rows = [
            row | {"detail": reasons.get(transfer.payee if transfer.payer == hand.dealer else transfer.payer, "")}
            for transfer in get_hand_transfers(hand)
            for row in _create_own_transfer_rows(transfer, name)
        ]
        if not rows and name in reasons:
            rows = [{"title": tr("No chips move"), "detail": reasons[name]}]
        rows += ({"detail": note} for note in format_settlement_notes(hand) if rows)
        return {"title": tr("Hand {number}: pay", number=hand.number), "rows": rows}

    @cached_property
    def _ledgers(self) -> list[tuple[Ledger, list[Debt]]]:
        return [(ledger, ledger.debts) for ledger in compute_ledgers(self._table)]

    def _create_ledger_sections(self, name: str | None) -> list[Json]:
        debt_sections, standing_sections = [], []
        for ledger, debts in self._ledgers:
            title = format_ledger_title(ledger)
            rows = [
                row | ({"detail": f"✓ {tr('paid')}", "tone": "plain"} if debt.is_paid else {})
                for debt in debts
                for row in _create_own_transfer_rows(Transfer(*debt[:3]), name)
            ]
            rows = rows or ([{"detail": tr("{name} is even", name=name)}] if name else [])
            rows = [{"detail": format_carryover_note()}] if self._session.is_carried_over else rows
            debt_sections.append({"title": f"{tr('Who pays whom')} · {title}", "rows": rows})
            rows = [
                {"title": f"{rank}. {person}", "isOwn": person == name} | _describe_net(points)
                for rank, person, points in rank_people(ledger)
            ]
            standing_sections.append({"title": f"{tr('Standings')} · {title}", "rows": rows})
        hand = self._payout or self._table.last_hand
        reasons = {"title": tr("Hand {number}: reasons", number=hand.number), "rows": self._reason_rows} if hand else {}
        return [*debt_sections, *standing_sections, reasons]


def describe_controls(controls: PhoneControls) -> Json:
    """Buttons are indexed across `actions`, `keypad` and `tools`, in that order."""

    def describe_actions(actions: Iterable[Action]) -> list[Json]:
        return [
            {"label": action.label, "isPrimary": action.is_primary, "isEnabled": action.is_enabled}
            | ({"piece": _describe_face(action.piece)} if action.piece else {})
            for action in actions
        ]

    description: Json = {"headline": controls.headline, "detail": controls.detail}
    description |= {group: describe_actions(getattr(controls, group)) for group in ("actions", "keypad", "tools")}
    if controls.amount:
        field = controls.amount.field
        presets = (max(field.minimum, field.origin + field.step * multiple) for multiple in PRESET_MULTIPLES)
        description["amount"] = {
            "label": controls.amount.label,
            "presets": sorted({min(points, field.maximum or points) for points in presets}),
            **{key: getattr(field, key) for key in ("value", "minimum", "maximum", "step")},
        }
    return description


def _describe_face(name: str) -> Json:
    """A piece that was entered without its suit has no image."""
    return {"image": name if any(name in COPY_COUNTS[game] for game in Game) else "", "label": format_piece(name)}


def _describe_net(points: int) -> Json:
    return {"value": format_signed(points), "tone": "positive" if points > 0 else "negative" if points else "plain"}


def _create_own_transfer_rows(transfer: Transfer, name: str | None) -> list[Json]:
    """Return one row if `name` is a party to `transfer`, and otherwise none."""
    payer, payee, points = transfer
    if name == payer:
        return [{"title": tr("You pay {name}", name=payee), "value": format_amount(points), "tone": "negative"}]
    row = {"title": tr("{name} pays you", name=payer), "value": format_amount(points), "tone": "positive"}
    return [row] if name == payee else []
