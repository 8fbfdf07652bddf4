import threading

from assistant.ui.jobs import Job


def test_unreferenced_jobs_report_on_gui_thread(qtbot):
    results = []
    for number in range(300):
        Job(number.__int__, lambda result: results.append((result, threading.current_thread())))
    qtbot.waitUntil(lambda: len(results) == 300)
    assert set(results) == {(number, threading.main_thread()) for number in range(300)}
