"""The night's hands, with their reasons, their earlier versions and a button to correct one."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from assistant.errors import InputError
from assistant.night.table import PlayedHand
from assistant.presentation.i18n import format_signed, tr
from assistant.presentation.session import Session
from assistant.presentation.settlement_view import create_settlement_rows
from assistant.ui.board.painter import Painter
from assistant.ui.board.payout import paint_reasons
from assistant.ui.dialogs.hand_form import CorrectionDialog
from assistant.ui.theme import get_theme, scale_px
from assistant.ui.widgets import Button, TableList, create_column, create_combo_box, create_row, show_errors_in

DESIGN_WIDTH = 1000


class ReasonsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.hand: PlayedHand | None = None
        self.setAccessibleName(tr("Settlement"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_hand(self, hand: PlayedHand | None) -> None:
        self.hand = hand
        self.setAccessibleDescription(
            "; ".join(row.accessible_text for row in create_settlement_rows(hand)) if hand else ""
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        zoom = self.width() / DESIGN_WIDTH
        bounds = QRectF(0, 0, DESIGN_WIDTH, self.height() / zoom)
        with Painter(self, zoom) as painter:
            painter.draw_panel(bounds, get_theme().panel, 12)
            if self.hand:
                paint_reasons(painter, bounds.adjusted(20, 10, -20, -10), self.hand)


class PastHandsPage(QWidget):
    def __init__(self, session: Session, error_label: QLabel) -> None:
        super().__init__()
        self._session, self._error_label = session, error_label
        self._versions_newest_first: list[list[PlayedHand]] = []
        self.hand_list = TableList(tr("Hands"), [tr("No."), tr("Dealer"), tr("Dealer's result"), ""], (0, 2), (1,))
        self.hand_list.setFixedWidth(scale_px(420))
        self.hand_list.currentItemChanged.connect(self._show_hand)
        self.hand_list.itemActivated.connect(self.open_correction)
        self.reasons_view, self.version_box = ReasonsView(), create_combo_box(tr("Version"), {})
        self.version_box.setMinimumContentsLength(24)
        self.version_box.currentIndexChanged.connect(self._show_version)
        footer = create_row(self.version_box, None, Button(tr("Correct this hand…"), self.open_correction, "primary"))
        self.setLayout(create_row(self.hand_list, create_column(self.reasons_view, footer)))
        self._show_hand()

    def populate_list(self, versions: list[list[PlayedHand]]) -> Iterator[None]:
        """Add one hand per step, keeping the selection. `versions` has each hand's versions, oldest first."""
        selected_number = self._selected_versions[0].number if self._selected_versions else None
        self.hand_list.clear()
        self._versions_newest_first = versions[::-1]
        for index, (*_, hand) in enumerate(self._versions_newest_first):
            note = tr("corrected") if hand.is_corrected else "" if hand.record else tr("void")
            note = tr("overruled") if hand.record and hand.record.is_overruled else note
            self.hand_list.add_row(
                [str(hand.number), hand.dealer, format_signed(hand.points_by_name[hand.dealer]), note]
            )
            if not index or hand.number == selected_number:
                self.hand_list.select_row(index)
            yield

    def open_correction(self) -> None:
        with show_errors_in(self._error_label):
            hand = self._selected_versions[-1] if self._selected_versions else None
            if not hand or not hand.record:
                raise InputError("Choose a hand that was settled")
            CorrectionDialog(self, self._session, hand, hand.record).open()

    @property
    def _selected_versions(self) -> list[PlayedHand]:
        return self._versions_newest_first[self.hand_list.selected_index] if self.hand_list.selected_index >= 0 else []

    def _show_hand(self) -> None:
        earlier_labels = (
            tr("Before correction {number}", number=n) for n in range(len(self._selected_versions) - 1, 0, -1)
        )
        self.version_box.clear()
        self.version_box.addItems([tr("As corrected"), *earlier_labels])
        self.version_box.setVisible(len(self._selected_versions) > 1)

    def _show_version(self, version_index: int) -> None:
        self.reasons_view.set_hand(
            self._selected_versions[-1 - version_index] if self._selected_versions and version_index >= 0 else None
        )
