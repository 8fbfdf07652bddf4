"""The offer to recover a damaged night."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from assistant.night.recovery import RecoveryReport, choose_output_path, recover_night
from assistant.paths import get_user_directory
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import tr, translate
from assistant.ui.jobs import Job
from assistant.ui.widgets import Button, Dialog, create_column, create_label, show_errors_in


class RecoveryDialog(Dialog):
    """The main button first recovers the night, and then opens the result."""

    def __init__(self, parent: QWidget, damaged_path: Path, open_night: Callable[[Path], None]) -> None:
        super().__init__(parent, tr("Recover a damaged night"), 860, 320)
        self._damaged_path, self._open_night = damaged_path, open_night
        self._output_path = choose_output_path(damaged_path, get_user_directory("nights"))
        self._job: Job | None = None
        self.message = create_label(
            tr(
                "{file} is damaged. Its hands can be recovered into a new night, from the file and its backup. "
                "The damaged file is not changed.",
                file=damaged_path.name,
            )
        )
        self.recover_button = Button(tr("Recover"), self._start_recovery, "primary")
        self.open_button = Button(tr("Open the recovered night"), self._open_result, "primary")
        self.set_content(create_column(self.message, None), self.recover_button, self.open_button)
        self.open_button.hide()
        self.recover_button.setFocus()

    def _start_recovery(self) -> None:
        self.error_label.clear()
        self.recover_button.setEnabled(False)
        task = partial(recover_night, self._damaged_path, self._output_path)
        self._job = Job(task, self._show_report, self._show_error)

    def _show_report(self, report: RecoveryReport) -> None:
        saved_text = tr("Saved {file}", file=self._output_path.name)
        self.message.setText("\n".join([saved_text, "", *report.format_lines(translate)]))
        self.recover_button.hide()
        self.open_button.show()
        self.open_button.setFocus()

    def _show_error(self, error: Exception) -> None:
        self.error_label.setText(format_error(error))
        self.recover_button.setEnabled(True)

    def _open_result(self) -> None:
        with show_errors_in(self.error_label):
            self._open_night(self._output_path)
            self.accept()

    def done(self, result: int) -> None:
        if self._job:
            self._job.cancel()
        super().done(result)
