"""Teaching a set: capture its pieces, correct the proposed faces, and save."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QWidget

from assistant.errors import InputError
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import format_piece, tr
from assistant.rules.game import Game
from assistant.rules.notation import parse_piece
from assistant.ui.board.painter import ASPECT_RATIOS, CENTER, Painter, convert_to_qimage
from assistant.ui.jobs import Job, post_to_gui_thread
from assistant.ui.theme import get_dialog_zoom, get_theme
from assistant.ui.widgets import (
    Button,
    Dialog,
    create_column,
    create_label,
    create_line_edit,
    create_progress_bar,
    create_row,
    show_errors_in,
)
from assistant.vision.image_io import SUFFIXES, load_image
from assistant.vision.recognition.labeling import LabelingBatch, Proposal
from assistant.vision.recognition.types import Array

CELL_SIZE, PIXEL_RATIO = QSize(132, 76), 3


class TeachDialog(Dialog):
    """`get_frame` returns a camera frame that may be shown, or None. `on_saved` receives the set's name."""

    def __init__(
        self, parent: QWidget, game: Game, get_frame: Callable[[], Array | None], on_saved: Callable[[str], None]
    ) -> None:
        super().__init__(parent, tr("Teach your set"), 1300, 680)
        self._game, self._get_frame, self._on_saved = game, get_frame, on_saved
        self.labeling_batch: LabelingBatch | None = None
        self._job: Job | None = None
        self.proposal_list = QListWidget()
        self.proposal_list.setAccessibleName(tr("The pieces found, each with its proposed name"))
        self.proposal_list.setViewMode(QListWidget.ViewMode.IconMode)
        self.proposal_list.setMovement(QListWidget.Movement.Static)
        self.proposal_list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.proposal_list.setIconSize(CELL_SIZE * get_dialog_zoom())

        self.face_edit = create_line_edit(
            tr("Correct name"), placeholder="10H" if game is Game.KYUTENHAN else "3m", width=110
        )
        self.proposal_list.itemClicked.connect(lambda: self.face_edit.setFocus())
        self.face_edit.returnPressed.connect(self._apply_typed_face)
        self.name_edit = create_line_edit(tr("The set's name"), tr("Our set"), width=200)
        self.summary_label = create_label(tr("Lay the set out face up, not overlapping, and take its picture."))
        self.progress = create_progress_bar()
        self._buttons = [
            Button(tr("Capture from the camera"), self._capture_frame),
            Button(tr("Add photos…"), self._browse_files),
            Button(tr("This is right"), self._apply_typed_face),
            Button(tr("Not a piece"), partial(self._set_face, None)),
            Button(tr("All are right"), self._confirm_all),
            Button(tr("Teach and save"), self._teach_and_save, "primary"),
        ]
        capture_button, browse_button, confirm_button, reject_button, confirm_all_button, save_button = self._buttons
        correction_row = create_row(
            create_label(tr("Correct name"), "secondary", wrap=False),
            self.face_edit,
            confirm_button,
            reject_button,
            confirm_all_button,
            None,
        )
        correction_row.addLayout(
            create_row(create_label(tr("The set's name"), "secondary", wrap=False), self.name_edit)
        )
        header = create_row(capture_button, browse_button, self.summary_label)
        header.setStretch(2, 1)
        self.set_content(create_column(header, self.proposal_list, self.progress, correction_row), save_button)

    def add_images(self, image_loaders: list[Callable[[], Array]]) -> None:
        def add_all() -> None:
            self.labeling_batch = self.labeling_batch or LabelingBatch(self._game.piece_type)
            for image_loader in image_loaders:
                if self._job and self._job.is_canceled:
                    return
                self.labeling_batch.add_image(image_loader())

        self._start_job(add_all, lambda _: self._refresh_proposals(), step_count=0)

    def _capture_frame(self) -> None:
        with show_errors_in(self.error_label):
            frame = self._get_frame()
            if frame is None:
                raise InputError("There is no picture from the camera")
            self.add_images([lambda: frame])

    def _browse_files(self) -> None:
        selected_paths, _ = QFileDialog.getOpenFileNames(
            self, "", str(Path.home()), " ".join(f"*{suffix}" for suffix in SUFFIXES)
        )
        self.add_images([partial(load_image, Path(path)) for path in selected_paths])

    def _start_job(self, task: Callable[[], Any], on_success: Callable[[Any], None], *, step_count: int) -> None:
        def finish_job(callback: Callable[[Any], None], result: object) -> None:
            self._set_busy(False, 100)
            callback(result)

        def on_error(error: Exception) -> None:
            self._refresh_proposals()
            self.error_label.setText(format_error(error))

        self.error_label.clear()
        self._set_busy(True, step_count)
        self._job = Job(task, partial(finish_job, on_success), partial(finish_job, on_error))

    def _set_busy(self, is_busy: bool, step_count: int) -> None:
        self.progress.setRange(0, step_count)
        self.progress.reset()
        for widget in (*self._buttons, self.face_edit):
            widget.setEnabled(not is_busy)

    def _refresh_proposals(self) -> None:
        """List the low-confidence proposals first."""
        self.proposal_list.clear()
        proposals = self.labeling_batch.proposals if self.labeling_batch else []
        for index, proposal in sorted(
            enumerate(proposals), key=lambda pair: (pair[1].is_confident, pair[1].face or "")
        ):
            item = QListWidgetItem(self.proposal_list)
            item.setData(Qt.ItemDataRole.UserRole, index)
            self._render_item(item, proposal)
        self.proposal_list.setCurrentRow(0)
        self._update_summary()

    def _render_item(self, item: QListWidgetItem, proposal: Proposal) -> None:
        pixmap, crop_size = QPixmap(CELL_SIZE * PIXEL_RATIO), CELL_SIZE.height()
        pixmap.fill(QColor(0, 0, 0, 0))
        with Painter(pixmap, PIXEL_RATIO) as painter:
            painter.drawImage(QRectF(0, 0, crop_size, crop_size), convert_to_qimage(proposal.patch))
            face_box = QRectF(crop_size + 3, 4, 68 * ASPECT_RATIOS[self._game], 68)
            if proposal.face:
                painter.draw_piece(face_box, self._game, proposal.face)
            else:
                painter.draw_text(face_box, "×", 40, get_theme().secondary_text, CENTER)
            if not proposal.is_confident:
                painter.draw_badge(2, 2, "?", 18, get_theme().alert, get_theme().on_alert)
        icon = QIcon(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)  # the selection tint would obscure the crop
        item.setIcon(icon)
        caption = format_piece(proposal.face) if proposal.face else tr("Not a piece")
        item.setText(caption if proposal.is_confident else f"{caption} ?")

    def _update_summary(self) -> None:
        if self.labeling_batch:
            proposals, missing = self.labeling_batch.proposals, self.labeling_batch.missing_faces
            text = tr(
                "{found} found, {unsure} to check.",
                found=len(proposals),
                unsure=sum(not proposal.is_confident for proposal in proposals),
            )
            if missing:
                ellipsis = " …" * (len(missing) > 8)
                text += " " + tr("Not yet shown: {pieces}", pieces=", ".join(map(format_piece, missing[:8])) + ellipsis)
            self.summary_label.setText(text)

    def _apply_typed_face(self) -> None:
        with show_errors_in(self.error_label):
            if self.labeling_batch and (item := self.proposal_list.currentItem()):
                typed_face, proposal = (
                    self.face_edit.text().strip(),
                    self.labeling_batch.proposals[item.data(Qt.ItemDataRole.UserRole)],
                )
                self._set_face(parse_piece(self._game, typed_face).name if typed_face else proposal.face)

    def _set_face(self, face: str | None) -> None:
        if self.labeling_batch and (item := self.proposal_list.currentItem()):
            index = item.data(Qt.ItemDataRole.UserRole)
            self.labeling_batch.correct_proposal(index, face)
            self._render_item(item, self.labeling_batch.proposals[index])
            self.proposal_list.setCurrentRow(min(self.proposal_list.currentRow() + 1, self.proposal_list.count() - 1))
            self.face_edit.clear()
            self._update_summary()

    def _confirm_all(self) -> None:
        if self.labeling_batch:
            self.labeling_batch.confirm_all()
            self._refresh_proposals()

    def _teach_and_save(self) -> None:
        labeling_batch, name = self.labeling_batch, self.name_edit.text().strip()

        def report_progress(fraction: float) -> None:
            if self._job and self._job.is_canceled:
                raise CancelledError
            post_to_gui_thread(self._show_progress, round(100 * fraction))

        def on_success(_: int) -> None:
            self._on_saved(name)
            self.accept()

        if labeling_batch:
            self._start_job(partial(labeling_batch.teach_set, name, report_progress), on_success, step_count=100)
        else:
            self.error_label.setText(tr("Take a picture of the set first"))

    def _show_progress(self, percent: int) -> None:
        if self._job and not self._job.is_canceled:
            self.progress.setValue(percent)

    def done(self, result: int) -> None:
        if self._job:
            self._job.cancel()
        super().done(result)
