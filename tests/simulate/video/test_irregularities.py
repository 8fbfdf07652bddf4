import json
from collections import Counter
from functools import cache

import numpy as np
import pytest

from assistant.cli import build_app
from assistant.night.key_file import read_keys
from assistant.rules.game import Game
from assistant.rules.moves import Hit, Show
from assistant.simulate.video import Simulation
from assistant.simulate.video.ground_truth import IrregularityKind
from assistant.simulate.video.motion import FACE_UP, ON_EDGE
from assistant.simulate.video.objects import Piece

HAND_COUNT = 120


@cache
def simulate_night(game, irregular=True):
    return Simulation(game, 5, HAND_COUNT, irregular=irregular)


def find_pieces(simulation, time, flip=FACE_UP):
    """Return (face, seat number or None) for each piece that rests at `flip` outside the used zone."""
    table, pieces = simulation._table, []
    for piece in table.objects:
        if isinstance(piece.model, Piece) and piece.trajectory.times[0] <= time < piece.removal_time:
            pose = piece.trajectory.get_pose(time)
            if pose.flip == flip and not pose.z and table.used_zone.compute_signed_distance(pose.position) > 0:
                seats = [seat for seat in table.seats if seat.piece_zone.compute_signed_distance(pose.position) < 0]
                pieces.append((piece.model.face, seats[0].number if seats else None))
    return pieces


@pytest.mark.parametrize("game", Game)
def test_half_the_hands_are_irregular_and_the_true_hands_are_unchanged(game):
    simulation = simulate_night(game)
    assert simulation.hands == simulate_night(game, False).hands
    assert not simulate_night(game, False).irregularities
    assert 0.38 < len({irregularity.hand for irregularity in simulation.irregularities}) / HAND_COUNT < 0.62
    missing_kinds = set(IrregularityKind) - {irregularity.kind for irregularity in simulation.irregularities}
    assert missing_kinds == (set() if game is Game.TOPPAN else {IrregularityKind.STOOD_ON_EDGE})


@pytest.mark.parametrize("game", Game)
def test_keys_keep_their_order_and_only_amounts_are_repeated(game):
    simulation = simulate_night(game)
    by_kind = {kind: [item for item in simulation.irregularities if item.kind is kind] for kind in IrregularityKind}
    duplicate_times = {item.end_time for item in by_kind[IrregularityKind.DUPLICATE_KEY]}
    times = [key.time for key in simulation.keys]
    assert times == sorted(times) and times[-1] < simulation.duration_seconds
    assert {key.event.kind for key in simulation.keys if key.time in duplicate_times} <= {"ante", "bet"}
    remaining_events = [key.event for key in simulation.keys if key.time not in duplicate_times]
    assert remaining_events == [key.event for key in simulate_night(game, False).keys]
    for item in by_kind[IrregularityKind.LATE_KEY]:
        assert item.end_time in times and 2 <= item.end_time - item.start_time < 31


@pytest.mark.parametrize("game", Game)
def test_public_pieces_are_the_true_moves_and_lie_at_their_seats(game):
    simulation = simulate_night(game)
    moves = [simulated.event for simulated in simulation.events if isinstance(simulated.event, Hit | Show)]
    public_pieces = simulation.public_pieces
    assert [(piece.face, piece.seat) for piece in public_pieces] == [
        (piece.face, piece.seat) for piece in simulate_night(game, False).public_pieces
    ]
    assert Counter(move.piece for move in moves) <= Counter(piece.face for piece in public_pieces)
    for piece in public_pieces[:400]:
        assert (piece.face, piece.seat) in find_pieces(simulation, piece.landing_time)


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize("kind", [IrregularityKind.HIT_TAKEN_BACK, IrregularityKind.SHOWN_AND_HIDDEN])
def test_extra_face_is_visible_only_during_its_irregularity(game, kind):
    simulation = simulate_night(game)
    for item in [item for item in simulation.irregularities if item.kind is kind][:3]:
        times = np.linspace(item.start_time, item.end_time, 15)
        counts = [[face for face, _ in find_pieces(simulation, time)].count(item.face) for time in times]
        assert max(counts) == counts[-1] + 1


def test_tile_stands_on_its_edge_during_its_irregularity():
    simulation = simulate_night(Game.TOPPAN)
    item = next(item for item in simulation.irregularities if item.kind is IrregularityKind.STOOD_ON_EDGE)
    assert find_pieces(simulation, item.end_time - 1, ON_EDGE)


def test_frames_do_not_depend_on_how_far_the_night_is_scheduled():
    lazy, complete = (Simulation(Game.TOPPAN, 4, 5, 4, conditions=["resting_arms"], irregular=True) for _ in range(2))
    assert IrregularityKind.HELD_IN_HAND in {irregularity.kind for irregularity in complete.irregularities}
    for time in np.arange(0, complete.duration_seconds, 0.9):
        assert np.array_equal(lazy.render_frame(time), complete.render_frame(time))


def test_simulate_command_writes_the_irregularities_and_their_keys(tmp_path):
    arguments = "simulate --game toppan --seed 5 --rounds 8 --no-video --irregular --condition oblique --condition mat"
    build_app("simulate")([*arguments.split(), str(tmp_path)], standalone_mode=False)
    simulation = Simulation(Game.TOPPAN, 5, 8, irregular=True)
    rows = [json.loads(line) for line in (tmp_path / "irregularities.jsonl").read_text().splitlines()]
    assert rows and rows == [vars(irregularity) for irregularity in simulation.irregularities]
    assert read_keys(tmp_path / "keys.jsonl") == simulation.keys
