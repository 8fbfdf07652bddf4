"""Turns what was read in a frame into updates of the tracks: table coordinates, stillness and arrival times."""

import copy
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from assistant.vision.calibration.table_plane import TablePlane
from assistant.vision.config import VisionConfig
from assistant.vision.motion.change_detection import ChangeDetector
from assistant.vision.motion.preprocessing import KERNEL_3, get_roi
from assistant.vision.motion.stillness import Patch
from assistant.vision.observation import BACK, UNREAD
from assistant.vision.recognition.crops import get_box_center
from assistant.vision.recognition.detector import compute_ious
from assistant.vision.recognition.types import Array, PieceType
from assistant.vision.tracking.appearance import Appearance, FrameContext, PieceTrack, crop_piece, draw_outline
from assistant.vision.tracking.tracker import PieceRead, Tracker

CERTAIN_PROBABILITY = 0.99  # another read of the same pixels would add nothing
SAME_CARD_IOU = 0.7
COVER_MARGIN_PX = 8
BACK_COLOR_LEVELS, MIN_STRIP_FRACTION = (20, 11, 13), 0.035
CERTAIN_TILT = 1.6
BACK_MEMORY_SECONDS = 15
# In piece lengths.
# These widen the gate for the same face. A card's center may be extrapolated from one index.
SAME_FACE_DISTANCES = {"cards": 0.4, "tiles": 0.25}
CARD_OVERLAP_DISTANCE, TILE_OVERLAP_DISTANCE = 0.3, 0.55
STANDING_DISTANCE = 4  # from where a hidden tile lay to where it may be stood up


class TrackUpdater:
    """`face_colors` holds the features of the blank parts of recent faces."""

    def __init__(
        self,
        tracker: Tracker[Appearance],
        piece_type: PieceType,
        plane: TablePlane,
        detector: ChangeDetector,
        config: VisionConfig,
    ) -> None:
        self._tracker, self._piece_type, self._plane, self._detector = tracker, piece_type, plane, detector
        self._max_still_shift_px = config.search.max_still_shift
        self._coordinate_plane: TablePlane | None = None
        self._to_reference: Array = np.eye(3)  # to the frame in which the table coordinates were defined
        self._backs: set[PieceTrack] = set()  # including those that were removed recently
        self.face_colors: deque[Array] = deque(maxlen=9)

    def follow_camera(self, movement: Array) -> None:
        self._to_reference = self._to_reference @ np.linalg.inv(movement)
        self._plane.follow_camera(movement)
        for track in self._tracker.tracks:
            track.appearance.follow_camera(movement)

    def update_coordinates(self, *, is_idle: bool) -> None:
        """Refit the plane. Positions must stay comparable during a hand, so they adopt it only while `is_idle`."""
        plane, previous = self._plane, self._coordinate_plane
        plane.refit(is_idle=is_idle)
        if plane.is_known and (not previous or (is_idle and previous.revision != plane.revision)):
            self._coordinate_plane, self._to_reference = copy.copy(plane), np.eye(3)
            for track in self._tracker.tracks:
                track.position = self.convert_to_table(track.appearance)

    def convert_to_table(self, appearance: Appearance) -> complex:
        x, y, weight = self._to_reference @ (*appearance.center, 1)
        return (self._coordinate_plane or self._plane).convert_to_table(x / weight, y / weight)

    def confirm_if_certain(self, track: PieceTrack, frame: FrameContext) -> None:
        """Repeat the last read of a tentative `track`, if it was certain and the piece has not moved since."""
        appearance = track.appearance
        is_certain = appearance.probabilities.get(track.face, 0) >= CERTAIN_PROBABILITY
        if is_certain and not track.has_changed and frame.jitter_px is not None and self._is_still(track, frame):
            self._tracker.add_read(track, PieceRead(track.position, appearance.probabilities, appearance), frame.time)
            self._remember_back(track, frame.time)
            if track.is_confirmed:
                self._add_sample(appearance, frame)

    def add_reads(self, appearances: Sequence[Appearance], frame: FrameContext) -> list[PieceTrack]:
        """Return the tracks that `appearances` belong to."""
        if not self._coordinate_plane:
            for appearance in appearances:
                self._add_sample(appearance, frame)
            self.update_coordinates(is_idle=False)
        reads = [self._create_read(appearance, frame.time) for appearance in appearances]
        reads = [read for read in reads if not self._is_part_of_known_card(read)]
        matches = self._tracker.match_reads(reads, self._tracker.tracks)
        return [
            self._add_read(None if match and self._is_adjacent_card(match, read) else match, read, frame)
            for read, match in zip(reads, matches, strict=True)
        ]

    def date_arrival(self, track: PieceTrack, frame: FrameContext) -> None:
        history, is_tile = self._detector.history, self._piece_type == "tiles"
        appearance = track.appearance
        # An arm may have covered one corner of a card for longer than another.
        boxes = [appearance.box] if is_tile else appearance.index_boxes or [appearance.anchor_box]
        arrivals = [history.find_arrival(get_roi(box, frame.scale, 1.1)) for box in boxes]
        track.last_absent_time = max(absent for absent, _ in arrivals)
        track.first_present_time = min(present for _, present in arrivals if present > track.last_absent_time)
        if not is_tile and track.face != BACK:
            center, surroundings = (get_roi(appearance.box, frame.scale, fraction) for fraction in (0.7, 1.3))
            track.first_present_time = history.find_first_sighting(
                center, surroundings, track.last_absent_time, track.first_present_time
            )
        # Tiles cannot overlap, so a tile came after the back that lay in its position.
        for back in self._tracker.tracks if is_tile and track.face != BACK else ():
            is_under = back.face == BACK and abs(back.position - track.position) < TILE_OVERLAP_DISTANCE
            if is_under and back.is_confident and back.last_seen_time < track.first_present_time:
                center, surroundings = (get_roi(back.appearance.box, frame.scale, fraction) for fraction in (0.8, 2.4))
                back.last_seen_time = history.find_last_glimpse(
                    center, surroundings, back.last_seen_time, track.first_present_time
                )
                track.last_absent_time = max(track.last_absent_time, back.last_seen_time)

    def is_under_other_card(self, card: PieceTrack, time: float) -> bool:
        """Return True if a card that is in view at `time` was laid over the index that identifies `card`."""
        if self._piece_type != "cards" or card.face == BACK or not card.is_confident:
            return False
        others = [track for track in self._tracker.tracks if track is not card]
        anchor = get_box_center(card.appearance.anchor_box).tolist()
        return all(other.face != card.face for other in others) and any(
            other.last_seen_time == time
            and other.first_present_time > card.first_present_time
            and abs(other.position - card.position) > CARD_OVERLAP_DISTANCE  # a closer one may have replaced it
            and cv2.pointPolygonTest(other.appearance.outline.astype(np.float32), anchor, True) > -COVER_MARGIN_PX
            for other in others
        )

    def is_back_showing(self, back: PieceTrack, scale: float) -> bool:
        """Return True if a card was laid over `back`, and a strip of its color still shows beside that card."""
        color, detector = back.appearance.back_color, self._detector
        others = [t for t in self._tracker.tracks if t is not back and abs(t.position - back.position) < 1]
        if color is None or not others or any(track.face == BACK for track in others):
            return False
        mask = draw_outline(np.zeros_like(detector.changed), back.appearance.outline, scale, 0.92, 255)
        area = cv2.countNonZero(mask)
        for track in others:
            draw_outline(mask, track.appearance.outline, scale, 1.06, 0)
        for image, is_expected in ((detector.current, True), (detector.empty_table, False)):
            is_colored = cv2.inRange(
                cv2.blur(image.features, (3, 3)), color - BACK_COLOR_LEVELS, color + BACK_COLOR_LEVELS
            )
            mask = (cv2.bitwise_and if is_expected else cv2.subtract)(mask, is_colored)
        return cv2.countNonZero(cv2.morphologyEx(mask, cv2.MORPH_OPEN, KERNEL_3)) > MIN_STRIP_FRACTION * area

    def _create_read(self, appearance: Appearance, time: float) -> PieceRead[Appearance]:
        """A tile on its edge shows its face to its owner only, so it is read as the back that it was."""
        piece, position = appearance.classification, self.convert_to_table(appearance)
        tilt = self._plane.measure_tilt(*appearance.center, piece.pose) if piece and piece.face != BACK else 0
        if tilt > 1:
            appearance.sample = None
            missing_backs = (back for back in self._backs if 0 < time - back.last_seen_time < BACK_MEMORY_SECONDS)
            if any(abs(back.position - position) < STANDING_DISTANCE for back in missing_backs):
                # A track that is not confident is read again, which corrects a pose that was blurred.
                appearance.probabilities = {BACK: 1 if tilt > CERTAIN_TILT else 0.8}
        is_card_back = self._piece_type == "cards" and appearance.probabilities.get(BACK, 0) >= 0.5
        return PieceRead(
            position, appearance.probabilities, appearance, SAME_FACE_DISTANCES[self._piece_type] * (not is_card_back)
        )

    def _add_read(self, match: PieceTrack | None, read: PieceRead[Appearance], frame: FrameContext) -> PieceTrack:
        appearance, was_confirmed = read.appearance, bool(match and match.is_confirmed)
        if match and match.appearance.classification is None:  # an unknown object has become readable
            match.reset_evidence()
            match.is_confirmed = False
        is_still = match is not None and (match.is_confirmed or self._is_still(match, frame))
        track = self._tracker.add_read(match, read, frame.time, is_still=is_still)
        if frame.jitter_px is None:
            track.position = read.position
        else:
            appearance.patch = Patch.from_frame(frame.image, appearance.anchor_box, frame.jitter_px)
        appearance.features = self._detector.current.features[get_roi(appearance.box, frame.scale, 0.7)].copy()
        if read.face == BACK and self._piece_type == "cards" and appearance.features.size:
            appearance.back_color = np.median(appearance.features.reshape(-1, 3), axis=0)
        if read.face != BACK and appearance.classification:
            appearance.crop = crop_piece(frame.image, appearance.classification.box)
        if not match:
            self.date_arrival(track, frame)
        if track.is_confirmed and not was_confirmed:  # a face that is only peeked at must influence nothing
            self._add_sample(appearance, frame)
        self._remember_back(track, frame.time)
        return track

    def _remember_back(self, track: PieceTrack, time: float) -> None:
        if track.face == BACK:
            self._backs = {back for back in self._backs if time - back.last_seen_time < BACK_MEMORY_SECONDS} | {track}

    def _is_still(self, track: PieceTrack, frame: FrameContext) -> bool:
        patch, jitter_px = track.appearance.patch, frame.jitter_px
        return jitter_px is None or bool(patch and patch.is_still(frame.image, jitter_px, self._max_still_shift_px))

    def _is_part_of_known_card(self, read: PieceRead[Appearance]) -> bool:
        """Without an index, what shows of a covered 6 can pass for a whole 3 of its suit."""
        if self._piece_type != "cards" or read.face in (BACK, UNREAD) or read.appearance.index_boxes:
            return False
        nearby = (
            t
            for t in self._tracker.tracks
            if t.is_confident and abs(t.position - read.position) < CARD_OVERLAP_DISTANCE
        )
        return any(track.face != read.face and track.face[-1] == read.face[-1] for track in nearby)

    def _is_adjacent_card(self, track: PieceTrack, read: PieceRead[Appearance]) -> bool:
        """Cards overlap, so another face at nearly the same position is a revision only if it is the same pixels."""
        if self._piece_type != "cards" or track.face == UNREAD or read.probabilities.get(track.face, 0) >= 0.05:
            return False
        ious = compute_ious(track.appearance.part_boxes, read.appearance.part_boxes)
        return bool(ious.max(initial=0) < SAME_CARD_IOU)

    def _add_sample(self, appearance: Appearance, frame: FrameContext) -> None:
        piece = appearance.classification
        if not (piece and appearance.sample and piece.confidence > 0.7 and piece.score > 0.4):
            return
        self._plane.add_sample(appearance.sample)
        mask = draw_outline(np.zeros_like(self._detector.changed), appearance.outline, frame.scale, 0.9, 255)
        self._detector.occlusion.learn_object_colors(self._detector.current.features, mask)
        pixels = self._detector.current.features[get_roi(appearance.box, frame.scale, 0.6)].reshape(-1, 3)
        if piece.is_confident and piece.face != BACK and len(pixels):
            self.face_colors.append(np.median(pixels[pixels[:, 0] >= np.percentile(pixels[:, 0], 70)], axis=0))
