import cv2

from assistant.vision.calibration.layout import load_layout
from assistant.vision.calibration.markers import generate_marker_sheet
from assistant.vision.capture import sources
from assistant.vision.image_io import save_image
from tests.vision.calibration.marked import arrange_markers, render_marker_table
from tests.vision.capture.cameras import FakeCapture


def test_marker_photo_is_saved_as_layout(run_cli, tmp_path):
    marker_positions = arrange_markers(5)
    del marker_positions[14]
    save_image(tmp_path / "卓.JPG", render_marker_table(marker_positions))
    result = run_cli("calibrate", tmp_path / "卓.JPG", "--game", "toppan", "--save", tmp_path / "layout.toml")
    assert (result.exit_status, len(load_layout(tmp_path / "layout.toml").seats)) == (0, 5)
    assert "saved with 5 seats" in result.stdout and "The dora marker is not in view" in result.stdout


def test_dark_warm_up_frames_are_skipped(run_cli, monkeypatch):
    lit_image = render_marker_table(arrange_markers(3))
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: FakeCapture([0 * lit_image] * 3 + [lit_image] * 9999))
    [report] = run_cli("calibrate", "0", "--at", "0.5", "--json").json_lines
    assert "dark" not in [finding["code"] for finding in report["findings"]]


def test_marker_sheet_is_written(run_cli, tmp_path):
    assert run_cli("calibrate", "--sheet", tmp_path / "sheet.svg").exit_status == 0
    assert (tmp_path / "sheet.svg").read_text(encoding="utf-8") == generate_marker_sheet()


def test_cameras_are_listed(run_cli, monkeypatch):
    monkeypatch.setattr(sources, "list_cameras", list)
    assert (run_cli("cameras").stdout, run_cli("cameras", "--json").stdout) == ("No camera is attached.\n", "")
    monkeypatch.setattr(sources, "list_cameras", lambda: [sources.Camera(2, "Table Cam")])
    assert run_cli("cameras", "--json").json_lines == [{"number": 2, "name": "Table Cam", "source": "Table Cam"}]
