"""The time from a tap to its display on twelve phones and in the window, over loopback. Needs a Qt platform."""

import json
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

import assistant.ui  # noqa: F401 - imports the libraries that must precede Qt

# isort: split
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

from assistant.benchmark.metric import Metric
from assistant.benchmark.ui_latency import TICK_MS
from assistant.night.events import Join, Start
from assistant.night.night import Night
from assistant.presentation.session import Session
from assistant.presentation.settings import SettingsStore
from assistant.rules.game import Game
from assistant.simulate.bots import NAMES
from assistant.ui.app import get_application
from assistant.ui.phones import Phones
from assistant.ui.window import MainWindow

PHONE_COUNT = 12


class _PaintRecorder(QObject):
    """Records the time at which each paint of the watched widget has ended."""

    def __init__(self) -> None:
        super().__init__()
        self.end_times: list[float] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            QTimer.singleShot(0, self, lambda: self.end_times.append(time.perf_counter()))
        return False


def measure_phone_latency(game: Game, tap_count: int = 300) -> Iterator[Metric]:
    """Play a stored night at a full table from another process, until `tap_count` taps have made an entry."""
    get_application()
    with tempfile.TemporaryDirectory() as directory:
        window, session = MainWindow(SettingsStore()), Session(Night(Path(directory, "night.db"), with_backup=True))
        session.enter(Start(game=game), *(Join(name=name, points=10**6) for name in NAMES[: game.max_people]))
        window.attach_session(session)
        window.show()
        phones, paints, loop, timer = Phones(session, "127.0.0.1"), _PaintRecorder(), QEventLoop(), QTimer()
        window.boards[0].installEventFilter(paints)
        ticks: list[tuple[float, float]] = []  # wall-clock time, and the GUI thread's CPU time
        command = [sys.executable, "-m", "assistant.benchmark.phone_clients", phones.server.join_url]
        with subprocess.Popen([*command, str(PHONE_COUNT), str(tap_count)], stdout=subprocess.PIPE) as clients:
            timer.setTimerType(Qt.TimerType.PreciseTimer)
            timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
            timer.timeout.connect(lambda: None if clients.poll() is None else loop.quit())
            timer.start(TICK_MS)
            loop.exec()
            timer.stop()
            taps = json.loads(clients.communicate()[0])
        phones.stop()
        window.close()
    phone_ms = [1000 * (end_time - start_time) for start_time, end_time in taps]
    window_ms = [1000 * (paints.end_times[bisect(paints.end_times, start_time)] - start_time) for start_time, _ in taps]
    for name, values in ((f"tap to all {PHONE_COUNT} phones", phone_ms), ("tap to the window's repaint", window_ms)):
        yield Metric(f"{name}, median", median(values), "ms")
        yield Metric(f"{name}, 95th percentile", quantiles(values, n=20)[-1], "ms", "100")
    tick_pairs = list(pairwise(tick for tick in ticks if tick[0] > taps[0][0]))
    for index, name in enumerate(("longest stall of the window", "longest stall of the window, in CPU time")):
        yield Metric(name, 1000 * max(end[index] - start[index] for start, end in tick_pairs), "ms", "50")
