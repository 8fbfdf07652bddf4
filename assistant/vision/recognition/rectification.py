"""A part of an image that is stretched vertically, which undoes the foreshortening of a camera at a low angle."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from assistant.vision.recognition.detector import to_box
from assistant.vision.recognition.types import Array, Box, Classification

MIN_STRETCH, MAX_STRETCH = 1.25, 3.0  # the networks need no help with less


class RectifiedView:
    """`image` shows `region` of `frame`. A `stretch` below 1 widens it instead, for a photo that lies on its side."""

    def __init__(self, frame: Array, region: Box | None = None, stretch: float = 1) -> None:
        height, width = frame.shape[:2]
        x1, y1, x2, y2 = np.clip(np.round(region or (0, 0, width, height)), 0, (width, height) * 2).astype(int).tolist()
        self.image, self._origin, self._scale = frame[y1:y2, x1:x2], np.array([x1, y1]), np.ones(2)
        if max(stretch, 1 / stretch) >= MIN_STRETCH and self.image.size:
            self._scale = np.clip((1 / stretch, stretch), 1, MAX_STRETCH)
            self.image = cv2.resize(self.image, None, fx=self._scale[0], fy=self._scale[1])

    def convert_box_to_frame(self, box: Box) -> Box:
        return to_box((np.reshape(box, (2, 2)) / self._scale + self._origin).ravel())

    def convert_box_to_view(self, box: Box) -> Box:
        return to_box(((np.reshape(box, (2, 2)) - self._origin) * self._scale).ravel())

    def convert_context(self, pieces: Sequence[Classification]) -> list[Classification]:
        return [replace(piece, box=self.convert_box_to_view(piece.box)) for piece in pieces]

    def convert_to_frame(self, piece: Classification) -> Classification:
        up = np.divide(piece.up, self._scale)
        x, y = (up / (np.hypot(*up) or 1)).tolist()
        pose = piece.pose.copy()
        pose[0] += math.log(self._scale[1] / self._scale[0])
        pose[2:] /= self._scale
        return replace(
            piece,
            box=self.convert_box_to_frame(piece.box),
            up=(x, y),
            pose=pose,
            outline=None if piece.outline is None else piece.outline / self._scale + self._origin,
            parts=tuple(map(self.convert_to_frame, piece.parts)),
        )
