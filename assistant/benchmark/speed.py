"""Speed benchmarks, compared with a stock YOLO11n on every frame and with video decoding alone, the upper bound."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
import psutil

from assistant.benchmark.metric import Metric
from assistant.benchmark.refereeing import RefereeScore, score_simulation
from assistant.benchmark.storage_latency import measure_season_seconds, measure_settle_seconds, measure_storage_latency
from assistant.errors import InputError
from assistant.rules.game import Game
from assistant.simulate.photos import load_faces
from assistant.simulate.video import FPS, Simulation
from assistant.simulate.video.output import VIDEO_FILE_NAME, open_video_writer, write_night, write_video
from assistant.training import baseline
from assistant.vision.capture.sources import Frame, open_source
from assistant.vision.image_io import load_image, save_image
from assistant.vision.pipeline import FRAME_INTERVAL_SECONDS, Pipeline
from assistant.vision.recognition import Recognizer
from assistant.vision.recognition.inference import Network
from assistant.vision.recognition.types import Array

ROUND_COUNT, PEOPLE_COUNT = 4, 5
BASELINE_FRAME_COUNT, HANDHELD_FRAME_COUNT, WINDOW_SECONDS = 60, 600, 40
WARM_UP_FRAME_COUNT = 3


class ResourceUsage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float = 0


def measure_speed(game: Game, seed: int, faces_directory: Path | None, conditions: Sequence[str]) -> Iterator[Metric]:
    """With `conditions`, compare the CPU time of `watch` under each with that of a clean video, and nothing else."""
    faces = load_faces(faces_directory, game.piece_type) if faces_directory else None
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        if conditions:
            yield from _measure_conditions(
                partial(Simulation, game, seed, 1, PEOPLE_COUNT, faces), game, conditions, directory
            )
            return
        simulation = Simulation(game, seed, ROUND_COUNT, PEOPLE_COUNT, faces)
        yield from _measure_vision(simulation, game, directory)
        score, pipeline = RefereeScore(), Pipeline(Recognizer(game.piece_type), simulation.layout, is_refereed=True)
        frames = _read_frames(directory / VIDEO_FILE_NAME, FRAME_INTERVAL_SECONDS)
        score_simulation(simulation, map(pipeline.process_frame, frames), score, "")
        yield score.delay_metric
        yield from _measure_window(
            game, directory / VIDEO_FILE_NAME, directory / "layout.toml", directory / "keys.jsonl"
        )
    yield Metric("settle, one file", measure_settle_seconds(), "s", "under 0.4")
    storage = measure_storage_latency(game)
    yield Metric("one entry at 5,000 hands, 99th percentile", storage.p99_entry_ms, "ms", "under 10")
    yield Metric("reopening a night of 5,000 hands", storage.reopen_seconds, "s", "under 2")
    yield Metric("season, 200 nights", measure_season_seconds(), "s", "under 1")
    yield Metric("season, 2,000 nights", measure_season_seconds(2000), "s")


def _measure_vision(simulation: Simulation, game: Game, directory: Path) -> Iterator[Metric]:
    video_path, frame_count = directory / VIDEO_FILE_NAME, round(simulation.duration_seconds * FPS)
    write_night(simulation, directory)
    yield Metric("simulate", frame_count / _measure_call(partial(write_video, simulation, video_path)).seconds, "fps")
    baseline.export_baseline(directory / "baseline.onnx")
    network = Network(directory / "baseline.onnx", os.cpu_count() or 1)
    stock = _measure_baseline(network, (frame.image for frame in _read_frames(video_path, 0)))
    yield Metric("baseline: stock YOLO11n on every frame", 1 / stock.seconds, "fps")

    def compare_usage(name: str, usage: ResourceUsage, count: int, *goals: str) -> Iterator[Metric]:
        yield Metric(name, count / usage.seconds, "fps")
        yield Metric(f"{name}: faster than the baseline", count * stock.seconds / usage.seconds, "×", goals[0])
        yield Metric(
            f"{name}: less CPU than the baseline", count * stock.cpu_seconds / usage.cpu_seconds, "×", goals[1]
        )

    decoding = _measure_call(lambda: sum(1 for _ in _read_frames(video_path, FRAME_INTERVAL_SECONDS)))
    yield from compare_usage("decoding alone", decoding, frame_count, "", "")
    usage = _measure_watch(game, directory)
    yield from compare_usage("watch, busy table", usage, frame_count, "40", "60")
    # The baseline's decoding of the skipped frames is left out, which favors it.
    ten_fps_cpu_seconds = stock.cpu_seconds * simulation.duration_seconds / FRAME_INTERVAL_SECONDS
    yield Metric("watch, busy table: less CPU than it at 10 fps", ten_fps_cpu_seconds / usage.cpu_seconds, "×")
    yield Metric("watch, busy table: most memory", usage.megabytes, "MB", "under 400")
    handheld_path = _write_handheld_video(simulation, directory / "hand-held.mp4")
    usage = _measure_command("watch", "--game", game, "--json", handheld_path)
    yield from compare_usage("watch, hand-held", usage, HANDHELD_FRAME_COUNT, "20", "")

    photo_paths = [directory / f"{index}.jpg" for index in range(BASELINE_FRAME_COUNT + WARM_UP_FRAME_COUNT)]
    for path, seconds in zip(
        photo_paths, np.linspace(0, simulation.duration_seconds, len(photo_paths), False), strict=True
    ):
        save_image(path, simulation.render_frame(seconds))
    stock_seconds = _measure_baseline(network, map(load_image, photo_paths)).seconds * len(photo_paths)
    usage = _measure_command("detect", "--game", game, "--json", *photo_paths)
    yield Metric("detect, 1080p photos: faster than the baseline", stock_seconds / usage.seconds, "×", "2")


def _measure_conditions(
    create_simulation: Callable[..., Simulation], game: Game, conditions: Sequence[str], directory: Path
) -> Iterator[Metric]:
    cpu_seconds = {}
    for condition in dict.fromkeys(("control", *conditions)):
        simulation, output_directory = create_simulation(conditions=[condition]), directory / condition
        output_directory.mkdir()
        write_night(simulation, output_directory)
        write_video(simulation, output_directory / VIDEO_FILE_NAME)
        cpu_seconds[condition] = _measure_watch(game, output_directory).cpu_seconds
        yield Metric(
            f"{condition}: CPU against a clean video", cpu_seconds[condition] / cpu_seconds["control"], "×", "1.5"
        )


def _measure_watch(game: Game, directory: Path) -> ResourceUsage:
    options = {"--layout": "layout.toml", "--keys": "keys.jsonl", "--night": "watched.db"}
    arguments = [part for option, name in options.items() for part in (option, directory / name)]
    return _measure_command("watch", "--game", game, "--json", *arguments, directory / VIDEO_FILE_NAME)


def _measure_window(game: Game, video_path: Path, layout_path: Path, keys_path: Path) -> Iterator[Metric]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from assistant.benchmark.key_count import measure_key_count
    from assistant.benchmark.phone_latency import measure_phone_latency
    from assistant.benchmark.ui_latency import measure_longest_stall, measure_startup_seconds

    yield Metric("window opens", measure_startup_seconds(), "s", "under 1.5")
    stall_seconds = measure_longest_stall(game, video_path, layout_path, WINDOW_SECONDS, keys_path)
    yield Metric("window: longest stall while the camera runs", 1000 * stall_seconds, "ms", "under 50")
    yield from measure_phone_latency(game)
    people_count, goal = (7, "20") if game is Game.KYUTENHAN else (5, "25")
    yield Metric(
        f"keys for a hand of {people_count} people, with no camera",
        measure_key_count(game, people_count, 500),
        goal=goal,
    )


def _measure_baseline(network: Network, images: Iterator[Array]) -> ResourceUsage:
    """Return the baseline's usage for one image, with its decoding, and without its startup and NMS."""

    def process_images(image_count: int) -> None:
        for image in islice(images, image_count):
            network([cv2.resize(image, (baseline.WIDTH_PX, baseline.HEIGHT_PX))])

    process_images(WARM_UP_FRAME_COUNT)
    usage = _measure_call(partial(process_images, BASELINE_FRAME_COUNT))
    return ResourceUsage(usage.seconds / BASELINE_FRAME_COUNT, usage.cpu_seconds / BASELINE_FRAME_COUNT)


def _read_frames(video_path: Path, interval_seconds: float) -> Iterator[Frame]:
    with closing(open_source(str(video_path))) as source:
        yield from iter(partial(source.read_frame, interval_seconds), None)


def _write_handheld_video(simulation: Simulation, path: Path) -> Path:
    """Write a video from near the end of the first hand, with continuous panning, rotation and zoom."""
    start_time = max(0, max(piece.landing_time for piece in simulation.public_pieces if piece.deal_number == 1) - 15)
    writer = open_video_writer(path)
    for seconds in np.arange(HANDHELD_FRAME_COUNT) / FPS:
        image = simulation.render_frame(start_time + seconds)
        height, width = image.shape[:2]
        center = width * (0.5 + 0.4 * math.sin(0.9 * seconds)), height * (0.5 + 0.4 * math.sin(1.3 * seconds))
        transform = cv2.getRotationMatrix2D(center, 4 * math.sin(0.7 * seconds), 1.4 + 0.2 * math.sin(0.5 * seconds))
        writer.write(cv2.warpAffine(image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE))
    writer.release()
    return path


def _measure_call(function: Callable[[], object]) -> ResourceUsage:
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    function()
    return ResourceUsage(time.perf_counter() - start_time, time.process_time() - start_cpu_time)


def _measure_command(*arguments: object) -> ResourceUsage:
    """Measure a command in a subprocess, including its startup."""
    start_time, cpu_seconds, peak_bytes = time.perf_counter(), 0.0, 0
    with psutil.Popen([sys.executable, "-m", "assistant", *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # the process has exited
                cpu_seconds, peak_bytes = sum(process.cpu_times()[:2]), max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise InputError("{command} failed", command=arguments[0])
    return ResourceUsage(time.perf_counter() - start_time, cpu_seconds, peak_bytes / 1e6)
