"""Simulated nights in the real window, with only the events that a camera cannot observe typed."""

from collections import deque
from dataclasses import replace
from itertools import groupby

import pytest

from assistant.night import events as e
from assistant.night.night import Night
from assistant.night.table import Step
from assistant.presentation.session import Session
from assistant.replay.answer_oracle import answer_question
from assistant.replay.runner import Replay
from assistant.rules.cards import DECK
from assistant.rules.game import Game
from assistant.rules.moves import Bet, Challenge, Fold
from assistant.rules.record import settle_record
from assistant.simulate.bots import play_night
from assistant.simulate.video import Simulation
from assistant.vision.capture.sources import Frame
from assistant.vision.pipeline import FRAME_INTERVAL_SECONDS, Pipeline
from assistant.vision.recognition import Recognizer
from tests.referee.ideal_camera import generate_ideal_observations
from tests.ui.input_devices import KeyboardInput, enter_event


def try_enter_event(driver, event):
    """Enter `event`, or return False if the window does not prompt for it yet."""
    device, hand = KeyboardInput(driver), driver.table.hand
    labels = [action.label for action in driver.prompt.actions]
    if isinstance(event, Fold | Challenge) and hand:
        holding = hand.get_holding(event.name)
        if holding.is_folded or holding.called_at:
            return True
    if isinstance(event, Bet | Fold):
        return any(label.startswith(f"{event.name} bets") for label in labels) and enter_event(device, event)
    if isinstance(event, Challenge):
        return event.name in driver.prompt.targets and enter_event(device, event)
    if hand and not isinstance(event, e.Misdeal | e.Shuffle):
        return False
    if isinstance(event, e.Ante) and driver.table.step is not Step.ANTE:
        return False
    return (driver.table.people and enter_event(device, event)) or driver.session.enter(event)


def answer_any_question(driver, simulation):
    referee = driver.session.referee
    if question := referee.question:
        with driver.session.batch_camera_updates():
            answer_question(referee, question, simulation.hands[referee.final_hand_count])


@pytest.mark.parametrize("game", Game)
@pytest.mark.parametrize("seed", [1, 6])
def test_night_with_camera_needs_only_antes_and_bets(driver, game, seed):
    simulation = Simulation(game, seed, 6)
    driver.window.attach_session(Session(Night()))
    driver.session.set_camera_active(True)
    keys = deque(simulation.keys)
    for view in generate_ideal_observations(simulation):
        driver.session.process_observation(view)
        answer_any_question(driver, simulation)
        while keys and keys[0].time <= view.time and try_enter_event(driver, keys[0].event):
            assert not driver.session.error, (keys[0], driver.session.notice)
            keys.popleft()
        assert not keys or view.time - keys[0].time < 8, (
            keys[0],
            driver.prompt.headline,
            driver.session.referee.question,
        )
    if driver.table.hand:
        driver.type_keys("Enter")
        answer_any_question(driver, simulation)
    assert [hand.settlement.net for hand in driver.session.night.get_hands()] == [
        settle_record(record).net for record in simulation.hands
    ]


def capture_screen_hashes(driver, simulation):
    """Return a hash of each distinct window image while the real pipeline processes `simulation`."""
    session, screen_hashes = Session(Night()), []
    driver.window.attach_session(session)

    def record_screen():
        image = driver.window.grab().toImage()  # must outlive the buffer that `constBits` returns
        screen_hashes.append(hash(bytes(image.constBits())))

    session.listeners.append(record_screen)
    pipeline, replay = (
        Pipeline(Recognizer("cards"), simulation.layout, is_refereed=True),
        Replay(session.referee, simulation.keys),
    )
    for frame_index in range(int(simulation.duration_seconds / FRAME_INTERVAL_SECONDS)):
        view = pipeline.process_frame(
            Frame(simulation.render_frame(frame_index * FRAME_INTERVAL_SECONDS), frame_index * FRAME_INTERVAL_SECONDS)
        )
        with session.batch_camera_updates():
            list(replay.step(view))
    return [screen_hash for screen_hash, _ in groupby(screen_hashes)]


def test_peeked_card_does_not_affect_screen(driver):
    for seed in range(1, 100):
        simulated_events = list(play_night(Game.KYUTENHAN, seed, 1, 3))
        simulation, hand = (
            Simulation(Game.KYUTENHAN, seed, 1, 3, events=simulated_events),
            simulated_events[-2].table.hand,
        )
        peeking_names = {simulated_events[-1].table.get_person_at_seat(peek.seat).name for peek in simulation.peeks}
        if hidden_name := next(
            (player.name for player in hand.players if player.is_hidden and player.name in peeking_names), None
        ):
            break
    else:
        raise AssertionError("nobody peeked at a card that was never shown")
    unused_card = next(
        card.name for card in DECK if card.name not in (*hand.shoe.seen, *simulated_events[-2].hidden.values())
    )
    altered_events = [
        replace(simulated_event, hidden=simulated_event.hidden | {hidden_name: unused_card})
        if hidden_name in simulated_event.hidden
        else simulated_event
        for simulated_event in simulated_events
    ]
    screens = capture_screen_hashes(driver, simulation)
    assert len(screens) > 5
    assert capture_screen_hashes(driver, Simulation(Game.KYUTENHAN, seed, 1, 3, events=altered_events)) == screens
