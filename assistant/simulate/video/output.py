"""The output files of `simulate`."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from assistant.errors import StorageError
from assistant.files import write_atomically
from assistant.night.key_file import write_keys
from assistant.simulate.bots import write_ground_truth
from assistant.simulate.video.camera import FPS, HEIGHT_PX, WIDTH_PX
from assistant.simulate.video.effects import Render
from assistant.simulate.video.simulation import Simulation
from assistant.vision.calibration.layout import save_layout

VIDEO_FILE_NAME, IRREGULARITIES_FILE_NAME = "table.mp4", "irregularities.jsonl"
_SEGMENT_FRAME_COUNT, _MAX_THREAD_COUNT = 240, 4


def write_night(simulation: Simulation, output_directory: Path) -> None:
    """Write every file except the video. An existing video is deleted, because it would no longer match."""
    write_ground_truth(simulation.events, output_directory)
    save_layout(simulation.layout, output_directory / "layout.toml")
    write_keys(output_directory / "keys.jsonl", simulation.keys)
    if lines := [json.dumps(asdict(irregularity)) + "\n" for irregularity in simulation.irregularities]:
        write_atomically(output_directory / IRREGULARITIES_FILE_NAME, "".join(lines).encode())
    else:
        (output_directory / IRREGULARITIES_FILE_NAME).unlink(missing_ok=True)
    (output_directory / VIDEO_FILE_NAME).unlink(missing_ok=True)


def write_video(simulation: Simulation, path: Path, on_progress: Callable[[int], None] = lambda _: None) -> None:
    """Encode segments in parallel and concatenate them: the encoder is single-threaded, and slower than rendering."""
    frame_indices = range(round(simulation.duration_seconds * FPS))
    segments = [frame_indices[start : start + _SEGMENT_FRAME_COUNT] for start in frame_indices[::_SEGMENT_FRAME_COUNT]]
    with TemporaryDirectory(dir=path.parent, prefix=".segments-") as directory_name:
        directory = Path(directory_name).absolute()
        size_px, is_stateful = simulation.conditions.frame_size_px, simulation.conditions.is_stateful
        executor = ThreadPoolExecutor(1 if is_stateful else min(os.cpu_count() or 1, _MAX_THREAD_COUNT))
        writer = open_video_writer(directory / VIDEO_FILE_NAME, cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1, size_px=size_px)
        stop_requested, thread_state = threading.Event(), threading.local()
        simulation.create_renderer()  # schedules the whole night before the threads share it

        def write_segment(segment: range) -> Path:
            if not hasattr(thread_state, "render"):
                thread_state.render = simulation.create_renderer()
            return _write_segment(thread_state.render, directory, size_px, stop_requested, segment)

        try:
            for segment, segment_path in zip(segments, executor.map(write_segment, segments), strict=True):
                _append_segment(segment_path, writer)
                segment_path.unlink()
                on_progress(len(segment))
        finally:
            stop_requested.set()
            executor.shutdown(cancel_futures=True)
            writer.release()
        # The writer reports no errors, so detect a full disk by reading the file back.
        if _count_frames(directory / VIDEO_FILE_NAME) != len(frame_indices):
            raise StorageError("{path}: the written video is incomplete; check the free disk space", path=path)
        (directory / VIDEO_FILE_NAME).replace(path)


def open_video_writer(path: Path, *settings: int, size_px: tuple[int, int] = (WIDTH_PX, HEIGHT_PX)) -> cv2.VideoWriter:
    # MPEG-4 part 2 is the one codec for .mp4 that every build of OpenCV can write.
    return cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), FPS, size_px, settings)


def _write_segment(
    render: Render, directory: Path, size_px: tuple[int, int], stop_requested: threading.Event, frame_indices: range
) -> Path:
    path = directory / f"{frame_indices.start}.mp4"
    path.touch()
    writer = open_video_writer(path, size_px=size_px)
    for frame_index in takewhile(lambda _: not stop_requested.is_set(), frame_indices):
        writer.write(render(frame_index / FPS))
    writer.release()
    return path


def _append_segment(path: Path, writer: cv2.VideoWriter) -> None:
    """Copy the packets of the segment at `path` to `writer`. Each key frame gets the codec header, for seeking."""
    segment = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
    while segment.grab():
        packet, is_key_frame = segment.retrieve()[1], segment.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME)
        if is_key_frame:
            packet = cv2.hconcat(
                [segment.retrieve(flag=int(segment.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX)))[1], packet]
            )
        writer.set(cv2.VIDEOWRITER_PROP_KEY_FLAG, is_key_frame)
        writer.write(packet)
    segment.release()


def _count_frames(path: Path) -> int:
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    frame_count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    video.release()
    return frame_count
