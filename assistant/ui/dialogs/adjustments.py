"""The host's transfers and loans, and the list of all adjustments."""

from PySide6.QtWidgets import QLabel, QWidget

from assistant.night.events import MovePoints
from assistant.night.notes import format_adjustment
from assistant.presentation.forms import parse_amount
from assistant.presentation.i18n import format_game_name, tr, translate
from assistant.presentation.session import Session
from assistant.ui.widgets import (
    Button,
    TableList,
    create_column,
    create_combo_box,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
)


class AdjustmentsPage(QWidget):
    def __init__(self, session: Session, error_label: QLabel) -> None:
        super().__init__()
        self._session, self._error_label = session, error_label
        names = {person.name: person.name for person in session.table.seated_people}
        self.payer_box = create_combo_box(tr("From"), names)
        self.kind_box = create_combo_box(tr("Kind"), {"transfer": tr("gives to"), "loan": tr("lends to")})
        self.payee_box = create_combo_box(tr("To"), names, next(iter([*names][1:]), None))
        self.points_edit = create_line_edit(tr("Points"), placeholder=tr("Points"), width=130)
        self.note_edit = create_line_edit(tr("Note"), placeholder=tr("Note"))
        for edit in (self.points_edit, self.note_edit):
            edit.returnPressed.connect(self._record_transfer)
        self.adjustment_list = TableList(tr("Adjustments"), [tr("After hand"), tr("Game"), tr("Adjustments")])
        form = create_row(self.payer_box, self.kind_box, self.payee_box, self.points_edit, self.note_edit)
        form.addWidget(Button(tr("Record"), self._record_transfer, "primary"))
        hint = tr("Giving moves chips and changes both balances. A loan moves chips only, so settling up repays it.")
        self.setLayout(create_column(form, create_label(hint, "secondary"), self.adjustment_list))

    def refresh_list(self) -> None:
        rows = (
            [str(item.after_hand), format_game_name(item.game), format_adjustment(item, translate)]
            for item in reversed(self._session.table.adjustments)
        )
        self.adjustment_list.set_rows(rows, -1)

    def _record_transfer(self) -> None:
        with show_errors_in(self._error_label):
            self._session.enter_or_raise(
                MovePoints(
                    payer=self.payer_box.currentText(),
                    payee=self.payee_box.currentText(),
                    points=parse_amount(self.points_edit.text()) or 0,
                    is_loan=self.kind_box.currentData() == "loan",
                    note=self.note_edit.text(),
                )
            )
            self.points_edit.clear()
            self.note_edit.clear()
