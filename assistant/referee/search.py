"""Best-first enumeration of decision sequences."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import count


class NodeLimitError(Exception):
    """The search expanded `max_node_count` nodes and still has unexplored ones."""


def generate_paths[T](
    generate_options: Callable[[tuple[T, ...]], Iterable[tuple[float, T]]],
    length: int,
    margin: float,
    max_node_count: int,
    margin_growth: float = 0,
) -> Iterator[tuple[float, tuple[T, ...]]]:
    """Yield each path of `length` choices, with its cost, in ascending order until `margin` above the first.

    `generate_options(path)` yields the non-negative cost and the value of each choice that can extend `path`.
    The margin widens by `margin_growth` times the amount by which the first cost exceeds it.
    """
    order = count(0, -1)  # of equal costs, the newest node is expanded first
    frontier: list[tuple[float, int, tuple[T, ...]]] = [(0, next(order), ())]
    cost_limit = float("inf")
    for _ in range(max_node_count):
        if not frontier or frontier[0][0] >= cost_limit:
            return
        cost, _, path = heapq.heappop(frontier)
        if len(path) == length:
            cost_limit = min(cost_limit, cost + margin + margin_growth * max(0, cost - margin))
            yield cost, path
            continue
        for step_cost, choice in reversed(list(generate_options(path))):
            heapq.heappush(frontier, (cost + step_cost, next(order), (*path, choice)))
    raise NodeLimitError
