"""Connects a camera to a session. Capture and inference run on other threads, and post their results here."""

import gc
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from assistant.presentation.i18n import tr
from assistant.presentation.layout_editing import compute_centroid
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.ui.jobs import Job, post_to_gui_thread, release_in_background
from assistant.vision.calibration.layout import Layout, Polygon
from assistant.vision.observation import Observation

if TYPE_CHECKING:
    from assistant.vision.capture.sources import Source
    from assistant.vision.recognition.types import Array
    from assistant.vision.worker import VisionWorker

SourceConfig = tuple[Callable[[], "Source"], Layout | None]


class CameraController:
    """Each start has a generation number, so that results queued by a stopped worker are discarded."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.status = "off"
        self.bearings: list[float] = []
        self.on_observation: Callable[[Observation], None] = session.process_observation
        self.on_status: Callable[[str, Exception | None], None] = lambda *_: None
        self._generation = 0
        self._worker: VisionWorker | None = None
        self._layout: Layout | None = None
        self._job: Job | None = None
        self.restart: Callable[[], None] | None = None
        self._game = session.table.game
        self._latest_entry_id = 0
        self._is_dark = False
        session.listeners.append(self._on_session_changed)

    @property
    def status_text(self) -> str:
        if self.session.get_spectator_actions:
            return tr("Starting the demo…") if self.status == "starting" else tr("● Simulated camera")
        if self.status == "watching":
            if self._is_dark:
                return tr("⚠ The camera sees nothing")
            return tr("⚠ Too few seats in the layout") if self._has_too_few_seats else tr("● Camera watching")
        return {
            "starting": tr("Starting the camera…"),
            "lost": tr("⚠ Camera lost: use the keys"),
            "failed": tr("⚠ Camera stopped: use the keys"),
        }.get(self.status, tr("No camera: set one up…"))

    def start_source(self, name: str, layout: Layout | None, set_names: Mapping[str, str]) -> None:
        def create_config() -> SourceConfig:
            from assistant.ui.camera.playback import open_real_time_source

            return partial(open_real_time_source, name), layout

        self.start(create_config, set_names.get(self.session.table.game.piece_type))
        self.session.on_crop_corrected = lambda crop, face: Job(partial(_save_corrected_crop, crop, face))
        self.restart = partial(self.start_source, name, layout, set_names)

    def start(self, create_config: Callable[[], SourceConfig], set_name: str | None = None) -> None:
        """Run `create_config` and the slow imports off the GUI thread, and then start the worker."""
        self.stop()
        self.status, self._game = "starting", self.session.table.game
        self._job = Job(
            partial(self._create_worker, self._generation, self._game, create_config, set_name),
            self._start_worker,
            self._handle_error,
        )
        self.session.notify_listeners()

    def stop(self) -> None:
        self._generation += 1
        if self._job:
            self._job.cancel()
        if self._worker:
            self._worker.stop(timeout_seconds=0)
            release_in_background(self._worker.stop)
        self._worker = self._job = self.restart = None
        self.status, self._is_dark = "off", False
        self.session.set_camera_active(False)

    def _create_worker(
        self, generation: int, game: Game, create_config: Callable[[], SourceConfig], set_name: str | None
    ) -> tuple[VisionWorker, Layout | None]:
        from assistant.vision.recognition import Recognizer
        from assistant.vision.worker import VisionWorker

        open_source, layout = create_config()
        on_observation, on_status = (
            partial(post_to_gui_thread, self._handle_observation, generation),
            partial(post_to_gui_thread, self._handle_status, generation),
        )
        return VisionWorker(
            open_source, partial(Recognizer, game.piece_type, set_name), layout, on_observation, on_status
        ), layout

    def _start_worker(self, result: tuple[VisionWorker, Layout | None]) -> None:
        self._worker, self._layout = result
        self.bearings = [_compute_bearing(seat.pieces) for seat in self._layout.seats] if self._layout else []
        gc.freeze()  # a collection over all the loaded modules would block the GUI thread
        self._worker.start()

    def _handle_error(self, error: Exception) -> None:
        self._handle_status(self._generation, "failed", error)

    def _handle_observation(self, generation: int, observation: Observation) -> None:
        if generation != self._generation:
            return
        try:
            self.on_observation(observation)
        except Exception as error:  # any failure stops the camera, and keyboard input continues
            self.stop()
            self._handle_error(error)
            raise
        if observation.is_dark != self._is_dark and generation == self._generation:
            self._is_dark = observation.is_dark
            self._update_session()

    def _handle_status(self, generation: int, status: str, error: Exception | None) -> None:
        if generation == self._generation:
            self.status = status
            self.session.set_error(error)
            self._update_session()
            self.on_status(status, error)

    def _update_session(self) -> None:
        if self.status == "watching" and self._is_dark:
            self.session.is_camera_active = False  # pieces are typed again, but the referee still gets each observation
            self.session.notify_listeners()
        else:
            self.session.set_camera_active(self.status == "watching")

    @property
    def _has_too_few_seats(self) -> bool:
        seats = (person.seat or 0 for person in self.session.table.seated_people)
        return self._layout is not None and max(seats, default=0) > len(self._layout.seats)

    def _on_session_changed(self) -> None:
        latest_entries = self.session.recent_entries[:1]
        if self.restart and self.session.table.game is not self._game:
            self.restart()
        elif self._worker and latest_entries and latest_entries[0].id > self._latest_entry_id:
            self._latest_entry_id = latest_entries[0].id
            if latest_entries[0].events[-1].kind == "shuffle":
                self._worker.reset_seen_faces()


def _save_corrected_crop(crop: Array, face: str) -> None:
    """Add `crop` to the user's dataset, labeled `face`."""
    from assistant.dataset.corrections import save_correction
    from assistant.vision.tracking.appearance import CROP_SIDE

    height, width = crop.shape[:2]
    margin = min(height, width) * (1 - 1 / CROP_SIDE) / 2
    save_correction(crop, (margin, margin, width - margin, height - margin), face)


def _compute_bearing(polygon: Polygon) -> float:
    x, y = compute_centroid(polygon)
    return math.atan2(y - 0.5, x - 0.5)
