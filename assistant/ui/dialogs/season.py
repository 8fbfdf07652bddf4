"""The season: standings, statistics and unpaid balances over the saved nights."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import batched
from pathlib import Path

from PySide6.QtWidgets import QWidget

from assistant.errors import InputError
from assistant.night.carryover import Account, is_carried_over
from assistant.night.catalog import list_night_paths
from assistant.night.debts import Debt, Ledger
from assistant.night.export import ExportFormat
from assistant.night.season import Season, SeasonNight, compute_season, load_season_night, toggle_season_debt
from assistant.night.season_export import export_season, format_headings, format_standings
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import format_game_name, tr, translate
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.ui.dialogs.chart import BalanceChart
from assistant.ui.dialogs.debts import DebtList
from assistant.ui.dialogs.export_bar import ExportBar
from assistant.ui.jobs import SlicedTask, Steps, run_in_background
from assistant.ui.theme import scale_px
from assistant.ui.widgets import (
    Dialog,
    TableList,
    create_column,
    create_combo_box,
    create_label,
    create_row,
    show_errors_in,
)

BATCH_SIZE = 50  # nights per background call


def _load_nights(paths: Iterable[Path]) -> list[SeasonNight | InputError]:
    results: list[SeasonNight | InputError] = []
    for path in paths:
        try:
            results.append(load_season_night(path))
        except InputError as error:
            results.append(error)
    return results


class SeasonDialog(Dialog):
    def __init__(self, parent: QWidget, game: Game, session: Session | None) -> None:
        super().__init__(parent, tr("Season"), 1320, 690)
        self._session, self._season = session, Season([], Account(nights={}), {})
        self._nights: list[SeasonNight] = []
        self.game_box = create_combo_box(
            tr("Game"), {other.value: format_game_name(other) for other in Game}, game.value
        )
        self.first_box, self.last_box = create_combo_box(tr("From"), {}), create_combo_box(tr("To"), {})
        for box in (self.game_box, self.first_box, self.last_box):
            box.setMinimumContentsLength(10 if box is self.game_box else 24)
            box.activated.connect(self._show_season)
        self.standing_list = TableList(tr("Standings"), [""], range(1, 9), (0,))
        self.chart = BalanceChart(tr("Each balance over the season"), lambda count: tr("Nights: {count}", count=count))
        self.debt_list = DebtList(tr("Unpaid, carried over"), self._toggle_paid, self.error_label)
        self.debt_list.setFixedWidth(scale_px(430))
        self.debt_list.setProperty("role", "")
        self._export_bar = ExportBar(self, "season", self._create_export_task)
        self.progress = self._export_bar.progress
        header = create_row(self.game_box, None, self.first_box, create_label("–", wrap=False), self.last_box)
        lower_row = create_row(self.chart, self.debt_list)
        body = create_column(header, self.standing_list, lower_row, self._export_bar.saved_label, self.progress)
        body.setStretch(1, 6)
        body.setStretch(2, 5)
        self.set_content(body, self.debt_list.button, *self._export_bar.buttons)
        self.progress.setRange(0, 0)
        SlicedTask(self).run_steps(self._load_steps())

    def _load_steps(self) -> Steps:
        nights = []
        for paths in batched((yield from run_in_background(list_night_paths)), BATCH_SIZE, strict=False):
            for result in (yield from run_in_background(partial(_load_nights, paths))):
                if isinstance(result, InputError):
                    self.error_label.setText(tr("Left out: {cause}", cause=format_error(result)))
                else:
                    nights.append(result)
        self._nights = sorted(nights, key=lambda night: night.start_time)
        for box in (self.first_box, self.last_box):
            box.addItems([f"{night.start_time.date()}  {night.table.title}" for night in self._nights])
        self.last_box.setCurrentIndex(len(nights) - 1)
        if nights and not any(self.game_box.currentData() in night.table.games for night in nights):
            self.game_box.setCurrentIndex(1 - self.game_box.currentIndex())
        yield None
        self._show_season()
        self.progress.setRange(0, 1)

    def _show_season(self) -> None:
        first, last = sorted((self.first_box.currentIndex(), self.last_box.currentIndex()))
        with show_errors_in(self.error_label, clear_first=False):
            self._season = compute_season(self._nights[first : last + 1])
        game = Game(self.game_box.currentData())
        part = self._season.games.get(game)
        self.standing_list.set_headings(format_headings(game, translate))
        self.standing_list.set_rows(format_standings(game, part.standings) if part else [], -1)
        self.debt_list.set_ledgers([part.ledger] if part else [])
        self.chart.history = part.history if part else {}
        self.chart.update()

    def _toggle_paid(self, ledger: Ledger, debt: Debt) -> None:
        toggle_season_debt(self._season, ledger.game, debt)
        self._show_season()
        if session := self._session:
            session.is_carried_over = is_carried_over(session.night.start_time)
            session.notify_listeners()

    def done(self, result: int) -> None:
        """Free the nights now, because this dialog is in a reference cycle."""
        self._nights, self._season = [], Season([], Account(nights={}), {})
        super().done(result)

    def _create_export_task(self, export_format: ExportFormat) -> Callable[[], bytes]:
        return partial(export_season, self._season, export_format, translate)
