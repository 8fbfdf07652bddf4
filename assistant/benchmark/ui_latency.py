"""Startup time and event loop latency of the window. Both need a screen, or QT_QPA_PLATFORM=offscreen."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import assistant.ui  # noqa: F401 - imports the libraries that must precede Qt

# isort: split
from PySide6.QtCore import QEventLoop, Qt, QTimer

from assistant.night.events import Start
from assistant.night.key_file import read_keys
from assistant.night.night import Night
from assistant.presentation.session import Session
from assistant.presentation.settings import SettingsStore
from assistant.replay.runner import Replay
from assistant.rules.game import Game
from assistant.ui.app import get_application
from assistant.ui.window import MainWindow
from assistant.vision.calibration.layout import load_layout
from assistant.vision.observation import Observation

TICK_MS = 2
# Runs the real entry point, and exits after the first paint.
_STARTUP_SCRIPT = """
import os
from assistant.cli import main
from assistant.ui import app
app.run_event_loop = lambda qt, window: (window.show(), qt.processEvents(), window.repaint(), os._exit(0))
main()
"""


def measure_startup_seconds(night_path: Path | None = None) -> float:
    """Return the time from process start to the first paint of the start page, or of the night at `night_path`."""
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-c", _STARTUP_SCRIPT, *(["--night", str(night_path)] if night_path else [])]
        start_time = time.perf_counter()
        subprocess.run(command, env=os.environ | {"DEALER_ASSISTANT_HOME": home}, check=True)
        return time.perf_counter() - start_time


def measure_longest_stall(
    game: Game,
    video_path: Path,
    layout_path: Path,
    duration_seconds: float,
    keys_path: Path | None = None,
    night_path: Path | None = None,
) -> float:
    """Return the longest gap in the event loop, in seconds, while `video_path` plays in real time.

    With `keys_path`, hands are also refereed, drawn, and stored in `night_path` or a temporary file.
    """
    get_application()
    with tempfile.TemporaryDirectory() as directory:
        window, session = MainWindow(SettingsStore()), Session(Night(night_path or Path(directory, "night.db")))
        try:
            if not session.table.people:
                session.enter(Start(game=game))
            window.attach_session(session)
            window.show()
            window.start_camera(str(video_path), load_layout(layout_path))
            return _measure_event_loop(window, session, duration_seconds, keys_path)
        finally:
            window.close()


def _measure_event_loop(window: MainWindow, session: Session, duration_seconds: float, keys_path: Path | None) -> float:
    loop, timer, camera = QEventLoop(), QTimer(), window.camera
    assert camera
    last_tick_time = longest_gap = 0.0
    failure: Exception | None = None

    def record_tick() -> None:
        nonlocal last_tick_time, longest_gap
        now = time.perf_counter()
        last_tick_time, longest_gap = now, max(longest_gap, now - last_tick_time)

    def handle_status(status: str, error: Exception | None) -> None:
        nonlocal last_tick_time, failure
        if status == "watching":
            last_tick_time = time.perf_counter()
            timer.start(TICK_MS)
            QTimer.singleShot(round(duration_seconds * 1000), loop, loop.quit)
        else:
            failure = error
            loop.quit()

    def handle_observation(observation: Observation) -> None:
        with session.batch_camera_updates():
            list(replay.step(observation))

    if keys_path:
        replay = Replay(session.referee, read_keys(keys_path))
        camera.on_observation = handle_observation
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(record_tick)
    camera.on_status = handle_status
    loop.exec()
    timer.stop()
    if failure := failure or session.error:
        raise failure
    return longest_gap
