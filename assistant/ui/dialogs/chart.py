"""The chart of each balance over a night or a season."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from assistant.presentation.i18n import format_signed
from assistant.ui.board.painter import CENTER, RIGHT, Painter
from assistant.ui.theme import get_dialog_zoom, get_theme

MAX_SAMPLE_COUNT = 400
_LINE_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)


class BalanceChart(QWidget):
    """Each line is labeled with a name, so that it is not identified by color alone."""

    def __init__(self, accessible_name: str, format_axis: Callable[[int], str]) -> None:
        super().__init__()
        self._format_axis = format_axis
        self.history: dict[str, list[int]] = {}
        self.setAccessibleName(accessible_name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def paintEvent(self, event: QPaintEvent) -> None:
        bounds = QRectF(0, 0, self.width() / get_dialog_zoom(), self.height() / get_dialog_zoom())
        with Painter(self, get_dialog_zoom()) as painter:
            painter.draw_panel(bounds, get_theme().panel, 10)
            if self.history:
                self._paint_series(painter, bounds.adjusted(84, 20, -120, -36))

    def _paint_series(self, painter: Painter, plot: QRectF) -> None:
        theme, series = get_theme(), sorted(self.history.items(), key=lambda item: -item[1][-1])
        minimum, maximum = min(min(balances) for _, balances in series), max(max(balances) for _, balances in series)
        hand_count = len(series[0][1]) - 1

        def get_point(hand_index: int, points: int) -> QPointF:
            y_fraction = (points - minimum) / (maximum - minimum) if maximum > minimum else 0.5
            return QPointF(
                plot.x() + plot.width() * hand_index / max(1, hand_count), plot.bottom() - plot.height() * y_fraction
            )

        for tick in {0} | {
            extreme for extreme in (minimum, maximum) if abs(get_point(0, extreme).y() - get_point(0, 0).y()) > 16
        }:
            y = get_point(0, tick).y()
            painter.draw_panel(QRectF(plot.x(), y, plot.width(), 1), theme.border if tick else theme.secondary_text, 0)
            painter.draw_text(
                QRectF(4, y - 10, plot.x() - 12, 20), format_signed(tick), 14, theme.secondary_text, RIGHT, min_scale=0
            )
        axis = QRectF(plot.x(), plot.bottom() + 8, plot.width(), 22)
        painter.draw_text(axis, self._format_axis(hand_count) if hand_count else "", 14, theme.secondary_text, CENTER)
        sample_indices = [*range(0, hand_count, hand_count // MAX_SAMPLE_COUNT + 1), hand_count]
        label_spacing, y = min(20, plot.height() / len(series)), -100.0
        is_dark = QColor(theme.panel).lightness() < 128
        for index, (name, balances) in enumerate(series):
            color = QColor.fromHsl((40 + 137 * index) % 360, 190, 170 if is_dark else 85)
            painter.setPen(QPen(color, 2.5, _LINE_STYLES[index // 5 % len(_LINE_STYLES)]))
            painter.drawPolyline(
                QPolygonF([get_point(hand_index, balances[hand_index]) for hand_index in sample_indices])
            )
            end = get_point(hand_count, balances[-1])
            y = min(max(end.y(), y + label_spacing), plot.bottom() - label_spacing * (len(series) - 1 - index))
            painter.setPen(QPen(color, 1))
            painter.drawLine(end, QPointF(plot.right() + 14, y))
            painter.draw_text(
                QRectF(plot.right() + 17, y - 10, 98, 20), name, 16, color.name(), is_bold=True, min_scale=0.9
            )
