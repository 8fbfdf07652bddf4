"""Images that show classification results: annotated photos and contact sheets."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from assistant.vision.image_io import scale_image
from assistant.vision.recognition.labeling import Proposal
from assistant.vision.recognition.types import Array, Classification

CONFIDENT_COLOR, UNCERTAIN_COLOR = (80, 220, 60), (0, 170, 255)
LONG_SIDE_RANGE_PX = (900, 2400)


def annotate_image(image: Array, pieces: Iterable[Classification]) -> Array:
    """Return a resized copy of `image` with labeled boxes. An uncertain piece is amber, with a question mark."""
    scale = float(np.clip(max(image.shape[:2]), *LONG_SIDE_RANGE_PX) / max(image.shape[:2]))
    canvas = scale_image(image, scale).copy()
    font_scale = max(canvas.shape[:2]) / 2200
    for piece in pieces:
        x1, y1, x2, y2 = (round(edge * scale) for edge in piece.box)
        color, text = (CONFIDENT_COLOR, piece.face) if piece.is_confident else (UNCERTAIN_COLOR, piece.face + "?")
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, font_scale, 1)
        x, y = max(0, x1), max(height + 6, y1)
        cv2.rectangle(canvas, (x1, y1), (x2, y2), color, 2)
        cv2.rectangle(canvas, (x, y - height - 6), (x + width + 4, y), color, cv2.FILLED)
        cv2.putText(canvas, text, (x + 2, y - 4), cv2.FONT_HERSHEY_SIMPLEX, font_scale, (0, 0, 0), 1, cv2.LINE_AA)
    return canvas


def draw_proposal_sheet(proposals: Sequence[Proposal]) -> Array:
    """Return a grid of `proposals`, numbered from 1 and sorted by name, with the uncertain ones first."""
    rows = sorted(enumerate(proposals, 1), key=lambda row: (row[1].is_confident, (row[1].face or "")[::-1]))
    return _arrange_cells(
        [
            _draw_cell(
                piece.patch, f"{number}={piece.face or 'none'}" + "?" * (not piece.is_confident), piece.is_confident
            )
            for number, piece in rows
        ]
    )


def draw_failure_sheet(failures: Sequence[tuple[Array, Classification]]) -> Array:
    """Return a grid of crops with their predicted face and confidence, with the confident ones first."""
    rows = sorted(failures, key=lambda row: not row[1].is_confident)
    return _arrange_cells(
        [_draw_cell(crop, f"{result.face} {result.confidence:.2f}", result.is_confident) for crop, result in rows]
    )


def _draw_cell(image: Array, text: str, is_confident: bool) -> Array:
    cell = cv2.copyMakeBorder(
        image, 2, 22, 2, 2, cv2.BORDER_CONSTANT, value=CONFIDENT_COLOR if is_confident else UNCERTAIN_COLOR
    )
    return cv2.putText(cell, text, (4, len(cell) - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)


def _arrange_cells(cells: list[Array], column_count: int = 16) -> Array:
    cells += [np.zeros_like(cells[0])] * (-len(cells) % column_count)
    return np.vstack([np.hstack(cells[start : start + column_count]) for start in range(0, len(cells), column_count)])
