"""Past nights."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from assistant.errors import DamagedNightError
from assistant.night.catalog import delete_empty_night, list_night_paths, load_night_summary
from assistant.night.debts import compute_ledgers
from assistant.night.night import Night
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import format_signed, tr
from assistant.presentation.standings import format_games
from assistant.ui.jobs import Job, SlicedTask, Steps, run_in_background
from assistant.ui.widgets import Button, Dialog, TableList, create_progress_bar, show_errors_in


class OpeningDialog(Dialog):
    """Verifies a long night on a thread. Closing the dialog cancels `on_opened`."""

    def __init__(
        self, parent: QWidget, path: Path, on_opened: Callable[[Night], None], on_damaged: Callable[[], None]
    ) -> None:
        super().__init__(parent, tr("Opening {night}…", night=path.stem), 560, 160)
        self._on_opened, self._on_damaged, self._is_finished = on_opened, on_damaged, False
        self._progress = create_progress_bar()
        self._progress.setRange(0, 0)
        self.set_content(self._progress)
        Job(partial(Night, path, with_backup=True), self._deliver_night, self._show_error)

    def _deliver_night(self, night: Night) -> None:
        if self._is_finished:
            night.close()
        else:
            self.accept()
            self._on_opened(night)

    def _show_error(self, error: Exception) -> None:
        if self._is_finished:
            return
        self._progress.setRange(0, 1)
        self.error_label.setText(format_error(error))
        if isinstance(error, DamagedNightError):
            self.reject()
            self._on_damaged()

    def done(self, result: int) -> None:
        self._is_finished = True
        super().done(result)


class NightsDialog(Dialog):
    """Lists the file names at once, and fills in each summary as its file is read."""

    def __init__(self, parent: QWidget, open_night: Callable[[Path], None]) -> None:
        super().__init__(parent, tr("Past nights"), 1200, 560)
        self._open_night = open_night
        self.night_list = TableList(tr("Past nights"), [tr("Night"), tr("Game"), tr("Hands"), tr("Balances")])
        self.night_list.itemActivated.connect(self._open_selected)
        self.set_content(
            self.night_list,
            Button(tr("Delete if empty"), self._delete_selected),
            Button(tr("Another file…"), self._browse_files),
            Button(tr("Open"), self._open_selected, "primary"),
        )
        self.night_list.setFocus()
        self._loader = SlicedTask(self)
        self._reload()

    def _reload(self) -> None:
        self._paths = list_night_paths()
        self._loader.run_steps(self._load_summaries(max(0, self.night_list.selected_index)))

    def _delete_selected(self) -> None:
        with show_errors_in(self.error_label):
            if self.night_list.selected_index >= 0:
                delete_empty_night(self._paths[self.night_list.selected_index])
                self._reload()

    def _load_summaries(self, selected_index: int) -> Steps:
        self.night_list.clear()
        for row, path in enumerate(self._paths):
            self.night_list.add_row([path.stem, "…"])
            if row == min(selected_index, len(self._paths) - 1):
                self.night_list.select_row(row)
            yield None
        for row, path in enumerate(self._paths):
            summary = (yield from run_in_background(partial(load_night_summary, path))) if path.exists() else None
            cells = [path.stem, "", "", format_error(summary.error) if summary else ""]
            if summary and (table := summary.table):
                balances = "  |  ".join(
                    "   ".join(f"{name} {format_signed(points)}" for name, points in ledger.balances.items())
                    for ledger in compute_ledgers(table)
                )
                cells = [
                    f"{path.stem}  {table.title[:30]}".strip(),
                    format_games(table),
                    str(table.hands_played),
                    balances,
                ]
            for column, cell in enumerate(cells):
                self.night_list.model().setData(self.night_list.model().index(row, column), cell)

    def _open_selected(self) -> None:
        if self.night_list.selected_index >= 0:
            self._open_path(self._paths[self.night_list.selected_index])

    def _browse_files(self) -> None:
        selected_path, _ = QFileDialog.getOpenFileName(self, "", str(Path.home()), "*.db")
        if selected_path:
            self._open_path(Path(selected_path))

    def _open_path(self, path: Path) -> None:
        with show_errors_in(self.error_label):
            self._open_night(path)
            self.accept()
