"""One seat: the name, the pieces, the stake and the total."""

from PySide6.QtCore import QRectF

from assistant.night.ledger import convert_to_stack
from assistant.presentation.i18n import format_amount, format_signed, tr
from assistant.presentation.seats import SeatView
from assistant.rules.game import Game
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, RIGHT, Painter, measure_text_width
from assistant.ui.theme import get_theme


def paint_seat(
    painter: Painter, box: QRectF, game: Game, seat: SeatView, *, is_turn: bool, is_target: bool, key: str = ""
) -> list[QRectF]:
    """Return the pieces' boxes, for hit testing. `key` is the letter that clicks this seat, if any."""
    theme = get_theme()
    scale = min(1.3, box.height() / 200, box.width() / 235)
    border_color = theme.accent if is_turn else theme.text if is_target else theme.table_border
    painter.draw_panel(box, theme.seat, 14, border_color, 4 if is_turn or is_target else 1)
    header = QRectF(box.x(), box.y(), box.width(), 42 * scale)
    if is_turn:
        painter.draw_panel(header, theme.accent, 14)
        painter.draw_panel(header.adjusted(0, 20 * scale, 0, 0), theme.accent, 0)
    painter.setOpacity(0.6 if seat.is_sitting_out else 1)
    _paint_header(
        painter,
        header.adjusted(12 * scale, 0, -12 * scale, 0),
        scale,
        seat,
        is_turn=is_turn,
        is_target=is_target and not is_turn,
        key=key,
    )
    footer = QRectF(box.x() + 12 * scale, box.bottom() - 62 * scale, box.width() - 24 * scale, 56 * scale)
    body = QRectF(footer.x(), header.bottom() + 7 * scale, footer.width(), footer.top() - header.bottom() - 11 * scale)
    boxes = _paint_pieces(painter, body, scale, game, seat)
    if not seat.pieces:
        _paint_stack(painter, body, scale, game, seat)
    _paint_footer(painter, footer, scale, seat)
    painter.setOpacity(1)
    return boxes


def _paint_header(
    painter: Painter, box: QRectF, scale: float, seat: SeatView, *, is_turn: bool, is_target: bool, key: str
) -> None:
    theme = get_theme()
    text_color, secondary_color = (theme.on_accent, theme.on_accent) if is_turn else (theme.text, theme.secondary_text)
    y = box.center().y() - 11 * scale
    if seat.is_dealer:
        used_width = painter.draw_badge(
            box.x(), y, tr("Dealer"), 14 * scale, text_color, theme.accent if is_turn else theme.seat
        )
    elif key:
        used_width = painter.draw_badge(box.x(), y - 5 * scale, key, 20 * scale, theme.accent, theme.on_accent)
    else:
        used_width = painter.draw_text(
            box,
            f"▶{seat.seat}" if is_target else str(seat.seat),
            16 * scale,
            text_color if is_target else secondary_color,
        )
    box = box.adjusted(used_width + 8 * scale, 0, 0, 0)
    if seat.pieces:
        available_box = box.adjusted(box.width() * 0.55, 0, 0, 0)
        box.setRight(
            box.right()
            - painter.draw_text(
                available_box, format_amount(seat.points), 17 * scale, secondary_color, RIGHT, min_scale=0
            )
            - 6
        )
    painter.draw_text(box, seat.name, 25 * scale, text_color, is_bold=True)


def _paint_pieces(painter: Painter, box: QRectF, scale: float, game: Game, seat: SeatView) -> list[QRectF]:
    """Shrink the pieces so that they do not overlap, and use two rows if that makes them larger."""
    count, gap = len(seat.pieces), 4 * scale
    if not count:
        return []

    def get_piece_height(row_count: int) -> float:
        column_count = -(-count // row_count)
        return min(
            (box.height() - gap * (row_count - 1)) / row_count,
            (box.width() - gap * (column_count - 1)) / column_count / ASPECT_RATIOS[game],
        )

    row_count = max((1, 2), key=get_piece_height)
    height, column_count = get_piece_height(row_count), -(-count // row_count)
    width, top = height * ASPECT_RATIOS[game], box.center().y() - (row_count * (height + gap) - gap) / 2
    boxes = []
    for index, name in enumerate(seat.pieces):
        row, column = divmod(index, column_count)
        piece_box = QRectF(box.x() + column * (width + gap), top + row * (height + gap), width, height)
        painter.draw_piece(piece_box, game, name)
        if index in seat.dora_indices:
            painter.draw_panel(piece_box, None, 4, get_theme().accent, 3)
            size = max(9, height / 7)
            painter.draw_badge(
                piece_box.x(),
                piece_box.bottom() - size * 1.45,
                tr("dora"),
                size,
                get_theme().accent,
                get_theme().on_accent,
                width,
            )
        boxes.append(piece_box)
    return boxes


def _paint_stack(painter: Painter, box: QRectF, scale: float, game: Game, seat: SeatView) -> None:
    theme = get_theme()
    if seat.points < 0:
        painter.draw_number(box, tr("Debt {points}", points=-seat.points), 34 * scale, theme.negative)
    elif game is Game.KYUTENHAN and seat.points < 10_000:
        painter.draw_number(box.adjusted(0, 0, 0, -28 * scale), format_amount(seat.points), 44 * scale)
        painter.draw_chips(box.x(), box.bottom() - 26 * scale, 24 * scale, convert_to_stack(seat.points))
    else:
        painter.draw_number(box, format_amount(seat.points), 44 * scale)


def _paint_footer(painter: Painter, box: QRectF, scale: float, seat: SeatView) -> None:
    theme = get_theme()
    color = {"plain": theme.text, "positive": theme.positive, "negative": theme.negative}[seat.tone]
    right = box.right()
    if seat.total and seat.is_partial:
        right -= (
            painter.draw_text(
                box.adjusted(0, 14 * scale, 0, 0), "+?", 22 * scale, theme.secondary_text, RIGHT, is_bold=True
            )
            + 2
        )
    right -= (
        painter.draw_number(
            QRectF(box.x(), box.y(), right - box.x(), box.height()), seat.total, 50 * scale, color, RIGHT
        )
        + 8
    )
    upper = QRectF(box.x(), box.y(), right - box.x(), 24 * scale)
    lower = QRectF(box.x(), upper.bottom() + 2 * scale, upper.width(), 29 * scale)
    if seat.multiplier > 1:
        used_width = painter.draw_badge(
            upper.x(), upper.y(), f"×{seat.multiplier:,}", 15 * scale, theme.accent, theme.on_accent
        )
        upper.setLeft(upper.x() + used_width + 5)
    painter.draw_text(
        upper, seat.status, 18 * scale, theme.secondary_text if seat.tone == "plain" else color, is_bold=True
    )
    if seat.net is None:
        _paint_stake(painter, lower, scale, seat)
    elif seat.net:
        text = format_signed(seat.net)
        lower.setWidth(min(lower.width(), measure_text_width(text, 24 * scale, True) + 18 * scale))
        painter.draw_panel(lower, theme.positive if seat.net > 0 else theme.negative, 8 * scale)
        painter.draw_number(lower.adjusted(3, 0, -3, 0), text, 24 * scale, theme.seat, CENTER)
    else:
        painter.draw_number(lower, format_signed(0), 22 * scale, theme.secondary_text)


def _paint_stake(painter: Painter, box: QRectF, scale: float, seat: SeatView) -> None:
    """On a narrow seat, a chip icon distinguishes the short stake from the pieces' total."""
    if seat.short_stake and measure_text_width(seat.stake, 18 * scale) > box.width():
        painter.draw_chip(QRectF(box.x(), box.center().y() - 9 * scale, 18 * scale, 18 * scale), is_red=True)
        painter.draw_text(box.adjusted(23 * scale, 0, 0, 0), seat.short_stake, 22 * scale, min_scale=0)
    else:
        painter.draw_text(box, seat.stake, 22 * scale, min_scale=0)
