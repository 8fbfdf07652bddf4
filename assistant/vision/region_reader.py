"""Recognition of the pieces in parts of a frame, each at the scale and stretch that the table's plane predicts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle

import cv2
import numpy as np

from assistant.vision.calibration.table_plane import PlaneSample, TablePlane
from assistant.vision.config import SearchConfig
from assistant.vision.recognition import BACK, Box, Classification, Detection, Recognizer
from assistant.vision.recognition.detector import suppress_duplicates
from assistant.vision.recognition.rectification import RectifiedView
from assistant.vision.recognition.types import Array
from assistant.vision.tracking.appearance import Appearance, OutlineEstimator, compute_length

SURVEY_SIZES_PX = (128, 320, 640, 1280)  # of the frame's longer side, while the size of a piece is unknown
MAX_SCALE = 1.5
SCALE_FACTORS = (1.0, 1.12, 0.92)  # by frame, so that a second search does not repeat the errors of the first
MARGINS = {"cards": 0.3, "tiles": 0.9}  # in piece lengths: room for a piece that has only partly changed
MAX_STRETCH_RATIO = 1.35  # within one region; a taller one is split
# An unconfident read is worth a question if it is probably some piece, or if the detector insists.
MIN_UNCONFIDENT_SCORE, MAX_NONE_PROBABILITY, INSISTENT_SCORE = 0.4, 0.25, 0.6
MIN_BACK_CONFIDENCE, MIN_BACK_SCORE = 0.8, 0.15
MAX_UNCONFIDENT_PROBABILITY = 0.8
MIN_ALTERNATIVE_PROBABILITY, MAX_ALTERNATIVE_COUNT = 0.002, 5


class RegionReader:
    def __init__(self, recognizer: Recognizer, frame_shape: tuple[int, ...], config: SearchConfig) -> None:
        self._recognizer, self._config = recognizer, config
        self._height, self._width = frame_shape[:2]
        self.plane = TablePlane(self._width, self._height)
        self._outlines = OutlineEstimator(recognizer.piece_type)
        self._survey_stretches = cycle((1.0, 1.0, 2.0))

    def read_regions(
        self,
        frame: Array,
        time: float,
        search_mask: Array,
        is_readable: Callable[[Detection], bool],
        context: Sequence[Classification],
        hints: Sequence[Detection] = (),
        *,
        is_survey: bool = False,
    ) -> list[Appearance]:
        """Search where the downscaled `search_mask` is set, and classify the detections that are readable.

        `hints` may be tiles that the detector misses. A survey searches the whole frame at every scale.
        """
        factor, long_side_px, appearances = (
            SCALE_FACTORS[round(10 * time) % len(SCALE_FACTORS)],
            max(self._width, self._height),
            [],
        )
        is_cards = self._recognizer.piece_type == "cards"
        mark_px = factor * (self._config.index_height if is_cards else self._config.tile_height)
        for region, owned_rows in self._select_regions(search_mask, is_survey=is_survey):
            x, y = (region[0] + region[2]) / 2, (region[1] + region[3]) / 2
            length_px = min(self.plane.get_length_px(x, row) for row in (y, (region[1] + y) / 2))
            scales = {mark_px / (length_px * self._outlines.mark_ratio)}
            stretch = self.plane.get_stretch(x, y)
            if is_survey:
                scales = {size / long_side_px for size in SURVEY_SIZES_PX}
            elif not self.plane.is_known:
                scales = {size / long_side_px for size in (480 * factor, 1100 * factor)}
            if not self.plane.is_known:
                stretch = next(self._survey_stretches)
            view = RectifiedView(frame, region, max(1, stretch))
            limits = SURVEY_SIZES_PX[0] / long_side_px, MAX_SCALE
            scales = {float(np.clip(scale, *limits)) for scale in scales} if self._recognizer.needs_scale else {1}
            detections = [
                d for scale in scales for d in self._recognizer.detect(view.image, scale, self._config.min_score)
            ]
            detections += [replace(hint, box=view.convert_box_to_view(hint.box)) for hint in hints]
            detections = [
                detection
                for detection in suppress_duplicates(detections, self._recognizer.piece_type)
                if not _is_cut_off(detection, view.image)
                and is_readable(Detection(view.convert_box_to_frame(detection.box), detection.kind, detection.score))
            ]
            view_context = view.convert_context(context) if detections and not is_cards else ()
            pieces = self._recognizer.read_pieces(view.image, detections, view_context)
            for piece in map(self._outlines.add_outline, filter(_is_worth_tracking, pieces)):
                assert piece.outline is not None
                length_px, piece = compute_length(piece.outline), view.convert_to_frame(piece)
                appearance = self._create_appearance(piece)
                if owned_rows[0] <= appearance.center[1] < owned_rows[1]:
                    appearances.append(appearance)
                    appearance.sample = PlaneSample(*appearance.center, length_px, _get_pose(piece))
        return appearances

    def _select_regions(self, search_mask: Array, *, is_survey: bool) -> list[tuple[Box, tuple[float, float]]]:
        """Return boxes around the set pixels, each with the rows in which it is responsible for the pieces."""
        scale, all_rows = search_mask.shape[1] / self._width, (-np.inf, np.inf)
        length_px = self.plane.get_length_px(self._width / 2, self._height / 2)
        margin = round(MARGINS[self._recognizer.piece_type] * length_px * scale) if self.plane.is_known else 24
        grown = cv2.dilate(search_mask, cv2.getStructuringElement(cv2.MORPH_RECT, (2 * margin + 1,) * 2))
        rectangles = [
            cv2.boundingRect(c) for c in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        ]
        boxes = _merge_boxes([(x / scale, y / scale, (x + w) / scale, (y + h) / scale) for x, y, w, h in rectangles])
        if is_survey or not self._recognizer.needs_scale:
            return [((0, 0, self._width, self._height), all_rows)]
        regions: list[tuple[Box, tuple[float, float]]] = []
        for x1, y1, x2, y2 in boxes:
            x, y = (x1 + x2) / 2, (y1 + y2) / 2
            overlap = self.plane.get_length_px(x, y)
            if y2 - y1 > 4 * overlap and self.plane.get_length_px(x, y2) > MAX_STRETCH_RATIO * self.plane.get_length_px(
                x, y1
            ):
                regions += [((x1, y1, x2, y + overlap), (-np.inf, y)), ((x1, y - overlap, x2, y2), (y, np.inf))]
            else:
                regions.append(((x1, y1, x2, y2), all_rows))
        return regions

    def _create_appearance(self, piece: Classification) -> Appearance:
        assert piece.outline is not None
        weight = 1 if piece.is_confident else min(1, MAX_UNCONFIDENT_PROBABILITY / piece.confidence)
        probabilities = {
            self._recognizer.faces[index]: weight * float(piece.probabilities[index])
            for index in np.argsort(-piece.probabilities[:-1])[:MAX_ALTERNATIVE_COUNT].tolist()
            if piece.probabilities[index] >= MIN_ALTERNATIVE_PROBABILITY
        }
        part_boxes = np.array([part.box for part in piece.parts or (piece,)])
        is_whole_card = any(part.outline is not None and part.box == piece.box for part in piece.parts)
        anchor_box = _shrink_box(piece.box, 0.6) if piece.face == BACK or is_whole_card else piece.box
        return Appearance(piece.outline.astype(float), anchor_box, part_boxes, replace(piece, parts=()), probabilities)


def _is_worth_tracking(piece: Classification) -> bool:
    is_some_piece = piece.probabilities[-1] < MAX_NONE_PROBABILITY
    if piece.face == BACK and piece.confidence >= MIN_BACK_CONFIDENCE and piece.score >= MIN_BACK_SCORE:
        return True
    return piece.is_confident or piece.score >= (MIN_UNCONFIDENT_SCORE if is_some_piece else INSISTENT_SCORE)


def _is_cut_off(detection: Detection, image: Array) -> bool:
    """A part of an index or a tile can be misread."""
    x1, y1, x2, y2 = detection.box
    margin = min(x1, y1, image.shape[1] - x2, image.shape[0] - y2)
    return margin <= (-0.2 * (x2 - x1) if detection.is_back else 1)


def _get_pose(piece: Classification) -> Array:
    """Return the reliable values of a pose. A card's outline is more precise than a crop of its index."""
    outlined = (part.pose for part in piece.parts if part.outline is not None and part.visible_fraction > 0.9)
    # The orientation network sees no diagonal slant, and a foreshortened blank looks like one that is turned.
    return next(outlined, piece.pose * (np.nan if piece.face in (BACK, "5z") else 1, np.nan, 1, 1))


def _shrink_box(box: Box, fraction: float) -> Box:
    x1, y1, x2, y2 = box
    dx, dy = (x2 - x1) * (1 - fraction) / 2, (y2 - y1) * (1 - fraction) / 2
    return x1 + dx, y1 + dy, x2 - dx, y2 - dy


def _merge_boxes(boxes: list[Box]) -> list[Box]:
    """Replace boxes that overlap by their union, so that no piece is read twice."""
    merged: list[Box] = []
    while boxes:
        a = boxes.pop()
        if b := next((b for b in merged if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]), None):
            merged.remove(b)
            boxes.append((min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])))
        else:
            merged.append(a)
    return merged
