"""Dialogs that ask for an amount for each person: bankrolls, and a hand's agreed result."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QGridLayout, QWidget

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.presentation.forms import parse_amount, suggest_agreed_points
from assistant.presentation.i18n import format_signed, tr
from assistant.presentation.session import Session
from assistant.rules.hand import Hand
from assistant.ui.widgets import (
    Button,
    Dialog,
    create_column,
    create_label,
    create_line_edit,
    shorten_name,
    show_errors_in,
)

MAX_ROW_COUNT = 6


class AmountsDialog(Dialog):
    """`on_accept` receives the amounts by name, a blank one as 0, and raises InputError to keep the dialog open."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        hint: str,
        amounts: Mapping[str, int],
        on_accept: Callable[[dict[str, int]], None],
        *extra_widgets: QWidget,
    ) -> None:
        super().__init__(parent, title, 720, 300)
        self._on_accept, grid = on_accept, QGridLayout()
        self.edits = {name: create_line_edit(name, points, width=130) for name, points in amounts.items()}
        for index, (name, edit) in enumerate(self.edits.items()):
            column, row = divmod(index, MAX_ROW_COUNT)
            grid.addWidget(create_label(shorten_name(name, 16), wrap=False), row, 2 * column)
            grid.addWidget(edit, row, 2 * column + 1)
            edit.returnPressed.connect(self._accept_amounts)
        grid.setColumnStretch(grid.columnCount(), 1)
        grid.setHorizontalSpacing(20)
        self.set_content(
            create_column(create_label(hint, "secondary"), grid, *extra_widgets, None),
            Button(tr("Save"), self._accept_amounts, "primary"),
        )
        for edit in list(self.edits.values())[:1]:
            edit.setFocus()
            edit.selectAll()

    def read_amounts(self) -> dict[str, int]:
        return {name: parse_amount(edit.text()) or 0 for name, edit in self.edits.items()}

    def _accept_amounts(self) -> None:
        with show_errors_in(self.error_label):
            self._on_accept(self.read_amounts())
            self.accept()


def create_bankrolls_dialog(
    parent: QWidget, amounts: Mapping[str, int], on_accept: Callable[[dict[str, int]], None]
) -> AmountsDialog:
    hint = tr("What each person brings to the table. It changes nobody's balance.")
    return AmountsDialog(parent, tr("Bankrolls"), hint, amounts, on_accept)


def create_declaration_dialog(parent: QWidget, session: Session) -> AmountsDialog:
    held = {person.name: session.table.get_points(person.name) for person in session.table.seated_people}

    def declare_amounts(amounts: dict[str, int]) -> None:
        if events := [e.Declare(name=name, points=points) for name, points in amounts.items() if points != held[name]]:
            session.enter_or_raise(*events)

    return create_bankrolls_dialog(parent, held, declare_amounts)


class OverruleDialog(AmountsDialog):
    def __init__(self, parent: QWidget, session: Session, hand: Hand) -> None:
        self._session, self._hand, self._hand_count = session, hand, session.table.hands_played
        self.dealer_label = create_label(role="emphasis")
        self.note_edit = create_line_edit(tr("Note"), placeholder=tr("Note"))
        hint = tr("What each player wins, or with − loses. The rules are not checked, and exports mark the hand.")
        amounts = suggest_agreed_points(hand)
        super().__init__(
            parent, tr("Settle as agreed"), hint, amounts, self._enter_result, self.dealer_label, self.note_edit
        )
        self.note_edit.returnPressed.connect(self._accept_amounts)
        for edit in self.edits.values():
            edit.textChanged.connect(self._show_dealer_result)
        self._show_dealer_result()

    def _show_dealer_result(self) -> None:
        with show_errors_in(self.error_label):
            points = format_signed(-sum(self.read_amounts().values()))
            self.dealer_label.setText(f"{tr('{name} (dealer)', name=self._hand.dealer.name)}  {points}")

    def _enter_result(self, amounts: dict[str, int]) -> None:
        if self._session.table.hands_played != self._hand_count:  # the camera or a phone settled it
            raise IllegalError("hand {number} has changed meanwhile", number=self._hand_count + 1)
        self._session.enter_or_raise(e.Overrule(points=amounts, note=self.note_edit.text()))
