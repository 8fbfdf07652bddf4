"""A QPainter with methods for panels, text, pieces and chips."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPaintDevice, QPainter, QPainterPath, QPen, QPixmap, QPolygonF

from assistant import art
from assistant.night.ledger import RED_CHIP_POINTS, Chips
from assistant.rules.game import Game
from assistant.rules.shoe import COPY_COUNTS
from assistant.rules.tiles import ANY_SUIT
from assistant.ui.theme import create_font, get_theme

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array

LEFT, CENTER, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
ASPECT_RATIOS = {Game.KYUTENHAN: 63 / 88, Game.TOPPAN: 3 / 4}
MIN_RENDER_HEIGHT_PX = 128


class Painter(QPainter):
    """Coordinates are design units, which `scale` converts to device-independent pixels."""

    def __init__(self, device: QPaintDevice, scale: float = 1) -> None:
        super().__init__(device)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.scale(scale, scale)
        self._pixel_ratio = device.devicePixelRatioF()

    def __enter__(self) -> Painter:
        return self

    def draw_panel(
        self,
        box: QRectF,
        fill_color: str | None,
        radius: float = 12,
        border_color: str | None = None,
        border_width: float = 1,
    ) -> None:
        self.setBrush(QColor(fill_color) if fill_color else Qt.BrushStyle.NoBrush)
        self.setPen(QPen(QColor(border_color), border_width) if border_color else Qt.PenStyle.NoPen)
        self.drawRoundedRect(box, radius, radius)

    def draw_text(
        self,
        box: QRectF,
        text: str,
        size: float,
        color: str | None = None,
        align: Qt.AlignmentFlag = LEFT,
        *,
        is_bold: bool = False,
        min_scale: float = 0.7,
    ) -> float:
        """Draw one line, shrunk to at least `min_scale` of `size` and then elided. Return its width."""
        text = " ".join(text.splitlines())
        if not text or box.width() <= 0:
            return 0
        if (text_width := measure_text_width(text, size, is_bold)) > box.width():
            size = int(max(size * min_scale, size * box.width() / text_width * 0.97))
            metrics = QFontMetricsF(create_font(size, is_bold=is_bold))
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1) if min_scale else text
        self.setFont(create_font(size, is_bold=is_bold))
        self.setPen(QColor(color or get_theme().text))
        self.drawText(box, align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)
        return measure_text_width(text, size, is_bold)

    def draw_paragraph(
        self,
        box: QRectF,
        text: str,
        size: int,
        color: str | None = None,
        *,
        is_bold: bool = False,
        align_top: bool = False,
    ) -> float:
        """Draw wrapped text, shrunk until it fits `box`. Return its bottom y."""
        flags = (Qt.AlignmentFlag.AlignTop if align_top else Qt.AlignmentFlag.AlignVCenter) | Qt.TextFlag.TextWordWrap
        for font_size in range(size, size // 2, -2):
            self.setFont(create_font(font_size, is_bold=is_bold))
            if (text_box := self.boundingRect(box, flags, text)).height() <= box.height():
                break
        self.setPen(QColor(color or get_theme().text))
        self.drawText(box, flags, text)
        return text_box.bottom()

    def draw_number(
        self, box: QRectF, text: str, size: float, color: str | None = None, align: Qt.AlignmentFlag = LEFT
    ) -> float:
        """Draw bold text that is never elided. Return its width."""
        return self.draw_text(box, text, size, color, align, is_bold=True, min_scale=0)

    def draw_badge(
        self, x: float, y: float, text: str, size: float, fill_color: str, color: str, max_width: float = 400
    ) -> float:
        box = QRectF(x, y, min(max_width, measure_text_width(text, size, True) + size), size * 1.6)
        self.draw_panel(box, fill_color, size * 0.45)
        self.draw_text(box.adjusted(3, 0, -3, 0), text, size, color, CENTER, is_bold=True)
        return box.width()

    def draw_piece(self, box: QRectF, game: Game, name: str) -> None:
        """Draw the piece `name` aligned to device pixels, so that it is sharp."""
        pixel_ratio = self.worldTransform().m22() * self._pixel_ratio
        pixmap = get_piece_pixmap(game, name, max(8, round(box.height() * pixel_ratio)))
        geometry_px = (round(box.x() * pixel_ratio), round(box.y() * pixel_ratio), pixmap.width(), pixmap.height())
        self.drawPixmap(QRectF(*(value / pixel_ratio for value in geometry_px)), pixmap, QRectF(pixmap.rect()))

    def draw_chip(self, chip_box: QRectF, value_text: str = "", *, is_red: bool) -> None:
        (fill_color, text_color), size = ("#d0342c", "#ffffff") if is_red else ("#f6f3ea", "#222"), chip_box.width()
        self.draw_panel(chip_box, fill_color, size / 2, "#77807c")
        self.setPen(QPen(QColor(text_color), size / 16, Qt.PenStyle.DashLine))
        self.drawEllipse(chip_box.center(), size * 0.42, size * 0.42)
        self.draw_text(chip_box, value_text, size * 0.62, text_color, CENTER, is_bold=True)

    def draw_chips(self, x: float, y: float, size: float, chips: Chips) -> float:
        """Draw a red and a white chip, each followed by its count. Return the width."""
        start_x = x
        for count, is_red in ((chips.red, True), (chips.white, False)):
            if count:
                self.draw_chip(QRectF(x, y, size, size), str(RED_CHIP_POINTS if is_red else 1), is_red=is_red)
                x += size * 1.1
                x += self.draw_text(QRectF(x, y, size * 9, size), f"×{count:,}", size * 0.75) + size * 0.35
        return x - start_x


def fit_image(image: QImage, box: QRectF) -> QRectF:
    """Return the largest rectangle centered in `box` with the aspect ratio of `image`."""
    image_box = QRectF(box.topLeft(), image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    image_box.moveCenter(box.center())
    return image_box


def convert_to_qimage(pixels: Array) -> QImage:
    """Return a copy of the BGR array `pixels`."""
    height, width = pixels.shape[:2]
    return QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_BGR888).copy()


@lru_cache(maxsize=2048)
def measure_text_width(text: str, size: float, is_bold: bool = False) -> float:
    return QFontMetricsF(create_font(size, is_bold=is_bold)).horizontalAdvance(text)


@lru_cache(maxsize=320)
def get_piece_pixmap(game: Game, name: str, height: int) -> QPixmap:
    """Scale down from a power-of-two height, because scaling is much faster than rendering."""
    source_pixmap = _render_piece(game, name, max(MIN_RENDER_HEIGHT_PX, 1 << height.bit_length()))
    return source_pixmap.scaledToHeight(height, Qt.TransformationMode.SmoothTransformation)


def prerender_pieces() -> Iterator[QPixmap]:
    """Fill the cache one piece per step. Rendering a whole set on first display would block the GUI thread."""
    for game in Game:
        yield from (_render_piece(game, name, MIN_RENDER_HEIGHT_PX) for name in COPY_COUNTS[game])


@lru_cache(maxsize=200)
def _render_piece(game: Game, name: str, height: int) -> QPixmap:
    """Render from geometry, which needs no font. A piece with no suit shows only its rank."""
    is_known = name in art.CARD_NAMES or name in art.TILE_NAMES
    drawing = art.draw_face(name, is_large=True) if is_known else art.draw_back(game.piece_type)
    scale = height / drawing.height
    pixmap = QPixmap(round(drawing.width * scale), height)
    pixmap.fill(Qt.GlobalColor.transparent)
    with Painter(pixmap, scale) as painter:
        box = QRectF(0, 0, drawing.width, drawing.height)
        outline = QPainterPath()
        outline.addRoundedRect(box, drawing.corner_radius * 1.5, drawing.corner_radius * 1.5)
        if is_known or name in ("?", "back"):
            painter.fillPath(outline, QColor(*drawing.background))
            for shape in drawing.shapes:
                _draw_shape(painter, shape)
        else:
            painter.fillPath(outline, QColor("white"))
            painter.draw_number(box, name.removesuffix(ANY_SUIT), drawing.height / 2, "#222", CENTER)
        painter.strokePath(outline, QPen(QColor(0, 0, 0, 110), drawing.height / 36))
    return pixmap


def _draw_shape(painter: QPainter, shape: art.Shape) -> None:
    color = QColor(*shape.color)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    if isinstance(shape, art.Disc):
        painter.drawEllipse(QPointF(*shape.center), shape.radius, shape.radius)
        return
    points = QPolygonF([QPointF(x, y) for x, y in shape.points])
    if isinstance(shape, art.Fill):
        painter.drawPolygon(points, Qt.FillRule.WindingFill)
    else:
        painter.setPen(
            QPen(color, shape.width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
        )
        painter.drawPolyline(points)
