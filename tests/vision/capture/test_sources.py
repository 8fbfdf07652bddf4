import os
import queue
import shutil
import subprocess
import sys
import threading
from contextlib import closing
from itertools import chain, count, repeat
from types import SimpleNamespace

import cv2
import pytest

from assistant.errors import MalformedError
from assistant.vision import worker
from assistant.vision.calibration.presets import load_preset_layout
from assistant.vision.capture import camera_access, sources
from assistant.vision.capture.sources import Camera, SourceError, get_source_names, open_source, redact_credentials
from assistant.vision.recognition import Recognizer
from assistant.vision.worker import Status, VisionWorker
from tests.vision.capture.cameras import FakeCapture, create_test_image, serve_mjpeg


@pytest.fixture
def attach_camera(monkeypatch):
    """Return a function that installs fake captures. Each opening of camera 2 consumes the next one."""

    def attach_camera(*captures):
        pending_captures = iter(captures)
        monkeypatch.setattr(
            cv2, "VideoCapture", lambda number, _: next(pending_captures) if number == 2 else FakeCapture((), False)
        )
        monkeypatch.setattr(sources, "list_cameras", lambda: [Camera(0, "Built-in"), Camera(2, "Table Cam")])
        return captures[0]

    return attach_camera


def test_camera_opens_by_name_and_decodes_only_requested_frames(attach_camera):
    capture = attach_camera(FakeCapture(repeat(create_test_image())))
    with closing(open_source("table cam")) as source:
        first, second = source.read_frame(0.1), source.read_frame(0.1)
    assert second.time - first.time >= 0.085
    assert capture.decoded_count == 2 and capture.released.wait(5)
    assert (capture.properties[cv2.CAP_PROP_FRAME_WIDTH], capture.properties[cv2.CAP_PROP_FPS]) == (1920, 30)


def test_busy_and_unknown_cameras_raise_different_errors(attach_camera):
    attach_camera(FakeCapture((), can_open=False))
    with pytest.raises(SourceError, match="camera 2: cannot be opened"):
        open_source("2")
    with pytest.raises(SourceError, match="no such video file or camera"):
        open_source("Desk Cam")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("end", [None, cv2.error("gone"), threading.Event()], ids=["unplugged", "error", "frozen"])
def test_camera_that_stops_is_reported(attach_camera, monkeypatch, end):
    monkeypatch.setattr(sources, "FRAME_TIMEOUT_SECONDS", 0.2)
    capture = attach_camera(FakeCapture([create_test_image()] * 5 + [end]))
    monkeypatch.setattr(sources, "FIRST_FRAME_TIMEOUT_SECONDS", 0.2)
    with closing(open_source("2")) as source, pytest.raises(SourceError, match="no picture is coming"):
        for _ in range(6):
            source.read_frame(0)
    if isinstance(end, threading.Event):
        end.set()
    assert capture.released.wait(5)


def test_repeated_frame_is_reported_as_frozen_unless_the_lens_is_covered(attach_camera, monkeypatch):
    monkeypatch.setattr(sources, "MAX_REPEAT_SECONDS", 0.05)
    attach_camera(
        FakeCapture(create_test_image() + n % 50 for n in count()),
        FakeCapture(repeat(0 * create_test_image())),
        FakeCapture(repeat(create_test_image())),
    )
    for _ in ("noisy", "covered"):
        with closing(open_source("2")) as source:
            times = [source.read_frame(0.04).time for _ in range(4)]
        assert times[-1] - times[0] > 0.05
    with closing(open_source("2")) as source, pytest.raises(SourceError, match="picture is frozen"):
        for _ in range(4):
            source.read_frame(0.04)


@pytest.mark.parametrize("failure", [None, cv2.error("bad frame")], ids=["timeout", "error"])
def test_failed_grab_is_retried(attach_camera, failure):
    attach_camera(FakeCapture(chain([create_test_image(), failure, failure], repeat(create_test_image(400, 300)))))
    with closing(open_source("2")) as source:
        assert [source.read_frame(0).image.shape[1] for _ in range(2)][-1] == 400


def test_stream_survives_a_bad_jpeg_and_is_decoded_on_one_thread():
    images = chain(repeat(create_test_image(), 40), [b"\xff\xd8 not a JPEG"], repeat(create_test_image() // 2))
    with serve_mjpeg(images, period_seconds=0.02) as url, closing(open_source(url)) as source:
        assert source._capture.get(cv2.CAP_PROP_N_THREADS) == 1
        assert any(source.read_frame(0).image.max() < 150 for _ in range(200))


def test_stream_that_repeats_one_frame_stays_lost_until_the_frame_changes(monkeypatch):
    monkeypatch.setattr(sources, "MAX_REPEAT_SECONDS", 0.3)
    monkeypatch.setattr(worker, "RETRY_INTERVAL_SECONDS", 0.01)
    statuses, openings, is_moving = queue.Queue(), queue.Queue(), threading.Event()
    images = map(lambda index: create_test_image() + index % 50 * is_moving.is_set(), count())  # noqa: C417 - shared by threads
    with serve_mjpeg(images, period_seconds=0.005) as url:
        vision_worker = VisionWorker(
            lambda: (openings.put(None), open_source(url))[1],
            lambda: Recognizer("tiles"),
            None,
            lambda _: None,
            lambda status, _: statuses.put(status),
        )
        vision_worker.start()
        try:
            assert [statuses.get(timeout=20) for _ in range(2)] == [Status.WATCHING, Status.LOST]
            for _ in range(3):
                openings.get(timeout=20)
            assert statuses.empty()
            is_moving.set()
            assert statuses.get(timeout=20) is Status.WATCHING
        finally:
            vision_worker.stop()


def test_cameras_with_one_name_do_not_swap_after_a_replug(monkeypatch):
    cameras = [Camera(0, "USB Camera", "port 1"), Camera(2, "USB Camera", "port 2"), Camera(4, "Built-in", "port 3")]
    _, table_camera, built_in = get_source_names(cameras)
    opened_numbers = []
    monkeypatch.setattr(sources, "list_cameras", lambda: cameras)
    monkeypatch.setattr(cv2, "VideoCapture", lambda number, _: (opened_numbers.append(number), FakeCapture(()))[1])
    open_source(table_camera).close()
    cameras[:2] = Camera(0, "USB Camera", "port 2"), Camera(2, "USB Camera", "port 1")
    open_source(table_camera).close()
    with pytest.raises(SourceError, match="several cameras"):
        open_source("USB Camera")
    del cameras[0]
    with pytest.raises(SourceError, match="no such video file or camera"):
        open_source(table_camera)
    assert (opened_numbers, built_in) == ([2, 0], "Built-in")


def test_linux_camera_is_identified_by_its_port_and_not_its_node(tmp_path, monkeypatch):
    monkeypatch.setattr(camera_access, "V4L2_CLASS_DIRECTORY", tmp_path)
    for node, port in [("video0", "1-2"), ("video2", "1-3"), ("video4", "1-2")]:
        (tmp_path / port / f"{port}:1.0").mkdir(parents=True, exist_ok=True)
        (tmp_path / node).mkdir()
        (tmp_path / node / "device").symlink_to(tmp_path / port / f"{port}:1.0")
    first, other, replugged = (camera_access.get_device_identifier(f"/dev/video{n}") for n in (0, 2, 4))
    assert first == replugged != other


def test_on_macos_the_main_thread_asks_for_permission_and_the_camera_opens_after_the_answer(attach_camera, monkeypatch):
    main_thread_calls, handlers, results = queue.Queue(), [], queue.Queue()
    device = SimpleNamespace(
        authorizationStatusForMediaType_=lambda _: 0,
        requestAccessForMediaType_completionHandler_=lambda _, handler: handlers.append(handler),
    )
    framework = SimpleNamespace(AVAuthorizationStatusNotDetermined=0, AVCaptureDevice=device, AVMediaTypeVideo="vide")
    monkeypatch.setitem(sys.modules, "AVFoundation", framework)
    monkeypatch.setitem(sys.modules, "PyObjCTools.AppHelper", SimpleNamespace(callAfter=main_thread_calls.put))
    monkeypatch.setattr(camera_access, "sys", SimpleNamespace(platform="darwin"))
    capture = attach_camera(FakeCapture(repeat(create_test_image())))
    threading.Thread(target=lambda: results.put(open_source("2")), daemon=True).start()
    main_thread_calls.get(timeout=20)()
    assert not capture.properties
    handlers[0](True)
    with closing(results.get(timeout=20)) as source:
        assert source.read_frame(0).image.shape == (180, 320, 3)


def test_worker_recovers_from_darkness_resolution_change_and_disconnection(attach_camera, monkeypatch):
    monkeypatch.setattr(worker, "RETRY_INTERVAL_SECONDS", 0.01)
    monkeypatch.setattr(sources, "FRAME_TIMEOUT_SECONDS", 1)
    current_image, observations, statuses = [create_test_image()], queue.Queue(), []
    awake_ticks = iter(lambda: id(current_image[0]), id(None))
    attach_camera(
        FakeCapture(current_image[0] for _ in awake_ticks),
        FakeCapture((), can_open=False),
        FakeCapture(repeat(create_test_image(400, 300))),
    )
    vision_worker = VisionWorker(
        lambda: open_source("2"),
        lambda: Recognizer("tiles"),
        load_preset_layout(4),
        lambda observation: observations.put((vision_worker.frame.image.shape[1], observation.is_dark)),
        lambda status, _: statuses.append(status),
    )
    vision_worker.start()
    try:
        for expected, next_image in [
            ((320, False), 0 * create_test_image()),
            ((320, True), create_test_image(640, 480)),
            ((640, False), None),
        ]:
            assert expected in (observations.get(timeout=20) for _ in range(200))
            current_image[0] = next_image
        assert (400, False) in (observations.get(timeout=20) for _ in range(200))
    finally:
        vision_worker.stop()
    assert statuses == [Status.WATCHING, Status.LOST, Status.WATCHING]


@pytest.mark.parametrize("should_hang", [False, True], ids=["dropped", "stalled"])
def test_stream_that_stops_is_reported_without_its_password(monkeypatch, should_hang):
    monkeypatch.setattr(sources, "FRAME_TIMEOUT_SECONDS", 1)
    with (
        serve_mjpeg(repeat(create_test_image(), 60), should_hang=should_hang, period_seconds=0.01) as url,
        closing(open_source(url)) as source,
    ):
        assert source.read_frame(0).image.shape == (180, 320, 3)
        with pytest.raises(SourceError, match=r"^http://127.0.0.1:\d+/video: no picture"):
            for _ in range(60):
                source.read_frame(0)


def test_unauthorized_stream_is_reported_without_its_password():
    with serve_mjpeg((), status=401) as url, pytest.raises(SourceError, match=r"^http://127.0.0.1:\d+/video: no video"):
        open_source(url)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rtsp://ann:hunter2@cam:554/main", "rtsp://cam:554/main"),
        ("rtsp://ann:hun@ter2@cam/main", "rtsp://cam/main"),
        ("rtsp://ann:hun/ter2@cam/main", "rtsp://…"),
        ("http://cam/video?password=hun@ter2", "http://…"),
        ("rtsp://cam/user=ann_password=hunter2_channel=1", "rtsp://cam"),
        ("http://cam:8080/video", "http://cam:8080/video"),
        ("Table Cam @ home", "Table Cam @ home"),
    ],
)
def test_credentials_are_redacted(name, expected):
    assert redact_credentials(name) == expected


def write_recording(path, images, size=(320, 180)):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, size)
    for image in images:
        writer.write(image)
    writer.release()
    return str(path)


def test_recording_frames_use_file_timestamps(tmp_path):
    with closing(open_source(write_recording(tmp_path / "卓.avi", repeat(create_test_image(), 30)))) as source:
        times = [frame.time for frame in iter(lambda: source.read_frame(0.2), None)]
    assert (times, source.frame_count) == (pytest.approx([0, 0.2, 0.4, 0.6, 0.8], abs=0.001), 30)


def test_truncated_recording_raises_after_its_last_frame(tmp_path):
    path = tmp_path / "cut.avi"
    write_recording(path, repeat(create_test_image(), 90))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with closing(open_source(str(path))) as source, pytest.raises(MalformedError, match="truncated"):
        while source.read_frame(0.1):
            pass
    assert 30 < source.frame_count < 60


def count_frames(path):
    with closing(open_source(str(path))) as source:
        return sum(1 for _ in iter(lambda: source.read_frame(0), None))


def test_recording_is_read_past_a_bad_frame(tmp_path):
    path = tmp_path / "video.avi"
    write_recording(path, repeat(create_test_image(), 30))
    data = bytearray(path.read_bytes())
    start = data.index(b"\xff\xd8", len(data) // 2)
    end = data.index(b"\xff\xd9", start)
    data[start:end] = bytes(end - start)
    path.write_bytes(data)
    assert count_frames(path) == 29


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize(
    ("arguments", "name", "frame_count"),
    [
        ("-ss 1 -i input.mp4 -c copy -movflags faststart", "trimmed.mp4", 60),
        ("-i input.mp4 -f lavfi -i sine=d=9 -c:v copy -c:a flac", "long-audio.mkv", 90),
    ],
)
def test_video_shorter_than_its_header_is_rejected_only_if_truncated(tmp_path, arguments, name, frame_count):
    for command in ("-f lavfi -i testsrc2=d=3:r=30 -c:v mpeg4 -g 300 input.mp4", f"{arguments} {name}"):
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *command.split()], cwd=tmp_path, check=True)
    path = tmp_path / name
    assert count_frames(path) == frame_count
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(MalformedError, match="truncated"):
        count_frames(path)


@pytest.mark.parametrize(("size", "cause"), [((4800, 2400), "larger than the limit"), ((16, 2000), "4 times")])
def test_frame_beyond_size_limits_is_rejected(tmp_path, attach_camera, size, cause):
    with pytest.raises(MalformedError, match=cause):
        open_source(write_recording(tmp_path / "odd.avi", [create_test_image(*size)] * 2, size))
    attach_camera(FakeCapture(repeat(create_test_image(*size))))
    with closing(open_source("2")) as source, pytest.raises(MalformedError, match=cause):
        source.read_frame(0)


def test_non_utf8_file_name_is_rejected(tmp_path):
    path = tmp_path / os.fsdecode("卓.avi".encode("shift_jis"))
    path.touch()
    with pytest.raises(MalformedError, match="not UTF-8"):
        open_source(str(path))
