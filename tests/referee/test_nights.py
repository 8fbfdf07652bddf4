"""Whole simulated nights, without their pixels."""

import pytest

from assistant.benchmark.refereeing import RefereeScore, score_simulation
from assistant.night.events import Seen
from assistant.night.key_file import TimedEvent
from assistant.night.night import Night
from assistant.referee.referee import Referee
from assistant.replay.runner import Replay
from assistant.rules.game import Game
from assistant.rules.record import settle_record
from assistant.simulate.video import Simulation
from assistant.vision.observation import Observation
from tests.referee.ideal_camera import generate_ideal_observations


def replay_simulation(simulation, observations, *, answers):
    replay = Replay(
        Referee(Night()), simulation.keys, (lambda number: simulation.hands[number - 1]) if answers else None
    )
    return [hand for observation in observations for hand in replay.step(observation)] + list(replay.finish())


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize(("irregular", "min_unasked_count"), [(False, 26), (True, 22)])
def test_nights_are_paid_correctly_with_few_questions(game, irregular, min_unasked_count):
    score = RefereeScore()
    for people_count in range(3, 9):
        simulation = Simulation(game, 100 + people_count, 5, people_count, irregular=irregular)
        score_simulation(simulation, generate_ideal_observations(simulation), score, f"{people_count} people")
    assert (score.hand_count, score.wrong_count, score.leak_count) == (30, 0, 0), score.failures
    assert score.unasked_count >= min_unasked_count, score.failures


def test_true_indicator_overrules_a_count_that_forbids_it():
    simulation = Simulation(Game.TOPPAN, 7, 1)
    (truth,), first_ante = (
        simulation.hands,
        next(n for n, key in enumerate(simulation.keys) if key.event.kind == "ante"),
    )
    copies = 1 if truth.dora_indicator[0] == "0" else 3 if truth.dora_indicator[0] == "5" else 4
    miscounts = [TimedEvent(simulation.keys[first_ante - 1].time, Seen(piece=truth.dora_indicator))] * copies
    keys = [*simulation.keys[:first_ante], *miscounts, *simulation.keys[first_ante:]]
    replay = Replay(Referee(Night()), keys, lambda _: truth)
    (hand,) = [*replay.step(Observation(simulation.duration_seconds, is_dark=True)), *replay.finish()]
    assert hand.hand.settlement.net == settle_record(truth).net


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize("blind", [True, False])
def test_keys_with_nothing_to_see_settle_nothing_unasked(game, blind):
    simulation = Simulation(game, 7, 25)
    observations = [Observation(second / 2, is_dark=blind) for second in range(round(2 * simulation.duration_seconds))]
    void, answered = (replay_simulation(simulation, observations, answers=answers) for answers in (False, True))
    assert [(hand.hand.record, bool(hand.questions)) for hand in void] == [(None, True)] * 25
    assert all(hand.questions for hand in answered)
    assert [hand.hand.settlement.net for hand in answered] == [settle_record(truth).net for truth in simulation.hands]
