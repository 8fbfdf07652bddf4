"""The live pipeline: frames in, observations of the table out."""

import logging
import math
from dataclasses import replace

import cv2
import numpy as np

from assistant.vision.calibration.layout import Layout
from assistant.vision.capture.sources import Frame
from assistant.vision.config import VisionConfig
from assistant.vision.detection_scheduler import DetectionScheduler
from assistant.vision.motion.change_detection import ChangeDetector
from assistant.vision.motion.idle_filter import IdleFilter
from assistant.vision.motion.preprocessing import compute_features, downscale_frame, is_dark
from assistant.vision.motion.registration import Registration, is_same_table
from assistant.vision.observation import BACK, Observation, Zone
from assistant.vision.recognition import Recognizer
from assistant.vision.recognition.types import Array
from assistant.vision.tracking.appearance import Appearance, FrameContext, PieceTrack
from assistant.vision.tracking.face_counter import FaceCounter
from assistant.vision.tracking.tracker import Tracker
from assistant.vision.zone_monitor import ZoneMonitor

logger = logging.getLogger(__name__)

DEFAULT_CONFIG = VisionConfig()
FRAME_INTERVAL_SECONDS = DEFAULT_CONFIG.frame_interval_seconds
MOVING_SEARCH_SECONDS = 0.15
UNKNOWN_SIZE_SURVEY_SECONDS = 0.4
NEW_SCENE_FRACTION = 0.001  # of the frame
FIRST_SURVEY_COUNT = 3  # a clip may open on pieces of any size and slant; one of these surveys assumes a low angle
ZONE_MARGIN_PX = 12


class Pipeline:
    """Without a layout, the whole frame is one zone, and the camera may be hand-held.

    `is_refereed`: only the zones in play are read. `empty_frame` shows the table at setup, without pieces.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        layout: Layout | None = None,
        *,
        is_refereed: bool = False,
        empty_frame: Array | None = None,
        config: VisionConfig = DEFAULT_CONFIG,
    ) -> None:
        self._recognizer, self._layout, self._is_refereed, self._config = recognizer, layout, is_refereed, config
        self._empty_frame = empty_frame
        self._tracker: Tracker[Appearance] = Tracker(config.tracking)
        self._counter = FaceCounter(recognizer.piece_type)
        self._frame_shape: tuple[int, ...] = ()
        self._registered_time = self._search_time = self._survey_time = -math.inf
        self._is_interrupted = self._was_moving = self._is_idle = False
        self._due_survey_count = 0
        self._idle_filter = IdleFilter()
        self._zones: dict[int, tuple[complex, tuple[Zone, ...]]] = {}  # by track id, with the position they are for
        self._observation = Observation(0)

    def reset_seen_faces(self) -> None:
        self._counter, self._is_idle = FaceCounter(self._recognizer.piece_type), False

    def mark_interrupted(self) -> None:
        """Frames were missed, so anything may have changed. Tracks are kept until they are found to be gone."""
        self._is_interrupted, self._is_idle = True, False

    def process_frame(self, frame: Frame) -> Observation:
        image, time = cv2.flip(frame.image, 1) if self._layout and self._layout.mirrored else frame.image, frame.time
        downscaled = downscale_frame(image)
        if is_dark(downscaled):
            return self._report_unavailable(Observation(time, seen=self._counter.seen, is_dark=True))
        if self._is_idle and image.shape == self._frame_shape and self._idle_filter.is_unchanged(downscaled, time):
            return self._repeat_observation(time)
        features = compute_features(downscaled)
        if image.shape != self._frame_shape:
            self._start_scene(image.shape, features, time)
        detector, luma = self._detector, cv2.extractChannel(features, 0)
        movement = self._registration.update(luma, detector.occlusion.mask, detector.object_mask, time)
        if self._registration.is_registered:
            self._registered_time = time
        elif not self._layout:
            self._start_scene(image.shape, features, time)
        elif time - self._registered_time > self._config.registration.lost_seconds:
            return self._report_unavailable(Observation(time, seen=self._counter.seen, is_lost=True))
        scale = downscaled.shape[1] / image.shape[1]
        if movement is not None:
            self._follow_camera(np.diag([1 / scale, 1 / scale, 1]) @ movement @ np.diag([scale, scale, 1]))
        self._detector.update(features, time, movement, is_handheld=not self._layout)
        if self._is_interrupted or self._detector.is_unrecognizable:
            self._recalibrate(time)
        is_moving = movement is not None and not self._layout
        self._search_frame(
            FrameContext(image, time, scale, None if is_moving else self._registration.jitter_px / scale)
        )
        self._is_idle = self._detector.is_idle and self._scheduler.is_idle and not (is_moving or self._due_survey_count)
        self._is_idle &= self._registration.is_registered
        if self._is_idle:
            self._idle_filter.set_reference(downscaled, time)
        self._observation = self._create_observation(image, time)
        return self._observation

    def _repeat_observation(self, time: float) -> Observation:
        previous, self._registered_time = self._observation, time
        for track in self._tracker.tracks:
            if track.last_seen_time == previous.time:
                self._tracker.mark_seen(track, time)
        self._detector.history.append(time, self._detector.current.features, self._detector.occlusion.mask)
        pieces = tuple(
            replace(p, last_seen_time=time) if p.last_seen_time == previous.time else p for p in previous.pieces
        )
        self._observation = replace(previous, time=time, pieces=pieces, seen=self._counter.seen)
        return self._observation

    def _start_scene(self, frame_shape: tuple[int, ...], features: Array, time: float) -> None:
        """Start from the empty table if this is the same table. The next frame is then registered to it."""
        config = self._config
        self._frame_shape, self._registered_time, self._survey_time = frame_shape, time, -math.inf
        self._tracker.tracks.clear()
        self._monitor = ZoneMonitor(self._layout, frame_shape, features.shape) if self._layout else None
        empty = None if self._empty_frame is None else compute_features(downscale_frame(self._empty_frame))
        if empty is not None and not is_same_table(empty[..., 0], features[..., 0], config.registration):
            logger.warning("the frame does not match the empty table of the setup")
            empty = None
        first = features if empty is None else empty
        self._registration = Registration(
            cv2.extractChannel(first, 0), time, config.registration, is_fixed=bool(self._layout)
        )
        self._detector = ChangeDetector(first, time, config.motion, is_empty=empty is not None)
        self._scheduler = DetectionScheduler(self._recognizer, self._tracker, self._detector, frame_shape, config)
        self._due_survey_count = 0 if self._layout and self._is_refereed else FIRST_SURVEY_COUNT
        self._follow_camera(np.eye(3))

    def _follow_camera(self, movement: Array) -> None:
        self._scheduler.follow_camera(movement)
        if self._monitor:
            logger.info("camera moved by %s px", np.round(movement[:2, 2], 1))
            self._monitor.follow_camera(movement)
            self._detector.occlusion.set_outside_mask(self._monitor.outside_mask)
            kernel = cv2.getStructuringElement(cv2.MORPH_RECT, (2 * ZONE_MARGIN_PX + 1,) * 2)
            self._scheduler.area_mask = (
                cv2.dilate(self._monitor.play_mask, kernel)
                if self._is_refereed
                else np.full_like(self._monitor.play_mask, 255)
            )

    def _recalibrate(self, time: float) -> None:
        logger.info("rebuilding the background at %.1f s", time)
        self._detector.reset_background(time)
        self._is_interrupted, self._due_survey_count = False, max(self._due_survey_count, not self._layout)
        for track in self._tracker.tracks:
            track.has_changed = True

    def _report_unavailable(self, observation: Observation) -> Observation:
        if self._observation.is_available:
            logger.warning("the table is %s at %.1f s", "dark" if observation.is_dark else "lost", observation.time)
        self.mark_interrupted()
        self._observation = observation
        return observation

    def _search_frame(self, frame: FrameContext) -> None:
        changed, is_moving = self._detector.changed, frame.jitter_px is None
        if self._monitor and self._recognizer.piece_type == "tiles":
            self._monitor.search_cleared_zones(self._detector)
        for track in self._tracker.tracks if self._was_moving and not is_moving else ():
            track.has_changed = True  # the movement may have hidden a small change
        self._was_moving = is_moving
        # Without a layout, whatever is shown next may be held at another distance.
        if not self._monitor and (is_moving or cv2.countNonZero(changed) > NEW_SCENE_FRACTION * changed.size):
            self._due_survey_count = max(1, self._due_survey_count)
        if is_moving and frame.time - self._search_time < MOVING_SEARCH_SECONDS:
            return
        interval = self._config.search.survey_seconds if self._tracker.tracks else UNKNOWN_SIZE_SURVEY_SECONDS
        is_survey = self._due_survey_count > 0 and frame.time - self._survey_time >= interval
        if is_survey:
            self._survey_time, self._due_survey_count = frame.time, self._due_survey_count - 1
        self._search_time = frame.time
        self._scheduler.process_frame(frame, is_survey=is_survey)

    def _create_observation(self, image: Array, time: float) -> Observation:
        tracks = self._tracker.tracks
        self._zones = {track.id: self._locate_track(track) for track in tracks}
        zones = {track_id: track_zones for track_id, (_, track_zones) in self._zones.items()}
        is_idle = all(not track_zones or track_zones[0] in ("dora", "used") for track_zones in zones.values())
        self._scheduler.updater.update_coordinates(is_idle=is_idle)
        confirmed = [track for track in tracks if track.is_confirmed]
        height, width = image.shape[:2]
        self._counter.update(
            track.face
            for track in confirmed
            if track.is_confident and track.face != BACK
            # An occluded piece may have been moved. One that a moving camera has left behind is still there.
            if track.last_seen_time >= (time if self._monitor else self._search_time)
            or not (0 < track.appearance.center[0] < width and 0 < track.appearance.center[1] < height)
        )
        pieces = tuple(track.describe(zones[track.id], track.appearance.crop) for track in confirmed)
        if not self._monitor:
            return Observation(time, pieces, seen=self._counter.seen)
        occluded_zones = self._monitor.find_occluded_zones(self._detector.occlusion)
        occluded_zones.update(*(zones[track.id] for track in tracks if not track.is_confirmed))
        chips = self._monitor.update_chips(image, self._detector) if self._recognizer.piece_type == "cards" else {}
        return Observation(time, pieces, frozenset(occluded_zones), chips, self._counter.seen)

    def _locate_track(self, track: PieceTrack) -> tuple[complex, tuple[Zone, ...]]:
        known = self._zones.get(track.id)
        if (known and known[0] == track.position) or not self._monitor:
            return known or (track.position, ())
        center, zones = track.appearance.center, self._monitor.zones
        return track.position, zones.find_zones(
            zones.convert_to_layout(complex(*center)), self._scheduler.plane.get_length_px(*center)
        )
