import re
from itertools import combinations

import cv2
import numpy as np
import pytest

from assistant.errors import InputError
from assistant.paths import get_resource_directory
from assistant.vision.calibration.layout import load_layout, save_layout
from assistant.vision.calibration.markers import create_layout_from_markers, find_markers, generate_marker_sheet
from assistant.vision.calibration.presets import load_preset_layout
from tests.vision.calibration.marked import arrange_markers, project_to_image, render_marker_table


def is_inside(polygon, point):
    return cv2.pointPolygonTest(np.float32(polygon), point, False) > 0


def assert_valid_layout(layout):
    """Assert that no zones overlap, that seats are clockwise, and that each bet is nearer the center than its seat."""
    zones = [layout.dealer, layout.dora, layout.used, *(zone for s in layout.seats for zone in (s.pieces, s.bet))]
    for first, second in combinations(zones, 2):
        assert cv2.intersectConvexConvex(np.float32(first) * 1000, np.float32(second) * 1000)[0] < 40
    seats, bets = (np.array([np.mean(getattr(s, zone), 0) - 0.5 for s in layout.seats]) for zone in ("pieces", "bet"))
    assert np.all(np.diff(np.unwrap(np.arctan2(seats[:, 1], seats[:, 0]))) > 0)
    assert np.all(np.linalg.norm(bets, axis=1) < np.linalg.norm(seats, axis=1))


@pytest.mark.parametrize("seat_count", range(3, 13))
def test_preset_layouts_are_valid(seat_count):
    assert len(load_preset_layout(seat_count).seats) == seat_count
    assert_valid_layout(load_preset_layout(seat_count))


@pytest.mark.parametrize(("seat_count", "is_mirrored"), [(3, False), (8, True), (12, False)])
def test_layout_from_markers_contains_each_marker(seat_count, is_mirrored, tmp_path):
    poses = arrange_markers(seat_count)
    poses[2] = (*poses[2][:2], poses[2][2] + 180)  # upside down
    image = render_marker_table(poses)
    layout = create_layout_from_markers(cv2.flip(image, 1) if is_mirrored else image)
    zones = dict(enumerate((seat.pieces for seat in layout.seats), 1)) | {13: layout.dealer, 14: layout.dora}
    assert (len(layout.seats), layout.mirrored) == (seat_count, is_mirrored)
    assert all(is_inside(zone, project_to_image(*poses[marker_id][:2])) for marker_id, zone in zones.items())
    assert_valid_layout(layout)
    save_layout(layout, tmp_path / "layout.toml")
    assert load_layout(tmp_path / "layout.toml") == layout


@pytest.mark.parametrize(
    ("seats_by_marker", "cause"),
    [({13: 13}, "no seat marker"), ({1: 1, 2: 2, 4: 4}, "seat 3's marker"), ({1: 1, 2: 4, 3: 3, 4: 2}, "clockwise")],
)
def test_seats_are_never_renumbered(seats_by_marker, cause):
    with pytest.raises(InputError, match=cause):
        create_layout_from_markers(
            render_marker_table({marker: arrange_markers(4)[seat] for marker, seat in seats_by_marker.items()})
        )


def test_shipped_sheet_contains_every_marker_unmirrored():
    sheet = (get_resource_directory("calibration") / "markers.svg").read_text(encoding="utf-8")
    assert sheet == generate_marker_sheet()
    image = np.full((11, 15 * 11), 255, np.uint8)
    for index, squares in enumerate(re.findall(r'scale\([\d.]+\)" d="([^"]+)"', sheet)):
        for x, y in re.findall(r"M(\d) (\d)", squares):
            image[2 + int(y), 11 * index + 2 + int(x)] = 0
    markers, is_mirrored = find_markers(cv2.resize(image, None, fx=10, fy=10, interpolation=cv2.INTER_NEAREST))
    assert (sorted(markers, key=lambda marker_id: markers[marker_id][0, 0]), is_mirrored) == (list(range(1, 16)), False)
