"""Rows of buttons: the large ones below the table, and the flat toolbar above it."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from assistant.presentation.prompt import ENTER, Action
from assistant.rules.game import Game
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, Painter, measure_text_width
from assistant.ui.theme import get_theme

GAP, MARGIN = 6, 12


class ActionButton(QAbstractButton):
    """Never takes focus, so that keys always reach the table page."""

    def __init__(self, bar: ActionBar) -> None:
        super().__init__(bar)
        self.bar = bar
        self.action = Action("", "", lambda: None)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._trigger_action)

    def _trigger_action(self) -> None:
        self.action.callback()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, action, zoom = get_theme(), self.action, self.bar.zoom
        with Painter(self, zoom) as painter:
            box = QRectF(1, 1, self.width() / zoom - 2, self.height() / zoom - 2)
            painter.setOpacity(0.3 if not action.is_enabled else 0.7 if self.isDown() else 1)
            text_color, secondary_color = (
                (theme.on_accent, theme.on_accent) if action.is_primary else (theme.text, theme.secondary_text)
            )
            fill_color = theme.accent if action.is_primary else theme.panel if self.bar.is_flat else theme.raised_panel
            painter.draw_panel(
                box, fill_color, 10, theme.secondary_text if self.underMouse() and action.is_enabled else None
            )
            hint = ENTER if action.is_primary else action.key if action.key != action.label or action.piece else ""
            if hint and not self.bar.is_flat:
                painter.draw_text(
                    QRectF(box.x(), box.bottom() - 20, box.width(), 18), hint, 13, secondary_color, CENTER, is_bold=True
                )
                box.adjust(0, 3, 0, -17)
            if action.piece:
                height = min(box.height() - 2, (box.width() - 6) / ASPECT_RATIOS[self.bar.game])
                width = height * ASPECT_RATIOS[self.bar.game]
                piece_box = QRectF(box.center().x() - width / 2, box.center().y() - height / 2, width, height)
                painter.draw_piece(piece_box, self.bar.game, action.piece)
            else:
                size = self.bar.font_size * (1.3 if len(action.label) <= 2 and not self.bar.is_flat else 1)
                painter.draw_text(
                    box.adjusted(4, 0, -4, 0),
                    action.label,
                    size,
                    text_color,
                    CENTER,
                    is_bold=not self.bar.is_flat,
                    min_scale=0.6,
                )


class ActionBar(QWidget):
    """Left-aligned and right-aligned buttons. They are reused, so that none is deleted during its own click."""

    def __init__(self, *, is_flat: bool = False) -> None:
        super().__init__()
        self.is_flat = is_flat
        self.design_height, self.font_size = (50, 16) if is_flat else (82, 21)
        self.zoom = 1.0
        self.game = Game.KYUTENHAN
        self._buttons: list[ActionButton] = []
        self._left_actions: Sequence[Action] = ()
        self._right_actions: Sequence[Action] = ()
        self.set_zoom(1)

    @property
    def visible_buttons(self) -> list[ActionButton]:
        return self._buttons[: len(self._left_actions) + len(self._right_actions)]

    def set_actions(self, game: Game, left_actions: Sequence[Action], right_actions: Sequence[Action]) -> None:
        self.game, self._left_actions, self._right_actions = game, left_actions, right_actions
        actions = [*left_actions, *right_actions]
        self._buttons += [ActionButton(self) for _ in range(len(actions) - len(self._buttons))]
        for button, action in zip(self._buttons, actions, strict=False):
            button.action = action
            button.setAccessibleName(action.label)
            button.setEnabled(action.is_enabled)
            button.show()
        for button in self._buttons[len(actions) :]:
            button.hide()
        self._arrange_buttons()

    def set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        self.setFixedHeight(round(self.design_height * zoom))
        self._arrange_buttons()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_buttons()

    def _get_button_width(self, action: Action) -> float:
        text_width = measure_text_width(action.label, self.font_size, True)
        if self.is_flat:
            return min(360, text_width + 26)
        return 70 if action.piece else min(340, max(190 if action.is_primary else 60, text_width + 36))

    def _arrange_buttons(self) -> None:
        available_width = self.width() / self.zoom - 2 * MARGIN + GAP
        right_widths = [self._get_button_width(action) + GAP for action in self._right_actions]
        if self.is_flat:
            left_widths = [self._get_button_width(action) + GAP for action in self._left_actions]
        else:
            keypad_width = (available_width - sum(right_widths) - 18) / max(1, len(self._left_actions))
            left_widths = [max(44, min(keypad_width, 120 if len(self._left_actions) <= 4 else 72))] * len(
                self._left_actions
            )
        right_widths = _limit_widths(right_widths, max(available_width - sum(left_widths), available_width / 3))
        scale = min(1, available_width / max(1, sum(left_widths) + sum(right_widths)))
        top, height = (7, self.design_height - 14) if self.is_flat else (0, self.design_height - MARGIN)
        x = float(MARGIN)
        for index, (button, width) in enumerate(zip(self.visible_buttons, left_widths + right_widths, strict=True)):
            if index == len(left_widths):
                x = MARGIN + available_width - sum(right_widths) * scale
            button.setGeometry(*(round(value * self.zoom) for value in (x, top, width * scale - GAP, height)))
            button.update()
            x += width * scale


def _limit_widths(widths: list[float], available_width: float) -> list[float]:
    """Reduce the largest `widths` until their sum fits `available_width`."""
    for index, width in enumerate(sorted(widths)):
        if width > (share := available_width / (len(widths) - index)):
            return [min(other_width, share) for other_width in widths]
        available_width -= width
    return widths
