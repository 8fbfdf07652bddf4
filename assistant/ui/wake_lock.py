"""Keeping the display on while a night is open."""

import threading


class WakeLock:
    """Held from construction until `release`, on its own thread: on Linux it makes blocking D-Bus calls."""

    def __init__(self) -> None:
        self._released = threading.Event()
        # A daemon, and so is the thread that wakepy starts from it on Windows. The system drops the lock at exit.
        threading.Thread(target=self._hold_lock, name="wake lock", daemon=True).start()

    def release(self) -> None:
        self._released.set()

    def _hold_lock(self) -> None:
        from wakepy import keep

        with keep.presenting(on_fail="pass"):
            self._released.wait()
