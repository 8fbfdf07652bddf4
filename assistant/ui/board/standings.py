"""The end of the night: each ledger's standings, beside who pays whom."""

from PySide6.QtCore import QRectF

from assistant.night.debts import Ledger, compute_ledgers
from assistant.night.table import Table
from assistant.presentation.i18n import format_amount, format_signed, tr
from assistant.presentation.standings import format_ledger_title, rank_people
from assistant.ui.board.painter import CENTER, RIGHT, Painter
from assistant.ui.theme import get_theme

HEADER_HEIGHT, GAP = 48, 12


def paint_standings(painter: Painter, box: QRectF, table: Table) -> None:
    ledgers = compute_ledgers(table)
    width = (box.width() + GAP) / len(ledgers) - GAP
    for index, ledger in enumerate(ledgers):
        panel = QRectF(box.x() + index * (width + GAP), box.y(), width, box.height())
        painter.draw_panel(panel, get_theme().panel, 18)
        margin = 40 / len(ledgers) ** 1.3
        panel.adjust(margin, 10, -margin, -14)
        ranking_box = panel.adjusted(0, 0, -panel.width() * 0.53 - margin / 2, 0)
        max_row_height = 76 / len(ledgers) ** 0.4
        _paint_ranking(painter, ranking_box, ledger, max_row_height)
        _paint_debts(painter, panel.adjusted(ranking_box.width() + margin, 0, 0, 0), ledger, max_row_height)


def _paint_rows(painter: Painter, box: QRectF, title: str, row_count: int, max_row_height: float) -> list[QRectF]:
    """Paint `title` and the rows' backgrounds, and return the rows' content boxes."""
    painter.draw_text(QRectF(box.x(), box.y(), box.width(), HEADER_HEIGHT), title, 26, get_theme().accent, is_bold=True)
    height = min(max_row_height, (box.height() - HEADER_HEIGHT) / max(1, row_count))
    rows = [QRectF(box.x(), box.y() + HEADER_HEIGHT + i * height, box.width(), height * 0.92) for i in range(row_count)]
    for row in rows:
        painter.draw_panel(row, get_theme().raised_panel, 10)
    return [row.adjusted(10, 0, -12, 0) for row in rows]


def _paint_ranking(painter: Painter, box: QRectF, ledger: Ledger, max_row_height: float) -> None:
    theme, people = get_theme(), rank_people(ledger)
    rows = _paint_rows(painter, box, format_ledger_title(ledger), len(people), max_row_height)
    for row, (rank, name, points) in zip(rows, people, strict=True):
        size = row.height() * 0.5
        rank_color = theme.accent if rank == 1 and points else theme.secondary_text
        painter.draw_number(QRectF(row.x(), row.y(), size * 1.2, row.height()), str(rank), size, rank_color, CENTER)
        color = theme.positive if points > 0 else theme.negative if points else theme.secondary_text
        width = painter.draw_number(row.adjusted(row.width() / 2, 0, 0, 0), format_signed(points), size, color, RIGHT)
        painter.draw_text(row.adjusted(size * 1.6, 0, -width - 8, 0), name, size, is_bold=True)


def _paint_debts(painter: Painter, box: QRectF, ledger: Ledger, max_row_height: float) -> None:
    debts = ledger.debts
    rows = _paint_rows(
        painter, box, tr("Who pays whom") if debts else tr("Everyone is even."), len(debts), max_row_height
    )
    for row, (payer, payee, points, is_paid) in zip(rows, debts, strict=True):
        size, color = row.height() * 0.46, get_theme().secondary_text if is_paid else None
        amount = "✓ " * is_paid + format_amount(points)
        row.setRight(
            row.right() - painter.draw_number(row.adjusted(row.width() * 0.6, 0, 0, 0), amount, size, color, RIGHT) - 8
        )
        width = painter.draw_text(row.adjusted(0, 0, -row.width() / 2 - size * 0.7, 0), payer, size, color)
        painter.draw_text(row.adjusted(width, 0, 0, 0), f" → {payee}", size, color)
