import numpy as np

from assistant.rules.game import Game
from assistant.simulate.video import Simulation
from assistant.vision.chip_counter import count_chips


def test_flat_bets_are_counted_and_stacks_return_none():
    flat_results, stack_results = [], []
    for seed in range(1, 5):
        simulation = Simulation(Game.KYUTENHAN, seed, 2, 7)
        for bet in simulation.bets:
            time = bet.visible_time + 0.4
            if not simulation.bump_times or time < simulation.bump_times[0]:
                zone = np.multiply(simulation.layout.seats[bet.seat - 1].bet, (1920, 1080))
                (flat_results if bet.is_flat else stack_results).append(
                    (count_chips(simulation.render_frame(time), zone), (bet.white, bet.red))
                )
    assert len(flat_results) > 20 and stack_results
    assert sum(counted == expected for counted, expected in flat_results) >= 0.9 * len(flat_results)
    assert all(counted in (None, expected) for counted, expected in flat_results)
    assert {counted for counted, expected in stack_results if sum(expected) > 3} == {None}
