from dataclasses import replace

from assistant.benchmark.refereeing import RefereeScore, score_simulation
from assistant.rules.game import Game
from assistant.simulate.video import Simulation
from tests.referee.ideal_camera import generate_ideal_observations


def test_camera_that_misreads_is_scored_as_paying_wrongly():
    def misread(piece):
        face = piece.face.translate(str.maketrans("234678", "876432"))
        return replace(piece, face=face)

    simulation, score = Simulation(Game.KYUTENHAN, 1, 6), RefereeScore()
    observations = (
        replace(observation, pieces=tuple(map(misread, observation.pieces)))
        for observation in generate_ideal_observations(simulation)
    )
    score_simulation(simulation, observations, score, "")
    assert score.wrong_count and score.leak_count and score.unasked_count < score.hand_count == 6
