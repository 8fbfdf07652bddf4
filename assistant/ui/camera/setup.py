"""Camera setup: choosing the source, placing the zones, and checking image quality."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QCheckBox, QWidget

from assistant.errors import InputError
from assistant.files import create_file_stem
from assistant.paths import get_resource_directory, get_user_directory
from assistant.presentation.error_messages import format_error
from assistant.presentation.i18n import tr, translate
from assistant.presentation.layout_editing import rotate_seats
from assistant.presentation.session import Session
from assistant.rules.game import MIN_PEOPLE
from assistant.ui.camera.playback import Preview
from assistant.ui.camera.teach import TeachDialog
from assistant.ui.camera.zone_editor import PieceLabel, ZoneEditor
from assistant.ui.jobs import Job
from assistant.ui.protocols import WindowController
from assistant.ui.theme import scale_px
from assistant.ui.widgets import (
    Button,
    Dialog,
    LayoutItem,
    create_column,
    create_combo_box,
    create_label,
    create_line_edit,
    create_row,
    show_errors_in,
    wrap_layout,
)
from assistant.vision.calibration.empty_table import save_empty_table
from assistant.vision.calibration.layout import Layout, load_layout, save_layout
from assistant.vision.calibration.markers import create_layout_from_markers
from assistant.vision.calibration.presets import list_preset_layouts, load_preset_layout
from assistant.vision.capture.image_quality import Finding, check_image_quality
from assistant.vision.capture.seat_quality import check_seats
from assistant.vision.capture.sources import Camera, get_source_names, list_cameras, redact_credentials
from assistant.vision.recognition import BACK, PieceType, Recognizer, recognize_pieces
from assistant.vision.recognition.labeling import list_taught_sets
from assistant.vision.recognition.types import Array

CHECK_INTERVAL_MS = 1000


class CameraSetupDialog(Dialog):
    """Stops the camera worker while it is open. The image is hidden after the antes, as it could show a peek."""

    def __init__(self, parent: QWidget, window: WindowController, session: Session) -> None:
        super().__init__(parent, tr("Set up the camera"), 1300, 690)
        self._window, self._session, self._piece_type = window, session, session.table.game.piece_type
        assert window.camera
        self._restart_camera = window.camera.restart
        window.camera.stop()
        settings, table = window.settings_store.settings, session.table
        self._is_image_hidden = bool(table.hand or table.antes)
        self._seat_count = max([MIN_PEOPLE, *(person.seat or 0 for person in table.seated_people)])
        self._preview: Preview | None = None
        self._previewed_source = ""
        self._check_job: Job | None = None
        self._empty_frame: Array | None = None
        saved_layout = settings.layout if settings.layout and len(settings.layout.seats) >= self._seat_count else None
        self.editor = ZoneEditor(
            table, None if session.is_counter_mode else saved_layout or load_preset_layout(self._seat_count)
        )
        self.source_box = create_combo_box(tr("Camera"), {})
        self.source_box.setEditable(True)
        self.source_box.setEditText(settings.camera or "")
        if edit := self.source_box.lineEdit():
            edit.editingFinished.connect(self._on_source_edited)
            edit.setPlaceholderText(tr("A camera, or a stream's URL"))
        self.source_box.activated.connect(self._on_source_edited)
        self.set_box = create_combo_box(tr("Your set"), {}, None)
        self._refresh_sets(settings.sets.get(self._piece_type))
        self.advice_label = create_label(role="emphasis")
        side_panel = wrap_layout(
            create_column(
                create_label(tr("1  Camera"), "heading"),
                self.source_box,
                *(() if session.is_counter_mode else self._create_layout_controls()),
                create_label(tr("Your set"), "heading"),
                create_row(self.set_box, Button(tr("Teach…"), self.open_teach_dialog)),
                None,
            )
        )
        side_panel.setFixedWidth(scale_px(370))
        if session.is_counter_mode:
            hint = tr("Every face-up piece in the picture is counted. Aim at the used pile, away from hidden pieces.")
        else:
            hint = tr(
                "Drag a zone or its corners. By keys: Space picks a zone, arrows move it, Shift + arrows size it."
            )
        self.advice_label.setMinimumHeight(scale_px(50))
        self.set_content(
            create_row(create_column(self.advice_label, self.editor, create_label(hint, "secondary")), side_panel),
            Button(tr("No camera"), self._disable_camera),
            Button(tr("Use this camera"), self._use_camera, "primary"),
        )
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._check_image_quality)
        self._timer.start(CHECK_INTERVAL_MS)
        self._show_message(tr("Opening the camera…"))
        self._listing_job = Job(list_cameras, self._show_cameras, lambda _: self._show_cameras([]))

    def _show_cameras(self, cameras: list[Camera]) -> None:
        selected_name, source_names = self._source_name, get_source_names(cameras)
        for source_name in source_names:
            self.source_box.addItem(source_name)
        self.source_box.setCurrentIndex(self.source_box.findText(selected_name) if selected_name else 0)
        if selected_name:
            self.source_box.setEditText(selected_name)
        self.start_preview()

    def _create_layout_controls(self) -> list[LayoutItem]:
        preset_options = {
            str(path): tr("Ready-made, {seats} seats", seats=seat_count)
            for seat_count, path in list_preset_layouts().items()
            if seat_count >= self._seat_count
        }
        saved_options = {
            str(path): path.stem.rpartition("-")[0] or path.stem
            for path in get_user_directory("layouts").glob("*.toml")
        }
        self.layout_box = create_combo_box(tr("Layout"), {"": tr("Choose a layout…")} | saved_options | preset_options)
        self.layout_box.activated.connect(self._load_layout)
        self.mirrored_box = QCheckBox(tr("The picture is mirrored"))
        self.mirrored_box.setChecked(bool(self.editor.zone_layout and self.editor.zone_layout.mirrored))
        self.mirrored_box.toggled.connect(self._set_mirrored)
        self.layout_name_edit = create_line_edit(tr("Layout's name"), placeholder=tr("Layout's name"))
        self.empty_table_button = Button(tr("Remember the empty table"), self._remember_empty_table)
        markers_url = QUrl.fromLocalFile(str(get_resource_directory("calibration") / "markers.svg"))
        return [
            create_label(tr("2  Seats"), "heading"),
            self.layout_box,
            create_row(
                Button(tr("Print markers"), partial(QDesktopServices.openUrl, markers_url)),
                Button(tr("Find markers"), self._find_markers),
            ),
            Button(tr("↻ Rotate the seats by one"), self._rotate_seats),
            self.mirrored_box,
            self.empty_table_button,
            create_row(self.layout_name_edit, Button(tr("Save"), self._save_layout)),
        ]

    @property
    def _source_name(self) -> str:
        return self.source_box.currentText().strip()

    def get_frame(self) -> Array | None:
        """Return the newest frame, unmirrored, or None if there is none or it must be hidden."""
        frame = self._preview.frame if self._preview and not self._is_image_hidden else None
        return (
            frame[:, ::-1].copy()
            if frame is not None and self.editor.zone_layout and self.editor.zone_layout.mirrored
            else frame
        )

    def _on_source_edited(self) -> None:
        if self._timer.isActive() and self._source_name != self._previewed_source:
            self.start_preview()

    def start_preview(self) -> None:
        self._stop_preview()
        name = self._previewed_source = self._source_name
        self._show_message(
            tr("Opening the camera…") if name else tr("No camera was found. Keys and mouse work without one.")
        )
        if name:
            self._preview = Preview(name, self._show_image, lambda error: self._show_message(format_error(error)))

    def _show_message(self, message: str) -> None:
        self.editor.image, self.editor.labels = None, []
        self.advice_label.setText(message)
        self.editor.update()

    def _show_image(self, image: QImage) -> None:
        if self._is_image_hidden:
            self._show_message(tr("The picture stays hidden until this hand is over."))
        else:
            if not self.editor.image:
                self.advice_label.setText(tr("Checking the picture…"))
                self._check_image_quality()
            self.editor.image = image
            self.editor.update()

    def _check_image_quality(self) -> None:
        frame, set_name = self.get_frame(), self.set_box.currentData() or None
        if frame is not None and not self._check_job and not self.findChild(TeachDialog):
            self._check_job = Job(
                partial(_inspect_frame, frame, self._piece_type, set_name, self.editor.zone_layout),
                self._show_inspection,
                lambda error: self._show_advice(format_error(error)),
            )

    def _show_inspection(self, inspection: tuple[list[PieceLabel], list[str]]) -> None:
        self.editor.labels, problems = inspection
        no_problems_text = tr("✓ Focus, light and piece size are all good.")
        self._show_advice("\n".join(f"⚠ {problem}" for problem in problems[:2]) or no_problems_text)

    def _remember_empty_table(self) -> None:
        with show_errors_in(self.error_label):
            self._empty_frame = self.get_frame()
            if self._empty_frame is None:
                raise InputError("There is no picture from the camera")
            self.empty_table_button.setText(tr("✓ Empty table remembered"))

    def _show_advice(self, advice: str) -> None:
        self._check_job = None
        self.advice_label.setText(advice)

    def _set_layout(self, layout: Layout) -> None:
        self.editor.zone_layout = layout
        self.mirrored_box.setChecked(layout.mirrored)
        self.editor.update()

    def _load_layout(self) -> None:
        with show_errors_in(self.error_label):
            if path := self.layout_box.currentData():
                layout = load_layout(Path(path))
                is_preset = Path(path) in list_preset_layouts().values()
                self._set_layout(
                    layout.model_copy(update={"mirrored": self.mirrored_box.isChecked()}) if is_preset else layout
                )

    def _set_mirrored(self, is_mirrored: bool) -> None:
        if self.editor.zone_layout:
            self._set_layout(self.editor.zone_layout.model_copy(update={"mirrored": is_mirrored}))

    def _rotate_seats(self) -> None:
        if self.editor.zone_layout:
            self._set_layout(rotate_seats(self.editor.zone_layout))

    def _find_markers(self) -> None:
        with show_errors_in(self.error_label):
            if not self._preview or self._preview.frame is None:
                raise InputError("There is no picture from the camera")
            self._set_layout(create_layout_from_markers(self._preview.frame))

    def _save_layout(self) -> None:
        with show_errors_in(self.error_label):
            name = self.layout_name_edit.text().strip()
            if not name or not self.editor.zone_layout:
                raise InputError("Give it a name first")
            save_layout(
                self.editor.zone_layout, path := get_user_directory("layouts") / f"{create_file_stem(name)}.toml"
            )
            if self.layout_box.findData(str(path)) < 0:
                self.layout_box.insertItem(1, name, str(path))
            self.layout_box.setCurrentIndex(self.layout_box.findData(str(path)))

    def _refresh_sets(self, selected_name: str | None) -> None:
        self.set_box.clear()
        self.set_box.addItem(tr("No taught set"), "")
        for name in list_taught_sets(self._piece_type):
            self.set_box.addItem(name, name)
        self.set_box.setCurrentIndex(max(0, self.set_box.findData(selected_name)))

    def open_teach_dialog(self) -> None:
        TeachDialog(self, self._session.table.game, self.get_frame, self._refresh_sets).open()

    def _use_camera(self) -> None:
        with show_errors_in(self.error_label):
            name, layout, settings_store = self._source_name, self.editor.zone_layout, self._window.settings_store
            if not name:
                raise InputError("Choose a camera first")
            if layout and len(layout.seats) < self._seat_count:
                raise InputError("The layout needs at least {seats} seats", seats=self._seat_count)
            sets = {
                piece_type: set_name
                for piece_type, set_name in (
                    settings_store.settings.sets | {self._piece_type: self.set_box.currentData()}
                ).items()
                if set_name
            }
            settings_store.update_settings(sets=sets)
            if layout:
                settings_store.update_settings(layout=layout, camera=name if name == redact_credentials(name) else None)
            if layout and self._empty_frame is not None:
                save_empty_table(layout, self._empty_frame)
            self._restart_camera = partial(self._window.start_camera, name, layout)
            self.accept()

    def _disable_camera(self) -> None:
        self._window.settings_store.update_settings(camera=None)
        self._restart_camera = None
        self.accept()

    def _stop_preview(self) -> None:
        if self._preview:
            self._preview.stop()
        if self._check_job:
            self._check_job.cancel()
        self._preview = self._check_job = None

    def done(self, result: int) -> None:
        self._timer.stop()
        self._listing_job.cancel()
        self._stop_preview()
        restart_camera, self._restart_camera = self._restart_camera, None
        if restart_camera and self._window.session is self._session:
            restart_camera()
        super().done(result)


def _inspect_frame(
    frame: Array, piece_type: PieceType, set_name: str | None, layout: Layout | None
) -> tuple[list[PieceLabel], list[str]]:
    """Return a label for each face in `frame`, and advice in descending order of priority."""
    recognizer, (height, width) = Recognizer(piece_type, set_name), frame.shape[:2]
    pieces = [piece for piece in recognize_pieces(recognizer, frame) if piece.face != BACK]
    labels = [
        PieceLabel(piece.box[0] / width, piece.box[1] / height, piece.face, piece.is_confident) for piece in pieces
    ]
    findings, problems = check_image_quality(frame, recognizer), []
    if layout and not {Finding.DARK, Finding.MIRRORED, Finding.LOW_RESOLUTION} & set(findings):
        far_seats, dark_seats = (", ".join(map(str, seats)) for seats in check_seats(frame, pieces, layout, piece_type))
        if far_seats:
            problems.append(
                tr("Too far to read: seat {seats}. Lower the camera, or aim it straight down.", seats=far_seats)
            )
        if dark_seats:
            problems.append(tr("Too dark to read: seat {seats}. Light that side of the table.", seats=dark_seats))
    return labels, problems + [translate(finding.advice) for finding in findings]
