"""Screen positions of the seats: clockwise, and rotated to match the camera's layout if there is one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

MAX_SEATS_PER_ROW = 5
GAP = 12
MAX_SEAT_WIDTH = 400


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def arrange_seats(
    people_count: int, width: float, height: float, bearings: Sequence[float] = ()
) -> tuple[list[Box], Box]:
    """Return a box per seat, and the center box. `bearings` are the real seats' angles in radians, with y down."""
    side_count = max(0, people_count - 2 * MAX_SEATS_PER_ROW)
    bottom_count = (people_count - side_count) // 2
    top_count = people_count - side_count - bottom_count
    seat_width = min(MAX_SEAT_WIDTH, (width - GAP * (max(top_count, 1) - 1)) / max(top_count, 1))
    center_height = (height - 2 * GAP) / 3 if side_count else min(124, height / 4)
    seat_height = (height - center_height - 2 * GAP) / 2

    def arrange_row(count: int, y: float) -> list[Box]:
        spacing = min(seat_width + 4 * GAP, (width - seat_width) / max(count - 1, 1))
        start = (width - seat_width - spacing * (count - 1)) / 2
        return [Box(start + index * spacing, y, seat_width, seat_height) for index in range(count)]

    center_y = seat_height + GAP
    left, right = ([Box(x, center_y, seat_width, center_height)] for x in (0, width - seat_width))
    bottom = arrange_row(bottom_count, height - seat_height)[::-1]
    boxes = bottom + left * (side_count > 0) + arrange_row(top_count, 0) + right * (side_count > 1)
    inset = seat_width + GAP if side_count else 0

    def compute_angle_error(rotation: int) -> float:
        rotated_boxes = boxes[rotation:] + boxes[:rotation]
        angles = (
            math.atan2((b.y + b.height / 2) / height - 0.5, (b.x + b.width / 2) / width - 0.5) for b in rotated_boxes
        )
        return -sum(math.cos(angle - bearing) for angle, bearing in zip(angles, bearings, strict=True))

    rotation = (
        min(range(people_count), key=compute_angle_error) if len(bearings) == people_count > 0 else bottom_count // 2
    )
    return boxes[rotation:] + boxes[:rotation], Box(inset, center_y, width - 2 * inset, center_height)
