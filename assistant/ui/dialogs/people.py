"""Joining, leaving, renaming, moving seats and buying in."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from assistant.night import events as e
from assistant.night.debts import compute_ledgers
from assistant.night.seating import get_default_buy_in
from assistant.night.table import Person
from assistant.presentation.forms import generate_default_name, parse_amount
from assistant.presentation.i18n import format_amount, format_signed, tr
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.ui.dialogs.amounts import create_declaration_dialog
from assistant.ui.dialogs.debts import CashOutDialog
from assistant.ui.widgets import (
    Button,
    Dialog,
    TableList,
    TextDialog,
    create_column,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
)


class PeopleDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("People"), 820, 660)
        self.session = session
        self.people_list = TableList(
            tr("People"), [tr("Seat"), tr("Name"), tr("Points held"), tr("Bought in"), tr("Balance")], (2, 3, 4), (1,)
        )
        self.points_edit = create_line_edit(tr("Buy-in"), get_default_buy_in(session.table), width=150)
        self.name_edit = create_line_edit(tr("Name"), placeholder=tr("A newcomer's name"))
        self.name_edit.returnPressed.connect(self._add_person)
        dealer_button = Button(
            tr("Make dealer"), lambda: self._enter_for_selected(lambda person: e.ChooseDealer(name=person.name))
        )
        side_column = create_column(
            create_label(tr("Buy-in"), "secondary"),
            self.points_edit,
            Button(tr("Buy in"), lambda: self._enter_for_selected(self._create_buy_in)),
            Button(tr("Bankrolls…"), self._open_bankrolls),
            None,
            Button(
                tr("↑ Previous seat"),
                lambda: self._enter_for_selected(lambda person: self._create_seat_change(person, -1)),
            ),
            Button(
                tr("↓ Next seat"), lambda: self._enter_for_selected(lambda person: self._create_seat_change(person, 1))
            ),
            dealer_button,
            None,
            Button(tr("Rename…"), self._open_rename),
            Button(tr("Leave"), self._cash_out),
        )
        self.pending_label = create_label(role="emphasis")
        self.set_content(
            create_column(
                create_row(self.people_list, side_column),
                self.pending_label,
                create_row(self.name_edit, Button(tr("Join"), self._add_person, "primary")),
            )
        )
        dealer_button.setVisible(session.table.game is Game.KYUTENHAN)
        for index in range(side_column.count()):  # only joining is possible during a hand
            if (item := side_column.itemAt(index)) and isinstance(button := item.widget(), Button):
                button.setEnabled(not session.table.hand)
        self._refresh_list(None)

    def _refresh_list(self, selected_name: str | None = None) -> None:
        table = self.session.table
        names = [event.name for event in self.session.referee.waiting_events if isinstance(event, e.Join)]
        text = tr("{name} joins after this hand", name=", ".join(names)) if names else ""
        self.pending_label.setText(text or tr("A newcomer plays from the next hand.") * bool(table.hand))
        self.pending_label.setVisible(bool(self.pending_label.text()))
        rows = [
            [
                str(person.seat),
                tr("{name} (dealer)", name=person.name) if person.name == table.dealer else person.name,
                format_amount(person.get_points(table.game)),
                format_amount(person.buy_ins.get(table.game, 0)),
                format_signed(person.winnings.get(table.game, 0)),
            ]
            for person in table.seated_people
        ]
        self.people_list.set_rows(
            rows, next((index for index, person in enumerate(table.seated_people) if person.name == selected_name), 0)
        )

    def _enter_event(self, event: e.Event, name: str) -> None:
        self.session.enter_or_raise(event)
        self._refresh_list(name)

    def _enter_for_selected(self, create_event: Callable[[Person], e.Event]) -> None:
        with show_errors_in(self.error_label):
            if self.people_list.selected_index >= 0:
                person = self.session.table.seated_people[self.people_list.selected_index]
                self._enter_event(create_event(person), person.name)

    @property
    def _selected_names(self) -> list[str]:
        index = self.people_list.selected_index
        return [person.name for person in self.session.table.seated_people[index : index + 1]]

    def _cash_out(self) -> None:
        with show_errors_in(self.error_label):
            for name in self._selected_names:
                self._enter_event(e.Leave(name=name), name)
                if any(ledger.unpaid_balances.get(name) for ledger in compute_ledgers(self.session.table)):
                    CashOutDialog(self, self.session, name).open()

    def _open_rename(self) -> None:
        for name in self._selected_names:
            TextDialog(self, tr("Rename {name}", name=name), name, partial(self._rename_person, name)).open()

    def _rename_person(self, name: str, new_name: str) -> None:
        self._enter_event(e.Rename(name=name, new_name=new_name), new_name.strip())

    def _open_bankrolls(self) -> None:
        dialog = create_declaration_dialog(self, self.session)
        dialog.accepted.connect(self._refresh_list)
        dialog.open()

    def _create_buy_in(self, person: Person) -> e.Event:
        return e.BuyIn(name=person.name, points=parse_amount(self.points_edit.text()) or 0)

    def _create_seat_change(self, person: Person, offset: int) -> e.Event:
        seat_count = max(other.seat or 1 for other in self.session.table.seated_people)
        return e.Sit(name=person.name, seat=((person.seat or 1) + offset - 1) % seat_count + 1)

    def _add_person(self) -> None:
        with show_errors_in(self.error_label):
            table, points = self.session.table, parse_amount(self.points_edit.text())
            name = self.name_edit.text().strip() or generate_default_name(table.balances)
            # A returning person keeps their chips, and buys in again only if the amount was changed.
            self._enter_event(e.Join(name=name, points=None if points == get_default_buy_in(table) else points), name)
            self.name_edit.clear()
