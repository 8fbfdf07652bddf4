"""Properties of the referee over generated scenarios, and the worked scenarios when they are present."""

import shutil
from pathlib import Path
from random import Random

import pytest

from assistant.night.events import Settle
from assistant.night.night import Night
from assistant.night.store import Store
from assistant.referee.questions import Answer, AnswerKind
from assistant.referee.referee import Referee
from assistant.replay.report import format_report
from assistant.replay.scenario import parse_scenario, read_scenario
from assistant.replay.scenario_runner import run_scenario
from assistant.rules.game import Game
from assistant.simulate.irregularities import (
    IRREGULARITIES,
    generate_irregular_script,
    has_evidence,
    inject_irregularity,
)
from assistant.simulate.scenarios import generate_script
from assistant.vision.observation import Observation, TrackedPiece


def classify_script(script):
    scenario = parse_scenario(str(script))
    return run_scenario(scenario).classify(scenario.expected)


@pytest.mark.parametrize("game", Game)
def test_ordinary_hands_raise_no_question(game):
    for seed in range(12):
        scenario = parse_scenario(str(generate_script(game, seed, min(3 + seed, game.max_people), 2)))
        result = run_scenario(scenario)
        assert (result.paid, result.asked) == (scenario.expected, []), seed


@pytest.mark.parametrize("name", sorted(IRREGULARITIES))
def test_irregularity_is_paid_correctly_or_raises_a_question(name):
    outcomes = []
    for seed in range(60):
        script = generate_script(list(Game)[seed % 2], seed, 3 + seed % 3)
        if len(outcomes) < 4 and inject_irregularity(script, name, Random(seed)) and has_evidence(script):
            outcomes.append(classify_script(script))
    assert len(outcomes) == 4
    assert set(outcomes) <= {"right", "asked"}


@pytest.mark.parametrize("game", Game)
def test_simultaneous_irregularities_are_never_paid_wrongly(game):
    outcomes = [classify_script(generate_irregular_script(game, seed, 3 + seed % 4, 3)) for seed in range(40)]
    assert set(outcomes) == {"right", "asked"}
    assert outcomes.count("right") >= 16


def test_uncertain_tile_that_completes_a_toppan_raises_a_question():
    scenario = parse_scenario(str(generate_irregular_script(Game.TOPPAN, 200325, 8, 1)))
    assert run_scenario(scenario).classify(scenario.expected) == "asked"


@pytest.mark.parametrize("game", Game)
def test_reopening_keeps_the_payments_and_the_question(game, tmp_path):
    question_count = 0
    for seed in range(15):
        path = tmp_path / f"{seed}.db"
        store = Store(path, is_writable=True)
        result = run_scenario(parse_scenario(str(generate_irregular_script(game, seed, 4, 3))), store)
        store.close()
        with Night(path) as night:
            referee = Referee(night)
            assert referee.question == result.question, seed
            assert [hand.settlement.net for hand in night.get_hands()] == result.paid, seed
        question_count += bool(result.question)
    assert question_count


@pytest.mark.parametrize("game", Game)
def test_report_has_no_name_and_reproduces_the_hand(game):
    for seed in range(15):
        scenario, store = (
            parse_scenario(str(generate_irregular_script(game, seed, 4, seed % 2))),
            Store(None, is_writable=True),
        )
        result = run_scenario(scenario, store)
        text = format_report(Night(store=store))
        assert not set(scenario.names) & set(text.replace("=", " ").split())
        reproduced = run_scenario(parse_scenario(text))
        assert [sorted(net.values()) for net in reproduced.paid] == [sorted(net.values()) for net in result.paid], seed
        assert bool(reproduced.question) == bool(result.question), seed


def test_face_that_is_only_peeked_at_changes_nothing_on_disk():
    def collect_rows(face):
        store = Store(None, is_writable=True)
        scenario = parse_scenario(f"""
            game kyutenhan
            people Oya Aki Ben
            1 ante Aki 1
            1 ante Ben 1
            2 put a Aki 0 back
            3 put b Ben 0 back
            4 put c dealer 0 7S
            6 put b Ben 0 {face}
            8 put b Ben 0 back
            11 bet Aki 1
            12 bet Ben 1
            14 put a Aki 0 8C
        """)
        assert run_scenario(scenario, store).paid == [{"Aki": 2, "Ben": 0, "dealer": -2}]
        return [row.records for row in store.read_evidence(1)], [e.events for e in Night(store=store).iter_entries()]

    assert collect_rows("QS") == collect_rows("2H")


def test_worked_scenarios(shared):
    scenarios = {path.name: read_scenario(path) for path in sorted(shared.glob("scenarios/*/*.steps"))}
    outcomes = {name: run_scenario(scenario).classify(scenario.expected) for name, scenario in scenarios.items()}
    assert {name: outcome for name, outcome in outcomes.items() if outcome in ("wrong", "stuck")} == {}
    assert list(outcomes.values()).count("right") >= 0.75 * len(outcomes) > 0


def test_format_2_night_reopens_with_its_question(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "fixtures" / "v2" / "question.db", tmp_path)
    with Night(Path(path)) as night:
        referee = Referee(night)
        assert str(referee.question) == "Which piece does Aki have here?"
        referee.answer(Answer(AnswerKind.PIECE, "8C"))
        referee.enter(Settle())
        assert night.get_hand(1).settlement.net == {"Aki": 2, "Ben": 0, "dealer": -2}


@pytest.mark.parametrize("game", Game)
def test_format_1_night_accepts_evidence(v1, game):
    with Night(v1 / f"{game}.db") as night:
        table = night.table
        piece = TrackedPiece(1, "back", True, {}, 0, (2,), 0, 0.1, 0.1)
        Referee(night).observe(Observation(0.1, (piece,)))
    with Night(v1 / f"{game}.db") as night:
        assert night.read_evidence()
        assert night.table.balances == table.balances
