"""The ledger dialog: balances and transfers, past hands, the chip count, adjustments, and exports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from assistant.night.debts import Debt, Ledger, compute_ledgers
from assistant.night.events import Correct, SetRate
from assistant.night.export import ExportFormat, export_night
from assistant.night.ledger import compute_balance_history
from assistant.night.night import Night, group_hand_versions
from assistant.presentation.forms import parse_amount
from assistant.presentation.i18n import format_signed, tr, translate
from assistant.presentation.session import Session
from assistant.presentation.standings import create_paid_toggle, format_carryover_note, format_ledger_title
from assistant.ui.dialogs.adjustments import AdjustmentsPage
from assistant.ui.dialogs.chart import BalanceChart
from assistant.ui.dialogs.chip_count import ChipCountPage
from assistant.ui.dialogs.debts import DebtList, SummaryDialog
from assistant.ui.dialogs.export_bar import ExportBar
from assistant.ui.dialogs.past_hands import PastHandsPage
from assistant.ui.jobs import SlicedTask, Steps, run_in_background
from assistant.ui.theme import scale_px
from assistant.ui.widgets import (
    Button,
    Dialog,
    TableList,
    create_column,
    create_combo_box,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
    wrap_layout,
)


class LedgerDialog(Dialog):
    """Loads the night in time slices, so that camera views are still processed."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("Ledger"), 1320, 690)
        self.session = session
        self.past_hands = PastHandsPage(session, self.error_label)
        self.chip_count = ChipCountPage(session, self.error_label)
        self.adjustments = AdjustmentsPage(session, self.error_label)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._create_balances_page(), tr("Balances"))
        self.tabs.addTab(self.past_hands, tr("Hands"))
        self.tabs.addTab(self.chip_count, tr("Chip count"))
        self.tabs.addTab(self.adjustments, tr("Transfers and loans"))
        path = session.night.path
        self._export_bar = ExportBar(self, path.stem if path else "night", self._create_export_task)
        self.progress, self.saved_label = self._export_bar.progress, self._export_bar.saved_label
        self.set_content(
            create_column(self.tabs, self.saved_label, self.progress),
            Button(tr("Summary for a chat…"), lambda: SummaryDialog(self, session).open()),
            *self._export_bar.buttons,
        )
        self.error_label.setText(format_carryover_note() * session.is_carried_over)
        self._loader = SlicedTask(self)
        self._reload()
        session.listeners.append(self._reload_if_changed)

    def _create_balances_page(self) -> QWidget:
        self.chart = BalanceChart(tr("Each balance over the night"), lambda count: tr("Hands: {count}", count=count))
        self.balance_list = TableList(tr("Balances"), [tr("Name"), tr("Balance")], (1,), (0,))
        self.balance_list.setProperty("role", "large")
        self.transfer_list = DebtList(tr("To settle up"), self._toggle_paid, self.error_label)
        for table_list, width in ((self.balance_list, 300), (self.transfer_list, 430)):
            table_list.setFixedWidth(scale_px(width))
        self.ledger_box = create_combo_box(tr("Game"), {})
        self.ledger_box.setMinimumContentsLength(30)
        self.ledger_box.activated.connect(self._reload)
        self.rate_edit = create_line_edit(tr("Rate"), self.session.table.rate or "", tr("separate"), 130)
        self.rate_edit.returnPressed.connect(self._set_rate)
        rate_label = create_label(tr("Toppan points for 1 Kyūtenhan point"), "secondary", wrap=False)
        row = create_row(self.ledger_box, None, rate_label, self.rate_edit, Button(tr("Set the rate"), self._set_rate))
        row.setContentsMargins(0, 0, 0, 0)
        self._games_row = wrap_layout(row)
        lists = create_row(self.chart, self.balance_list, create_column(self.transfer_list, self.transfer_list.button))
        return wrap_layout(create_column(self._games_row, lists))

    def _toggle_paid(self, ledger: Ledger, debt: Debt) -> None:
        self.session.enter_or_raise(create_paid_toggle(self.session.table, ledger, debt))

    def _set_rate(self) -> None:
        with show_errors_in(self.error_label):
            self.session.enter_or_raise(SetRate(points=parse_amount(self.rate_edit.text())))

    @property
    def _revision(self) -> object:
        """A value that changes when a hand is settled or corrected, or the host changes the ledger."""
        corrections = [entry.id for entry in self.session.recent_entries[:1] if isinstance(entry.events[0], Correct)]
        table = self.session.table
        return table.hands_played, corrections, table.adjustments, table.repayments, table.rate

    def _reload_if_changed(self) -> None:
        if self._revision != self._loaded_revision:
            self._reload()

    def _reload(self) -> None:
        self._loaded_revision, table = self._revision, self.session.table
        self._ledgers = compute_ledgers(table)
        selected_game = self.ledger_box.currentData() or table.game.value
        self.ledger_box.clear()
        for ledger in self._ledgers:
            self.ledger_box.addItem(format_ledger_title(ledger), ledger.game.value)
        self.ledger_box.setCurrentIndex(max(0, self.ledger_box.findData(selected_game)))
        self._games_row.setVisible(len(table.games) > 1)
        self._show_lists()
        self.adjustments.refresh_list()
        self.chip_count.set_hands([])  # compares with the new stacks at once; the explanations follow
        self.progress.setRange(0, 0)
        self._loader.run_steps(self._load_steps(), is_deferred=True)

    def _show_lists(self) -> None:
        ledger = self._ledgers[self.ledger_box.currentIndex()]
        self.balance_list.set_rows([[name, format_signed(points)] for name, points in ledger.balances.items()], -1)
        self.transfer_list.set_ledgers([ledger])

    def _load_steps(self) -> Steps:
        loaded_versions = []
        with show_errors_in(self.error_label, clear_first=False):
            for version in self.session.night.iter_hand_versions():
                loaded_versions.append(version)
                yield None
        versions = group_hand_versions(loaded_versions)
        hands, ledger = [hand_versions[-1] for hand_versions in versions], self._ledgers[self.ledger_box.currentIndex()]
        self.chart.history = yield from run_in_background(
            partial(compute_balance_history, self.session.table, hands, ledger)
        )
        self.chart.update()
        self.chip_count.set_hands(hands)
        yield from self.past_hands.populate_list(versions)
        self.progress.setRange(0, 1)

    def _create_export_task(self, export_format: ExportFormat) -> Callable[[], bytes]:
        """A stored night is reopened on the job's thread, so that play continues during the export."""
        night = self.session.night
        if night.path:
            return partial(_export_file, night.path, export_format)
        return partial(bytes, export_night(night, export_format, translate=translate))

    def done(self, result: int) -> None:
        self._loader.stop()
        self.session.listeners = [
            listener for listener in self.session.listeners if listener != self._reload_if_changed
        ]
        super().done(result)


def _export_file(path: Path, export_format: ExportFormat) -> bytes:
    with Night(path, is_writable=False) as night:
        return export_night(night, export_format, translate=translate)
