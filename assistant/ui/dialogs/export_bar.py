"""The buttons that export to a file, and the line that says where it went."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from assistant.files import write_atomically
from assistant.night.export import ExportFormat
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import tr
from assistant.ui.jobs import Job
from assistant.ui.widgets import Button, Dialog, create_label, create_progress_bar


class ExportBar:
    """`create_task` is called on the GUI thread, and the function that it returns on a job's thread."""

    def __init__(self, dialog: Dialog, stem: str, create_task: Callable[[ExportFormat], Callable[[], bytes]]) -> None:
        self._dialog, self._stem, self._create_task = dialog, stem, create_task
        self._job: Job | None = None
        self.progress, self.saved_label = create_progress_bar(), create_label(role="emphasis")
        self.saved_label.hide()
        self.buttons = [
            Button(tr("Export {kind}…", kind=export_format.upper()), partial(self._export, export_format))
            for export_format in ExportFormat
        ]
        dialog.finished.connect(self._cancel_job)

    def _export(self, export_format: ExportFormat) -> None:
        default_path = str(Path.home() / f"{self._stem}.{export_format}")
        name_filter = f"{export_format.upper()} (*.{export_format})"
        if selected_path := QFileDialog.getSaveFileName(self._dialog, "", default_path, name_filter)[0]:
            path, create_data = Path(selected_path), self._create_task(export_format)
            self._cancel_job()
            self._show_result()
            self.progress.setRange(0, 0)
            self._job = Job(
                lambda: write_atomically(path, create_data()),
                lambda _: self._show_result(saved_text=tr("Saved {file}", file=path)),
                self._show_result,
            )

    def _show_result(self, error: Exception | None = None, *, saved_text: str = "") -> None:
        self.progress.setRange(0, 1)
        self._dialog.error_label.setText(format_error(error))
        self.saved_label.setText(saved_text)
        self.saved_label.setVisible(bool(saved_text))

    def _cancel_job(self) -> None:
        if self._job:
            self._job.cancel()
