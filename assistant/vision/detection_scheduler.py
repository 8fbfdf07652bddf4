"""Decides where the networks run in each frame: only where something has changed, and no arm is."""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from assistant.vision.config import VisionConfig
from assistant.vision.motion.change_detection import ChangeDetector
from assistant.vision.motion.frame_history import compute_similarity
from assistant.vision.motion.preprocessing import KERNEL_3, Roi, get_roi
from assistant.vision.observation import BACK
from assistant.vision.recognition import Box, Detection, Recognizer
from assistant.vision.recognition.detector import compute_ious
from assistant.vision.recognition.types import Array, DetectionKind
from assistant.vision.region_reader import RegionReader
from assistant.vision.tracking.appearance import (
    Appearance,
    FrameContext,
    PieceTrack,
    crop_piece,
    draw_outline,
    get_bounding_box,
)
from assistant.vision.tracking.track_updater import TrackUpdater
from assistant.vision.tracking.tracker import PieceRead, Tracker
from assistant.vision.tracking.unknown_objects import find_unknown_outlines

MIN_CHANGED_FRACTION, MIN_SIMILARITY = 0.03, 0.55
SAME_PART_IOU = 0.5
MIN_EDGE_LEVELS = 14
HINT_SCORE, MAX_HINT_SIDE = 0.6, 1.35
OUTLINE_GROWTH = {"cards": 1.19, "tiles": 1.53}  # for a piece's shadow, and the sides of a tile


class DetectionScheduler:
    """`area_mask` limits the searches. Unknown objects are reported only if it is set."""

    def __init__(
        self,
        recognizer: Recognizer,
        tracker: Tracker[Appearance],
        detector: ChangeDetector,
        frame_shape: tuple[int, ...],
        config: VisionConfig,
    ) -> None:
        self._piece_type, self._tracker, self._detector, self._config = (
            recognizer.piece_type,
            tracker,
            detector,
            config.search,
        )
        self._reader = RegionReader(recognizer, frame_shape, config.search)
        self.plane = self._reader.plane
        self.updater = TrackUpdater(tracker, recognizer.piece_type, self.plane, detector, config)
        self.area_mask: Array | None = None
        self._recent_changes: Array = np.zeros_like(detector.changed)
        self._recheck_time = self._read_time = -math.inf
        self._hints: list[Detection] = []
        self._frame_count, self._is_mask_stale = 0, False

    @property
    def is_idle(self) -> bool:
        """True if a frame like the last one would need no work."""
        tracker = self._tracker
        has_work = any(tracker.needs_read(track) or not track.appearance.classification for track in tracker.tracks)
        return not (
            has_work
            or self._recheck_time - self._read_time < self._config.recheck_seconds
            or self._recent_changes.any()
        )

    def follow_camera(self, movement: Array) -> None:
        self.updater.follow_camera(movement)
        self._hints, self._is_mask_stale = [], True

    def process_frame(self, frame: FrameContext, *, is_survey: bool = False) -> None:
        tracks, detector = self._tracker.tracks, self._detector
        track_count = len(tracks)
        if frame.time - self._recheck_time >= self._config.recheck_seconds:
            self._recheck_changes(frame)
        self._recent_changes |= detector.changed
        search_mask = detector.take_search_mask()
        if self.area_mask is not None:
            search_mask &= self.area_mask
        if frame.jitter_px is None:  # most of what comes into view is bare cloth
            search_mask &= cv2.inRange(detector.current.contrast, np.array([MIN_EDGE_LEVELS, 0, 0]), np.full(3, 255))
        due_tracks, settled_tracks = self._sort_tracks(frame)
        for track in due_tracks:
            search_mask[get_roi(track.appearance.box, frame.scale)] = 255
        if is_survey:
            search_mask[:] = 255
        if cv2.countNonZero(search_mask):
            self._search_frame(frame, search_mask, due_tracks, settled_tracks, is_survey=is_survey)
        if self._is_mask_stale or len(tracks) != track_count:
            self._draw_object_mask(frame.scale)

    def _sort_tracks(self, frame: FrameContext) -> tuple[list[PieceTrack], list[PieceTrack]]:
        """Return the visible tracks that must be read, and those that need not be. The latter are marked as seen."""
        tracker, detector, occlusion = self._tracker, self._detector, self._detector.occlusion
        if tracker.tracks and frame.jitter_px is not None:
            self._frame_count += 1
            self._compare_with_last_read(tracker.tracks[self._frame_count % len(tracker.tracks)], frame.scale)
        due_tracks, settled_tracks, has_changes = [], [], cv2.countNonZero(detector.changed)
        for track in tracker.tracks:
            appearance, anchor = track.appearance, get_roi(track.appearance.anchor_box, frame.scale)
            if not appearance.classification:
                continue
            if has_changes and not track.has_changed:
                rois = anchor, get_roi(appearance.box, frame.scale, 0.6)
                track.has_changed = any(_measure_coverage(detector.changed, roi) > MIN_CHANGED_FRACTION for roi in rois)
            if not _is_in_frame(appearance.anchor_box, frame.image) or _is_touched(occlusion.active_mask, anchor):
                continue
            if not track.is_confirmed:
                self.updater.confirm_if_certain(track, frame)
            if self._is_due(track, frame):
                due_tracks.append(track)
            else:
                settled_tracks.append(track)
                if not (track.has_changed or _is_touched(occlusion.mask, anchor)):
                    tracker.mark_seen(track, frame.time)
        return due_tracks, settled_tracks

    def _is_due(self, track: PieceTrack, frame: FrameContext) -> bool:
        elapsed_intervals = (frame.time - track.last_read_time) / self._config.reread_seconds
        if frame.jitter_px is None and track.is_confident:  # registration errors look like changes
            return track.has_changed and elapsed_intervals >= (0.2 if track.face == BACK else 0.5)
        return self._tracker.needs_read(track) or (
            not track.is_confident and elapsed_intervals >= 1 + track.read_count / 4
        )

    def _compare_with_last_read(self, track: PieceTrack, scale: float) -> None:
        """Notice a change that was too gradual or too faint for the comparison of consecutive frames."""
        appearance, roi = track.appearance, get_roi(track.appearance.box, scale, 0.7)
        if appearance.classification and not _is_touched(self._detector.occlusion.mask, roi):
            features = self._detector.current.features[roi]
            if appearance.features is None:
                appearance.features = features.copy()
            track.has_changed |= compute_similarity(appearance.features, features) < MIN_SIMILARITY

    def _search_frame(
        self,
        frame: FrameContext,
        search_mask: Array,
        due_tracks: Sequence[PieceTrack],
        settled_tracks: Sequence[PieceTrack],
        *,
        is_survey: bool,
    ) -> None:
        known_boxes = np.vstack([np.zeros((0, 4)), *(track.appearance.part_boxes for track in settled_tracks)])
        context = [
            piece for track in settled_tracks if track.is_confident and (piece := track.appearance.classification)
        ]
        hints, self._hints = self._hints, []
        hints += [  # the classifier decides whether a tile that the detector found once is still there
            Detection(piece.box, DetectionKind.from_piece_type("tiles", piece.face == BACK), 0.9 * piece.score)
            for track in due_tracks
            if self._piece_type == "tiles" and not track.has_changed and (piece := track.appearance.classification)
        ]
        is_readable = partial(self._is_readable, search_mask, known_boxes, frame.scale)
        appearances = self._reader.read_regions(
            frame.image, frame.time, search_mask, is_readable, context, hints, is_survey=is_survey
        )
        read_tracks = self.updater.add_reads(appearances, frame)
        if read_tracks:
            self._read_time, self._is_mask_stale = frame.time, True
        for track in due_tracks:
            if track not in read_tracks:
                track.last_read_time, track.read_count = frame.time, track.read_count + 1
                if track.is_confirmed and self.updater.is_back_showing(track, frame.scale):
                    track.has_changed, track.appearance.features = False, None
                    track.appearance.anchor_box = track.appearance.box  # any change of the strip matters now
                    self._tracker.mark_seen(track, frame.time)
                elif self.updater.is_under_other_card(track, frame.time):
                    track.has_changed, track.appearance.features = False, None
                    self._tracker.mark_seen(track, frame.time)
                elif (track.has_changed or not track.is_confirmed) and self._is_visible(track, frame.scale):
                    self._tracker.mark_missed([track], frame.time)

    def _is_readable(self, search_mask: Array, known_boxes: Array, scale: float, detection: Detection) -> bool:
        detector, is_index = self._detector, detection.kind is DetectionKind.CARD_INDEX
        roi = get_roi(detection.box, scale, 1 if is_index or detection.kind is DetectionKind.TILE_FACE else 0.6)
        if _is_touched(detector.occlusion.active_mask, roi):  # what a hand touches is never read
            detector.request_search(roi)
            return False
        return (
            _is_touched(search_mask, get_roi(detection.box, scale, 0.6))
            and compute_ious(np.array(detection.box), known_boxes).max(initial=0) <= SAME_PART_IOU
            and not detector.was_on_empty_table(get_roi(detection.box, scale, 3 if is_index else 1))
        )

    def _is_visible(self, track: PieceTrack, scale: float) -> bool:
        return not _is_touched(self._detector.occlusion.mask, get_roi(track.appearance.anchor_box, scale))

    def _recheck_changes(self, frame: FrameContext) -> None:
        """The detector can miss a piece, so what has changed is searched again. What stays unexplained is reported."""
        detector, changes = self._detector, self._recent_changes
        unknown_tracks = [track for track in self._tracker.tracks if not track.appearance.classification]
        has_work = unknown_tracks or self._read_time >= self._recheck_time or cv2.countNonZero(changes)
        self._recent_changes, self._recheck_time = np.zeros_like(changes), frame.time
        if not has_work:
            return
        unexplained = detector.find_unexplained()
        if self.area_mask is not None:
            unexplained &= self.area_mask
        detector.request_search(cv2.morphologyEx(unexplained, cv2.MORPH_OPEN, KERNEL_3) & changes)
        if self._piece_type == "cards" and frame.jitter_px is not None:  # one card can lie among the outlines of others
            detector.request_search(self._draw_outlines(frame.scale, 1, min_count=2) & changes)
        if self.area_mask is not None and self.updater.face_colors:
            self._track_unknown_objects(frame, unexplained, unknown_tracks)

    def _track_unknown_objects(self, frame: FrameContext, unexplained: Array, tracks: list[PieceTrack]) -> None:
        detector, scale, center = self._detector, frame.scale, np.divide(frame.image.shape[1::-1], 2)
        length_px = self.plane.get_length_px(*center) / math.sqrt(max(1, self.plane.get_stretch(*center)))
        face_color, reads = np.median(self.updater.face_colors, axis=0), []
        for outline in find_unknown_outlines(detector, unexplained, face_color, length_px * scale, self._piece_type):
            box = get_bounding_box(outline / scale)
            if not _is_touched(detector.occlusion.mask, get_roi(box, scale)):
                appearance = Appearance(
                    outline.astype(float) / scale, box, np.zeros((0, 4)), crop=crop_piece(frame.image, box)
                )
                reads.append(PieceRead(self.updater.convert_to_table(appearance), {}, appearance, 0.1))
        matches = self._tracker.match_reads(reads, tracks)
        for read, match in zip(reads, matches, strict=True):
            track, box = self._tracker.add_read(match, read, frame.time), read.appearance.anchor_box
            if not match:
                self.updater.date_arrival(track, frame)
            if not track.is_confirmed:
                detector.request_search(get_roi(box, scale))
                if self._piece_type == "tiles" and max(box[2] - box[0], box[3] - box[1]) < MAX_HINT_SIDE * length_px:
                    self._hints.append(Detection(box, DetectionKind.TILE_FACE, HINT_SCORE))  # such as a blank tile
        self._tracker.mark_missed((t for t in tracks if t not in matches and self._is_visible(t, scale)), frame.time)

    def _draw_object_mask(self, scale: float) -> None:
        self._detector.object_mask = self._draw_outlines(scale, OUTLINE_GROWTH[self._piece_type])
        self._is_mask_stale = False

    def _draw_outlines(self, scale: float, growth: float, min_count: int = 1) -> Array:
        """Draw each piece that has at least `min_count` pieces, itself included, within 1.2 lengths."""
        mask, tracks = np.zeros_like(self._detector.changed), self._tracker.tracks
        for track in (track for track in tracks if track.appearance.classification):
            if min_count == 1 or sum(abs(other.position - track.position) < 1.2 for other in tracks) >= min_count:
                draw_outline(mask, track.appearance.outline, scale, growth, 255)
        return mask


def _is_touched(mask: Array, roi: Roi) -> bool:
    pixels = mask[roi]
    return bool(pixels.size) and cv2.countNonZero(pixels) > 0


def _measure_coverage(mask: Array, roi: Roi) -> float:
    pixels = mask[roi]
    return max(0, cv2.countNonZero(pixels) - 2) / pixels.size if pixels.size else 0


def _is_in_frame(box: Box, frame: Array) -> bool:
    return min(box[0], box[1], frame.shape[1] - box[2], frame.shape[0] - box[3]) >= 1
