"""Latency of appending an entry to a long night, of reopening that night, of `settle` and of `season`."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple

from assistant.night.hand_file import format_hand_toml
from assistant.night.night import Night
from assistant.rules.game import Game
from assistant.simulate.bots import play_night

TIMED_HAND_COUNT, RUN_COUNT = 20, 5


class StorageLatency(NamedTuple):
    """Wall-clock times. The time of an entry includes its flush to disk."""

    entry_count: int
    p99_entry_ms: float
    reopen_seconds: float


def measure_storage_latency(game: Game, hand_count: int = 5000) -> StorageLatency:
    """Time a night of `hand_count` hands. Each event is a separate entry, as in the window."""
    simulated_events = play_night(game, 1, hand_count + TIMED_HAND_COUNT)
    with TemporaryDirectory() as directory:
        path = Path(directory, "night.db")
        with Night(path, is_durable=False) as night:
            while night.table.hands_played < hand_count:
                night.enter(next(simulated_events).event)
        reopen_seconds = median(_time_call(lambda: Night(path).close()) for _ in range(RUN_COUNT))
        with Night(path) as night:
            times_ms = [1000 * _time_call(night.enter, simulated.event) for simulated in simulated_events]
            return StorageLatency(next(night.iter_entries()).id, quantiles(times_ms, n=100)[-1], reopen_seconds)


def measure_settle_seconds() -> float:
    """Return the median time of a new process that settles one hand of seven Toppan players."""
    [hand] = (simulated.truth for simulated in play_night(Game.TOPPAN, 1, 1, 8) if simulated.truth)
    with TemporaryDirectory() as directory:
        path = Path(directory, "hand.toml")
        path.write_text(format_hand_toml(hand), encoding="utf-8")
        command = [sys.executable, "-m", "assistant", "settle", str(path)]
        return median(
            _time_call(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(RUN_COUNT)
        )


def measure_season_seconds(night_count: int = 200, hand_count: int = 40) -> float:
    """Return the median time of a new process that prints a season: copies of one night of each game, seven people."""
    with TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}.db") for index in range(night_count)]
        for path, game in zip(paths, Game, strict=False):
            with Night(path, is_durable=False) as night:
                for simulated in play_night(game, 1, hand_count, 7):
                    night.enter(simulated.event)
        for index, path in enumerate(paths[len(Game) :]):
            paths[index].copy(path)
        command = [sys.executable, "-m", "assistant", "season", *map(str, paths)]
        return median(
            _time_call(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(RUN_COUNT)
        )


def _time_call(function: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time
