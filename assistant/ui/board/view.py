"""The board: the seats, the center panel, the side panel and the prompt's headline."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from assistant.night.table import PlayedHand
from assistant.presentation.controls import Controls
from assistant.presentation.correction_prompts import find_move_index
from assistant.presentation.entry_formatting import (
    format_entry,
    format_entry_source,
    get_current_game_entries,
    get_entry_piece,
)
from assistant.presentation.i18n import tr
from assistant.presentation.seat_positions import arrange_seats
from assistant.presentation.seats import create_seat_views, format_odds
from assistant.presentation.table_prompts import format_shuffle_reason, format_shuffle_warning
from assistant.rules.game import Game
from assistant.rules.record import create_record
from assistant.ui.board.center_panel import paint_center_panel
from assistant.ui.board.counter import paint_counter, paint_shuffle_triggers
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, RIGHT, Painter, fit_image, measure_text_width
from assistant.ui.board.payout import paint_payout, paint_reasons
from assistant.ui.board.question import paint_question
from assistant.ui.board.seat import paint_seat
from assistant.ui.board.standings import paint_standings
from assistant.ui.theme import get_theme

DESIGN_WIDTH, DESIGN_HEIGHT = 1366, 600
MIN_COUNTER_HEIGHT, MAX_QR_CODE_SIZE = 190, 280
MARGIN, SIDE_PANEL_WIDTH, DEMO_SIDE_PANEL_WIDTH, HEADLINE_HEIGHT, BANNER_HEIGHT = 12, 316, 430, 68, 46


class Board(QWidget):
    """With `is_spectator`, it shows no input hints and ignores clicks."""

    def __init__(self, controls: Controls, *, is_spectator: bool = False) -> None:
        super().__init__()
        self.is_spectator = is_spectator
        self.bearings: Sequence[float] = ()
        self.preview_image: QImage | None = None
        self.qr_code: QImage | None = None
        self.is_preview_large = False
        self._preview_box = QRectF()
        self.click_targets: list[tuple[QRectF, str, Callable[[], None]]] = []
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.set_controls(controls, show_odds=False)

    def set_controls(self, controls: Controls, *, show_odds: bool) -> None:
        self.controls, self.session = controls, controls.session
        table, prompt = self.session.table, controls.prompt
        self.hand = table.hand or self.session.displayed_settled_hand
        self.seats = create_seat_views(table, self.hand, self.session.referee.proposed_bets)
        self._entries = get_current_game_entries(self.session.recent_entries)
        self.odds_text = format_odds(table.hand, prompt.turn) if show_odds and table.hand and prompt.turn else ""
        self.payout = table.last_hand if self.session.displayed_settled_hand else None
        if (hand := table.hand) and hand.result:
            self.payout = PlayedHand(
                table.hands_played + 1, table.game, hand.dealer.name, create_record(hand), hand.result
            )
        self.setAccessibleName(prompt.headline)
        self.setAccessibleDescription(
            "; ".join(filter(None, [self.session.notice, *(seat.accessible_text for seat in self.seats)]))
        )
        self.update()

    def show_preview(self, preview_image: QImage) -> None:
        """Show the demo's camera frame. After the first frame, only its own box is repainted."""
        is_first_frame, self.preview_image = not self.preview_image, preview_image
        self.update(self.rect() if is_first_frame else self._preview_box_px)

    def toggle_preview_size(self) -> None:
        self.is_preview_large = not self.is_preview_large
        self.update()

    @property
    def _preview_box_px(self) -> QRect:
        return QTransform.fromScale(self.zoom, self.zoom).mapRect(self._preview_box).toRect().adjusted(1, 1, -1, -1)

    @property
    def zoom(self) -> float:
        return min(self.width() / DESIGN_WIDTH, self.height() / DESIGN_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position() * (1 / self.zoom)
        on_click = next((on_click for box, _, on_click in reversed(self.click_targets) if box.contains(point)), None)
        if on_click and not self.is_spectator and event.button() is Qt.MouseButton.LeftButton:
            on_click()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click, which would repeat the entry for the next person."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with Painter(self, self.zoom) as painter:
            if self.preview_image and self._preview_box_px.contains(event.rect()):
                painter.drawImage(self._preview_box, self.preview_image)
                return
            self.click_targets = []
            bounds = QRectF(0, 0, self.width() / self.zoom, self.height() / self.zoom)
            painter.fillRect(bounds.adjusted(0, 0, 1, 1), QColor(get_theme().background))
            area = bounds.adjusted(MARGIN, MARGIN if self.is_spectator else 2, -MARGIN, -HEADLINE_HEIGHT)
            self._paint_headline(painter, QRectF(area.x() + 6, area.bottom(), area.width() - 12, HEADLINE_HEIGHT))
            if self.session.table.is_ended:
                paint_standings(painter, area, self.session.table)
                return
            width = DEMO_SIDE_PANEL_WIDTH if self.session.get_spectator_actions else SIDE_PANEL_WIDTH
            side_box = QRectF(area.right() - width, area.y(), width, area.height())
            self._paint_side_panel(painter, side_box)
            table_box = self._paint_shuffle_banner(painter, area.adjusted(0, 0, -width - MARGIN, 0))
            painter.draw_panel(table_box, get_theme().table, 26, get_theme().table_border, 3)
            if self.preview_image and self.is_preview_large:
                self._paint_preview(painter, self.preview_image, table_box.adjusted(8, 8, -8, -8))
            elif self.session.is_counter_mode:
                self._paint_counter(painter, table_box.adjusted(24, 14, -24, -14), 22)
            else:
                self._paint_table(painter, table_box.adjusted(14, 14, -14, -14))
            explained_hand = self.payout or self.session.table.last_hand
            if self.session.is_showing_reasons and explained_hand and explained_hand.settlement.payments:
                painter.draw_panel(table_box, get_theme().panel, 18, get_theme().accent, 2)
                paint_reasons(painter, table_box.adjusted(24, 10, -24, -10), explained_hand)
                self._preview_box = QRectF() if self.is_preview_large else self._preview_box
                self.click_targets.append((table_box, "reasons", self.session.toggle_reasons))

    def _paint_table(self, painter: Painter, area: QRectF) -> None:
        prompt, table = self.controls.prompt, self.session.table
        bearings = [self.bearings[seat.seat - 1] for seat in self.seats if seat.seat <= len(self.bearings)]
        boxes, center_box = arrange_seats(len(self.seats), area.width(), area.height(), bearings)
        if indicator := paint_center_panel(painter, QRectF(*center_box).translated(area.topLeft()), table, self.hand):
            self.click_targets.append((indicator, "indicator", self.controls.click_indicator))
        for seat, seat_box in zip(self.seats, boxes, strict=True):
            box = QRectF(*seat_box).translated(area.topLeft())
            is_target = seat.name == prompt.target and not self.is_spectator
            key = next((key for key, name in prompt.seat_keys.items() if name == seat.name), "") * (
                not self.is_spectator
            )
            piece_boxes = paint_seat(
                painter, box, table.game, seat, is_turn=seat.name == prompt.turn, is_target=is_target, key=key
            )
            self.click_targets.append((box, seat.name, partial(self.controls.click_seat, seat.name)))
            for index, piece_box in enumerate(piece_boxes):
                if (
                    table.hand
                    and prompt.move_index is not None
                    and find_move_index(table.hand, seat.name, index) == prompt.move_index
                ):
                    painter.draw_panel(piece_box.adjusted(-4, -4, 4, 4), None, 8, get_theme().negative, 5)
                self.click_targets.append(
                    (piece_box, f"{seat.name} {index}", partial(self.controls.click_piece, seat.name, index))
                )

    def _paint_shuffle_banner(self, painter: Painter, table_box: QRectF) -> QRectF:
        """Return the part of `table_box` below the banner."""
        table = self.session.table
        theme, box = get_theme(), QRectF(table_box.x(), table_box.y(), table_box.width(), BANNER_HEIGHT)
        if table.shuffle_reason:
            title = tr("SHUFFLE after this hand") if table.hand else tr("SHUFFLE")
            text = f"⚠  {title}  —  {format_shuffle_reason(table.shuffle_reason)}"
            painter.draw_panel(box, theme.alert, 14)
            painter.draw_text(box.adjusted(12, 0, -12, 0), text, 28, theme.on_alert, CENTER, is_bold=True)
        elif warning := format_shuffle_warning(table):
            painter.draw_panel(box, theme.panel, 14, theme.accent, 2)
            painter.draw_text(box.adjusted(12, 0, -12, 0), f"⚠  {warning}", 22, theme.accent, CENTER, is_bold=True)
        else:
            return table_box
        return table_box.adjusted(0, BANNER_HEIGHT + 8, 0, 0)

    def _paint_side_panel(self, painter: Painter, box: QRectF) -> None:
        table = self.session.table
        painter.draw_panel(box, get_theme().panel, 18)
        box = box.adjusted(12, 12, -12, -10)
        if table.game is Game.TOPPAN:
            paint_shuffle_triggers(painter, QRectF(box.x(), box.y(), box.width(), 56), table.shoe)
            box.setTop(box.y() + 66)
        if self.preview_image and not self.is_preview_large:
            height = box.width() * self.preview_image.height() / self.preview_image.width()
            self._paint_preview(
                painter, self.preview_image, QRectF(box.x(), box.bottom() - height, box.width(), height)
            )
            box.setBottom(box.bottom() - height - 6)
        if question := self.session.referee.question:
            panel = paint_question(painter, box, question, is_postponed=question == self.session.postponed_question)
            self.click_targets.append((panel, "question", partial(self.session.postpone_question, None)))
            box.setTop(panel.bottom() + 6)
        elif self.payout:
            panel = QRectF(box.x(), box.y(), box.width(), paint_payout(painter, box, self.payout) - box.y())
            self.click_targets.append((panel, "payout", self.session.toggle_reasons))
            box.setTop(panel.bottom() + 2)
        elif self.qr_code and (self.session.get_spectator_actions or (self.is_spectator and not table.hand)):
            box.setTop(self._paint_qr_code(painter, self.qr_code, box) + 8)
        if not self.session.is_counter_mode and box.height() > MIN_COUNTER_HEIGHT:
            box.setTop(self._paint_counter(painter, box, 15) + 8)
        if not (question or self.payout):
            self._paint_log(painter, box)

    def _paint_qr_code(self, painter: Painter, qr_code: QImage, box: QRectF) -> float:
        """Return the bottom y."""
        title_box = QRectF(box.x(), box.y(), box.width(), 30)
        painter.draw_text(title_box, tr("Scan to join"), 20, get_theme().accent, CENTER, is_bold=True)
        size = min(MAX_QR_CODE_SIZE, box.height() - 34)
        code_box = QRectF(box.center().x() - size / 2, box.y() + 34, size, size)
        painter.setRenderHint(Painter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(code_box, qr_code)
        painter.setRenderHint(Painter.RenderHint.SmoothPixmapTransform)
        return code_box.bottom()

    def _paint_preview(self, painter: Painter, preview_image: QImage, box: QRectF) -> None:
        self._preview_box = fit_image(preview_image, box)
        painter.drawImage(self._preview_box, preview_image)
        self.click_targets.append((self._preview_box, "preview", self.toggle_preview_size))

    def _paint_counter(self, painter: Painter, box: QRectF, size: float) -> float:
        bottom, cells = paint_counter(painter, box, self.session.table, size)
        self.click_targets += [(cell, name, partial(self.controls.enter_piece, name)) for name, cell in cells.items()]
        return bottom

    def _paint_log(self, painter: Painter, box: QRectF) -> None:
        theme = get_theme()
        for index, entry in enumerate(self._entries[: max(0, int(box.height() // 28))]):
            row = QRectF(box.x(), box.y() + index * 28, box.width(), 28)
            if piece := get_entry_piece(entry):
                game = self.session.table.game
                painter.draw_piece(QRectF(row.x(), row.y() + 2, 25 * ASPECT_RATIOS[game], 25), game, piece)
            row.setLeft(row.x() + 26)
            if source := format_entry_source(entry):
                source_box = row.adjusted(row.width() * 0.65, 0, 0, 0)
                row.setRight(row.right() - painter.draw_text(source_box, source, 12, theme.secondary_text, RIGHT) - 6)
            painter.draw_text(
                row,
                format_entry(entry),
                17,
                theme.secondary_text if index else theme.text,
                is_bold=not index,
                min_scale=0.85,
            )

    def _paint_headline(self, painter: Painter, box: QRectF) -> None:
        theme, prompt, session = get_theme(), self.controls.prompt, self.session
        notice = "" if self.is_spectator else session.notice
        available_box = box.adjusted(0, 0, -box.width() * (0.36 if notice or self.odds_text or prompt.detail else 0), 0)
        color = theme.accent if prompt.tone == "question" else theme.text
        box.setLeft(
            box.x() + painter.draw_text(available_box, prompt.headline, 38, color, is_bold=True, min_scale=0.6) + 28
        )
        if notice and session.error:
            box.adjust(0, 8, 0, -8)
            painter.draw_panel(box, theme.alert, 10)
            painter.draw_paragraph(box.adjusted(14, 0, -12, 0), f"⚠ {notice}", 22, theme.on_alert, is_bold=True)
        elif measure_text_width(text := notice or prompt.detail * (not self.is_spectator), 16) > box.width():
            painter.draw_paragraph(box, text, 18, theme.accent if notice else theme.secondary_text)
        elif notice or self.odds_text:
            painter.draw_text(box, notice or self.odds_text, 22, theme.accent, RIGHT, is_bold=True, min_scale=0.6)
        elif not self.is_spectator:
            painter.draw_text(box.adjusted(0, 6, 0, 0), prompt.detail, 18, theme.secondary_text, RIGHT)
