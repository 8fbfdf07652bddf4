"""Extraction of piece faces from photos, as textures for the simulator."""

import math
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant import art
from assistant.errors import StorageError
from assistant.simulate.faces import CARD_SIZE_PX, TILE_SIZE_PX
from assistant.vision.image_io import SUFFIXES, load_image

_WORKING_SIZE_PX, _TARGET_FACE_BRIGHTNESS = 480, 246


def load_faces(directory: Path, piece_type: str) -> dict[str, MatLike]:
    """Return the upright face from each photo in `directory` named for a piece, such as `10H.jpg` or `0p.png`."""
    if not directory.is_dir():
        raise StorageError("{path}: not a directory", path=directory)
    names, other_type_names = (
        (art.TILE_NAMES, art.CARD_NAMES) if piece_type == "tiles" else (art.CARD_NAMES, art.TILE_NAMES)
    )
    names_by_lowercase, paths = {name.lower(): name for name in names}, {}
    for path in sorted(directory.iterdir()):
        stem = unicodedata.normalize("NFKC", path.stem)
        # Only letter case distinguishes the card 2S from the tile 2s.
        if (
            path.suffix.lower() in SUFFIXES
            and path.is_file()
            and stem.lower() in names_by_lowercase
            and stem not in other_type_names
        ):
            paths[names_by_lowercase[stem.lower()]] = path
    size = TILE_SIZE_PX if piece_type == "tiles" else CARD_SIZE_PX
    return {name: extract_face(load_image(path), size) for name, path in paths.items()}


def extract_face(photo: MatLike, size: tuple[int, int]) -> MatLike:
    """Return the piece in `photo`, rectified to a portrait image of `size` and white-balanced."""
    scale = _WORKING_SIZE_PX / max(photo.shape[:2])
    working_size = [max(round(side * scale), 16) for side in photo.shape[1::-1]]
    photo = cv2.resize(photo, working_size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    smoothed = cv2.medianBlur(photo, 5)
    # If no outline scores above 0, the piece fills the photo.
    candidates: list[tuple[float, MatLike]] = [(1e-9, _get_image_corners(*photo.shape[1::-1]).astype(np.int32))]
    candidates += [
        (_score_outline(hull, smoothed), hull)
        for hull in _generate_outlines(photo, smoothed)
        if not _is_adjacent_piece(hull, photo)
    ]
    outline = max(candidates, key=lambda pair: pair[0])[1]
    quad = _fit_quad(outline)
    face_mask = cv2.erode(_fill_outline(outline, photo), np.ones((5, 5), np.uint8))
    face_color = _measure_face_color(photo, face_mask)
    # Rounded corners and curved edges would otherwise leave strips of background.
    photo = np.where(face_mask[..., None] > 0, photo, face_color).astype(np.uint8)
    oversampled_size = (size[0] * 2, size[1] * 2)
    warp = cv2.getPerspectiveTransform(quad, _get_image_corners(*oversampled_size))
    face = cv2.warpPerspective(photo, warp, oversampled_size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.multiply(
        cv2.resize(face, size, interpolation=cv2.INTER_AREA),
        np.append(_TARGET_FACE_BRIGHTNESS / face_color.clip(40), 0),
    )


def _generate_outlines(photo: MatLike, smoothed: MatLike) -> Iterator[MatLike]:
    """Yield candidate convex outlines of the piece, from several segmentations that suit different backgrounds."""
    border_pixels = np.concatenate([smoothed[1], smoothed[-2], smoothed[:, 1], smoothed[:, -2]])
    border_difference = cv2.absdiff(smoothed, np.append(np.median(border_pixels, axis=0), 0)).max(axis=2)
    masks = [cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1] for gray in (smoothed.min(axis=2), border_difference)]
    masks += [cv2.threshold(border_difference, level, 255, cv2.THRESH_BINARY)[1] for level in (8, 20)]
    masks = [cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) for mask in masks]
    masks.append(
        cv2.morphologyEx(cv2.Canny(cv2.blur(photo, (3, 3)), 12, 36), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    )
    for mask in masks:
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if cv2.contourArea(contour) > 0.015 * mask.size:
                hull = cv2.convexHull(contour)
                if cv2.contourArea(contour) > 0.6 * cv2.contourArea(hull):
                    yield hull


def _is_adjacent_piece(hull: MatLike, photo: MatLike) -> bool:
    """Return True if `hull` touches the edge of `photo` and does not contain its center."""
    (x, y, box_width, box_height), (height, width) = cv2.boundingRect(hull), photo.shape[:2]
    is_at_edge = min(x, y, width - x - box_width, height - y - box_height) <= 2
    return is_at_edge and cv2.pointPolygonTest(hull, (width / 2, height / 2), measureDist=False) < 0


def _score_outline(hull: MatLike, photo: MatLike) -> float:
    """Return how well `hull` fits a quadrilateral with a blank border and a contrasting edge, or 0 to reject it."""
    area, (_, sides, _) = cv2.contourArea(hull), cv2.minAreaRect(hull)
    if min(sides) < 0.45 * max(sides) or area < max(0.93 * cv2.contourArea(_fit_quad(hull)), 0.75 * math.prod(sides)):
        return 0
    face_mask = _fill_outline(hull, photo)
    depth = cv2.distanceTransform(np.pad(face_mask, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    distance = cv2.distanceTransform(cv2.bitwise_not(face_mask), cv2.DIST_L2, 3)
    face_color = _measure_face_color(photo, face_mask)
    face_difference = cv2.absdiff(photo, np.append(face_color, 0)).max(axis=2) / max(face_color.max(), 1)
    inner_band = face_difference[(depth > 2) & (depth < 3 + 0.035 * min(sides))]
    outer_band, outside = face_difference[(distance > 2) & (distance < 8)], face_difference[distance > 4]
    ink_mask = face_difference > 0.45
    if min(len(inner_band), len(outside)) < 0.002 * face_mask.size or (
        ink_mask.mean() > 0.02 and not ink_mask[depth > 0].any()
    ):
        return 0
    # A rectangle on a uniform background of another color needs no blank border: its ink may reach the edge.
    background_color = np.median(photo[distance > 4], axis=0)
    is_plain_background = np.mean(np.abs(photo[distance > 4] - background_color).max(axis=1) > 12) < 0.002
    is_composited = (
        is_plain_background and np.abs(background_color - face_color).max() > 12 and area > 0.95 * math.prod(sides)
    )
    # If both white and ink lie outside the hull, it is only a part of the face.
    whiteness = photo[distance > 4].min(axis=1) / max(face_color.min(), 1)
    if not is_composited and np.mean(whiteness > 0.92) > 0.25 and np.mean(whiteness < 0.6) > 0.03:
        return 0
    blank_fraction, edge_contrast = np.mean(inner_band < 0.4), np.mean(outer_band > 0.17)
    # On white, the edge is faint. A court card's frame looks similar, but has the indices outside it.
    is_on_white = (
        np.mean(outside > 0.3) < 0.002 and np.mean(inner_band < 0.15) > 0.97 and area > 0.93 * math.prod(sides)
    )
    return (
        float((0.05 + blank_fraction**8) * (1 + edge_contrast) * area**0.5)
        if is_composited or (blank_fraction > 0.85 and (edge_contrast > 0.6 or is_on_white))
        else 0
    )


def _fit_quad(hull: MatLike) -> MatLike:
    """Return the quad that approximates `hull`, clockwise from the top left of the upright piece."""
    points = hull.reshape(-1, 2).astype(np.float32)
    quad = cv2.approxPolyN(points[:, None], 4).reshape(-1, 2) if len(points) > 4 else points
    if len(quad) != 4:
        quad = cv2.boxPoints(cv2.minAreaRect(points))
    quad = quad[np.argsort(np.arctan2(*(quad - quad.mean(0)).T[::-1]))]
    sides = np.linalg.norm(np.roll(quad, -1, axis=0) - quad, axis=1)
    # An oblique view shortens an upright piece, so rotate only a quad that is clearly wider than tall.
    is_landscape = sides[0] + sides[2] > 1.22 * (sides[1] + sides[3])
    return np.asarray(np.roll(quad, int(is_landscape), axis=0), np.float32)


def _measure_face_color(photo: MatLike, face_mask: MatLike) -> MatLike:
    pixels = photo[::3, ::3][face_mask[::3, ::3] > 0]
    whiteness = pixels.min(axis=1)
    return np.asarray(np.median(pixels[whiteness >= np.percentile(whiteness, 70)], axis=0))


def _fill_outline(outline: MatLike, photo: MatLike) -> MatLike:
    return cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.uint8), outline, (255,))


def _get_image_corners(width: int, height: int) -> MatLike:
    return np.array([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)], np.float32)
