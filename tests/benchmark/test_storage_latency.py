from assistant.benchmark import storage_latency
from assistant.rules.game import Game
from assistant.simulate.bots import play_night


def test_every_event_of_the_night_is_an_entry(monkeypatch):
    monkeypatch.setattr(storage_latency, "TIMED_HAND_COUNT", 1)
    assert storage_latency.measure_storage_latency(Game.TOPPAN, hand_count=2).entry_count == len(
        list(play_night(Game.TOPPAN, 1, 3))
    )
