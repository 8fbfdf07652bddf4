"""The camera image, with draggable zones drawn over it."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from assistant.night.table import Table
from assistant.presentation import layout_editing
from assistant.presentation.i18n import tr
from assistant.presentation.layout_editing import ZoneKey
from assistant.rules.game import Game
from assistant.ui.board.painter import Painter, fit_image, measure_text_width
from assistant.ui.theme import get_theme, scale_px
from assistant.vision.calibration.layout import Layout, Polygon

HANDLE_RADIUS_PX, MOVE_STEP, SCALE_STEP = 14, 0.01, 0.05
_ARROW_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class PieceLabel(NamedTuple):
    """A face that was read, at fractions of the image's width and height."""

    x: float
    y: float
    face: str
    is_confident: bool


class ZoneEditor(QWidget):
    def __init__(self, table: Table, zone_layout: Layout | None) -> None:
        super().__init__()
        self.table, self.zone_layout = table, zone_layout
        self.image: QImage | None = None
        self.labels: list[PieceLabel] = []
        self._selected_key: ZoneKey | None = None
        self._corner_index: int | None = None
        self._last_position = (0.0, 0.0)
        self.setAccessibleName(tr("The camera's picture, with the zones"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def _zones(self) -> dict[ZoneKey, Polygon]:
        unused_kind = "bet" if self.table.game is Game.TOPPAN else "dora"
        return (
            {key: zone for key, zone in layout_editing.get_zones(self.zone_layout).items() if key.kind != unused_kind}
            if self.zone_layout
            else {}
        )

    @property
    def _image_box(self) -> QRectF:
        return fit_image(self.image or QImage(16, 9, QImage.Format.Format_Mono), QRectF(self.rect()))

    def map_to_widget(self, x: float, y: float) -> QPointF:
        image_box = self._image_box
        return QPointF(image_box.x() + x * image_box.width(), image_box.y() + y * image_box.height())

    def _map_to_image(self, event: QMouseEvent) -> tuple[float, float]:
        image_box, point = self._image_box, event.position()
        return (point.x() - image_box.x()) / image_box.width(), (point.y() - image_box.y()) / image_box.height()

    def _map_polygon(self, polygon: Polygon) -> QPolygonF:
        return QPolygonF([self.map_to_widget(x, y) for x, y in polygon])

    def _get_zone_label(self, key: ZoneKey) -> str:
        if key.kind == "pieces":
            person = self.table.get_person_at_seat(key.seat)
            return f"{key.seat} {person.name if person else ''}".strip()
        return {"bet": tr("Bet"), "dealer": tr("Dealer"), "dora": tr("Dora"), "used": tr("Used pile")}[key.kind]

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, image_box = get_theme(), self._image_box
        with Painter(self) as painter:
            painter.draw_panel(image_box, theme.table_border, 0)
            if self.image:
                # QImage.mirrored is deprecated, and its replacement is missing from Qt 6.8.
                x_scale = -1 if self.zone_layout and self.zone_layout.mirrored else 1
                painter.drawImage(image_box, self.image.transformed(QTransform.fromScale(x_scale, 1)))
            for key, polygon in self._zones.items():
                is_selected = key == self._selected_key
                color = QColor("#f5c451" if is_selected else "#ffffff")
                painter.setPen(
                    QPen(
                        color,
                        3 if is_selected else 2,
                        Qt.PenStyle.DashLine if key.kind == "bet" else Qt.PenStyle.SolidLine,
                    )
                )
                painter.setBrush(QColor(0, 0, 0, 30))
                painter.drawPolygon(self._map_polygon(polygon))
                for corner in polygon if is_selected else ():
                    painter.setBrush(color)
                    painter.drawEllipse(self.map_to_widget(*corner), scale_px(6), scale_px(6))
                name, size = self._get_zone_label(key), scale_px(17 if key.kind == "pieces" else 13)
                center, width = (
                    self.map_to_widget(*layout_editing.compute_centroid(polygon)),
                    min(scale_px(120), measure_text_width(name, size, True) + size),
                )
                painter.draw_badge(
                    center.x() - width / 2, center.y() - size * 0.8, name, size, theme.seat, theme.text, scale_px(120)
                )
            label_boxes: list[QRectF] = []
            for label in sorted(self.labels):
                point, height = self.map_to_widget(label.x, label.y), scale_px(34)
                box = QRectF(point.x() - 0.2 * height, point.y() - 1.15 * height, 0.72 * height, height)
                while any(box.intersects(other) for other in label_boxes):
                    box.translate(scale_px(4), 0)
                label_boxes.append(box.adjusted(-6, -6, 6, 6))
                painter.draw_panel(box.adjusted(-3, -3, 3, 3), "#3fb96b" if label.is_confident else "#f5c451", 4)
                painter.draw_piece(box, self.table.game, label.face)
                if not label.is_confident:
                    painter.draw_badge(box.right(), box.top(), "?", scale_px(13), "#f5c451", "#000000")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        zones, point = self._zones, event.position()
        corners = enumerate(zones.get(self._selected_key, ()) if self._selected_key else ())
        self._corner_index = next(
            (
                index
                for index, corner in corners
                if (self.map_to_widget(*corner) - point).manhattanLength() < scale_px(2 * HANDLE_RADIUS_PX)
            ),
            None,
        )
        if self._corner_index is None:
            hit_keys = (
                key
                for key in reversed(zones)
                if self._map_polygon(zones[key]).containsPoint(point, Qt.FillRule.OddEvenFill)
            )
            self._selected_key = next(hit_keys, None)
        self._last_position = self._map_to_image(event)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.zone_layout and self._selected_key in self._zones and self._selected_key:
            x, y = self._map_to_image(event)
            if self._corner_index is None:
                self.zone_layout = layout_editing.move_zone(
                    self.zone_layout, self._selected_key, x - self._last_position[0], y - self._last_position[1]
                )
            else:
                self.zone_layout = layout_editing.move_corner(
                    self.zone_layout, self._selected_key, self._corner_index, x, y
                )
            self._last_position = x, y
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = list(self._zones)
        if event.key() == Qt.Key.Key_Space and keys:
            self._selected_key = keys[
                (keys.index(self._selected_key) + 1) % len(keys) if self._selected_key in keys else 0
            ]
        elif event.key() in _ARROW_DIRECTIONS and self.zone_layout and self._selected_key in keys:
            dx, dy = _ARROW_DIRECTIONS[event.key()]
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self.zone_layout = layout_editing.scale_zone(
                    self.zone_layout, self._selected_key, 1 + dx * SCALE_STEP, 1 - dy * SCALE_STEP
                )
            else:
                self.zone_layout = layout_editing.move_zone(
                    self.zone_layout, self._selected_key, dx * MOVE_STEP, dy * MOVE_STEP
                )
        else:
            event.ignore()
        self.update()
