"""Camera movement, from features that are tracked against a keyframe. It serves fixed and hand-held cameras alike."""

import logging

import cv2
import numpy as np

from assistant.vision.config import RegistrationConfig
from assistant.vision.motion.preprocessing import warp_image
from assistant.vision.recognition.types import Array

logger = logging.getLogger(__name__)

WINDOW_SIZE_PX = (13, 13)
QUICK_POINT_COUNT = 30
MIN_STILL_COUNT = 3
STRONG_EDGE_LEVELS = 28
MAX_INLIER_ERROR_PX, MAX_ROTATION_SINE = 1.0, 0.35
MIN_SPREAD = 0.35  # of the frame, for the features that show a fixed camera to have moved
MAX_ERROR_RATIO = 0.55  # of a match's residual to its patch's contrast; noise alone gives about 1.4
KEYFRAME_SECONDS = 2.0
BLUR_SECONDS = 0.5  # how long a bump may blur the frames, while the keyframe must be kept
_CLUSTER_SIZE_PX = 45
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.01)


class Registration:
    """`jitter_px` is the displacement that remains after the movements that `update` has returned.

    `is_fixed`: the camera is on a mount, so a movement needs the support of features all over the frame.
    """

    def __init__(self, luma: Array, time: float, config: RegistrationConfig, *, is_fixed: bool) -> None:
        self._config, self._is_fixed = config, is_fixed
        self.jitter_px: Array = np.zeros(2)
        self.is_registered = True
        self._is_table_textured, self._matched_time, self._expected_still_count = False, time, 0
        self._contrasts: Array
        self._set_keyframe(_extract_detail(luma), None, time)

    def update(self, luma: Array, occlusion_mask: Array, object_mask: Array, time: float) -> Array | None:
        """Return the homography by which the camera has moved since the last one that was returned, if it has."""
        config, detail = self._config, _extract_detail(luma)
        # Features are in descending order of strength. The strongest are on pieces, and the weakest may be noise.
        quick = np.s_[: 2 * QUICK_POINT_COUNT : 1 + (len(self._points) > QUICK_POINT_COUNT)]
        points, contrasts = self._points[quick].copy(), self._contrasts[quick]
        ends, is_found = self._track_points(detail, points, contrasts, 0)
        shifts = ends - points + self._key_jitter_px
        is_still = is_found & (np.hypot(*shifts.T) < config.max_jitter_px)
        still_count = int(is_still.sum())
        moved_count = int(is_found.sum()) - still_count
        if still_count < max(MIN_STILL_COUNT, 0.5 * self._expected_still_count, 2 * moved_count - 2):
            if (movement := self._estimate_movement(detail)) is not None:
                self.jitter_px, self.is_registered = np.zeros(2), True
                self._set_keyframe(detail, occlusion_mask, time)
                return movement
            self._expected_still_count = still_count  # the other features were noise, or are covered
        self._expected_still_count = max(self._expected_still_count, still_count)
        self.jitter_px = np.median(shifts[is_still], axis=0) if still_count >= MIN_STILL_COUNT else np.zeros(2)
        # On a blank cloth, every feature may belong to a piece that has been swept away.
        self._matched_time = time if still_count >= MIN_STILL_COUNT else self._matched_time
        is_blank = not self._is_table_textured and time - self._matched_time > BLUR_SECONDS
        self.is_registered = still_count >= MIN_STILL_COUNT or not self._is_table_textured
        if still_count >= MIN_STILL_COUNT or is_blank:
            x, y = points[is_still].astype(int).T
            self._is_table_textured = int((object_mask[y, x] == 0).sum()) >= config.min_inlier_count
            # Each keyframe adds a little drift, so one is kept for as long as most of its features match.
            if still_count <= 0.6 * len(points) and time - self._key_time > KEYFRAME_SECONDS:
                self._set_keyframe(detail, occlusion_mask, time)
        return None

    def _set_keyframe(self, detail: Array, occlusion_mask: Array | None, time: float) -> None:
        self._keyframe, self._key_time, self._key_jitter_px = detail, time, self.jitter_px
        mask = (
            None
            if occlusion_mask is None
            else cv2.bitwise_not(cv2.pyrDown(cv2.dilate(occlusion_mask, np.ones((13, 13), np.uint8))))
        )
        # A low quality level admits the cloth's grain, so that moving pieces cannot outvote the table.
        corners = cv2.goodFeaturesToTrack(cv2.pyrDown(detail), self._config.max_point_count, 0.0005, 10, mask=mask)
        self._points: Array = np.zeros((0, 2), np.float32) if corners is None else 2 * corners.reshape(-1, 2)
        self._expected_still_count = min(len(self._points), QUICK_POINT_COUNT)
        x, y = self._points.astype(int).T
        self._contrasts = cv2.blur(cv2.absdiff(detail, np.full_like(detail, 128)), WINDOW_SIZE_PX)[y, x]

    def _track_points(self, detail: Array, points: Array, contrasts: Array, level_count: int) -> tuple[Array, Array]:
        if not len(points):
            return points, np.zeros(0, bool)
        ends, status, errors = cv2.calcOpticalFlowPyrLK(
            self._keyframe,
            detail,
            points,
            points.copy(),
            winSize=WINDOW_SIZE_PX,
            maxLevel=level_count,
            criteria=_CRITERIA,
        )
        return ends, (status.ravel() > 0) & (np.nan_to_num(errors.ravel(), nan=np.inf) < MAX_ERROR_RATIO * contrasts)

    def _estimate_movement(self, detail: Array) -> Array | None:
        config, min_spread_px = self._config, MIN_SPREAD * self._is_fixed * detail.shape[1]
        ends, is_found = self._track_points(detail, self._points, self._contrasts, 4)
        starts, ends = self._points[is_found] - self._key_jitter_px.astype(np.float32), ends[is_found]
        movement = _fit_movement(starts, ends, config.min_inlier_count, min_spread_px)
        if movement is None and len(starts) < 0.25 * len(self._points):
            movement = _match_keypoints(self._keyframe, detail, 3 * config.min_inlier_count, min_spread_px)
        if movement is None:
            return None
        grid = np.mgrid[0.2:0.9:0.3, 0.2:0.9:0.3].reshape(2, -1).T * detail.shape[::-1]
        shifts = cv2.perspectiveTransform(grid[None], movement)[0] - grid
        if np.percentile(np.hypot(*shifts.T), 75) < config.max_jitter_px:
            return None
        if self._is_fixed and not _is_explained(self._keyframe, detail, movement):
            return None
        logger.debug("camera moved by %s px; %d of %d features matched", shifts.mean(0), len(starts), len(self._points))
        return movement


def is_same_table(first_luma: Array, second_luma: Array, config: RegistrationConfig) -> bool:
    """Return True if two frames can be registered to each other."""
    if first_luma.shape != second_luma.shape:
        return False
    registration, mask = Registration(first_luma, 0, config, is_fixed=True), np.zeros_like(first_luma)
    return (
        registration.update(second_luma, mask, mask, 0) is not None
        or bool(registration.jitter_px.any())
        or np.array_equal(first_luma, second_luma)
    )


def _match_keypoints(first: Array, second: Array, min_inlier_count: int, min_spread_px: float) -> Array | None:
    """Return the homography between two grayscale images that may be far apart, or None if they do not match."""
    detector = cv2.ORB.create(400, nlevels=2, edgeThreshold=15, patchSize=21, fastThreshold=7)
    (first_points, first_descriptors), (second_points, second_descriptors) = (
        detector.detectAndCompute(image, None) for image in (first, second)
    )
    if not first_points or not second_points:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(first_descriptors, second_descriptors)
    starts = np.array([first_points[match.queryIdx].pt for match in matches], np.float32)
    ends = np.array([second_points[match.trainIdx].pt for match in matches], np.float32)
    return _fit_movement(starts, ends, min_inlier_count, min_spread_px)


def _fit_movement(starts: Array, ends: Array, min_inlier_count: int, min_spread_px: float) -> Array | None:
    """Fit a similarity, or a homography if many spread-out features support one. Pieces that slide together do not."""
    if len(starts) < min_inlier_count:
        return None
    similarity, is_inlier = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=2)
    if similarity is None or not 0.7 < similarity[0, 0] < 1.4 or abs(similarity[0, 1]) > MAX_ROTATION_SINE:
        return None
    movement, inliers = np.vstack([similarity, (0, 0, 1)]), starts[is_inlier.ravel() > 0]
    if len(inliers) >= 5 * min_inlier_count and _count_clusters(inliers) >= 12:
        homography, is_inlier = cv2.findHomography(starts, ends, cv2.RANSAC, 1.0)
        if homography is not None and is_inlier.sum() >= 0.8 * len(inliers):
            movement = homography
    errors = np.hypot(*(cv2.perspectiveTransform(starts[None], movement)[0] - ends).T)
    inliers, still_count = starts[errors < MAX_INLIER_ERROR_PX], (np.hypot(*(ends - starts).T) < 0.3).sum()
    is_supported = len(inliers) >= max(min_inlier_count, still_count, 0.6 * np.count_nonzero(errors < 4))
    return (
        movement
        if is_supported and _count_clusters(inliers) >= 3 and np.ptp(inliers, axis=0).max() >= min_spread_px
        else None
    )


def _is_explained(first: Array, second: Array, movement: Array) -> bool:
    """Return False if more strong edges have stayed where they were than have followed `movement`.

    Faint features can be sensor noise, and a false movement would shift every zone for the rest of the night.
    """
    is_edge = cv2.absdiff(second, np.full_like(second, 128)) > STRONG_EDGE_LEVELS
    still_errors, moved_errors = (
        cv2.absdiff(image, second)[is_edge] for image in (first, warp_image(first, movement, first))
    )
    has_stayed = (still_errors < STRONG_EDGE_LEVELS / 2) & (moved_errors > STRONG_EDGE_LEVELS)
    has_followed = (moved_errors < STRONG_EDGE_LEVELS / 2) & (still_errors > STRONG_EDGE_LEVELS)
    return bool(has_followed.sum() >= has_stayed.sum())


def _count_clusters(points: Array) -> int:
    count = 0
    while len(points):
        points, count = points[np.abs(points - points[0]).max(axis=1) > _CLUSTER_SIZE_PX], count + 1
    return count


def _extract_detail(luma: Array) -> Array:
    """Return `luma` without its finest noise and without the gradients of the lighting, centered on 128."""
    return cv2.addWeighted(cv2.blur(luma, (3, 3)), 2, cv2.blur(luma, (21, 21)), -2, 128)
