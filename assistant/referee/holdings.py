"""The explanations of one seat: which of its pieces count, which one is hidden, and the order of the hits."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from assistant.referee.config import DecoderConfig
from assistant.referee.evidence import Subject, Topic
from assistant.referee.pieces import Candidate, Role
from assistant.referee.search import NodeLimitError, generate_paths
from assistant.referee.timing import compute_order_cost

MAX_EXPLANATION_COUNT = 48
# Costs between seats are added later, so a seat keeps explanations beyond the decoder's margin.
MARGIN_FACTOR = 2.7


class Assignment(NamedTuple):
    piece: Candidate
    role: Role
    face: str


class SeatExplanation(NamedTuple):
    name: str
    hidden: Assignment | None
    hits: tuple[Assignment, ...]
    voids: tuple[Assignment, ...]


class SeatRules(NamedTuple):
    """What restricts a seat's hits. `stop_ranks` end a turn, so a hit of one is the last."""

    can_hit: bool
    stop_ranks: tuple[str, ...]
    is_order_relevant: bool  # if not, only the first and the last hit matter


@lru_cache(maxsize=256)
def explain_seat(
    name: str,
    pieces: tuple[Candidate, ...],
    rules: SeatRules,
    facts: frozenset[tuple[Subject, str]],
    config: DecoderConfig,
) -> tuple[list[tuple[float, SeatExplanation]], bool]:
    """Return the cheapest explanations of `pieces` that agree with `facts`, in ascending order of cost.

    The flag is False if a limit left out an explanation within the margin.
    """
    known = dict(facts)
    hidden_id = known.get(Subject(Topic.HIDDEN, name))

    # A path assigns a role to each piece, and then chooses each next hit; None pads it once no hit remains.
    def generate_options(path: tuple[Assignment | None, ...]) -> Iterator[tuple[float, Assignment | None]]:
        assigned = [step for step in path[: len(pieces)] if step]
        if len(path) < len(pieces):
            piece = pieces[len(path)]
            for role, role_cost in piece.role_costs:
                is_hidden = role is Role.HIDDEN
                if is_hidden and any(step.role is Role.HIDDEN for step in assigned):
                    continue
                if (hidden_id is None or is_hidden == (hidden_id == str(piece.id))) and (
                    role is not Role.HIT or rules.can_hit
                ):
                    faces = (("", 0.0),) if role is Role.VOID else piece.face_costs
                    yield from ((role_cost + cost, Assignment(piece, role, face)) for face, cost in faces)
            return
        ordered = path[len(pieces) :]
        remaining = [step for step in assigned if step.role is Role.HIT and step not in ordered]
        next_face = known.get(Subject(Topic.ORDER, name, len(ordered)))
        for hit in remaining:
            others = [other.piece for other in remaining if other is not hit]
            if next_face in (None, hit.face) and not (others and hit.face.rstrip("SHDC") in rules.stop_ranks):
                costs = (_compute_hit_order_cost(hit.piece, other, rules, config) for other in others)
                yield 0 if next_face else max(costs, default=0), hit
        if not remaining:
            yield 0, None

    paths = generate_paths(generate_options, 2 * len(pieces), MARGIN_FACTOR * config.margin, config.max_node_count)
    explanations: dict[object, tuple[float, SeatExplanation]] = {}
    cost = 0.0
    with suppress(NodeLimitError):
        for cost, path in paths:
            assigned = [step for step in path[: len(pieces)] if step]
            hidden = next((step for step in assigned if step.role is Role.HIDDEN), None)
            hits = tuple(step for step in path[len(pieces) :] if step)
            voids = tuple(step for step in assigned if step.role is Role.VOID)
            order = [hit.piece.id for hit in (hits if rules.is_order_relevant else hits[:1] + hits[-1:])]
            key = (*((step.role, step.face) for step in assigned), *order)
            explanations.setdefault(key, (cost, SeatExplanation(name, hidden, hits, voids)))
            if len(explanations) == MAX_EXPLANATION_COUNT:
                break
        else:
            cost = math.inf
    options = list(explanations.values())
    return options, cost == math.inf or (bool(options) and cost >= options[0][0] + config.margin)


def _compute_hit_order_cost(first: Candidate, second: Candidate, rules: SeatRules, config: DecoderConfig) -> float:
    """Return the cost of `first` preceding `second`: by their times, and by their positions in a straight row."""
    cost = compute_order_cost(first.interval, second.interval, config)
    is_dated = compute_order_cost(second.interval, first.interval, config) >= config.margin
    if first.row_offset and second.row_offset and (rules.is_order_relevant or not is_dated):
        ratio = first.row_offset / second.row_offset
        if ratio.real > 1.1 and abs(ratio.imag) < 0.35 * ratio.real:
            cost += config.against_row
    return cost
