import math

import numpy as np
import pytest

from assistant.vision.calibration.table_plane import FOCAL_LENGTH, PlaneSample, TablePlane

NO_POSE = np.full(4, np.nan)


def project_point(point, slant):
    """Return the pixel and the piece length of a table point, for a camera 12 piece lengths from the origin."""
    depth = 12 - point.imag * math.sin(slant)
    scale = FOCAL_LENGTH * 1920 / depth
    return 960 + point.real * scale, 540 + point.imag * math.cos(slant) * scale, scale


@pytest.mark.parametrize("slant_degrees", [0, 30, 50])
def test_table_distances_are_recovered_from_piece_sizes_and_slants(slant_degrees):
    slant, plane = math.radians(slant_degrees), TablePlane(1920, 1080)
    for point in (complex(x, y) for x in (-2, 0, 2) for y in (-3, 0, 3)):
        pose = np.array([-math.log(math.cos(slant)), 0, np.nan, np.nan]) if point == 0 else NO_POSE
        plane.add_sample(PlaneSample(*project_point(point, slant), pose))
    plane.refit(is_idle=True)
    for start, end in ((-3j, -2j), (2j, 3j), (-3j, 1 - 3j), (3j, 1 + 3j)):
        first, second = (plane.convert_to_table(*project_point(point, slant)[:2]) for point in (start, end))
        assert abs(second - first) == pytest.approx(1, abs=0.15)
    assert plane.get_stretch(960, 540) == pytest.approx(1 / math.cos(slant), rel=0.15)
