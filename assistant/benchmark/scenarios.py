"""Refereeing generated scenarios, with irregular play and faults of the camera and the laptop. No pixel is rendered."""

import time
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import override

import numpy as np

from assistant.benchmark.metric import Metric
from assistant.referee.referee import Referee
from assistant.replay.scenario import parse_scenario
from assistant.replay.scenario_runner import run_scenario
from assistant.rules.game import Game
from assistant.simulate.irregularities import generate_irregular_script
from assistant.vision.observation import Observation

PEOPLE_COUNTS = (3, 3, 4, 5, 6, 12)


def measure_scenarios(game: Game, seed: int, hand_count: int, fault_count: int) -> Iterator[Metric]:
    """Run `hand_count` hands from `seed` on, each with `fault_count` irregularities. Nobody answers a question."""
    counts = Counter[str]()
    seconds: list[float] = []

    class TimedReferee(Referee):
        @override
        def observe(self, observation: Observation) -> None:
            start_time, revision = time.process_time(), self._recorder.revision
            super().observe(observation)
            if self._recorder.revision != revision and len(self.table.people) == game.max_people:
                seconds.append(time.process_time() - start_time)

    for hand_seed in range(seed, seed + hand_count):
        people_count = min(Random(hand_seed).choice(PEOPLE_COUNTS), game.max_people)
        scenario = parse_scenario(str(generate_irregular_script(game, hand_seed, people_count, fault_count)))
        counts[run_scenario(scenario, create_referee=TimedReferee).classify(scenario.expected)] += 1
    yield Metric("simulated hands", hand_count)
    yield Metric("settled rightly with no question", 100 * counts["right"] / hand_count, "%", "75" * (fault_count == 1))
    yield Metric("left with a question", 100 * counts["asked"] / hand_count, "%")
    yield Metric("hands paid wrongly", counts["wrong"], goal="0")
    yield Metric("hands stuck with no question", counts["stuck"], goal="0")
    if seconds:
        label = f"new evidence → decoded and stored, {game.max_people} people, 99th percentile"
        yield Metric(label, 1000 * float(np.percentile(seconds, 99)), "ms", "100")
