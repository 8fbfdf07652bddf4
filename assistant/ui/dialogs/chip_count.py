"""Comparing each person's counted chips with the ledger."""

from PySide6.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from assistant.night.adjusting import balance_differences
from assistant.night.events import AcceptCount
from assistant.night.ledger import check_chip_count
from assistant.night.table import PlayedHand
from assistant.presentation.forms import parse_amount
from assistant.presentation.i18n import format_amount, format_sentence, format_signed, tr
from assistant.presentation.session import Session
from assistant.ui.widgets import (
    Button,
    TableList,
    create_column,
    create_label,
    create_line_edit,
    create_row,
    shorten_name,
    show_errors_in,
    wrap_layout,
)

MAX_HANDS_CHECKED = 300


class ChipCountPage(QWidget):
    def __init__(self, session: Session, error_label: QLabel) -> None:
        super().__init__()
        self._session, self._error_label = session, error_label
        self._hands: list[PlayedHand] = []
        grid = QGridLayout()
        for column_index, text in enumerate((tr("Name"), tr("In the ledger"), tr("Counted"), tr("Difference"))):
            grid.addWidget(create_label(text, "secondary", wrap=False), 0, column_index)
        self.rows = {}
        for row_index, person in enumerate(session.table.seated_people, 1):
            widgets = self.rows[person.name] = (
                create_label(),
                create_line_edit(person.name, width=150),
                create_label(role="emphasis"),
            )
            widgets[1].textChanged.connect(self._on_edit)
            for column_index, widget in enumerate((create_label(shorten_name(person.name, 24), wrap=False), *widgets)):
                grid.addWidget(widget, row_index, column_index)
        scroll_area = QScrollArea()
        scroll_area.setWidgetResizable(True)
        scroll_area.setWidget(wrap_layout(create_column(grid, None)))
        self.summary_label = create_label(role="heading")
        self.explanation_list = TableList(tr("What could explain it"), [tr("No."), tr("What could explain it")])
        self.effect_label, self.note_edit = create_label(), create_line_edit(tr("Note"), placeholder=tr("Note"))
        self.accept_button = Button(tr("Accept this count"), self._accept_count, "primary")
        footer = create_row(self.note_edit, self.accept_button)
        page = create_row(
            scroll_area, create_column(self.summary_label, self.explanation_list, self.effect_label, footer)
        )
        page.setStretch(0, 1)
        page.setStretch(1, 1)
        self.setLayout(page)

    def set_hands(self, hands: list[PlayedHand]) -> None:
        self._hands = hands[-MAX_HANDS_CHECKED:]
        self._update_result()

    def _on_edit(self) -> None:
        self._error_label.clear()
        self._update_result()

    def _read_count(self) -> dict[str, int]:
        typed_points = {name: parse_amount(edit.text()) for name, (_, edit, _) in self.rows.items()}
        return {name: points for name, points in typed_points.items() if points is not None}

    def _accept_count(self) -> None:
        with show_errors_in(self._error_label):
            self._session.enter_or_raise(AcceptCount(points=self._read_count(), note=self.note_edit.text()))
            self.note_edit.clear()

    def _update_result(self) -> None:
        table = self._session.table
        with show_errors_in(self._error_label, clear_first=False):
            counted_points = self._read_count()
            result = check_chip_count(table, self._hands, counted_points)
            changes = ", ".join(
                f"{name} {format_signed(n)}" for name, n in balance_differences(result.differences).items()
            )
            effect = (
                tr("Accepting changes balances: {changes}", changes=changes)
                if changes
                else tr("Accepting changes no balance.")
            )
            self.accept_button.setEnabled(any(result.differences.values()))
            self.effect_label.setText(effect * self.accept_button.isEnabled())
            for name, (ledger_label, _, difference_label) in self.rows.items():
                ledger_label.setText(format_amount(table.get_points(name)))
                difference_label.setText(format_signed(result.differences[name]) if name in counted_points else "")
            if not counted_points:
                summary = tr("Type the points that each person holds.")
            elif not any(result.differences.values()):
                summary = tr("The chips agree with the ledger.")
            elif result.missing_points:
                summary = tr(
                    "The chips differ from the ledger: {points} in all.", points=format_signed(-result.missing_points)
                )
            else:
                summary = tr("No chips are missing, but some are with the wrong person.")
            self.summary_label.setText(summary)
            self.explanation_list.set_rows(
                [
                    [str(explanation.hand_number), format_sentence(explanation.mistake, {"name": explanation.name})]
                    for explanation in result.explanations
                ],
                -1,
            )
