"""Faults injected into an ideal camera's observations, and into the timing of the keys."""

import math
from dataclasses import replace
from functools import cache
from random import Random

from assistant.rules.moves import Move
from assistant.vision.observation import UNREAD, Observation

REACQUIRED_ID_OFFSET = 1_000_000  # added to the id of a piece that the tracker lost
MAX_KEY_JITTER_SECONDS = 1.5


def inject_camera_faults(observations, seed):
    """Some backs are never found; some pieces are lost for a while, or read unconfidently; at times it is dark."""
    rng, reacquire_times, dark_start_time, dark_end_time = Random(seed), {}, 0.0, 0.0

    @cache
    def sample_faults(_id, face, arrival_time):
        is_missed = face == "back" and rng.random() < 0.15
        loss_time = arrival_time + rng.uniform(0.5, 6) if rng.random() < 0.1 else math.inf
        confident_time = arrival_time + (rng.choice((0.5, 1.5, 99)) if rng.random() < 0.1 else 0)
        return is_missed, loss_time, loss_time + rng.uniform(0.3, 4), confident_time, rng.choice((face, UNREAD))

    def degrade_piece(piece, time):
        is_missed, loss_time, found_time, confident_time, guess = sample_faults(
            piece.id, piece.face, piece.first_present_time
        )
        if is_missed or loss_time <= time < found_time or piece.last_seen_time < found_time <= time:
            return None
        if dark_start_time < piece.first_present_time < dark_end_time:
            reacquire_times.setdefault(piece.id, dark_end_time + rng.uniform(0.1, 0.6))
        if first_time := reacquire_times.get(piece.id):
            if min(time, piece.last_seen_time) < first_time:
                return None
            piece = replace(piece, last_absent_time=first_time - 0.2, first_present_time=first_time)
        if time >= found_time:
            times = {"last_absent_time": found_time - 0.3, "first_present_time": found_time}
            piece = replace(piece, id=piece.id + REACQUIRED_ID_OFFSET, **times)
        if time < confident_time and not piece.is_back:
            piece = replace(piece, face=guess, is_confident=False, probabilities={guess: 0.6})
        return piece

    for observation in observations:
        time = observation.time
        if rng.random() < 0.002 and time > dark_end_time + 1:
            dark_start_time, dark_end_time = time, time + rng.uniform(0.2, 5)
        pieces = tuple(filter(None, (degrade_piece(piece, time) for piece in observation.pieces)))
        yield Observation(time, is_dark=True) if time < dark_end_time else replace(observation, pieces=pieces)


def jitter_keys(keys, seed):
    """Moves are typed early or late, but in their order and within their hand."""
    rng, keys = Random(seed), list(keys)
    for index in range(1, len(keys) - 1):
        if isinstance(keys[index].event, Move):
            time = keys[index].time + rng.uniform(-1, 1) * MAX_KEY_JITTER_SECONDS
            max_time = next((key.time for key in keys[index:] if not isinstance(key.event, Move)), time)
            keys[index] = keys[index]._replace(time=max(keys[index - 1].time, min(time, max_time)))
    return keys
