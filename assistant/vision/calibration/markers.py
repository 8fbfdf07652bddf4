"""The printable ArUco marker sheet, and construction of a layout from markers on the table."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from assistant.errors import IllegalError
from assistant.vision.calibration.layout import Layout, Polygon, Seat

Points = NDArray[np.float64]
MARKER_SIZE_MM = 36
SEAT_IDS = range(1, 13)
# Each zone's marker ID, and its width and depth in millimeters.
ZONE_MARKERS = {"dealer": (13, (270, 170)), "dora": (14, (100, 80)), "used": (15, (290, 200))}
_SEAT_SIZE_MM, _BET_SIZE_MM, _GAP_MM = (300, 130), (200, 70), 8
_UNIT_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
# None of the markers in use decodes as another when mirrored, so they reveal mirroring.
_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_50)
_CELLS_PER_SIDE = 7


def generate_marker_image(marker_id: int) -> MatLike:
    """Return the marker `marker_id` with one pixel per cell."""
    return cv2.aruco.generateImageMarker(_DICTIONARY, marker_id, _CELLS_PER_SIDE)


def generate_marker_sheet() -> str:
    """Return an SVG page that fits A4 and Letter paper within a browser's default margins."""
    labels = [f"Seat {marker_id} 席" for marker_id in SEAT_IDS] + ["Dealer 親", "Dora ドラ", "Used 捨て場"]
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="189mm" height="252mm" viewBox="0 0 189 252"'
        ' font-family="sans-serif" font-size="3.2" text-anchor="middle">',
        '<rect width="189" height="252" fill="white"/>',
        '<text x="94.5" y="4">Print at 100% and cut out. Lay each marker where its pieces will lie, with the arrow'
        " towards the middle of the table.</text>",
        '<text x="94.5" y="9">原寸で印刷して切り取り、カードや牌を置く場所に、矢印を卓の中央へ向けて置きます。</text>',
    ]
    for index, label in enumerate(labels):
        squares = "".join(f"M{x} {y}h1v1h-1z" for y, x in np.argwhere(generate_marker_image(index + 1) == 0).tolist())
        lines += [
            f'<g transform="translate({index % 3 * 63} {12 + index // 3 * 48})">',
            '<rect width="63" height="48" fill="none" stroke="#999" stroke-width="0.2" stroke-dasharray="1 1"/>',
            f'<path transform="translate(13.5 4.5) scale({MARKER_SIZE_MM / _CELLS_PER_SIDE:.4f})" d="{squares}"/>',
            '<path d="M56.5 15l3 6h-2v9h-2v-9h-2z" fill="#777"/>',
            f'<text x="31.5" y="46.6">{label}</text></g>',
        ]
    return "\n".join([*lines, "</svg>\n"])


def find_markers(frame: MatLike) -> tuple[dict[int, Points], bool]:
    """Return the corners of each marker by ID, after undoing any mirroring, and whether `frame` is mirrored."""
    markers, flipped_markers = _detect_markers(frame), _detect_markers(cv2.flip(frame, 1))
    return (flipped_markers, True) if len(flipped_markers) > len(markers) else (markers, False)


def create_layout_from_markers(frame: MatLike) -> Layout:
    """Return a layout with a zone around each marker in the unprocessed `frame`.

    A missing seat marker is an error: renumbering the seats would attribute pieces to the wrong player.
    """
    markers, is_mirrored = find_markers(frame)
    seats = sorted(set(markers) & set(SEAT_IDS))
    if not seats:
        raise IllegalError("no seat marker is in view: lay the markers flat, each with its white border showing")
    if missing := set(range(1, seats[-1])) - set(seats):
        raise IllegalError(
            "seat {seat}'s marker cannot be read: lay it flat, in view and out of glare", seat=min(missing)
        )
    table_center = np.mean([corners.mean(0) for corners in markers.values()], axis=0)
    bearings = {seat: float(np.arctan2(*(markers[seat].mean(0) - table_center)[::-1])) for seat in seats}
    if seats != sorted(seats, key=lambda seat: (bearings[seat] - bearings[1]) % (2 * np.pi)):
        raise IllegalError("lay the seat markers clockwise in the order of their numbers")

    zones = {
        name: _project_zone(markers[marker_id], size_mm)
        for name, (marker_id, size_mm) in ZONE_MARKERS.items()
        if marker_id in markers
    }
    for seat in seats:
        corners = markers[seat]
        if (corners[0] - corners[3]) @ (table_center - corners.mean(0)) < 0:  # the marker is upside down
            corners = np.roll(corners, 2, axis=0)
        zones[f"pieces {seat}"] = _project_zone(corners, _SEAT_SIZE_MM)
        zones[f"bet {seat}"] = _project_zone(
            corners, _BET_SIZE_MM, offset_mm=(_SEAT_SIZE_MM[1] + _BET_SIZE_MM[1]) / 2 + _GAP_MM
        )
    polygons = {name: _normalize_polygon(zone, frame) for name, zone in _separate_zones(zones).items()}
    return Layout(
        mirrored=is_mirrored,
        seats=tuple(Seat(pieces=polygons[f"pieces {seat}"], bet=polygons[f"bet {seat}"]) for seat in seats),
        dealer=polygons.get("dealer"),
        dora=polygons.get("dora"),
        used=polygons.get("used"),
    )


def _detect_markers(frame: MatLike) -> dict[int, Points]:
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, marker_ids, _ = cv2.aruco.ArucoDetector(_DICTIONARY, settings).detectMarkers(frame)
    detections = zip([] if marker_ids is None else marker_ids.ravel().tolist(), corners, strict=True)
    return {
        int(marker_id): np.asarray(quad, np.float64).reshape(4, 2)
        for marker_id, quad in detections
        if 1 <= marker_id <= 15
    }


def _project_zone(corners: Points, size_mm: tuple[int, int], offset_mm: float = 0) -> Points:
    """Return the image quad of a table rectangle of `size_mm`, using the marker's `corners` as an affine basis."""
    axes = np.linalg.lstsq(_UNIT_SQUARE * MARKER_SIZE_MM, corners - corners.mean(0))[0]
    return np.asarray((_UNIT_SQUARE * size_mm - (0, offset_mm)) @ axes + corners.mean(0))


def _separate_zones(zones: dict[str, Points]) -> dict[str, Points]:
    """Clip each pair of overlapping zones along a line through the middle of their overlap."""
    centers, separated = {name: zone.mean(0) for name, zone in zones.items()}, dict(zones)
    names = list(zones)
    for index, first in enumerate(names):
        for second in names[:index]:
            area, intersection = cv2.intersectConvexConvex(
                separated[first].astype(np.float32), separated[second].astype(np.float32)
            )
            if area > 1:
                overlap = np.asarray(intersection, np.float64).reshape(-1, 2)
                normal, offset = _find_separating_line(overlap, separated[first], centers[first], centers[second])
                separated[first] = _clip_polygon(separated[first], normal, offset)
                separated[second] = _clip_polygon(separated[second], -normal, -offset)
    return separated


def _find_separating_line(overlap: Points, zone: Points, center: Points, other_center: Points) -> tuple[Points, float]:
    """Return (normal, offset) of a line between the two centers along the long axis of `overlap`.

    The normal points toward `other_center`.
    """
    sides = np.roll(zone, 1, axis=0) - zone
    normals = np.vstack([sides[:, ::-1] * (1, -1), other_center - center + 1e-6])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    separations = normals @ (other_center - center)
    normal = normals[np.argmax(separations / (np.ptp(overlap @ normals.T, axis=0) + 1))]
    depths, near, far = overlap @ normal, center @ normal, other_center @ normal
    return normal, float(np.clip((depths.min() + depths.max()) / 2, 0.8 * near + 0.2 * far, 0.2 * near + 0.8 * far))


def _clip_polygon(polygon: Points, normal: Points, offset: float) -> Points:
    vertices = []
    for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True):
        start_distance, end_distance = start @ normal - offset, end @ normal - offset
        if start_distance <= 0:
            vertices.append(start)
        if start_distance * end_distance < 0:
            vertices.append(start + (end - start) * start_distance / (start_distance - end_distance))
    return np.array(vertices)


def _normalize_polygon(zone: Points, frame: MatLike) -> Polygon:
    return tuple((x, y) for x, y in (zone / frame.shape[1::-1]).clip(-1, 2).round(4).tolist())
