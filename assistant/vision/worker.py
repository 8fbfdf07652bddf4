"""A background thread that runs capture and inference, and reconnects to a lost source."""

import logging
import threading
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from assistant.errors import InputError
from assistant.vision.calibration.empty_table import load_empty_table
from assistant.vision.calibration.layout import Layout
from assistant.vision.capture.sources import Frame, FrozenSourceError, Source, SourceError
from assistant.vision.log_file import open_log_file
from assistant.vision.observation import Observation
from assistant.vision.pipeline import FRAME_INTERVAL_SECONDS, Pipeline
from assistant.vision.recognition import Recognizer

logger = logging.getLogger(__name__)

RETRY_INTERVAL_SECONDS = 1.5


class Status(StrEnum):
    WATCHING = "watching"
    LOST = "lost"  # the worker is reconnecting
    ENDED = "ended"  # a video file has ended
    FAILED = "failed"


class VisionWorker:
    """All callbacks run on the worker thread. `on_status` receives the error that caused the status, if any.

    `frame` is the latest unprocessed frame. It may show a hidden piece: do not display it during a hand.
    """

    def __init__(
        self,
        open_source: Callable[[], Source],
        open_recognizer: Callable[[], Recognizer],
        layout: Layout | None,
        on_observation: Callable[[Observation], None],
        on_status: Callable[[Status, Exception | None], None],
    ) -> None:
        self.frame: Frame | None = None
        self._open_source, self._open_recognizer = open_source, open_recognizer
        self._layout = layout
        self._on_observation, self._on_status = on_observation, on_status
        self._status: Status | None = None
        self._frozen_frame: Frame | None = None  # a reopened source stays lost while it repeats this
        self._stop_requested, self._reset_requested = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="watch", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, timeout_seconds: float = 2.0) -> None:
        """Stop all callbacks and the thread. A blocked thread is abandoned after `timeout_seconds`."""
        self._stop_requested.set()
        if self._thread.is_alive():
            self._thread.join(timeout_seconds)

    def reset_seen_faces(self) -> None:
        """Clear `Observation.seen`. Call this after a shuffle."""
        self._reset_requested.set()

    def _run(self) -> None:
        open_log_file()
        try:
            pipeline = Pipeline(
                self._open_recognizer(), self._layout, is_refereed=True, empty_frame=load_empty_table(self._layout)
            )
            while not self._stop_requested.is_set():
                try:
                    self._process_source(pipeline)
                    return
                except SourceError as error:
                    if isinstance(error, FrozenSourceError):
                        self._frozen_frame = self.frame
                    self._set_status(Status.LOST, error)
                    pipeline.mark_interrupted()
                    self._stop_requested.wait(RETRY_INTERVAL_SECONDS)
        except InputError as error:
            self._set_status(Status.FAILED, error)
        except Exception as error:  # report any failure, so that the night can continue with keyboard entry
            logger.exception("the pipeline failed")
            self._set_status(Status.FAILED, error)
            raise

    def _process_source(self, pipeline: Pipeline) -> None:
        source = self._open_source()
        try:
            while not self._stop_requested.is_set() and (frame := source.read_frame(FRAME_INTERVAL_SECONDS)):
                if self._frozen_frame and np.array_equal(frame.image, self._frozen_frame.image):
                    continue
                self.frame, self._frozen_frame = frame, None
                self._set_status(Status.WATCHING)
                if self._reset_requested.is_set():
                    self._reset_requested.clear()
                    pipeline.reset_seen_faces()
                observation = pipeline.process_frame(frame)
                if not self._stop_requested.is_set():
                    self._on_observation(observation)
            self._set_status(Status.ENDED)
        finally:
            source.close()

    def _set_status(self, status: Status, error: Exception | None = None) -> None:
        if status is not self._status and not self._stop_requested.is_set():
            self._status = status
            logger.info("%s: %s", status, error or "no error")
            self._on_status(status, error)
