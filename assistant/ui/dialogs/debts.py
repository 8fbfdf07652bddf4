"""Who pays whom: the list in which transfers are marked paid, cashing out, and the summary for a chat."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QWidget

from assistant.night.debts import Debt, Ledger, compute_ledgers
from assistant.presentation.i18n import format_amount, format_game_name, tr
from assistant.presentation.session import Session
from assistant.presentation.standings import create_paid_toggle, format_carryover_note, format_cash_out, format_summary
from assistant.ui.widgets import Button, Dialog, TableList, create_column, create_label, shorten_name, show_errors_in


class DebtList(TableList):
    """Activating a row, or `button`, calls `on_toggle`, which must change the debt and call `set_ledgers`."""

    def __init__(self, title: str, on_toggle: Callable[[Ledger, Debt], None], error_label: QLabel) -> None:
        super().__init__(title, [title, tr("Points"), ""], (1,), (0,))
        self._on_toggle, self._error_label = on_toggle, error_label
        self._debts: list[tuple[Ledger, Debt]] = []
        self.button = Button("", self._toggle_selected)
        self.setProperty("role", "large")
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # so that the payee is never cut off
        self.itemActivated.connect(self._toggle_selected)
        self.currentItemChanged.connect(self._update_button)
        self._update_button()

    def set_ledgers(self, ledgers: Sequence[Ledger], name: str | None = None) -> None:
        """With `name`, list only that person's debts."""
        self._debts = [(ledger, debt) for ledger in ledgers for debt in ledger.debts if not name or name in debt[:2]]
        rows = [
            [
                " → ".join(shorten_name(name, 14) for name in (debt.payer, debt.payee))
                + f"  ({format_game_name(ledger.game)})" * (len(ledgers) > 1),
                format_amount(debt.points),
                f"✓ {tr('paid')}" * debt.is_paid,
            ]
            for ledger, debt in self._debts
        ]
        first_unpaid_index = next((index for index, (_, debt) in enumerate(self._debts) if not debt.is_paid), 0)
        self.set_rows(rows, self.selected_index if self.selected_index >= 0 else first_unpaid_index)
        self._update_button()

    def _update_button(self) -> None:
        selected = self._debts[self.selected_index : self.selected_index + 1]
        self.button.setText(tr("Mark as unpaid") if selected and selected[0][1].is_paid else tr("Mark as paid"))
        self.button.setEnabled(bool(selected))

    def _toggle_selected(self) -> None:
        with show_errors_in(self._error_label):
            self._on_toggle(*self._debts[self.selected_index])


class CashOutDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, name: str) -> None:
        super().__init__(parent, tr("{name} leaves", name=name), 680, 420)
        self._session, self._name = session, name
        self.summary_label = create_label(role="emphasis")
        self.debt_list = DebtList(tr("To settle up"), self._toggle_paid, self.error_label)
        hint = create_label(tr("What is not marked paid stays in the ledger."), "secondary")
        self.error_label.setText(format_carryover_note() * session.is_carried_over)
        self.set_content(create_column(self.summary_label, self.debt_list, hint), self.debt_list.button)
        self._show_debts()

    def _show_debts(self) -> None:
        self.summary_label.setText(format_cash_out(self._session.table, self._name))
        self.debt_list.set_ledgers(compute_ledgers(self._session.table), self._name)

    def _toggle_paid(self, ledger: Ledger, debt: Debt) -> None:
        self._session.enter_or_raise(create_paid_toggle(self._session.table, ledger, debt))
        self._show_debts()


class SummaryDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("Summary for a chat"), 560, 620)
        self.text_edit = QPlainTextEdit(
            format_summary(session.table, session.night.start_time, is_carried_over=session.is_carried_over)
        )
        self.text_edit.setAccessibleName(self.windowTitle())
        self.copy_button = Button(tr("Copy"), self._copy_text, "primary")
        self.set_content(self.text_edit, self.copy_button)
        self.copy_button.setFocus()

    def _copy_text(self) -> None:
        QGuiApplication.clipboard().setText(self.text_edit.toPlainText())
        self.copy_button.setText(tr("Copied"))
