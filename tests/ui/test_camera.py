"""The window with the real pipeline: setup, unplugging, closing, teaching and the demo."""

import json
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from assistant.dataset.corrections import load_corrections
from assistant.paths import get_user_directory
from assistant.presentation.layout_editing import compute_centroid
from assistant.rules.game import Game
from assistant.rules.record import settle_record
from assistant.simulate.faces import render_face
from assistant.simulate.scenes.canvas import create_rectangle, paste_face
from assistant.simulate.video import Simulation
from assistant.ui.camera import playback, setup
from assistant.ui.camera.demo import DEFAULT_SEED, PEOPLE_COUNT
from assistant.vision import worker
from assistant.vision.calibration.empty_table import load_empty_table
from assistant.vision.capture.sources import Camera, Frame, SourceError
from assistant.vision.recognition import Recognizer, adaptation

TIMEOUT_MS = 30_000


class FakeWebcam:
    """A frame source that shows three tiles."""

    def __init__(self):
        self.frame_count, self.is_plugged_in, self.open_count = 0, True, 0
        self.image = np.random.default_rng(1).normal((60, 110, 30), 3, (720, 1280, 3)).astype(np.uint8)
        for index, name in enumerate(("1m", "9s", "7z")):
            quad = create_rectangle(0, 0, 36, 48) + np.array((500 + 70 * index, 300))
            paste_face(self.image, render_face(name), quad.astype(np.float32), 0.4, 0.06)

    def open_source(self, name):
        self._check_plugged_in()
        self.open_count += 1
        return self

    def read_frame(self, interval):
        time.sleep(0.02)
        self._check_plugged_in()
        self.frame_count += 1
        return Frame(self.image, self.frame_count * 0.1)

    def close(self):
        self.open_count -= 1

    def _check_plugged_in(self):
        if not self.is_plugged_in:
            raise SourceError("camera Desk: no picture is coming")


@pytest.fixture
def webcam(monkeypatch):
    webcam = FakeWebcam()
    monkeypatch.setattr(playback, "open_source", webcam.open_source)
    monkeypatch.setattr(setup, "list_cameras", lambda: [Camera(0, "Desk")])
    monkeypatch.setattr(worker, "RETRY_INTERVAL_SECONDS", 0.05)
    return webcam


def wait_until(driver, condition):
    driver.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)


def open_camera_setup(driver):
    driver.press_shortcut("F3")
    wait_until(driver, lambda: driver.dialog.editor.image)
    return driver.dialog


def use_camera(driver):
    driver.click_button("Use this camera")
    wait_until(driver, lambda: driver.session.is_camera_active)


def test_missing_camera_is_reported(driver, monkeypatch):
    monkeypatch.setattr(setup, "list_cameras", list)
    driver.start_night()
    driver.click_action("No camera")
    wait_until(driver, lambda: driver.dialog.advice_label.text().startswith("No camera was found"))


def test_preview_opens_off_the_gui_thread_and_recovers_once_the_camera_is_permitted(webcam, driver, monkeypatch):
    threads = set()
    monkeypatch.setattr(playback, "PREVIEW_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(
        playback, "open_source", lambda name: (threads.add(threading.get_ident()), webcam.open_source(name))[1]
    )
    webcam.is_plugged_in = False
    driver.start_night()
    driver.press_shortcut("F3")
    wait_until(driver, lambda: "no picture is coming" in driver.dialog.advice_label.text())
    webcam.is_plugged_in = True
    wait_until(driver, lambda: driver.dialog.editor.image)
    assert threading.get_ident() not in threads


def test_one_of_two_cameras_with_one_name_is_remembered_by_its_identifier(webcam, driver, monkeypatch):
    cameras = [Camera(0, "Desk", "port 1"), Camera(2, "Desk", "port 2")]
    monkeypatch.setattr(setup, "list_cameras", lambda: cameras)
    driver.start_night()
    open_camera_setup(driver).source_box.setCurrentIndex(1)
    use_camera(driver)
    assert driver.window.settings_store.settings.camera == cameras[1].qualified_name
    cameras.reverse()
    assert open_camera_setup(driver).source_box.currentIndex() == 0


def test_dragged_zone_is_saved_and_camera_starts_with_next_night(webcam, driver):
    driver.start_night("toppan")
    dialog = open_camera_setup(driver)
    editor = dialog.editor
    x, y = compute_centroid(editor.zone_layout.seats[0].pieces)
    start = editor.map_to_widget(x, y)
    driver.qtbot.mousePress(editor, Qt.MouseButton.LeftButton, pos=start.toPoint())
    driver.qtbot.mouseMove(editor, (start + QPointF(0, -100)).toPoint())
    driver.qtbot.mouseRelease(editor, Qt.MouseButton.LeftButton)
    dialog.layout_name_edit.setText("居間/../table")
    driver.click_button("Save")
    assert len(list(get_user_directory("layouts").glob("*.toml"))) == 1
    use_camera(driver)
    assert compute_centroid(driver.window.settings_store.settings.layout.seats[0].pieces)[1] < y - 0.1
    driver.press_shortcut("Ctrl+W")
    wait_until(driver, lambda: webcam.open_count == 0)
    driver.start_night("toppan")
    wait_until(driver, lambda: driver.session.is_camera_active)


def test_stop_does_not_block_and_reopen_waits_for_release(webcam, driver, monkeypatch):
    driver.start_night("toppan")
    open_camera_setup(driver)
    use_camera(driver)
    read_started, read_allowed, open_counts = threading.Event(), threading.Event(), []
    read_frame, open_source = webcam.read_frame, webcam.open_source
    monkeypatch.setattr(
        webcam, "read_frame", lambda interval: (read_started.set(), read_allowed.wait(30), read_frame(interval))[-1]
    )
    monkeypatch.setattr(
        playback, "open_source", lambda name: (open_counts.append(webcam.open_count), open_source(name))[-1]
    )
    wait_until(driver, read_started.is_set)
    driver.press_shortcut("F3")
    assert (webcam.open_count, open_counts) == (1, [])
    read_allowed.set()
    wait_until(driver, lambda: driver.dialog.editor.image)
    assert open_counts == [0]


def test_setup_labels_each_piece_and_remembers_the_empty_table(webcam, driver):
    driver.start_night("toppan")
    dialog = open_camera_setup(driver)
    wait_until(driver, lambda: dialog.editor.labels)
    assert [label.face for label in sorted(dialog.editor.labels)] == ["1m", "9s", "7z"]
    driver.click_button("Remember the empty table")
    use_camera(driver)
    assert load_empty_table(driver.window.settings_store.settings.layout).shape == (540, 960, 3)
    assert "watching" in (get_user_directory("logs") / "vision.log").read_text()


def test_dark_image_shows_advice(webcam, driver):
    webcam.image //= 8
    driver.start_night("toppan")
    dialog = open_camera_setup(driver)
    wait_until(driver, lambda: "too dark" in dialog.advice_label.text())


def test_camera_image_is_unavailable_during_hand(webcam, driver):
    driver.start_night()
    driver.type_keys("Enter")
    driver.press_shortcut("F3")
    dialog = driver.dialog
    wait_until(driver, lambda: "stays hidden" in dialog.advice_label.text())
    assert dialog.editor.image is None
    driver.click_button("Teach…")
    driver.click_button("Capture from the camera")
    assert driver.dialog.error_label.text() == "There is no picture from the camera"


def test_stream_password_is_not_stored(webcam, driver):
    driver.start_night()
    open_camera_setup(driver).source_box.setEditText("rtsp://me:hunter2@camera.invalid/table")
    use_camera(driver)
    driver.window.close()
    files = [path for path in get_user_directory("settings").parent.rglob("*") if path.is_file()]
    assert files and not any(b"hunter2" in path.read_bytes() for path in files)


def test_keyboard_works_while_unplugged_and_camera_reconnects(webcam, driver):
    driver.start_night()
    open_camera_setup(driver)
    use_camera(driver)
    webcam.is_plugged_in = False
    wait_until(driver, lambda: "Camera lost" in driver.window.toolbar.visible_buttons[1].accessibleName())
    driver.type_keys("Enter 5h 3c")
    webcam.is_plugged_in = True
    wait_until(driver, lambda: driver.session.is_camera_active)
    assert driver.seats["Ben"].pieces == ("?", "3C")


def test_referee_exception_stops_camera_but_not_keyboard(webcam, driver):
    driver.start_night()
    driver.session.referee.observe = lambda view: 1 / 0
    with driver.qtbot.captureExceptions() as exceptions:
        driver.window.start_camera("Desk", None)
        wait_until(driver, lambda: "Camera stopped" in driver.window.toolbar.visible_buttons[1].accessibleName())
    driver.type_keys("Enter 5h")
    assert len(exceptions) == 1
    assert driver.seats["Aki"].pieces == ("5H",)


def test_counter_mode_counts_camera_pieces(webcam, driver):
    driver.window.change_settings(game=Game.TOPPAN)
    driver.click_button("Counter only")
    driver.type_keys("1m")
    open_camera_setup(driver)
    use_camera(driver)
    wait_until(driver, lambda: len(driver.table.shoe.seen) >= 3)
    assert sorted(driver.table.shoe.seen) == ["1m", "7z", "9s"]
    driver.session.on_crop_corrected(webcam.image[290:360, 490:546], "1m")
    wait_until(driver, lambda: list(load_corrections("tiles")))


def test_closing_during_inference_loses_no_entry(webcam, open_window, monkeypatch):
    inference_started, find = threading.Event(), Recognizer.detect

    def find_slowly(*args, **kwargs):
        inference_started.set()
        time.sleep(0.3)
        return find(*args, **kwargs)

    driver = open_window()
    driver.start_night()
    driver.type_keys("Enter 5h")
    monkeypatch.setattr(Recognizer, "detect", find_slowly)
    driver.window.start_camera("Desk", None)
    wait_until(driver, inference_started.is_set)
    driver.window.close()
    QApplication.processEvents()
    assert open_window().seats["Aki"].pieces == ("5H",)


def test_set_is_taught_from_camera_frame(webcam, driver, monkeypatch):
    monkeypatch.setattr(adaptation, "MAX_VIEWS_PER_PATCH", 8)
    driver.start_night("toppan")
    dialog = open_camera_setup(driver)
    driver.click_button("Teach…")
    teach_dialog = driver.dialog
    driver.click_button("Capture from the camera")
    wait_until(driver, lambda: teach_dialog.proposal_list.count() == 3)
    teach_dialog.face_edit.setText("二萬")
    driver.click_button("This is right")
    assert "2m" in [proposal.face for proposal in teach_dialog.labeling_batch.proposals]
    driver.click_button("Teach and save")
    wait_until(driver, lambda: driver.dialog is dialog)
    use_camera(driver)
    assert driver.window.settings_store.settings.sets == {"tiles": "Our set"}


@pytest.mark.parametrize("game", Game)
def test_demo_settles_simulated_hand(game):
    command = [sys.executable, "-m", "assistant", "demo", "--game", game, "--hands", "1", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True)
    assert (
        json.loads(result.stdout)["net"] == settle_record(Simulation(game, DEFAULT_SEED, 1, PEOPLE_COUNT).hands[0]).net
    )
    assert not result.stderr
    assert not list(get_user_directory("nights").iterdir())
