"""The crops that the networks take as input. Training and inference share them."""

import math

import cv2
import numpy as np

from assistant.vision.recognition.geometry import UNIT_QUAD, compute_half_axes
from assistant.vision.recognition.types import Array, Box, DetectionKind

SQUARE_CROP_SIZE_PX = 64
UPRIGHT_WIDTH_PX, UPRIGHT_HEIGHT_PX = 48, 64
CARD_CROP_SIZE_PX = 96
CARD_ASPECT_RATIO = 0.69  # width / length, between those of poker and bridge cards
CARD_CROP_MARGIN = 1.12  # crop side / side of the quad
HEADING_BIN_COUNT = 24
EMBEDDING_SIZE = 192
ASPECT_CORRECTION = 0.6  # the fraction of a box's aspect error that is attributed to slant, not to a loose box
PADDING_COLOR = (114, 114, 114)


def get_box_center(box: Box) -> Array:
    return np.array([(box[0] + box[2]) / 2, (box[1] + box[3]) / 2])


def get_box_size(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1], 4)


def compute_heading(up: Array | tuple[float, float]) -> float:
    """Return the angle of the vector `up`, in radians clockwise from the top of the image."""
    return math.atan2(up[0], -up[1])


def compute_up_vector(heading: float) -> tuple[float, float]:
    return math.sin(heading), -math.cos(heading)


def _get_aspect_ratio(kind: DetectionKind) -> float:
    return 0.42 if kind is DetectionKind.CARD_INDEX else 0.74


def estimate_piece_height(box: Box, heading: float, kind: DetectionKind) -> float:
    """Return the height in pixels of a piece of `kind` that has the bounding box `box` at `heading`."""
    projection = abs(math.cos(heading)) + abs(math.sin(heading))
    return max(4.0, (box[2] - box[0] + box[3] - box[1]) / (projection * (1 + _get_aspect_ratio(kind))))


def compute_relative_aspect(box: Box, heading: float, kind: DetectionKind) -> float:
    """Return the aspect ratio of `box`, relative to that of a whole, flat piece of `kind` at `heading`."""
    sin, cos, aspect = abs(math.sin(heading)), abs(math.cos(heading)), _get_aspect_ratio(kind)
    return max(box[2] - box[0], 1) / max(box[3] - box[1], 1) * (aspect * sin + cos) / (aspect * cos + sin)


def crop_square(image: Array, box: Box) -> Array:
    """Return an axis-aligned square crop of `box`, with a margin."""
    return crop_rotated(
        image, get_box_center(box), 0, 1.3 * get_box_size(box), SQUARE_CROP_SIZE_PX, SQUARE_CROP_SIZE_PX
    )


def crop_upright(
    image: Array, box: Box, heading: float, kind: DetectionKind, zoom: float = 1, side_px: int = 0
) -> Array:
    """Return the piece in `box`, rotated upright and partly corrected for foreshortening.

    The margin is enough to distinguish an index from a pip. If `side_px` is set, the crop is a square of that size at
    the same scale.
    """
    stretch = float(np.clip(compute_relative_aspect(box, heading, kind), 0.4, 2.5)) ** (ASPECT_CORRECTION / 2)
    heading = compute_heading(np.multiply(compute_up_vector(heading), (1 / stretch, stretch)))
    span_px = estimate_piece_height((0, 0, (box[2] - box[0]) / stretch, (box[3] - box[1]) * stretch), heading, kind)
    span_px *= zoom * (1.4 if kind is DetectionKind.CARD_INDEX else 1.25)
    width, height = side_px or UPRIGHT_WIDTH_PX, side_px or UPRIGHT_HEIGHT_PX
    return crop_rotated(
        image, get_box_center(box), heading, span_px * height / UPRIGHT_HEIGHT_PX, width, height, stretch
    )


def get_square_quad(box: Box) -> Array:
    """Return the corners of the smallest axis-aligned square that has the center of `box` and contains it."""
    return np.asarray(get_box_center(box) + UNIT_QUAD * get_box_size(box) / 2)


def crop_card(image: Array, quad: Array) -> Array:
    """Return the parallelogram `quad`, with a margin, warped onto a square."""
    linear = compute_half_axes(quad) * 2 * CARD_CROP_MARGIN / CARD_CROP_SIZE_PX
    oversampling = int(np.clip(round(np.hypot(*linear).max()), 1, 4))
    side_px, linear = oversampling * CARD_CROP_SIZE_PX, linear / oversampling
    warp = np.c_[linear, quad.mean(0) - 0.5 - linear.sum(1) * (side_px - 1) / 2]
    crop = cv2.warpAffine(
        image, warp, (side_px, side_px), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=PADDING_COLOR
    )
    return crop if oversampling == 1 else cv2.resize(crop, (CARD_CROP_SIZE_PX,) * 2, interpolation=cv2.INTER_AREA)


def crop_rotated(
    image: Array, center: Array, heading: float, span_px: float, width: int, height: int, stretch: float = 1
) -> Array:
    """Return a `width` × `height` crop of the rectangle at `center` and `heading` that is `span_px` tall.

    Before cropping, x is divided by `stretch` and y is multiplied by it.
    """
    oversampling = min(max(round(span_px / height), 1), 4)  # prevents aliasing
    linear = cv2.getRotationMatrix2D((0, 0), math.degrees(heading), float(oversampling * height / span_px))[:, :2] * (
        1 / stretch,
        stretch,
    )
    shift = ((oversampling * width - 1) / 2, (oversampling * height - 1) / 2) - linear @ (center - 0.5)
    crop = cv2.warpAffine(
        image,
        np.column_stack([linear, shift]),
        (oversampling * width, oversampling * height),
        borderValue=PADDING_COLOR,
    )
    return crop if oversampling == 1 else cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
