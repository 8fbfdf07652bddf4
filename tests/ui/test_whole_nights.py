"""Simulated nights, entered through the real window by keys alone and by clicks alone."""

from dataclasses import replace

import pytest

from assistant.night.night import Night
from assistant.presentation.session import Session
from assistant.rules.game import Game
from assistant.simulate.bots import play_night
from tests.ui.input_devices import KeyboardInput, MouseInput, enter_event


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize(("device_class", "rounds", "seed"), [(KeyboardInput, 20, 3), (MouseInput, 6, 4)])
def test_night_entered_through_window_matches_simulation(driver, game, device_class, rounds, seed):
    driver.window.attach_session(Session(Night()))
    device, entered_kinds = device_class(driver), set()
    simulated_events = list(play_night(game, seed, rounds))
    for simulated_event in simulated_events:
        if driver.table.people and enter_event(device, simulated_event.event):
            entered_kinds.add(simulated_event.event.kind)
        else:
            driver.window.session.enter(simulated_event.event)
        assert not driver.window.session.error, (simulated_event.event, driver.window.session.notice)
        shoes = driver.table.shoe, simulated_event.table.shoe
        if device_class is MouseInput:  # a click enters a card without its suit
            shoes = [replace(shoe, seen=tuple(name.rstrip("SHDC") for name in shoe.seen)) for shoe in shoes]
        assert shoes[0] == shoes[1], simulated_event.event
    assert driver.table.hands_played == rounds
    assert driver.table.balances == simulated_events[-1].table.balances
    assert entered_kinds >= {"ante", "hit", "bet", "challenge", "show", "settle"}
