"""Two nights that differ only in cards that were never shown, through the real pipeline."""

from dataclasses import replace

import numpy as np

from assistant.benchmark.refereeing import generate_observations
from assistant.night.export import export_night
from assistant.night.night import Night
from assistant.referee.referee import Referee
from assistant.replay.runner import Replay
from assistant.rules.cards import DECK
from assistant.rules.game import Game
from assistant.simulate.video import Simulation
from assistant.vision.recognition import Recognizer

SEED, PEOPLE = 18, 4  # a player peeks, and is never challenged


def collect_public_state(simulation):
    night, shown = Night(), []
    replay = Replay(Referee(night), simulation.keys)
    for observation in generate_observations(simulation, Recognizer("cards")):
        list(replay.step(observation))
        shown.append((night.table, replay.referee.question, observation.seen))
    list(replay.finish())
    return (
        shown,
        [(entry.source, entry.events) for entry in night.iter_entries()],
        export_night(night, "json"),
        [row.records for row in night.read_evidence(1)],
    )


def test_peek_changes_nothing_that_is_stored_or_shown():
    simulation = Simulation(Game.KYUTENHAN, SEED, 1, PEOPLE)
    public = {piece.face for piece in simulation.public_pieces}
    dealt = {face for event in simulation.events for face in event.hidden.values()}
    others = dict(zip(dealt - public, (c.name for c in DECK if c.name not in public | dealt), strict=False))
    events = [
        replace(event, hidden={name: others.get(f, f) for name, f in event.hidden.items()})
        for event in simulation.events
    ]
    twin = Simulation(Game.KYUTENHAN, SEED, 1, PEOPLE, events=events)
    peek = simulation.peeks[0].start_time + 0.1
    assert not np.array_equal(simulation.render_frame(peek), twin.render_frame(peek))  # the camera does see the peek
    shown, *stored = collect_public_state(simulation)
    assert set(shown[-1][2]) == public
    assert (shown, *stored) == collect_public_state(twin)
