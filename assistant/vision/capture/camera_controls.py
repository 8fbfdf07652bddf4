"""Locks a camera's focus, white balance and exposure once they have converged, so that an arm changes none of them.

Drivers ignore and misreport these properties, so each lock is judged by the image, and undone if that changed.
"""

import logging
from collections.abc import Generator
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from assistant.vision.capture.sharpness import MIN_SHARPNESS, measure_sharpness
from assistant.vision.recognition.types import Array

logger = logging.getLogger(__name__)

CONVERGENCE_SECONDS, RESPONSE_SECONDS, CHECK_SECONDS = 4.0, 0.7, 5.0
# Log ratios of each color channel: what a lock may change, and how far the light may drift before all are redone.
MAX_LOCK_CHANGE, MAX_DRIFT = 0.12, 0.45


class Properties(Protocol):
    def get(self, property_id: int, /) -> float: ...
    def set(self, property_id: int, value: float, /) -> bool: ...


class _Control(NamedTuple):
    name: str
    mode_property: int
    value_property: int
    manual_mode: float
    automatic_mode: float


class _Measurement(NamedTuple):
    color: Array
    is_sharp: bool | None  # None if the frame has no edges


class CameraControls:
    """Call both methods on the thread that grabs the frames."""

    def __init__(self, capture: Properties, backend: int) -> None:
        self._capture = capture
        exposure_modes = (1, 3) if backend == cv2.CAP_V4L2 else (0, 1)  # V4L2's manual and aperture priority
        controls = (
            _Control("focus", cv2.CAP_PROP_AUTOFOCUS, cv2.CAP_PROP_FOCUS, 0, 1),
            _Control("white balance", cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_WB_TEMPERATURE, 0, 1),
            _Control("exposure", cv2.CAP_PROP_AUTO_EXPOSURE, cv2.CAP_PROP_EXPOSURE, *exposure_modes),
        )
        # V4L2 reports the mode reliably, and a control that the user has set to manual is left alone.
        self._controls = [
            c for c in controls if backend != cv2.CAP_V4L2 or capture.get(c.mode_property) == c.automatic_mode
        ]
        self._locked: list[_Control] = []
        self._steps = self._generate_steps()
        self._delay_seconds, self._step_time = next(self._steps), -np.inf

    def update(self, image: Array, time: float) -> None:
        if self._step_time == -np.inf:
            self._step_time = time
        elif self._controls and time - self._step_time >= self._delay_seconds:
            self._delay_seconds, self._step_time = self._steps.send(_measure_image(image)), time

    def restore_automatic(self) -> None:
        while self._locked:
            control = self._locked.pop()
            self._capture.set(control.mode_property, control.automatic_mode)

    def _generate_steps(self) -> Generator[float, _Measurement]:
        """Yield the delay until the next measurement."""
        while True:
            reference = yield CONVERGENCE_SECONDS
            if not reference.is_sharp:  # on a bare cloth, the focus has nothing to converge on
                continue
            for control in self._controls:
                value = self._capture.get(control.value_property)
                if not self._capture.set(control.mode_property, control.manual_mode):
                    continue
                self._locked.append(control)
                self._capture.set(control.value_property, value)  # on Windows, setting the mode has zeroed it
                measurement = yield RESPONSE_SECONDS
                is_locked = measurement.is_sharp and _is_similar(reference, measurement, MAX_LOCK_CHANGE)
                logger.info("%s at %s: %s", control.name, value, "locked" if is_locked else "left automatic")
                if not is_locked:
                    self._capture.set(self._locked.pop().mode_property, control.automatic_mode)
                    yield CONVERGENCE_SECONDS
            drift_count = 0
            while drift_count < 2:
                drift_count = 0 if _is_similar(reference, (yield CHECK_SECONDS), MAX_DRIFT) else drift_count + 1
            logger.info("the light or the focus has changed; converging again")
            self.restore_automatic()


def _measure_image(image: Array) -> _Measurement:
    color = np.log(np.median(image[::24, ::24].reshape(-1, 3), axis=0) + 10)
    height, width = image.shape[:2]
    sharpness = measure_sharpness(image[height // 6 : -height // 6, width // 6 : -width // 6, 1])
    return _Measurement(color, None if sharpness is None else sharpness >= MIN_SHARPNESS)


def _is_similar(reference: _Measurement, measurement: _Measurement, max_change: float) -> bool:
    return measurement.is_sharp is not False and np.abs(measurement.color - reference.color).max() <= max_change
