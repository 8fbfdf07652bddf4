"""The transfers of a settlement, and their reasons."""

from PySide6.QtCore import QRectF

from assistant.night.ledger import convert_to_chips, get_hand_transfers
from assistant.night.table import PlayedHand
from assistant.night.transfers import Transfer
from assistant.presentation.i18n import format_amount, format_signed, tr
from assistant.presentation.settlement_view import create_settlement_rows, format_settlement_notes
from assistant.rules.game import Game
from assistant.rules.record import ToppanRecord
from assistant.ui.board.painter import ASPECT_RATIOS, RIGHT, Painter, measure_text_width
from assistant.ui.theme import get_theme

MAX_POINTS_AS_CHIPS = 500


def paint_payout(painter: Painter, box: QRectF, hand: PlayedHand) -> float:
    """Return the bottom y of the painted area."""
    theme, transfers, is_kyutenhan = get_theme(), get_hand_transfers(hand), hand.game is Game.KYUTENHAN
    header = QRectF(box.x(), box.y(), box.width(), 34)
    painter.draw_text(header, tr("Hand {number}: pay", number=hand.number), 22, theme.accent, is_bold=True)
    if not transfers:
        painter.draw_text(header.translated(0, 38), tr("No chips move"), 24)
        return header.bottom() + 44
    is_too_wide = any(
        measure_text_width(f"{payer} → {payee}  {format_amount(points)}", 23, True) > box.width() - 24
        for payer, payee, points in transfers
    )
    row_height = min(72 if is_kyutenhan or is_too_wide else 48, (box.height() - 34) / len(transfers))
    for index, transfer in enumerate(transfers):
        row = QRectF(box.x(), header.bottom() + 4 + index * row_height, box.width(), row_height - 4)
        painter.draw_panel(row, theme.raised_panel, 10)
        _paint_transfer(
            painter,
            row.adjusted(10, 1, -10, -1),
            transfer,
            show_chips=is_kyutenhan,
            has_two_lines=(is_kyutenhan or is_too_wide) and row_height > 40,
        )
    return header.bottom() + 4 + len(transfers) * row_height


def _paint_transfer(
    painter: Painter, row: QRectF, transfer: Transfer, *, show_chips: bool, has_two_lines: bool
) -> None:
    payer, payee, points = transfer
    show_chips = show_chips and has_two_lines and points < MAX_POINTS_AS_CHIPS
    upper = QRectF(row.x(), row.y(), row.width(), row.height() * (0.48 if has_two_lines else 1))
    lower = QRectF(row.x(), upper.bottom(), row.width(), row.height() * 0.5) if has_two_lines else upper
    available_box = lower.adjusted(lower.width() * (0.6 if show_chips else 0 if has_two_lines else 0.5), 0, 0, 0)
    used_width = painter.draw_number(
        available_box, format_amount(points), min(32 if has_two_lines else 27, lower.height()), align=RIGHT
    )
    if not has_two_lines:
        upper.setRight(upper.right() - used_width - 8)
    size = min(23, upper.height() * 0.85)
    payee_width = min(upper.width() / 2 - size * 0.7, measure_text_width(payee, size, True)) + size * 1.4
    upper.setLeft(upper.x() + painter.draw_text(upper.adjusted(0, 0, -payee_width, 0), payer, size, is_bold=True) + 5)
    upper.setLeft(upper.x() + painter.draw_text(upper, "→", size, get_theme().accent, is_bold=True) + 5)
    painter.draw_text(upper, payee, size, is_bold=True)
    if show_chips:
        chip_size = min(28, lower.height() * 0.9)
        painter.draw_chips(lower.x(), lower.center().y() - chip_size / 2, chip_size, convert_to_chips(points))


def paint_reasons(painter: Painter, box: QRectF, hand: PlayedHand) -> None:
    """Paint each person's shown pieces, net points and calculation."""
    theme, settlement_rows = get_theme(), create_settlement_rows(hand)
    header = QRectF(box.x(), box.y(), box.width(), 46)
    painter.draw_text(header, tr("Hand {number}: reasons", number=hand.number), 26, is_bold=True)
    if isinstance(hand.record, ToppanRecord):
        tile = QRectF(header.right() - 30, header.y(), 30, 40)
        painter.draw_piece(tile, hand.game, hand.record.dora_indicator)
        bank_text = tr("Bank {bank} · indicator", bank=hand.record.bank)
        painter.draw_text(header.adjusted(0, 0, -40, 0), bank_text, 19, theme.secondary_text, RIGHT)
    for note in reversed(format_settlement_notes(hand)):
        box = box.adjusted(0, 0, 0, -30)
        painter.draw_text(QRectF(box.x(), box.bottom(), box.width(), 30), note, 20, theme.accent)
    row_height = min(76, (box.height() - 50) / max(1, len(settlement_rows)))
    max_piece_count = max((len(settlement_row.pieces) for settlement_row in settlement_rows), default=1)
    height = min(row_height - 8, 200 / max_piece_count / ASPECT_RATIOS[hand.game] - 3)
    width = height * ASPECT_RATIOS[hand.game]
    for index, settlement_row in enumerate(settlement_rows):
        row = QRectF(box.x(), header.bottom() + 4 + index * row_height, box.width(), row_height)
        painter.draw_panel(QRectF(row.x(), row.y(), row.width(), 1), theme.border, 0)
        painter.draw_text(QRectF(row.x(), row.y(), 140, row_height), settlement_row.name, 23, is_bold=True)
        for column, piece in enumerate(settlement_row.pieces):
            piece_box = QRectF(row.x() + 148 + column * (width + 2), row.center().y() - height / 2, width, height)
            painter.draw_piece(piece_box, hand.game, piece)
        color = (
            theme.positive
            if settlement_row.points > 0
            else theme.negative
            if settlement_row.points
            else theme.secondary_text
        )
        painter.draw_number(
            QRectF(row.x() + 350, row.y(), 108, row_height), format_signed(settlement_row.points), 26, color, RIGHT
        )
        painter.draw_paragraph(row.adjusted(476, 0, 0, 0), settlement_row.reason, 21)
