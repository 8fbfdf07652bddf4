"""The counter: the pieces seen since the shuffle, and those that remain."""

from PySide6.QtCore import QRectF

from assistant.night.table import Table
from assistant.presentation.counter import format_counter_warning, tally_values
from assistant.presentation.i18n import tr
from assistant.rules.cards import DECK
from assistant.rules.game import Game
from assistant.rules.piece import Piece
from assistant.rules.shoe import COPY_COUNTS, Shoe
from assistant.rules.tiles import EAST, RED_FIVES, TILES_BY_NAME
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, RIGHT, Painter
from assistant.ui.theme import get_theme


def _group_by_suit(game: Game) -> list[list[Piece]]:
    pieces = DECK if game is Game.KYUTENHAN else tuple(TILES_BY_NAME.values())
    return [[piece for piece in pieces if piece.suit == suit] for suit in dict.fromkeys(p.suit for p in pieces)]


def paint_shuffle_triggers(painter: Painter, box: QRectF, shoe: Shoe) -> None:
    """Paint the counts of red fives and Easts. Seeing all of either forces a shuffle."""
    theme, height = get_theme(), box.height()
    easts = COPY_COUNTS[Game.TOPPAN][EAST.name]
    counts = (
        (RED_FIVES[1], tr("Red fives"), shoe.seen_red_count, len(RED_FIVES)),
        (EAST, tr("East"), shoe.seen_east_count, easts),
    )
    for index, (tile, label, seen_count, copy_count) in enumerate(counts):
        x = box.x() + index * box.width() / 2
        painter.draw_piece(QRectF(x, box.y(), height * 0.75, height), Game.TOPPAN, tile.name)
        text_box = QRectF(x + height * 0.9, box.y(), box.width() / 2 - height * 0.9, height * 0.36)
        painter.draw_text(text_box, label, height * 0.28, theme.secondary_text)
        text_box = QRectF(text_box.x(), text_box.bottom(), text_box.width(), height * 0.64)
        painter.draw_number(
            text_box,
            f"{seen_count}/{copy_count}",
            height * 0.6,
            theme.negative if seen_count >= copy_count - 1 else theme.text,
        )


def paint_counter(painter: Painter, box: QRectF, table: Table, size: float = 16) -> tuple[float, dict[str, QRectF]]:
    """Return the bottom y and each piece's box. A piece with no unseen copy is dimmed."""
    shoe, warning = table.shoe, format_counter_warning(table)
    theme, game, rows = get_theme(), shoe.game, _group_by_suit(shoe.game)
    header = QRectF(box.x(), box.y(), box.width(), size * 1.7)
    painter.draw_text(header, tr("Not yet seen"), size, theme.secondary_text, is_bold=True)
    painter.draw_text(
        header,
        tr("{seen} seen · {left} left", seen=len(shoe.seen), left=shoe.remaining_count),
        size,
        theme.secondary_text,
        RIGHT,
    )
    _paint_tally(painter, QRectF(box.x(), header.bottom(), box.width(), size * 2.6), shoe, size)
    header.setBottom(header.bottom() + size * 2.6)
    if warning:
        painter.draw_text(QRectF(box.x(), header.bottom(), box.width(), size * 1.5), warning, size * 0.9, theme.accent)
        header.setBottom(header.bottom() + size * 1.5)
    dot_row_ratio = 0.3 if game is Game.TOPPAN else 0.04
    row_height = (box.height() - header.height()) / len(rows)
    cell_pitch = min(box.width() / len(rows[0]), row_height / (0.92 / ASPECT_RATIOS[game] + dot_row_ratio + 0.08))
    width = cell_pitch * 0.92
    height, y, boxes = width / ASPECT_RATIOS[game], header.bottom() + 4, {}
    for row in rows:
        for column, piece in enumerate(row):
            x = box.center().x() + (column - len(rows[0]) / 2) * cell_pitch
            cell = boxes[piece.name] = QRectF(x, y, width, height)
            unseen_count, copy_count = shoe.count_unseen_copies(piece), COPY_COUNTS[game][piece.name]
            painter.setOpacity(1 if unseen_count else 0.13)
            painter.draw_piece(cell, game, piece.name)
            painter.setOpacity(1)
            if game is Game.TOPPAN:
                _paint_copy_dots(
                    painter,
                    QRectF(x, cell.bottom() + cell_pitch * 0.06, width, cell_pitch * 0.17),
                    unseen_count,
                    copy_count,
                )
            elif not unseen_count:
                painter.draw_text(cell, "×", height * 0.6, theme.secondary_text, CENTER)
        y += height + cell_pitch * (dot_row_ratio + 0.08)
    return y, boxes


def _paint_tally(painter: Painter, box: QRectF, shoe: Shoe, size: float) -> None:
    theme, tally = get_theme(), tally_values(shoe)
    width = box.width() / len(tally)
    for index, (value, count) in enumerate(tally.items()):
        cell = QRectF(box.x() + index * width, box.y(), width - 2, box.height() - 2)
        painter.draw_panel(cell, theme.raised_panel, 5)
        painter.draw_text(cell.adjusted(0, 0, 0, -size * 1.3), value, size * 0.8, theme.secondary_text, CENTER)
        painter.draw_number(cell.adjusted(0, size, 0, 0), str(count), size, None if count else theme.border, CENTER)


def _paint_copy_dots(painter: Painter, box: QRectF, unseen_count: int, copy_count: int) -> None:
    step = box.width() / 4
    for copy_index in range(copy_count):
        x = box.center().x() + (copy_index - copy_count / 2) * step + (step - box.height()) / 2
        dot = QRectF(x, box.y(), box.height(), box.height())
        painter.draw_panel(
            dot, get_theme().text if copy_index < unseen_count else None, box.height() / 2, get_theme().border
        )
