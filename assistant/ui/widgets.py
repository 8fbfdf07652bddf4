"""Widget factories and base classes with the application's defaults."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from pydantic import ValidationError
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from assistant.errors import InputError
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import tr
from assistant.ui.theme import get_theme, scale_px

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
LayoutItem = QWidget | QLayout | None


def create_label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    """Return a plain-text label, so that user input is never interpreted as rich text."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def shorten_name(name: str, max_length: int) -> str:
    """A longer `name` loses its middle, because two people may differ only in how their names end."""
    half = max_length // 2
    return name if len(name) <= max_length else f"{name[:half]}…{name[1 - half :]}"


class Button(QPushButton):
    def __init__(self, text: str, on_click: Callable[[], object], role: str = "") -> None:
        super().__init__(text.replace("&", "&&"))
        self.setProperty("role", role)
        self.setAutoDefault(False)
        self._on_click = on_click
        self.clicked.connect(self._handle_click)

    def _handle_click(self) -> None:
        self._on_click()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


def create_line_edit(
    accessible_name: str, text: object = "", placeholder: str = "", width: int | None = None
) -> QLineEdit:
    widget = QLineEdit(str(text))
    widget.setAccessibleName(accessible_name)
    widget.setPlaceholderText(placeholder)
    widget.setMaxLength(1500)
    widget.home(False)
    if width:
        widget.setFixedWidth(scale_px(width))
    return widget


def create_progress_bar() -> QProgressBar:
    widget = QProgressBar()
    widget.setAccessibleName(tr("Progress"))
    widget.setTextVisible(False)
    return widget


class _ComboBox(QComboBox):
    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the arrow, which Qt omits once a style sheet applies."""
        super().paintEvent(event)
        tip = QPointF(self.width() - scale_px(18), self.height() / 2 + scale_px(3))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(get_theme().secondary_text), scale_px(2)))
            painter.drawPolyline(
                [tip + QPointF(-scale_px(5), -scale_px(5)), tip, tip + QPointF(scale_px(5), -scale_px(5))]
            )


def create_combo_box(accessible_name: str, options: Mapping[str, str], selected_value: object = None) -> QComboBox:
    """`options` maps each value to its label."""
    widget = _ComboBox()
    widget.setAccessibleName(accessible_name)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(10)
    for value, text in options.items():
        widget.addItem(text, value)
    widget.setCurrentIndex(max(0, widget.findData(selected_value)))
    return widget


class TableList(QTreeWidget):
    """Rows of text. `numeric_columns` are right-aligned, and `stretch_columns` share the spare width."""

    def __init__(
        self,
        accessible_name: str,
        headings: Sequence[str],
        numeric_columns: Sequence[int] = (),
        stretch_columns: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self._numeric_columns = numeric_columns
        self.setAccessibleName(accessible_name)
        self.set_headings(headings)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setResizeContentsPrecision(50)
        self.header().setMinimumSectionSize(scale_px(30))
        self.header().setStretchLastSection(not stretch_columns)
        for column_index in stretch_columns:
            self.header().setSectionResizeMode(column_index, QHeaderView.ResizeMode.Stretch)

    @property
    def selected_index(self) -> int:
        return self.currentIndex().row()

    def set_headings(self, headings: Sequence[str]) -> None:
        self.setColumnCount(len(headings))
        self.setHeaderLabels(list(headings))
        self._align_numbers(self.headerItem())

    def set_rows(self, rows: Iterable[Sequence[str]], selected_index: int = 0) -> None:
        self.clear()
        for cells in rows:
            self.add_row(cells)
        if selected_index >= 0:
            self.select_row(selected_index)

    def add_row(self, cells: Sequence[str]) -> None:
        self._align_numbers(QTreeWidgetItem(self, list(cells)))

    def select_row(self, row_index: int) -> None:
        self.setCurrentIndex(self.model().index(min(row_index, self.topLevelItemCount() - 1), 0))

    def _align_numbers(self, item: QTreeWidgetItem) -> None:
        for column_index in (index for index in self._numeric_columns if index < self.columnCount()):
            item.setTextAlignment(column_index, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


def create_row(*items: LayoutItem) -> QBoxLayout:
    """An item that is None adds a stretch."""
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, items)


def create_column(*items: LayoutItem) -> QBoxLayout:
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, items)


def _create_box_layout(direction: QBoxLayout.Direction, items: Sequence[LayoutItem]) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(scale_px(10))
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def wrap_layout(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


@contextmanager
def show_errors_in(error_label: QLabel, *, clear_first: bool = True) -> Iterator[None]:
    if clear_first:
        error_label.clear()
    try:
        yield
    except (InputError, ValidationError, OSError) as error:
        error_label.setText(format_error(error))


class Dialog(QDialog):
    """A dialog with a heading, an error label and buttons. It never blocks the event loop."""

    def __init__(self, parent: QWidget, title: str, width: int = 900, height: int = 600) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(scale_px(width), scale_px(height))
        self.error_label = create_label(role="error")

    def set_content(self, body: LayoutItem, *buttons: QWidget) -> None:
        footer = create_row(self.error_label, Button(tr("Close"), self.reject), *buttons)
        footer.setStretch(0, 1)
        layout = create_column(create_label(self.windowTitle(), "heading"), body, footer)
        layout.setStretch(1, 1)
        layout.setContentsMargins(scale_px(20), scale_px(16), scale_px(20), scale_px(16))
        self.setLayout(layout)


class TextDialog(Dialog):
    """Asks for one line. `on_accept` raises InputError to keep the dialog open."""

    def __init__(self, parent: QWidget, title: str, text: str, on_accept: Callable[[str], None]) -> None:
        super().__init__(parent, title, 560, 180)
        self._on_accept, self.edit = on_accept, create_line_edit(title, text)
        self.edit.returnPressed.connect(self._accept_text)
        self.set_content(self.edit, Button(tr("Save"), self._accept_text, "primary"))
        self.edit.setFocus()
        self.edit.selectAll()

    def _accept_text(self) -> None:
        with show_errors_in(self.error_label):
            self._on_accept(self.edit.text())
            self.accept()
