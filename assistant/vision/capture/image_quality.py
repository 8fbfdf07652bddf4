"""Detection of image defects that impair recognition, with a remedy for each."""

from enum import StrEnum

import cv2
import numpy as np

from assistant.vision.calibration.markers import find_markers
from assistant.vision.capture.sharpness import MIN_SHARPNESS, measure_sharpness
from assistant.vision.image_io import scale_image
from assistant.vision.recognition import BACK, Box, Classification, Detection, Recognizer
from assistant.vision.recognition.still_image import classify_image
from assistant.vision.recognition.types import Array, DetectionKind

# The long side of a card index or a tile, below which accuracy drops sharply.
MIN_PIECE_SIZE_PX = {"cards": 20, "tiles": 30}
_TYPICAL_PIECE_SIZE_PX = {"cards": 30, "tiles": 48}
MIN_FACE_BRIGHTNESS = 60
_MIN_WIDTH_PX, _MAX_MIRROR_SAMPLE_COUNT = 1280, 40


class Finding(StrEnum):
    """An image defect. Members are in descending order of priority."""

    DARK = "dark"
    MIRRORED = "mirrored"
    LOW_RESOLUTION = "low_resolution"
    SMALL = "small"
    BLURRED = "blurred"
    GLARE = "glare"
    UNEVEN = "uneven"
    NO_PIECES = "no_pieces"
    UNSURE = "unsure"

    @property
    def advice(self) -> str:
        return ADVICE[self]


ADVICE = {
    Finding.DARK: "The picture is too dark. Put a lamp over the table, and check that the lens is uncovered.",
    Finding.MIRRORED: "The picture is mirrored. Turn mirroring off in the camera, or mark the layout as mirrored.",
    Finding.LOW_RESOLUTION: "The picture has few pixels. Set the camera to 1920 × 1080.",
    Finding.SMALL: "The pieces look too small. Lower the camera until the table just fills the picture.",
    Finding.BLURRED: "The picture is blurred. Wipe the lens, focus on the table, and turn autofocus off if it hunts.",
    Finding.GLARE: "Glare washes out some pieces. Move the lamp to one side, or lower the camera's exposure.",
    Finding.UNEVEN: "Some pieces lie in deep shadow. Light the whole table evenly.",
    Finding.NO_PIECES: "No face-up piece is in view. Lay a few face up at the seats, so that they can be checked.",
    Finding.UNSURE: "Many pieces cannot be read reliably. Point the camera straight down, or teach this set.",
}


def check_image_quality(frame: Array, recognizer: Recognizer) -> list[Finding]:
    """Return the defects of `frame`, which should show a few face-up pieces."""
    flipped = cv2.flip(frame, 1)
    is_mirrored = _is_mirrored(frame, flipped, recognizer)
    frame = flipped if is_mirrored else frame
    faces = _recognize_faces(frame, recognizer)
    crops = [_crop_box(frame, face.box) for face in faces]
    sizes = [max(crop.shape[:2]) for crop in crops]
    face_brightnesses = [measure_face_brightness(frame, face.box) for face in faces] or [
        float(np.percentile(frame[::4, ::4], 99.9))
    ]
    # 白 has no print on which to measure blur or glare.
    printed_crops = [crop for crop, face in zip(crops, faces, strict=True) if face.face != "5z"]
    is_small = bool(sizes) and np.median(sizes) < MIN_PIECE_SIZE_PX[recognizer.piece_type]
    is_low_resolution = max(frame.shape[:2]) < _MIN_WIDTH_PX and (is_small or not faces)
    is_dark = np.median(face_brightnesses) < MIN_FACE_BRIGHTNESS
    scale_factor = min(_TYPICAL_PIECE_SIZE_PX[recognizer.piece_type] / np.median(sizes), 1) if sizes else 1
    checks = {
        Finding.DARK: is_dark,
        Finding.MIRRORED: is_mirrored,
        Finding.LOW_RESOLUTION: is_low_resolution,
        Finding.SMALL: is_small and not is_low_resolution,
        Finding.BLURRED: not is_dark and _is_blurred(printed_crops or [frame], scale_factor),
        Finding.GLARE: sum(np.percentile(crop.min(axis=2), 4) > 150 for crop in printed_crops)
        > 0.15 * len(printed_crops),
        Finding.UNEVEN: not is_dark
        and np.percentile(face_brightnesses, 10) < 0.4 * np.percentile(face_brightnesses, 90),
        Finding.NO_PIECES: not faces,
    }
    findings = [finding for finding, is_present in checks.items() if is_present]
    is_uncertain = sum(not face.is_confident for face in faces) > max(0.35 * len(faces), 1)
    return findings or [Finding.UNSURE] * is_uncertain


def _recognize_faces(frame: Array, recognizer: Recognizer) -> list[Classification]:
    return [result for result in classify_image(recognizer, frame) if result.face != BACK]


def _is_mirrored(frame: Array, flipped: Array, recognizer: Recognizer) -> bool:
    """Use the markers if any are visible. Otherwise, test whether pieces classify significantly better in `flipped`."""
    markers, is_mirrored = find_markers(frame)
    if markers:
        return is_mirrored

    def compute_logit(image: Array, box: Box) -> float:
        results = recognizer.classify(
            image, [Detection(box, DetectionKind.from_piece_type(recognizer.piece_type, False), 1)]
        )
        return float(np.log(results[0].confidence / (1.0001 - results[0].confidence))) if results else -1

    width, gains = frame.shape[1], []
    for face in _recognize_faces(flipped, recognizer)[:_MAX_MIRROR_SAMPLE_COUNT]:
        x1, y1, x2, y2 = face.box
        gains.append(compute_logit(flipped, face.box) - compute_logit(frame, (width - x2, y1, width - x1, y2)))
    return bool(sum(gains) > 2 * np.sqrt(np.square(gains).sum() + 1) and np.mean(gains) > 0.8)


def _crop_box(frame: Array, box: Box) -> Array:
    x1, y1, x2, y2 = np.clip(np.round(box), 0, np.array(frame.shape[1::-1] * 2) - 1).astype(int).tolist()
    return frame[y1 : y2 + 1, x1 : x2 + 1]


def measure_face_brightness(frame: Array, box: Box) -> float:
    return float(np.percentile(_crop_box(frame, box).max(axis=2), 85))


def _is_blurred(images: list[Array], scale_factor: float) -> bool:
    measurements = (measure_sharpness(scale_image(image.min(axis=2), scale_factor)) for image in images)
    ratios = [ratio for ratio in measurements if ratio is not None]
    return bool(ratios) and bool(np.median(ratios) < MIN_SHARPNESS)
