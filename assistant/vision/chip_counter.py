"""Counting of white and red chips that lie flat in a bet zone.

The chip size, chip pattern and cloth color are unknown. A count is returned only if the foreground consists of equal
discs, each with a white or red rim.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import ArrayLike, NDArray

_ZONE_DEPTH_PX, _MARGIN_PX = 90, 22  # the zone's short side and its margin, at the working resolution
_MIN_RADIUS_PX, _MAX_CHIP_COUNT = 6, 40
Mask = NDArray[np.bool_]


class ChipCount(NamedTuple):
    white: int
    red: int


class _Discs(NamedTuple):
    centers: list[tuple[int, int]]
    radius: float

    def draw_mask(self, shape: tuple[int, ...], radius_scale: float = 1) -> Mask:
        mask = np.zeros(shape[:2], np.uint8)
        for x, y in self.centers:
            cv2.circle(
                mask, (16 * x, 16 * y), round(16 * (self.radius * radius_scale - 0.4)), (1,), cv2.FILLED, shift=4
            )
        return mask > 0


def count_chips(frame: MatLike, polygon: ArrayLike) -> ChipCount | None:
    """Count the chips whose centers are in `polygon` (pixels). Return None for a stack or any other object."""
    patch, outline = _crop_zone(frame, np.asarray(polygon, np.float32))
    zone_mask = cv2.fillPoly(np.zeros(patch.shape[:2], np.uint8), [outline], (1,)) > 0
    border_mask = cv2.polylines(np.zeros(zone_mask.shape, np.uint8), [outline], True, (1,), 7) > 0
    if not zone_mask.any() or (cloth_color := np.median(patch[border_mask], axis=0)).max() < 12:
        return None
    # A shadow darkens all channels equally. A chip is brighter than the cloth, or has another hue.
    log_ratio = np.log((patch + np.float32(14)) / (cloth_color + 14))
    brightness_change, hue_change = log_ratio.mean(axis=2), np.ptp(log_ratio, axis=2)
    foreground = _open_mask((brightness_change > 0.27) | (hue_change > 0.38), 3)
    if not _open_mask(foreground & zone_mask, _MIN_RADIUS_PX * 2 - 1).any() and (foreground & zone_mask).mean() < 0.01:
        return ChipCount(0, 0)
    x, y, width, height = cv2.boundingRect((foreground & zone_mask).view(np.uint8))
    roi = np.s_[max(y - _MARGIN_PX, 0) : y + height + _MARGIN_PX, max(x - _MARGIN_PX, 0) : x + width + _MARGIN_PX]
    patch = patch[roi]
    foreground = foreground[roi].copy()
    zone_mask = zone_mask[roi]
    shadow_mask = brightness_change[roi] < -0.2
    discs = _fit_discs(foreground, zone_mask)
    if discs is None:
        return None
    residual = foreground & zone_mask & ~discs.draw_mask(zone_mask.shape, 1.08)
    if (
        _open_mask(residual, int(0.42 * discs.radius) | 1).any()
        or residual.sum() > 0.3 * (foreground & zone_mask).sum()
    ):
        return None
    chip_centers = [center for center in discs.centers if zone_mask[center[::-1]]]
    if any(_is_stack(center, discs, foreground, shadow_mask) for center in chip_centers):
        return None
    colors = [_classify_color(patch, center, discs.radius) for center in chip_centers]
    return None if None in colors else ChipCount(colors.count("white"), colors.count("red"))


def _crop_zone(frame: MatLike, polygon: MatLike) -> tuple[MatLike, MatLike]:
    """Return the zone with a margin, scaled to the working resolution, and `polygon` in the pixels of that crop."""
    sides = cv2.minAreaRect(polygon)[1]
    scale = _ZONE_DEPTH_PX / max(min(sides), max(sides) / 8, 8)
    origin = polygon.min(axis=0) - _MARGIN_PX / scale
    outline = ((polygon - origin) * scale).round().astype(np.int32)
    warp = np.column_stack([np.eye(2), -origin]) * scale
    patch = cv2.warpAffine(frame, warp, (outline.max(axis=0) + _MARGIN_PX).tolist(), borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(patch, (3, 3), 0), outline


def _fit_discs(foreground: Mask, zone_mask: Mask) -> _Discs | None:
    """Return the set of equal discs that best explains `foreground` within `zone_mask`, over a range of radii."""
    filled = np.zeros(foreground.shape, np.uint8)
    cv2.drawContours(
        filled, cv2.findContours(foreground.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (1,), -1
    )
    # A pattern in the cloth's color leaves holes in a chip. Filling them also fills the gaps in a cluster.
    min_radius, max_radius = (
        cv2.distanceTransform(mask, cv2.DIST_L2, 5)[zone_mask].max() for mask in (foreground.view(np.uint8), filled)
    )
    radii = np.exp(
        np.arange(
            np.log(max(0.8 * min_radius, _MIN_RADIUS_PX)),
            np.log(min(1.35 * max_radius + 1, 0.6 * _ZONE_DEPTH_PX)),
            0.05,
        )
    )
    candidates = [_detect_discs(foreground, radius) for radius in radii.tolist()]

    def compute_fit_error(discs: _Discs) -> float:
        covered = discs.draw_mask(foreground.shape)
        return float(
            (foreground & zone_mask & ~covered).sum()
            + (covered & ~foreground & ~discs.draw_mask(foreground.shape, 0.65)).sum()
        )

    return min((discs for discs in candidates if discs.centers), key=compute_fit_error, default=None)


def _detect_discs(foreground: Mask, radius: float) -> _Discs:
    """Greedily select non-overlapping discs whose rim is foreground and whose surround is mostly background."""
    kernel_radius = int(1.25 * radius) + 1
    distance = np.hypot(*np.ogrid[-kernel_radius : kernel_radius + 1, -kernel_radius : kernel_radius + 1]) / radius
    rings = [(distance > 0.62) & (distance <= 0.97), (distance > 1.03) & (distance < 1.25)]
    rim_coverage, surround_coverage = (
        cv2.filter2D(foreground.astype(np.float32), -1, ring / np.float32(ring.sum())) for ring in rings
    )
    scores = np.where(rim_coverage > 0.72, rim_coverage - 0.5 * surround_coverage, 0).astype(np.float32)
    centers: list[tuple[int, int]] = []
    while len(centers) < _MAX_CHIP_COUNT and (best := cv2.minMaxLoc(scores))[1] > 0.56:
        centers.append((best[3][0], best[3][1]))
        cv2.circle(scores, best[3], round(1.72 * radius), (0,), cv2.FILLED)
    return _Discs(centers, radius)


def _is_stack(center: tuple[int, int], discs: _Discs, foreground: Mask, shadow_mask: Mask) -> bool:
    """Return True if the isolated disc at `center` is elongated by a visible side or by a long shadow."""
    if any(0 < math.dist(center, other) < 2.8 * discs.radius for other in discs.centers):
        return False
    # Keep only the connected component that contains the disc.
    neighborhood = _Discs([center], discs.radius).draw_mask(foreground.shape, 1.6)
    _, components = cv2.connectedComponents((_open_mask(shadow_mask | foreground, 3) & neighborhood).view(np.uint8))
    labels = components[_Discs([center], discs.radius).draw_mask(foreground.shape) & foreground]
    neighborhood = components == np.bincount(labels.astype(np.intp)).argmax()
    chip_hull, shadow_hull = (
        cv2.convexHull(cv2.findNonZero((mask & neighborhood).view(np.uint8)))
        for mask in (foreground, foreground | shadow_mask)
    )
    moments = cv2.moments(chip_hull)
    covariance = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / moments["m00"]
    minor_variance, major_variance = np.linalg.eigvalsh(covariance)
    return bool(
        major_variance > 1.21 * minor_variance or cv2.contourArea(shadow_hull) > 1.12 * 4 * np.pi * minor_variance
    )


def _classify_color(patch: MatLike, center: tuple[int, int], radius: float) -> str | None:
    """Return "white", "red" or None, from the ring between the chip's inlay and its edge."""
    ring = _Discs([center], radius)
    blue, green, red = patch[ring.draw_mask(patch.shape, 0.88) & ~ring.draw_mask(patch.shape, 0.62)].T.astype(
        np.float32
    )
    if np.mean((red > 1.75 * green) & (red > 1.5 * blue)) > 0.4:
        return "red"
    min_channel, max_channel = np.minimum(np.minimum(blue, green), red), np.maximum(np.maximum(blue, green), red)
    is_warm_white = (red > green) & (green > 0.68 * red) & (blue > 0.58 * green)  # under an incandescent lamp
    return "white" if np.mean(((min_channel > 0.62 * max_channel) | is_warm_white) & (min_channel > 50)) > 0.5 else None


def _open_mask(mask: Mask, size: int) -> Mask:
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, kernel) > 0
