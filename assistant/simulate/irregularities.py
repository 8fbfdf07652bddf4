"""Ways in which people, the camera and the laptop depart from a clean hand. None changes what the hand should pay.

Each function edits the last hand of a script. It raises `IndexError`, before any edit, if that hand offers no occasion.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from random import Random

from assistant.rules.game import Game
from assistant.simulate.scenarios import ROW_PITCH, Script, Step, generate_script

type Irregularity = Callable[[Script, Random], None]
MIN_VISIBLE_SECONDS = 1.2
IRREGULARITIES: dict[str, Irregularity] = {}


def _register(function: Irregularity) -> Irregularity:
    IRREGULARITIES[function.__name__] = function
    return function


def inject_irregularity(script: Script, name: str, rng: Random) -> bool:
    """Return False if the hand offers no occasion for the irregularity `name`."""
    try:
        IRREGULARITIES[name](script, rng)
    except IndexError:
        return False
    return True


def generate_irregular_script(game: Game, seed: int, people_count: int, irregularity_count: int) -> Script:
    """Return one hand with `irregularity_count` random irregularities, in which the truth has some evidence."""
    rng = Random(seed)
    while True:
        script, remaining_count = generate_script(game, rng.getrandbits(32), people_count), irregularity_count
        for name in rng.sample(sorted(IRREGULARITIES), 2 * irregularity_count):
            remaining_count -= bool(remaining_count) and inject_irregularity(script, name, rng)
        if not remaining_count and has_evidence(script):
            return script


def has_evidence(script: Script) -> bool:
    """Return False if the only true read of a piece is hidden by an arm or an outage, or is swept away too soon."""
    for step in script.select("correction"):
        zone = step.zone if step.operation == "put" else step.owner
        moves = [
            other
            for other in script.steps
            if other.time > step.time and other.operation in ("put", "take") and other.piece_id == step.piece_id
        ]
        end_time, time = min((other.time for other in moves), default=math.inf), step.time
        for other in sorted(script.steps, key=lambda other: other.time):
            is_hiding = other.operation == "reopen" or (other.operation == "arm" and other.arguments[0] == zone)
            if is_hiding and other.time < time + MIN_VISIBLE_SECONDS:
                time = max(time, other.time + float(other.arguments[-1]))
        if end_time - time < MIN_VISIBLE_SECONDS:
            return False
    return True


def _choose(script: Script, rng: Random, *roles: str) -> Step:
    """Return a step of one of `roles` that no other irregularity has altered, and claim it."""
    step = rng.choice([step for step in script.select(*roles) if len(step.arguments) == 4 and step.face != "?"])
    step.arguments.append("")
    return step


def _draw_face(script: Script, rng: Random) -> str:
    return script.unused_faces.pop(rng.randrange(len(script.unused_faces)))


def _get_locations(script: Script, owner: str, time: float) -> dict[str, Step]:
    """Return the last `put` before `time` of each piece that `owner` has on the table."""
    locations: dict[str, Step] = {}
    for step in sorted(script.steps, key=lambda step: step.time):
        if step.time <= time and step.operation == "put" and step.owner == owner:
            locations[step.piece_id] = step
        elif step.time <= time and step.operation in ("take", "put"):
            locations.pop(step.piece_id, None)
    return locations


def _get_free_x(script: Script, owner: str) -> float:
    puts = [step for step in script.steps if step.operation == "put" and step.owner == owner]
    return round(max((step.x for step in puts), default=0) + ROW_PITCH[script.game], 2)


def _choose_other_seat(script: Script, rng: Random, owner: str) -> Step:
    return rng.choice([step for step in script.select("deal") if step.owner != owner])


def _choose_time(script: Script, rng: Random) -> float:
    return rng.uniform(script.select("deal")[0].time, script.select("sweep")[-1].time)


def _select_keys(script: Script, *operations: str) -> list[Step]:
    return [step for step in script.steps if step.operation in operations]


# People


@_register
def take_back_hit(script: Script, rng: Random) -> None:
    step, seconds = rng.choice(script.select("hit")), rng.uniform(1.5, 8)
    time, piece_id = step.time, f"extra{len(script.steps)}"
    script.insert_pause(time, seconds + 3)
    script.add(time + 1.5, "put", piece_id, step.zone, _get_free_x(script, step.owner), _draw_face(script, rng))
    script.add(time + 1.5 + seconds, "take", piece_id)


@_register
def deal_to_wrong_seat(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit", "deal")
    other, time, seconds = _choose_other_seat(script, rng, step.owner), step.time, rng.uniform(1, 12)
    script.insert_pause(time - 0.01, seconds)
    script.add(time, "put", step.piece_id, other.zone, -1.3, *step.arguments[3:])


@_register
def show_off_and_turn_down(script: Script, rng: Random) -> None:
    show = rng.choice([step for step in script.select("show") if step.zone != "dealer"])
    time = rng.choice([step for step in script.select("hit", "show") if step.time < show.time]).time
    location, seconds = _get_locations(script, show.owner, time).get(show.piece_id, show), rng.uniform(1, 7)
    script.insert_pause(time, seconds + 2)
    script.add(time + 1.4, "put", *location.arguments[:3], *show.arguments[3:], owner=show.owner)
    script.add(time + 1.4 + seconds, "put", *location.arguments[:3], "back", owner=show.owner)


@_register
def turn_down_after_showing(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "show")
    script.insert_pause(step.time, 3)
    script.add(step.time + 2.5, "put", *step.arguments[:3], "back", owner=step.owner)


@_register
def pick_up_and_lay_again(script: Script, rng: Random) -> None:
    step, seconds = rng.choice(script.select("hit", "deal")), rng.uniform(1, 9)
    locations = _get_locations(script, step.owner, step.time)
    script.insert_pause(step.time, seconds + 2)
    for location in locations.values():
        script.add(step.time + 1.1, "take", location.piece_id)
        script.add(step.time + 1.1 + seconds, "put", *location.arguments, owner=step.owner)


@_register
def hold_hidden_piece_in_hand(script: Script, rng: Random) -> None:
    show = _choose(script, rng, "show")
    time = script.select("deal")[-1].time
    script.insert_pause(time, 1.5)
    script.add(time + 1, "take", show.piece_id)


@_register
def slide_row(script: Script, rng: Random) -> None:
    step, offset = rng.choice(script.select("hit", "show")), rng.choice([-0.85, -0.4, 0.55, 0.85, 1.3])
    locations = _get_locations(script, step.owner, step.time)
    script.insert_pause(step.time, 2.5)
    for later in script.steps:
        if later.operation == "put" and later.owner == step.owner and later.time > step.time:
            later.arguments[2] = f"{later.x + offset:.2f}"
    script.add(step.time + 0.9, "arm", step.zone, 1.4)
    for location in locations.values():
        piece_id, zone, x, *rest = location.arguments
        script.add(step.time + 1.7, "put", piece_id, zone, f"{float(x) + offset:.2f}", *rest, owner=step.owner)


@_register
def rearrange_shown_row(script: Script, rng: Random) -> None:
    step = rng.choice(script.select("show"))
    locations = list(_get_locations(script, step.owner, step.time).values())
    script.insert_pause(step.time, 2.5)
    script.add(step.time + 0.9, "arm", step.zone, 1.4)
    for location, target in zip(locations, rng.sample(locations, len(locations)), strict=True):
        script.add(
            step.time + 1.7, "put", location.piece_id, *target.arguments[1:3], *location.arguments[3:], owner=step.owner
        )


@_register
def show_at_row_end(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "show")
    step.arguments[2] = str(_get_free_x(script, step.owner))


@_register
def show_in_dealer_zone(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "show")
    step.arguments[1:3] = ["dealer", f"{rng.uniform(-4, -1.5):.1f}"]


@_register
def hit_between_seats(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit")
    zones = rng.sample([step.zone, _choose_other_seat(script, rng, step.owner).zone], 2)
    step.arguments[1:] = [zones[0], "-2.2", step.face, f"between={zones[1]}"]


@_register
def hit_out_of_turn(script: Script, rng: Random) -> None:
    hits = [step for step in script.select("hit") if step.zone != "dealer"]
    first, second = rng.choice([pair for pair in pairwise(hits) if pair[0].owner != pair[1].owner])
    if not any(first.time < step.time < second.time and step.role == "show" for step in script.steps):
        first.time, second.time = second.time, first.time


@_register
def leave_stray_piece(script: Script, rng: Random) -> None:
    seat, time = rng.choice(script.select("deal")), min(step.time for step in script.steps)
    script.insert_pause(time - 0.01, 3)
    script.add(time, "put", f"stray{len(script.steps)}", seat.zone, -3.2, rng.choice(["back", _draw_face(script, rng)]))


@_register
def clear_seat_when_decided(script: Script, rng: Random) -> None:
    for show in [step for step in script.select("show") if step.zone != "dealer"]:
        time = max(step.time for step in script.steps if step.operation == "put" and step.owner == show.owner)
        script.insert_pause(time, 1.6)
        for take in script.select("sweep"):
            take.time = time + 1.5 if take.owner == show.owner else take.time


@_register
def sweep_slowly(script: Script, rng: Random) -> None:
    takes = script.select("sweep")
    time = takes[-1].time
    for take in rng.sample(takes, len(takes)):
        take.time = time = time + rng.uniform(0.2, 2)


@_register
def sweep_through_neighbor(script: Script, rng: Random) -> None:
    take = rng.choice(script.select("sweep"))
    zone = rng.choice([_choose_other_seat(script, rng, take.owner).zone, "dealer"])
    time = take.time
    for index, location in enumerate(_get_locations(script, take.owner, time - 0.01).values()):
        script.add(time, "put", location.piece_id, zone, -1.2 - index * ROW_PITCH[script.game], *location.arguments[3:])
    for step in script.select("sweep"):
        step.time += 2 * (step.owner == take.owner)


@_register
def sweep_at_once(script: Script, rng: Random) -> None:
    time = max(
        script.select("show")[-1].time, *(step.time for step in script.steps if step.operation == "put")
    ) + rng.uniform(0.4, 1.2)
    for take in script.select("sweep"):
        take.time = time


@_register
def leave_one_seat_unswept(script: Script, rng: Random) -> None:
    owner = rng.choice(script.select("sweep")).owner
    script.steps = [step for step in script.steps if step.role != "sweep" or step.owner != owner]


@_register
def rest_arm(script: Script, rng: Random) -> None:
    script.add(
        _choose_time(script, rng), "arm", rng.choice(script.select("deal", "hit")).zone, f"{rng.uniform(1, 15):.1f}"
    )


# Keys


@_register
def type_amounts_late(script: Script, rng: Random) -> None:
    seconds = rng.choice([2, 5, 20, 60])
    for step in _select_keys(script, "bet", "fold", "challenge"):
        step.time += seconds


@_register
def type_antes_late(script: Script, rng: Random) -> None:
    seconds = rng.uniform(3, 15)
    for step in _select_keys(script, "ante"):
        step.time += seconds


@_register
def type_key_twice(script: Script, rng: Random) -> None:
    step = rng.choice([step for step in _select_keys(script, "ante", "bet", "fold", "challenge") if step.owner])
    script.add(step.time + rng.uniform(0.1, 3), step.operation, *step.arguments)


@_register
def correct_mistyped_bet(script: Script, rng: Random) -> None:
    step = rng.choice([step for step in _select_keys(script, "bet") if step.owner])
    time = step.time
    script.insert_pause(time - 0.01, 1.4)
    script.add(time, "bet", step.owner, int(step.arguments[1]) + 1)
    script.add(time + 0.7, "undo")


@_register
def type_seen_piece(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit", "show")
    time = max(step.time + rng.choice([-4, -1, 1, 3, 8, 20]), script.select("deal")[-1].time)
    for repeat in range(rng.choice([1, 1, 2])):
        script.add(time + repeat, step.role, step.owner, step.face)


@_register
def type_calls(script: Script, rng: Random) -> None:
    seconds = rng.choice([-1.8, 0, 1.8, 6])
    for step in script.calls:
        script.add(step.time + seconds, "challenge", step.owner)


@_register
def undo_camera_entry(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit", "show")
    script.insert_pause(step.time, 3)
    script.add(step.time + 0.8, "undo")
    script.add(step.time + 2.5, *rng.choice([("redo",), (step.role, step.owner, step.face)]))


# The camera and the laptop


@_register
def misread_then_correct(script: Script, rng: Random) -> None:
    step, seconds = _choose(script, rng, "hit", "show", "dora"), rng.uniform(0.8, 6)
    script.insert_pause(step.time, seconds)
    if rng.random() < 0.7 or step.role == "dora":
        script.add(step.time + seconds, "reread", step.piece_id, step.face, role="correction", owner=step.zone)
    else:
        script.add(
            step.time + seconds + 0.5,
            "put",
            step.piece_id,
            step.zone,
            step.x + 0.2,
            step.face,
            role="correction",
            owner=step.owner,
        )
    script.add(step.time, "put", *step.arguments[:3], _draw_face(script, rng))
    step.time -= 0.05


@_register
def misread_and_type(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit", "show")
    script.add(step.time + rng.uniform(0.8, 2.5), step.role, step.owner, step.face)
    step.arguments[3] = _draw_face(script, rng)


@_register
def read_unconfidently(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit", "show")
    step.arguments[3:] = [rng.choice([step.face, "?", _draw_face(script, rng)]), "unsure"]


@_register
def detect_late(script: Script, rng: Random) -> None:
    step, seconds = _choose(script, rng, "hit", "show"), rng.uniform(2, 9)
    step.arguments.append("unseen")
    next_time = min(
        (other.time for other in script.steps if other.time > step.time and other.arguments[:1] == [step.piece_id]),
        default=step.time + 99,
    )
    script.add(
        max(step.time, min(step.time + seconds, next_time - 1.5)),
        "reread",
        step.piece_id,
        step.face,
        role="correction",
        owner=step.zone,
    )


@_register
def miss_piece_that_is_typed(script: Script, rng: Random) -> None:
    step = _choose(script, rng, "hit", "show")
    step.arguments.append("unseen")
    script.add(step.time + rng.uniform(0.3, 2), step.role, step.owner, step.face)


@_register
def miss_back_or_show(script: Script, rng: Random) -> None:
    _choose(script, rng, "deal", "show").arguments.append("unseen")


@_register
def detect_phantom(script: Script, rng: Random) -> None:
    seat, time, piece_id = rng.choice(script.select("deal")), _choose_time(script, rng), f"phantom{len(script.steps)}"
    script.add(
        time,
        "put",
        piece_id,
        seat.zone,
        -1.7,
        *rng.choice([["back"], ["?", "unsure"], [_draw_face(script, rng), "unsure"]]),
    )
    script.add(time + rng.uniform(0.9, 3), "take", piece_id)


@_register
def reopen_night(script: Script, rng: Random) -> None:
    script.add(_choose_time(script, rng), "reopen", f"{rng.uniform(1, 8):.1f}")


@_register
def fill_disk(script: Script, rng: Random) -> None:
    script.add(_choose_time(script, rng), "disk_full", f"{rng.uniform(1, 5):.1f}")
