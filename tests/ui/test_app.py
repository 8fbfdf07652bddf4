import gc
import threading
import weakref

from PySide6.QtCore import QObject

from assistant.ui.app import get_application


def test_garbage_is_collected_only_on_gui_thread(qtbot):
    get_application()
    collecting_threads = []
    cycle = QObject()
    cycle.self_reference = cycle
    weakref.finalize(cycle, lambda: collecting_threads.append(threading.current_thread()))
    del cycle
    retained = []
    thread = threading.Thread(target=lambda: retained.extend([] for _ in range(20 * gc.get_threshold()[0])))
    thread.start()
    thread.join()
    qtbot.waitUntil(lambda: bool(collecting_threads))
    assert collecting_threads == [threading.main_thread()]


def test_survivors_of_a_slow_collection_are_frozen_until_the_night_closes(driver, monkeypatch):
    driver.start_night()
    gc.unfreeze()
    monkeypatch.setattr("assistant.ui.app.SLOW_COLLECTION_SECONDS", -1)
    survivors = [[] for _ in range(10_000)]
    driver.qtbot.waitUntil(lambda: gc.get_freeze_count() > len(survivors))
    driver.window.show_start_page()
    assert gc.get_freeze_count() < len(survivors)
