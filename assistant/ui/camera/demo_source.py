"""A simulated night as a frame source, with the typed events that a camera cannot observe."""

import time
from collections.abc import Callable, Iterator

from assistant.night.key_file import TimedEvent
from assistant.simulate.video import Simulation
from assistant.vision.capture.sources import Frame
from assistant.vision.recognition.types import Array


class DemoSource:
    """Only the thread that calls `read_frame` advances `simulation`; `take_keys` may run on another."""

    def __init__(self, simulation: Simulation, is_paused: Callable[[], bool], on_frame: Callable[[Array], None]):
        self.frame_count, self.layout = 0, simulation.layout
        self._simulation, self._is_paused, self._on_frame = simulation, is_paused, on_frame
        self._frame: Frame | None = None
        self._taken_key_count = 0

    def take_keys(self, end_time: float) -> Iterator[TimedEvent]:
        """Yield each key up to `end_time` that has not been taken yet."""
        for key in self._simulation.scheduled_keys[self._taken_key_count :]:
            if key.time <= end_time:
                self._taken_key_count += 1
                yield key

    def read_frame(self, interval_seconds: float) -> Frame | None:
        if self._frame and self._is_paused():
            time.sleep(interval_seconds)
            return self._frame
        frame_time = (self._frame.time if self._frame else 0) + interval_seconds
        if self._simulation.has_ended(frame_time):
            return None
        self.frame_count += 1
        self._frame = Frame(self._simulation.render_frame(frame_time), frame_time)
        self._on_frame(self._frame.image)
        return self._frame

    def close(self) -> None:
        pass
