"""When a move was made, and the cost of assuming an order between two moves."""

from typing import NamedTuple

from assistant.referee.config import DecoderConfig


class Interval(NamedTuple):
    """A move was made between `start` and `end`. For a typed move, both are the time of the key."""

    start: float
    end: float
    is_typed: bool = False


def compute_order_cost(first: Interval, second: Interval, config: DecoderConfig) -> float:
    """Return the cost of assuming that the move in `first` preceded the move in `second`."""
    if first.is_typed and second.is_typed:
        return 0 if second.end >= first.start else config.max_timing
    # If there was no time for either order, the moves were simultaneous, and neither order is less likely.
    seconds = _compute_shortfall(first, second, config) - _compute_shortfall(second, first, config)
    return min(max(0, seconds) * config.timing_per_second, config.max_timing)


def _compute_shortfall(first: Interval, second: Interval, config: DecoderConfig) -> float:
    """Return by how many seconds the longest possible gap from `first` to `second` is too short."""
    slack_seconds = first.is_typed * config.max_key_delay_seconds + second.is_typed * config.key_slack_seconds
    return max(0, config.min_move_gap_seconds - (second.end - first.start + slack_seconds))
