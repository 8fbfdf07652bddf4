"""Manual layout edits: moving and scaling zones, dragging corners, and rotating the seats."""

from typing import Literal, NamedTuple

from assistant.vision.calibration.layout import Layout, Polygon


class ZoneKey(NamedTuple):
    """`seat` is 0 for a zone that belongs to no seat."""

    kind: Literal["pieces", "bet", "dealer", "dora", "used"]
    seat: int = 0


def get_zones(layout: Layout) -> dict[ZoneKey, Polygon]:
    zones = {ZoneKey("dealer"): layout.dealer, ZoneKey("dora"): layout.dora, ZoneKey("used"): layout.used}
    for number, seat in enumerate(layout.seats, 1):
        zones |= {ZoneKey("pieces", number): seat.pieces, ZoneKey("bet", number): seat.bet}
    return {key: polygon for key, polygon in zones.items() if polygon}


def compute_centroid(polygon: Polygon) -> tuple[float, float]:
    xs, ys = zip(*polygon, strict=True)
    return sum(xs) / len(xs), sum(ys) / len(ys)


def replace_zone(layout: Layout, key: ZoneKey, polygon: Polygon) -> Layout:
    """Return `layout` unchanged if the centroid of `polygon` is outside the image, where it could not be selected."""
    if not all(0 <= value <= 1 for value in compute_centroid(polygon)) or not all(
        -1 <= v <= 2 for p in polygon for v in p
    ):
        return layout
    if not key.seat:
        return layout.model_copy(update={key.kind: polygon})
    seats = list(layout.seats)
    seats[key.seat - 1] = seats[key.seat - 1].model_copy(update={key.kind: polygon})
    return layout.model_copy(update={"seats": tuple(seats)})


def move_zone(layout: Layout, key: ZoneKey, dx: float, dy: float) -> Layout:
    """Moving a seat's `pieces` zone moves its `bet` zone too."""
    zones = get_zones(layout)
    for moved_key in [key, ZoneKey("bet", key.seat)] if key.kind == "pieces" else [key]:
        if moved_key in zones:
            layout = replace_zone(layout, moved_key, tuple((x + dx, y + dy) for x, y in zones[moved_key]))
    return layout


def scale_zone(layout: Layout, key: ZoneKey, x_scale: float, y_scale: float) -> Layout:
    polygon = get_zones(layout)[key]
    center_x, center_y = compute_centroid(polygon)
    return replace_zone(
        layout,
        key,
        tuple((center_x + (x - center_x) * x_scale, center_y + (y - center_y) * y_scale) for x, y in polygon),
    )


def move_corner(layout: Layout, key: ZoneKey, corner_index: int, x: float, y: float) -> Layout:
    polygon = get_zones(layout)[key]
    return replace_zone(layout, key, (*polygon[:corner_index], (x, y), *polygon[corner_index + 1 :]))


def rotate_seats(layout: Layout) -> Layout:
    """Assign each seat number the next zone clockwise."""
    return layout.model_copy(update={"seats": (*layout.seats[1:], layout.seats[0])})
