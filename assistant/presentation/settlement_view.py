"""The view model of a settled hand: one row per person."""

from typing import NamedTuple

from assistant.night.table import PlayedHand
from assistant.presentation.i18n import format_piece, format_signed, tr, translate
from assistant.rules.notation import parse_pieces
from assistant.rules.record import ToppanRecord


class SettlementRow(NamedTuple):
    name: str
    pieces: list[str]
    points: int
    reason: str

    @property
    def accessible_text(self) -> str:
        return ", ".join([self.name, *map(format_piece, self.pieces), format_signed(self.points), self.reason])


def create_settlement_rows(hand: PlayedHand) -> list[SettlementRow]:
    """Return the rows with the dealer's first, or none for a void hand."""
    if not hand.record:
        return []
    pieces_by_name = {hand.dealer: hand.record.dealer} | {player.name: player.hand for player in hand.record.players}
    reasons = {payment.name: payment.format_reason(translate) for payment in hand.settlement.payments}
    return [
        SettlementRow(
            name,
            [piece.name for piece in parse_pieces(hand.game, text)],
            hand.points_by_name[name],
            reasons.get(name, tr("Dealer")),
        )
        for name, text in pieces_by_name.items()
    ]


def format_settlement_notes(hand: PlayedHand) -> list[str]:
    """Return the ratio of each cap, and the host's note on an overruled hand."""
    record = hand.record
    notes = hand.settlement.format_cap_reasons(record.bank, translate) if isinstance(record, ToppanRecord) else []
    return [*notes, record.note] if record and record.note else notes
