"""Which seats are too far from the camera, or too dark, for their pieces to be read."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from assistant.vision.calibration.layout import Layout
from assistant.vision.calibration.zones import Zones
from assistant.vision.capture.image_quality import MIN_FACE_BRIGHTNESS, MIN_PIECE_SIZE_PX, measure_face_brightness
from assistant.vision.recognition import BACK, Classification, PieceType
from assistant.vision.recognition.crops import get_box_center, get_box_size
from assistant.vision.recognition.types import Array

_SAMPLE_STEP = 8


class SeatFindings(NamedTuple):
    far_seats: list[int]
    dark_seats: list[int]


def check_seats(frame: Array, pieces: Sequence[Classification], layout: Layout, piece_type: PieceType) -> SeatFindings:
    """Judge every seat, also an empty one, by extrapolating from the face-up `pieces` in `frame`."""
    findings = SeatFindings([], [])
    # The size limit of a card is that of its index, so a card that was read by its whole face alone is left out.
    faces = [p for p in pieces if p.face != BACK and (p.outline is None or len(p.parts) > 1)]
    if not faces:
        return findings
    zones, brightness = Zones(layout, frame.shape[1], frame.shape[0]), frame[::_SAMPLE_STEP, ::_SAMPLE_STEP].max(axis=2)
    centers, sizes = np.array([get_box_center(p.box) for p in faces]), np.array([get_box_size(p.box) for p in faces])
    # In perspective, size is linear in the image position. The ridge term keeps close pieces from implying a slope.
    offsets = centers - centers.mean(0)
    slopes = np.linalg.solve(offsets.T @ offsets + np.eye(2) * (0.08 * frame.shape[1]) ** 2, offsets.T @ sizes)
    cloth = cv2.medianBlur(brightness, 45)
    x, y = np.clip(centers // _SAMPLE_STEP, 0, np.subtract(cloth.shape[::-1], 1)).astype(int).T
    face_to_cloth = np.median([measure_face_brightness(frame, face.box) for face in faces] / (cloth[y, x] + 1.0))
    for seat in range(1, len(layout.seats) + 1):
        outline = zones.outlines[seat]
        if sizes.mean() + (outline.mean(0) - centers.mean(0)) @ slopes < MIN_PIECE_SIZE_PX[piece_type]:
            findings.far_seats.append(seat)
        mask = zones.draw_mask(outline, cloth.shape, 1 / _SAMPLE_STEP)
        if face_to_cloth * (cv2.mean(cloth, mask)[0] + 1) < MIN_FACE_BRIGHTNESS:
            findings.dark_seats.append(seat)
    return findings
