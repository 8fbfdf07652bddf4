"""Starting and stopping Qt."""

import gc
import os
import signal
import sys
import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from assistant.errors import InputError
from assistant.rules.game import Game
from assistant.ui.board.painter import get_piece_pixmap
from assistant.ui.window import MainWindow

GARBAGE_COLLECTION_INTERVAL_MS = 250
SLOW_COLLECTION_SECONDS = 0.01  # of CPU time


def get_application() -> QApplication:
    # With no screen, Qt would abort the process.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("there is no screen to open a window on; set QT_QPA_PLATFORM=offscreen to run without one")
    app = QApplication.instance() or QApplication(["dealer-assistant"])
    assert isinstance(app, QApplication)
    # Many Qt calls release the GIL, and the camera thread can then hold it for this interval.
    sys.setswitchinterval(0.001)
    if gc.isenabled():
        # An automatic collection runs on whichever thread allocates. It crashes the process if it frees a Qt object
        # there, or if the GUI thread is inside a Qt call. The timer also lets Python handle signals.
        gc.disable()
        timer = QTimer(app)
        timer.timeout.connect(_collect_garbage)
        timer.start(GARBAGE_COLLECTION_INTERVAL_MS)
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(get_piece_pixmap(Game.TOPPAN, "0p", 128)))
    return app


def _collect_garbage() -> None:
    """Collect the oldest generation that has passed its threshold, as the automatic collector would.

    The survivors of a slow collection are frozen until the night is closed. Scanning the hands of a long night again
    would stall the window, and reference counting still frees them.
    """
    is_due = [0 < threshold < count for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if is_due[0]:
        start_time = time.thread_time()
        gc.collect(max(generation for generation in range(3) if is_due[generation]))
        if time.thread_time() - start_time > SLOW_COLLECTION_SECONDS:
            gc.freeze()


def run_event_loop(app: QApplication, window: MainWindow) -> None:
    """Show `window`, and block until it is closed or the process receives SIGINT or SIGTERM."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: QTimer.singleShot(0, app.closeAllWindows))
    if app.platformName() != "offscreen":  # whose screen is only 800 × 800
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    app.exec()
    window.close()
