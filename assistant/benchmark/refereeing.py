"""Refereeing simulated video, and comparing each payout with the truth."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
import psutil

from assistant.benchmark.metric import Metric
from assistant.night.night import Night
from assistant.referee.referee import Referee
from assistant.replay.runner import RefereedHand, Replay
from assistant.rules.game import Game
from assistant.rules.record import settle_record
from assistant.simulate.video import Simulation
from assistant.vision.capture.sources import Frame
from assistant.vision.config import VisionConfig
from assistant.vision.observation import Observation
from assistant.vision.pipeline import Pipeline
from assistant.vision.recognition import Recognizer

MEMORY_INTERVAL_SECONDS = 600  # of video
FRAME_SECONDS = VisionConfig().frame_interval_seconds
MAX_ENTRY_DELAY_SECONDS = 20  # a later entry of the same face is another piece


@dataclass
class RefereeScore:
    """`delays` are seconds of video from a piece lying uncovered to its entry. A leak was entered and never shown."""

    hand_count: int = 0
    unasked_count: int = 0
    question_count: int = 0
    wrong_count: int = 0
    leak_count: int = 0
    bet_count: int = 0
    correct_bet_count: int = 0
    delays: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)

    @property
    def delay_metric(self) -> Metric:
        seconds = float(np.percentile(self.delays or [np.nan], 95))
        return Metric("a piece lies uncovered → entered, 95th percentile", seconds, "s", "under 0.5")


def measure_refereeing(
    game: Game, seed: int, hand_count: int, hands_per_night: int, create_simulation: Callable[..., Simulation]
) -> Iterator[Metric]:
    """Simulate nights from `seed` on, with 3 to 8 people in turn."""
    recognizer, score = Recognizer(game.piece_type), RefereeScore()
    cv2.setNumThreads(1)
    for night_seed, played_count in enumerate(range(0, hand_count, hands_per_night), seed):
        round_count = min(hands_per_night, hand_count - played_count)
        simulation = create_simulation(game, night_seed, round_count, 3 + night_seed % 6)
        score_simulation(simulation, generate_observations(simulation, recognizer), score, f"seed {night_seed}")
    yield Metric("simulated hands", score.hand_count)
    yield Metric("settled rightly with no question", 100 * score.unasked_count / score.hand_count, "%", "99.5")
    yield Metric("questions per hand", score.question_count / score.hand_count)
    yield Metric("hands paid wrongly", score.wrong_count, goal="0")
    yield Metric("pieces entered that had not been shown", score.leak_count, goal="0")
    if score.bet_count:
        yield Metric("flat bets proposed rightly", 100 * score.correct_bet_count / score.bet_count, "%", "95")
    yield score.delay_metric
    if hand_count <= hands_per_night and score.megabytes:
        yield Metric("length of the night", simulation.duration_seconds / 3600, "h")
        yield Metric("memory after ten minutes, with the simulator's", score.megabytes[0], "MB")
        yield Metric("most memory after that", max(score.megabytes), "MB")


def generate_observations(simulation: Simulation, recognizer: Recognizer) -> Iterator[Observation]:
    """The pipeline gets the pixels and the layout of `simulation`, and nothing else of it."""
    pipeline = Pipeline(recognizer, simulation.layout, is_refereed=True)
    for index in range(int(simulation.duration_seconds / FRAME_SECONDS)):
        yield pipeline.process_frame(Frame(simulation.render_frame(index * FRAME_SECONDS), index * FRAME_SECONDS))


def score_simulation(
    simulation: Simulation, observations: Iterable[Observation], score: RefereeScore, label: str
) -> None:
    true_hands = simulation.hands
    entries: list[tuple[float, str]] = []
    with Night() as night:
        replay, seen = Replay(Referee(night), simulation.keys, lambda number: true_hands[number - 1]), Counter[str]()
        results: list[RefereedHand] = []
        for observation in observations:
            results += replay.step(observation)
            previous, seen = seen, Counter(night.table.shoe.seen)
            entries += [(observation.time, face) for face in (seen - previous).elements()]
            _score_bets(simulation, observation, score)
            if observation.time >= MEMORY_INTERVAL_SECONDS * (len(score.megabytes) + 1):
                score.megabytes.append(psutil.Process().memory_info().rss / 1e6)
        results += replay.finish()
    score.hand_count += len(true_hands)
    score.wrong_count += abs(len(true_hands) - len(results))
    for result, truth in zip(results, true_hands, strict=False):
        is_wrong = result.hand.settlement.net != settle_record(truth).net
        score.wrong_count += is_wrong
        score.unasked_count += not (result.questions or is_wrong)
        score.question_count += len(result.questions)
        if is_wrong or result.questions:
            questions = "; ".join(map(str, result.questions))
            score.failures.append(f"{label}, hand {result.hand.number}: {'PAID WRONGLY. ' * is_wrong}{questions}")
    _score_entries(simulation, entries, score, label)


def _score_bets(simulation: Simulation, observation: Observation, score: RefereeScore) -> None:
    """Judge each flat bet by what is counted one second after it lies uncovered."""
    times = observation.time - 5, observation.time
    start, end = (bisect_right(simulation.bets, time, key=lambda bet: bet.landing_time) for time in times)
    for bet in simulation.bets[start:end]:
        if bet.is_flat and bet.seat and 0 <= observation.time - bet.visible_time - 1 < FRAME_SECONDS:
            score.bet_count += 1
            score.correct_bet_count += observation.chips.get(bet.seat) == (bet.white, bet.red)


def _score_entries(simulation: Simulation, entries: list[tuple[float, str]], score: RefereeScore, label: str) -> None:
    shows = [(piece.landing_time, piece.face) for piece in simulation.public_pieces]
    shows += [
        (item.start_time, item.face) for item in simulation.irregularities if item.face and item.kind != "stood_on_edge"
    ]
    for time, face in entries:
        if not any(face in (shown, shown.rstrip("SHDC")) and start <= time + FRAME_SECONDS for start, shown in shows):
            score.leak_count += 1
            score.failures.append(f"{label}: {face} was entered at {time:.1f} s and had not been shown")
    for piece in simulation.public_pieces:
        times = (time for time, face in entries if face == piece.face)
        delays = [
            time - piece.visible_time for time in times if 0 <= time - piece.landing_time < MAX_ENTRY_DELAY_SECONDS
        ]
        score.delays += [max(0.0, delay) for delay in delays[:1]]
