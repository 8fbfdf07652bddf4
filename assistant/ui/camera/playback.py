"""Frame sources for the window: real-time playback of recordings, and the setup preview."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from PySide6.QtGui import QImage

from assistant.errors import InputError
from assistant.ui.board.painter import convert_to_qimage
from assistant.ui.jobs import post_to_gui_thread, release_in_background, wait_for_device_release
from assistant.vision.capture.sources import Frame, Recording, Source, SourceError, open_source
from assistant.vision.image_io import limit_image_size
from assistant.vision.recognition.types import Array

PREVIEW_INTERVAL_SECONDS, PREVIEW_SIZE_PX = 0.12, 960
PREVIEW_RETRY_SECONDS = 1.5


class ThrottledSource:
    """Plays a recording at no more than `get_speed()` times real time."""

    def __init__(self, source: Source, get_speed: Callable[[], float] = lambda: 1) -> None:
        self.frame_count = 0
        self._source, self._get_speed = source, get_speed
        self._last_frame_time = 0.0

    def read_frame(self, interval_seconds: float) -> Frame | None:
        frame = self._source.read_frame(interval_seconds)
        time.sleep(max(0, self._last_frame_time + interval_seconds / self._get_speed() - time.monotonic()))
        self._last_frame_time, self.frame_count = time.monotonic(), self._source.frame_count
        return frame

    def close(self) -> None:
        self._source.close()


def open_real_time_source(name: str) -> Source:
    wait_for_device_release()
    source = open_source(name)
    return ThrottledSource(source) if isinstance(source, Recording) else source


def create_preview_image(pixels: Array) -> QImage:
    return convert_to_qimage(limit_image_size(pixels, PREVIEW_SIZE_PX))


class Preview:
    """Streams a camera's frames to the setup dialog. `frame` is the newest one, at full size.

    A source that fails is retried, so frames appear once the camera is permitted, plugged in or released.
    """

    def __init__(self, name: str, on_image: Callable[[QImage], None], on_error: Callable[[Exception], None]) -> None:
        self.frame: Array | None = None
        self._on_image, self._on_error = on_image, on_error
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(name,), name="preview", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        release_in_background(partial(self._thread.join, 1))

    def _run(self, name: str) -> None:
        while not self._stop_event.is_set():
            try:
                self._post_frames(name)
                return
            except InputError as error:
                self.frame = None
                post_to_gui_thread(self._call_unless_stopped, partial(self._on_error, error))
                if not isinstance(error, SourceError):
                    return
            self._stop_event.wait(PREVIEW_RETRY_SECONDS)

    def _post_frames(self, name: str) -> None:
        with closing(open_real_time_source(name)) as source:
            while not self._stop_event.is_set() and (frame := source.read_frame(PREVIEW_INTERVAL_SECONDS)):
                self.frame = frame.image
                post_to_gui_thread(
                    self._call_unless_stopped, partial(self._on_image, create_preview_image(frame.image))
                )

    def _call_unless_stopped(self, callback: Callable[[], None]) -> None:
        if not self._stop_event.is_set():
            callback()
