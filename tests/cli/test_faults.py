import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from itertools import repeat
from pathlib import Path

import cv2
import pytest

from assistant import cli
from assistant.paths import get_user_directory
from tests.vision.capture.cameras import FakeCapture, create_test_image, serve_mjpeg

PROGRAM = [sys.executable, "-m", "assistant"]
WATCH = "watch --game toppan"
FILE_COMMANDS = [
    "settle {}",
    "export {}",
    "calibrate {}",
    f"{WATCH} {{}}",
    f"{WATCH} video.mp4 --layout {{}}",
    "simulate --game toppan --no-video out --faces {}",
]


@pytest.fixture
def invalid_file_names(v1, monkeypatch):
    monkeypatch.chdir(v1)
    (v1 / "empty").touch()
    (v1 / "text.txt").write_text("Dear diary\n" * 999)
    (v1 / "cut").write_bytes((v1 / "toppan.db").read_bytes()[:20_000])
    (v1 / "cut.mp4").write_bytes(b"\0\0\0\x18ftypisom\0\0\2\0isomiso2\0\1\0\0mdat" + bytes(999))
    with (v1 / "huge").open("wb") as file:
        file.truncate(5 << 30)
    os.mkfifo(v1 / "pipe")
    return ["missing", "empty", "text.txt", "cut", "cut.mp4", "huge", "pipe", "x" * 300]


@pytest.mark.parametrize("command", FILE_COMMANDS)
def test_invalid_file_prints_one_error_line_with_its_name(run_cli, invalid_file_names, command):
    for name in invalid_file_names:
        result = run_cli(*command.format(name).split())
        assert (result.exit_status, result.stdout, result.stderr.count("\n")) == (2, "", 1), result
        assert result.stderr.startswith(f"dealer-assistant: {name}: ")


@pytest.mark.parametrize("command", ["settle huge", "export huge", f"{WATCH} huge", "calibrate cut.mp4"])
def test_invalid_file_is_rejected_within_4_gb_of_address_space(invalid_file_names, command):
    def limit_address_space():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    result = subprocess.run(PROGRAM + command.split(), capture_output=True, preexec_fn=limit_address_space, timeout=60)
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (2, b"", 1), result.stderr
    # "out of memory" is also one line with status 2, but it does not name the file.
    assert result.stderr.startswith(f"dealer-assistant: {command.split()[-1]}: ".encode()), result.stderr


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("shuffle", "No such command 'shuffle'"),
        ("settle", "Missing argument"),
        ("export night.db --format pdf", "'pdf' is not one of"),
        ("calibrate", "name a picture, a video or a camera"),
        ("watch --game poker video.mp4", "'poker' is not one of"),
        ("simulate --game toppan --people 9 out", "seats 3 to 8 people"),
        ("simulate --game toppan --rounds 0 out", "Invalid value for '--rounds'"),
        ("nights rtsp://ann:hunter2@cam/main", "rtsp://cam/main"),
        ("settle rtsp://ann:hunter2@cam/main", "rtsp:/cam/main: No such file"),
    ],
)
def test_usage_error_prints_one_line(run_cli, command, expected_message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_cli(*command.split())
    assert (result.exit_status, result.stdout, result.stderr.count("\n"), [*tmp_path.iterdir()]) == (2, "", 1, [])
    assert expected_message in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "simulate --game toppan --no-video .",
        "calibrate --sheet night.db",
        "calibrate --sheet renamed.night",
        "recover kyutenhan.db night.db",
        "recover night.db night.db",
    ],
)
def test_no_command_overwrites_a_night(run_cli, v1, monkeypatch, command):
    monkeypatch.chdir(v1)
    for name in ("night.db", "renamed.night"):
        shutil.copy("toppan.db", name)
    contents = {path: path.read_bytes() for path in v1.iterdir()}
    result = run_cli(*command.split())
    assert (result.exit_status, result.stderr.count("\n")) == (2, 1) and "already" in result.stderr
    assert {path: path.read_bytes() for path in v1.iterdir()} == contents


def test_recover_rejects_file_without_entries_and_writes_nothing(run_cli, invalid_file_names):
    for name in set(invalid_file_names) - {"cut"}:
        result = run_cli("recover", name, "recovered.db")
        assert (result.exit_status, result.stdout, result.stderr.count("\n"), os.path.lexists("recovered.db")) == (
            2,
            "",
            1,
            False,
        ), result
        assert result.stderr.startswith(f"dealer-assistant: {name}: ")


def test_export_suggests_recover_and_recover_reports_hands(run_cli, invalid_file_names):
    assert "dealer-assistant recover" in run_cli("export", "cut").stderr
    result = run_cli("recover", "cut", "recovered.db")
    hands = run_cli("export", "recovered.db").json_lines[0]["hands"]
    assert result.exit_status == 0 and hands
    assert f"Hands recovered: {len(hands)}." in result.stdout and f"ends after hand {len(hands)}," in result.stdout
    assert run_cli("recover", "cut", "again.db", "--json").json_lines[0]["hand_count"] == len(hands)


def test_help_lists_every_command(run_cli):
    listed_commands = re.findall(r"(?m)^  (\w+)", run_cli("--help").stdout.partition("Commands:")[2])
    modules = {path.stem for path in Path(cli.__file__).parent.glob("*.py")}
    assert set(listed_commands) == modules - {"__init__", "dashboard", "output", "recognition"}


def test_nights_lists_readable_and_damaged_files(run_cli, v1):
    directory = get_user_directory("nights")
    shutil.copy(v1 / "toppan.db", directory / "good.db")
    (directory / "cut.db").write_bytes((v1 / "toppan.db").read_bytes()[:20_000])
    (directory / "gone.db").symlink_to("missing-target.db")
    result = run_cli("nights", "--json")
    results = {
        line["night"].removeprefix(f"{directory}/"): line.get("hands") or line["error"] for line in result.json_lines
    }
    assert (result.exit_status, results["good.db"]) == (0, 4) and "damaged" in results["cut.db"]
    assert results.keys() == {"good.db", "cut.db"}


def test_interrupted_watch_prints_summary(run_cli, monkeypatch):
    def generate_frames():
        while driver.decoded_count < 2:
            yield create_test_image()
        os.kill(os.getpid(), signal.SIGINT)
        yield from repeat(create_test_image())

    driver = FakeCapture(generate_frames())
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: driver)
    result = run_cli(*WATCH.split(), "--json", "0")
    assert (result.exit_status, result.stderr, [line["seen"] for line in result.json_lines]) == (130, "", [[]])
    assert driver.released.wait(5)


def test_dropped_stream_prints_one_error_without_password(run_cli):
    with serve_mjpeg(repeat(create_test_image(), 60)) as url:
        result = run_cli(*WATCH.split(), "--json", url)
    assert (
        result.stderr.count("\n") == 1
        and "no picture is coming" in result.stderr
        and "hunter2" not in result.stderr + result.stdout
    )
    assert result.exit_status == 0 and result.json_lines[-1]["frames"] > 0
