"""Slow work that must not block the GUI thread: on another thread, or in time slices between events."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

SLICE_SECONDS = 0.012
POLL_INTERVAL_MS = 2
type Steps = Iterator[Future[Any] | None]
_RELEASE_THREAD_NAME = "device release"


class _Dispatcher(QObject):
    """The only Qt object that other threads touch. It is never freed: freeing one on another thread can crash."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._invoke, Qt.ConnectionType.QueuedConnection)

    def _invoke(self, callback: Callable[[], object]) -> None:
        callback()


_DISPATCHER = _Dispatcher()


def post_to_gui_thread(callback: Callable[..., object], *arguments: object) -> None:
    """Queue `callback(*arguments)` for the GUI thread. Safe to call from any thread."""
    _DISPATCHER.posted.emit(partial(callback, *arguments))


def release_in_background(release: Callable[[], None]) -> None:
    """Run `release`, which blocks until a camera thread ends, on a thread that the process waits for."""
    threading.Thread(target=release, name=_RELEASE_THREAD_NAME).start()


def wait_for_device_release() -> None:
    """Block until every background release has finished, because a device can be opened only once."""
    for thread in threading.enumerate():
        if thread.name == _RELEASE_THREAD_NAME and thread.is_alive():
            thread.join()


class Job:
    """Runs `task` on a thread. Unless it is canceled, `on_success` or `on_error` then runs on the GUI thread.

    The thread is not a daemon: the process must not exit during an import or while a set is being saved.
    """

    def __init__(
        self,
        task: Callable[[], Any],
        on_success: Callable[[Any], None] = lambda _: None,
        on_error: Callable[[Exception], None] = lambda _: None,
    ) -> None:
        self.is_canceled = False
        self._on_success, self._on_error = on_success, on_error
        threading.Thread(target=self._run, args=(task,), name="job").start()

    def cancel(self) -> None:
        self.is_canceled = True

    def _run(self, task: Callable[[], Any]) -> None:
        try:
            callback = partial(self._on_success, task())
        except Exception as error:  # any failure is reported, so that the night continues
            callback = partial(self._on_error, error)
        if not self.is_canceled:
            post_to_gui_thread(self._deliver_result, callback)

    def _deliver_result(self, callback: Callable[[], None]) -> None:
        if not self.is_canceled:
            callback()


def run_in_background[T](task: Callable[[], T]) -> Generator[Future[T], None, T]:
    """For `yield from` in the steps of a `SlicedTask`: run `task` on a thread, and return its result or raise."""
    executor = ThreadPoolExecutor(1, "job")
    future = executor.submit(task)
    executor.shutdown(wait=False)
    while not future.done():
        yield future
    return future.result()


class SlicedTask(QTimer):
    """Runs an iterator on the GUI thread, pausing at a `yield` once `SLICE_SECONDS` have passed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: Iterator[object] = iter(())
        self.timeout.connect(self._run_slice)

    def run_steps(self, steps: Iterator[object], *, is_deferred: bool = False) -> None:
        """Replace any unfinished steps with `steps`. Unless `is_deferred`, the first slice runs at once."""
        self._steps = steps
        if is_deferred:
            self.start(0)
        else:
            self._run_slice()

    def _run_slice(self) -> None:
        self.stop()
        deadline = time.perf_counter() + SLICE_SECONDS
        for step in self._steps:
            if (is_waiting := isinstance(step, Future)) or time.perf_counter() > deadline:
                self.start(POLL_INTERVAL_MS * is_waiting)
                return
