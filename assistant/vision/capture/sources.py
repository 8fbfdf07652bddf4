"""Frame sources: video files, timed by their timestamps, and cameras and streams, timed by the clock."""

import logging
import os
import re
import sys
import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
from cv2.typing import MatLike

from assistant.errors import InputError, MalformedError
from assistant.vision.capture.camera_access import get_device_identifier, wait_for_camera_permission
from assistant.vision.capture.camera_controls import CameraControls
from assistant.vision.capture.containers import is_truncated

logger = logging.getLogger(__name__)

REQUESTED_WIDTH_PX, REQUESTED_HEIGHT_PX, REQUESTED_FPS = 1920, 1080, 30
MAX_PIXEL_COUNT, MAX_ASPECT_RATIO = 4096 * 2304, 4
FRAME_TIMEOUT_SECONDS = 3.0
MAX_REPEAT_SECONDS = 12.0  # a phone used as a webcam can repeat one frame between key frames
MIN_PIXEL_DEVIATION = 2  # a closed shutter gives a uniform image without noise, which does not count as frozen
FIRST_FRAME_TIMEOUT_SECONDS = 10.0  # a camera is slow to resume from standby
OPEN_TIMEOUT_SECONDS = 6.0  # FFmpeg may probe a stream for 5 s, and blocks indefinitely on a broken playlist
GRAB_RETRY_SECONDS = 0.02
MAX_BAD_FRAME_COUNT = 100  # consecutive frames of a recording that do not decode; at its end, each try fails at once
_STREAM_URL_PATTERN = re.compile(r"(rtsps?|rtmp|https?|udp|tcp)://", re.IGNORECASE)
_BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)


class SourceError(InputError):
    """A camera or stream that cannot be opened, or has stopped."""


class FrozenSourceError(SourceError):
    """A source that repeats one frame."""


class Frame(NamedTuple):
    image: MatLike
    time: float


class Source(Protocol):
    frame_count: int  # frames grabbed so far, including those that were not decoded

    def read_frame(self, interval_seconds: float) -> Frame | None:
        """Return a frame about `interval_seconds` after the previous one, or None at the end of a recording."""

    def close(self) -> None: ...


class Camera(NamedTuple):
    number: int
    name: str
    identifier: str = ""  # unlike `number`, unchanged by replugging

    @property
    def qualified_name(self) -> str:
        return f"{self.name} #{zlib.crc32(self.identifier.encode(errors='replace')) >> 8:06x}"


def list_cameras() -> list[Camera]:
    """Return the attached cameras, without opening any."""
    from cv2_enumerate_cameras import enumerate_cameras

    devices = enumerate_cameras(_BACKEND)
    return sorted(Camera(device.index, device.name, get_device_identifier(device.path or "")) for device in devices)


def get_source_names(cameras: list[Camera]) -> list[str]:
    """Return the name by which `open_source` finds each camera: qualified only if another has the same name."""
    name_counts = Counter(camera.name.casefold() for camera in cameras)
    return [camera.qualified_name if name_counts[camera.name.casefold()] > 1 else camera.name for camera in cameras]


def redact_credentials(name: str) -> str:
    """Return `name` for display or storage: every part of a URL that could contain a password is removed."""
    if "://" not in name:
        return name
    scheme, remainder = name.split("://", 1)
    credentials, _, address = remainder.rpartition("@")
    # After a slash, the @ could be part of a password in the path or query.
    address = "…" if "/" in credentials or "?" in credentials else re.split("[?&;#]", address)[0]
    return f"{scheme}://{address.partition('/')[0] if '=' in address else address}"


def open_source(name: str) -> Source:
    """Open `name`, which is a video file path, a stream URL, a camera number or a camera name."""
    open_settings = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * OPEN_TIMEOUT_SECONDS)]
    if _STREAM_URL_PATTERN.match(name):
        # Each additional decoder thread would add one frame of latency.
        read_settings = [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * FRAME_TIMEOUT_SECONDS), cv2.CAP_PROP_N_THREADS, 1]
        stream = cv2.VideoCapture(_validate_utf8(name), cv2.CAP_FFMPEG, open_settings + read_settings)
        if not stream.isOpened():
            raise SourceError(
                "{source}: no video there; check the address and the password", source=redact_credentials(name)
            )
        is_finite = stream.get(cv2.CAP_PROP_FRAME_COUNT) > 1
        return (Recording if is_finite else LiveFeed)(stream, redact_credentials(name))
    if os.path.isfile(name):  # noqa: PTH113 - unlike Path.is_file, it takes a name of any length
        path = Path(name).resolve()
        return Recording(cv2.VideoCapture(_validate_utf8(str(path)), cv2.CAP_FFMPEG, open_settings), name, path)
    numbers = [int(name)] if re.fullmatch(r"\d{1,3}", name) else _find_camera_numbers(name)
    if not numbers:
        raise SourceError("{source}: no such video file or camera", source=redact_credentials(name))
    if len(numbers) > 1:
        raise SourceError("{source}: several cameras have this name; choose one from the list of cameras", source=name)
    wait_for_camera_permission()
    capture = cv2.VideoCapture(numbers[0], _BACKEND)
    # Uncompressed 1080p saturates USB 2 at 5 fps, so request MJPG on Linux. Windows selects the format from the
    # size and rate, and would treat this setting as the output format.
    if _BACKEND == cv2.CAP_V4L2:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, REQUESTED_WIDTH_PX)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, REQUESTED_HEIGHT_PX)
    capture.set(cv2.CAP_PROP_FPS, REQUESTED_FPS)
    negotiated = [capture.get(p) for p in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS)]
    logger.info("camera %s: %s × %s at %s fps", name, *negotiated)
    return LiveFeed(capture, f"camera {name}", CameraControls(capture, _BACKEND))


def iter_frames(source: Source, interval_seconds: float) -> Iterator[Frame]:
    """Yield the frames of `source`. A recording is decoded one frame ahead, on another thread."""
    read_frame = partial(source.read_frame, interval_seconds)
    if not isinstance(source, Recording):
        yield from iter(read_frame, None)
        return
    with ThreadPoolExecutor(1, "decoder") as executor:
        future = executor.submit(read_frame)
        while frame := future.result():
            future = executor.submit(read_frame)
            yield frame


def _validate_utf8(name: str) -> str:
    """Return `name` if it is valid UTF-8. OpenCV crashes on others, such as a Shift JIS name from a zip file."""
    if re.search("[\ud800-\udfff]", name):
        raise MalformedError("{source}: the name is not UTF-8; rename it", source=redact_credentials(name))
    return name


def _find_camera_numbers(name: str) -> list[int]:
    return [c.number for c in list_cameras() if name.casefold() in (c.name.casefold(), c.qualified_name.casefold())]


def _check_size(name: str, height: float, width: float) -> None:
    if height * width > MAX_PIXEL_COUNT:
        raise MalformedError("{source}: larger than the limit of 4096 × 2304 pixels", source=name)
    if max(height, width) > MAX_ASPECT_RATIO * min(height, width):
        raise MalformedError(
            "{source}: one side is more than {ratio} times the other", source=name, ratio=MAX_ASPECT_RATIO
        )


class Recording:
    def __init__(self, capture: cv2.VideoCapture, name: str, path: Path | None = None) -> None:
        self.frame_count, self._capture, self._name, self._path = 0, capture, name, path
        # FFmpeg decodes any text file as ANSI art.
        if not self._capture.isOpened() or self._capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi"):
            raise MalformedError("{source}: not a video, or truncated", source=name)
        _check_size(name, capture.get(cv2.CAP_PROP_FRAME_HEIGHT), capture.get(cv2.CAP_PROP_FRAME_WIDTH))
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self._period_seconds = 1 / fps if 0 < fps <= 1000 else 1 / 30
        self._time, self._last_returned_time = -self._period_seconds, -float("inf")

    def read_frame(self, interval_seconds: float) -> Frame | None:
        while any(self._capture.grab() for _ in range(MAX_BAD_FRAME_COUNT if self._path else 1)):
            self.frame_count += 1
            # Phones record at a variable frame rate, and raw streams have no timestamps.
            timestamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            self._time = timestamp if timestamp > self._time else self._time + self._period_seconds
            if self._time - self._last_returned_time >= interval_seconds - self._period_seconds / 2:
                is_decoded, image = self._capture.retrieve()
                if is_decoded:
                    self._last_returned_time = self._time
                    return Frame(image, self._time)
        min_frame_count = self._capture.get(cv2.CAP_PROP_FRAME_COUNT) * 0.9 - 3  # some formats only estimate the count
        is_short = max(self.frame_count, self._time / self._period_seconds) < min_frame_count
        if self.frame_count < 2 or (is_short and (not self._path or is_truncated(self._path))):
            raise MalformedError("{source}: not a video, or truncated", source=self._name)
        return None

    def close(self) -> None:
        self._capture.release()


class Capture(Protocol):
    """The part of `cv2.VideoCapture` that a live feed uses."""

    def isOpened(self) -> bool: ...
    def grab(self) -> bool: ...
    def retrieve(self) -> tuple[bool, MatLike]: ...
    def release(self) -> None: ...


class LiveFeed:
    """A camera or stream. A thread grabs every frame, so that none queue up, and decodes only the requested ones.

    Sensor noise makes consecutive frames differ, so identical frames mean that the source is frozen.
    """

    def __init__(self, capture: Capture, name: str, controls: CameraControls | None = None) -> None:
        if not capture.isOpened():
            raise SourceError(
                "{source}: cannot be opened; it may be unplugged, in use, or barred by the privacy settings",
                source=name,
            )
        self.frame_count = 0
        self._capture, self._name, self._controls = capture, name, controls
        self._sample, self._last_change_time = b"", 0.0
        self._condition = threading.Condition()
        self._due_time: float | None = None
        self._frame: Frame | None = None
        self._last_returned_time = -float("inf")
        self._is_running = True
        # A daemon thread, because a frozen driver may never return from `grab`.
        self._thread = threading.Thread(target=self._run_grab_loop, name="capture", daemon=True)
        self._thread.start()

    def read_frame(self, interval_seconds: float) -> Frame:
        with self._condition:
            self._frame, self._due_time = None, self._last_returned_time + 0.85 * interval_seconds
            timeout_seconds = FRAME_TIMEOUT_SECONDS if self.frame_count else FIRST_FRAME_TIMEOUT_SECONDS
            self._condition.wait_for(lambda: self._frame or not self._is_running, timeout_seconds + interval_seconds)
            frame: Frame | None = self._frame
        if frame is None:
            raise SourceError(
                "{source}: no picture is coming; it may be unplugged, or in use by another program", source=self._name
            )
        if self._is_frozen(frame):
            raise FrozenSourceError(
                "{source}: the picture is frozen; restart the camera or the sender", source=self._name
            )
        _check_size(self._name, *frame.image.shape[:2])
        self._last_returned_time = frame.time
        return frame

    def close(self) -> None:
        with self._condition:
            self._is_running = False
            self._condition.notify_all()
        self._thread.join(0.5)

    def _is_frozen(self, frame: Frame) -> bool:
        sample = frame.image[::16, ::16]
        if (pixels := sample.tobytes()) != self._sample or sample.std() < MIN_PIXEL_DEVIATION:
            self._sample, self._last_change_time = pixels, frame.time
        return frame.time - self._last_change_time > MAX_REPEAT_SECONDS

    def _run_grab_loop(self) -> None:
        """Retry a failed grab until `close`: macOS fails one after a 1 s gap, and FFmpeg after one bad frame."""
        try:
            while self._is_running:
                if not self._grab_frame():
                    time.sleep(GRAB_RETRY_SECONDS)
        finally:
            if self._controls:
                self._controls.restore_automatic()
            self._capture.release()
            with self._condition:
                self._is_running = False
                self._condition.notify_all()

    def _grab_frame(self) -> bool:
        try:
            if not self._capture.grab():
                return False
            self.frame_count += 1
            now = time.monotonic()
            if self._due_time is not None and now >= self._due_time:
                is_decoded, image = self._capture.retrieve()
                if is_decoded:
                    with self._condition:
                        self._frame, self._due_time = Frame(image, now), None
                        self._condition.notify_all()
                    if self._controls:
                        self._controls.update(image, now)
        except cv2.error:  # a frame that does not decode, or a camera unplugged during one
            return False
        return True
