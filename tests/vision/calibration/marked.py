"""Synthetic oblique images of a table with markers."""

import cv2
import numpy as np

from assistant.vision.calibration.markers import MARKER_SIZE_MM, generate_marker_image

WIDTH_MM, DEPTH_MM = 1500, 840
TABLE_TO_IMAGE = cv2.getPerspectiveTransform(
    np.float32([(0, 0), (WIDTH_MM, 0), (WIDTH_MM, DEPTH_MM), (0, DEPTH_MM)]),
    np.float32([(170, 40), (1750, 20), (1910, 1060), (10, 1070)]),
)


def arrange_markers(seat_count):
    """Return (x, y, clockwise degrees) by marker ID. Seat 1 is at the bottom, and the others follow clockwise."""
    angles = {seat + 1: 2 * np.pi * seat / seat_count for seat in range(seat_count)}
    poses = {
        n: (750 - 620 * np.sin(angle), 420 + 330 * np.cos(angle), np.degrees(angle)) for n, angle in angles.items()
    }
    return poses | {13: (930, 420, 0), 14: (740, 420, 0), 15: (540, 420, 0)}


def render_marker_table(poses):
    pixels_per_mm = 2
    table = np.full((DEPTH_MM * pixels_per_mm, WIDTH_MM * pixels_per_mm), 70, np.uint8)
    for marker_id, (x, y, angle) in poses.items():
        marker = cv2.resize(
            generate_marker_image(marker_id),
            (MARKER_SIZE_MM * pixels_per_mm,) * 2,
            interpolation=cv2.INTER_NEAREST_EXACT,
        )
        card = np.pad(marker // 5 * 4 + 25, 5 * pixels_per_mm, constant_values=229)
        transform = cv2.getRotationMatrix2D((len(card) / 2,) * 2, -angle, 1)
        transform[:, 2] += np.array((x, y)) * pixels_per_mm - len(card) / 2
        cv2.warpAffine(card, transform, table.shape[::-1], table, borderMode=cv2.BORDER_TRANSPARENT)
    image = cv2.warpPerspective(
        table, TABLE_TO_IMAGE @ np.diag([1 / pixels_per_mm, 1 / pixels_per_mm, 1]), (1920, 1080)
    )
    return cv2.cvtColor(cv2.GaussianBlur(image, (0, 0), 0.9), cv2.COLOR_GRAY2BGR)


def project_to_image(x, y):
    """Return a table position in fractions of the image size."""
    return tuple(cv2.perspectiveTransform(np.float32([[(x, y)]]), TABLE_TO_IMAGE)[0, 0] / (1920, 1080))
