"""Simulated nights through a faulty camera, and with a person who presses anything."""

from contextlib import suppress
from functools import cache
from random import Random

import pytest

from assistant.errors import IllegalError
from assistant.night import events as e
from assistant.night.night import Night
from assistant.referee.questions import Answer, AnswerKind, QuestionKind
from assistant.referee.referee import Referee
from assistant.replay.runner import Replay
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Move
from assistant.rules.record import settle_record
from assistant.simulate.video import Simulation
from tests.referee.faults import inject_camera_faults, jitter_keys
from tests.referee.ideal_camera import generate_ideal_observations

HAND_COUNT, MAX_QUESTION_COUNT = 5, 60
FACES = {Game.KYUTENHAN: list("A23456789JQK"), Game.TOPPAN: [f"{n}{suit}" for n in range(1, 8) for suit in "mpsz"]}


@cache
def simulate_night(game, people_count):
    simulation = Simulation(game, 200 + people_count, HAND_COUNT, people_count)
    return simulation, list(generate_ideal_observations(simulation))


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize("people_count", [3, 6])
@pytest.mark.parametrize("has_oracle", [True, False])
def test_faults_cost_questions_and_never_points(game, people_count, has_oracle):
    (simulation, observations), paid_count = simulate_night(game, people_count), 0
    for seed in range(3):
        truths = (lambda number: simulation.hands[number - 1]) if has_oracle else None
        replay = Replay(Referee(Night()), jitter_keys(simulation.keys, seed), truths)
        hands = [
            hand for observation in inject_camera_faults(observations, seed) for hand in replay.step(observation)
        ] + list(replay.finish())
        for refereed, truth in zip(hands, simulation.hands, strict=True):
            if refereed.hand.record or has_oracle:
                assert refereed.hand.settlement.net == settle_record(truth).net
                paid_count += 1
    assert paid_count >= (3 if has_oracle else 1) * HAND_COUNT


def apply_random_input(referee, rng):
    """One thing that a person might do at any moment. It may be refused."""
    hand, question = referee.table.hand, referee.question
    if question and question.answers and rng.random() < 0.7:
        referee.answer(rng.choice(question.answers))
    elif (action := rng.choice(("undo", "undo", "redo", "revise", "misdeal", "shuffle", "unplug"))) == "undo":
        for _ in range(rng.randint(1, 4) if len(list(referee.night.iter_entries())) > 20 else 0):
            referee.undo()
    elif action == "revise" and hand and hand.moves:
        index = rng.randrange(len(hand.moves))
        referee.enter(e.Revise(moves=hand.moves[:index] + hand.moves[index + 1 :]))
    elif action == "redo":
        referee.redo()
    elif action == "unplug":
        referee.mark_camera_lost()
    else:
        referee.enter(e.Misdeal() if action == "misdeal" else e.Shuffle(already=rng.random() < 0.5))


def answer_questions(referee, rng):
    """Any offered answers, short of a misdeal, must bring the questions to an end."""
    referee.conclude()
    for _ in range(MAX_QUESTION_COUNT):
        question = referee.question
        if not (question and referee.table.hand):
            return
        if question.kind is QuestionKind.BET and not question.answers:
            referee.enter(Bet(name=question.name, points=referee.table.hand.get_bet_range(question.name)[0]))
            continue
        answers = [
            *question.answers,
            *[Answer(AnswerKind.PIECE, rng.choice(FACES[referee.table.game]))] * question.takes_piece,
        ]
        if not answers:
            return
        with suppress(IllegalError):
            referee.answer(rng.choice(answers))
    raise AssertionError(f"stuck at: {referee.question}")


def run_with_random_input(simulation, observations, seed):
    rng, referee, keys = Random(seed), Referee(Night()), list(simulation.keys)
    for observation in inject_camera_faults(observations, seed):
        while keys and keys[0].time <= observation.time:
            event = keys.pop(0).event
            if referee.table.hand and not isinstance(event, Move | e.Shuffle):
                answer_questions(referee, rng)
                if referee.table.hand:
                    referee.enter(e.Misdeal())
            with suppress(IllegalError):
                # Whoever deals by now, the hand goes on.
                antes = [e.Ante(name=name, points=referee.table.ante) for name in referee.table.players]
                referee.enter(*antes if isinstance(event, e.Ante) else [event])
        referee.observe(observation)
        if observation.time > 3 and rng.random() < 0.005:
            with suppress(IllegalError):
                apply_random_input(referee, rng)
    return referee


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize("people_count", [3, 6])
def test_random_input_leaves_a_consistent_night(game, people_count):
    for seed in range(4):
        referee = run_with_random_input(*simulate_night(game, people_count), seed)
        referee.conclude()
        assert referee.question or not referee.table.hand
        assert sum(referee.table.balances.values()) == 0
        assert Referee(referee.night).table.hands_played == referee.table.hands_played
