"""Rendering of frames. Most of a frame is static, so only the regions that changed are redrawn."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from assistant.simulate.video.camera import HEIGHT_PX, PIXELS_PER_MM, WIDTH_PX, Camera
from assistant.simulate.video.environment import Environment
from assistant.simulate.video.motion import Pose
from assistant.simulate.video.objects import SceneObject
from assistant.simulate.video.sprites import FULL_FRAME, Box, Color, Sprite
from assistant.simulate.video.table import TableScene

_EXPOSURE_SECONDS, _MAX_MOTION_BLUR_PX, _UNIT_GAIN = 1 / 120, 17, 240


class _CachedSprite(NamedTuple):
    pose: Pose
    motion_blur: tuple[int, int]
    sprite: Sprite


class Renderer:
    def __init__(self, environment: Environment, table: TableScene) -> None:
        self._environment, self._table = environment, table
        self._time, self._queued_count = 0.0, 0
        self._pending: list[tuple[float, int]] = []
        self._active_objects: list[SceneObject] = []
        self._camera: Camera | None = None
        self._light_state: tuple[int, float] | None = None
        self._sprites: dict[SceneObject, _CachedSprite] = {}
        self._mean_gains: Color = (1, 1, 1)
        blank: MatLike = np.zeros((HEIGHT_PX, WIDTH_PX, 3), np.uint8)
        self._surface, self._gains, self._unlit, self._lit = blank, blank, blank.copy(), blank.copy()

    def render_frame(self, time: float) -> MatLike:
        camera, light_state = self._environment.get_camera(time), self._environment.get_light_state(time)
        has_camera_moved = camera != self._camera
        if has_camera_moved:
            self._camera, self._surface, self._sprites = camera, self._environment.render_surface(camera), {}
        dirty_boxes = self._update_sprites(time, self._update_active_objects(time), camera)
        dirty_boxes = [FULL_FRAME] if has_camera_moved else dirty_boxes
        self._redraw_regions(dirty_boxes, camera)
        if light_state != self._light_state:
            self._update_lighting(light_state)
            dirty_boxes = [FULL_FRAME]
        for box in dirty_boxes:
            cv2.multiply(
                box.crop_image(self._unlit),
                box.crop_image(self._gains),
                dst=box.crop_image(self._lit),
                scale=1 / _UNIT_GAIN,
            )
        frame = self._lit.copy()
        for arm in self._table.arms:
            arm.draw_onto(frame, time, camera, self._mean_gains)
        self._environment.add_noise(frame, time)
        return frame

    def _update_active_objects(self, time: float) -> list[SceneObject]:
        if time < self._time:
            self._queued_count, self._pending, self._active_objects = 0, [], []
        self._time, objects = time, self._table.objects
        for index in range(self._queued_count, len(objects)):
            if objects[index].removal_time > time:
                heapq.heappush(self._pending, (objects[index].trajectory.times[0], index))
        self._queued_count = len(objects)
        while self._pending and self._pending[0][0] <= time:
            self._active_objects.append(objects[heapq.heappop(self._pending)[1]])
        self._active_objects = [
            scene_object for scene_object in self._active_objects if scene_object.removal_time > time
        ]
        return self._active_objects

    def _update_sprites(self, time: float, objects: Iterable[SceneObject], camera: Camera) -> list[Box]:
        """Redraw the sprite of each object that moved, and return the image regions that changed."""
        previous, self._sprites, boxes = self._sprites, {}, []
        for scene_object in objects:
            pose, motion_blur = scene_object.trajectory.get_pose(time), (1, 1)
            if time < scene_object.trajectory.end_time:
                displacement = (
                    pose.position - scene_object.trajectory.get_pose(time - _EXPOSURE_SECONDS).position
                ) * PIXELS_PER_MM
                motion_blur = (
                    min(int(abs(displacement.real)) | 1, _MAX_MOTION_BLUR_PX),
                    min(int(abs(displacement.imag)) | 1, _MAX_MOTION_BLUR_PX),
                )
            if scene_object in previous and previous[scene_object][:2] == (pose, motion_blur):
                self._sprites[scene_object] = previous.pop(scene_object)
            else:
                sprite = scene_object.model.draw_canvas(pose, camera).create_sprite(
                    self._environment.blur_sigma, motion_blur
                )
                self._sprites[scene_object] = _CachedSprite(pose, motion_blur, sprite)
                boxes.append(sprite.box)
        return _merge_boxes(boxes + [cached.sprite.box for cached in previous.values()])

    def _redraw_regions(self, boxes: list[Box], camera: Camera) -> None:
        def get_draw_order(cached: _CachedSprite) -> tuple[float, ...]:
            # Of two adjacent tiles, the one nearer to the camera occludes the side of the other.
            return cached.pose.z, cached.pose.layer, -abs(cached.pose.position - camera.nadir)

        for box in boxes:
            box.crop_image(self._unlit)[:] = box.crop_image(self._surface)
            for cached in sorted(
                (cached for cached in self._sprites.values() if cached.sprite.box.is_overlapping(box)),
                key=get_draw_order,
            ):
                cached.sprite.draw_onto(self._unlit, box)

    def _update_lighting(self, light_state: tuple[int, float]) -> None:
        gains = self._environment.interpolate_gains(*light_state)
        blue, green, red = (round(gain * 25) / 25 for gain in gains.mean((0, 1)).tolist())
        self._light_state, self._mean_gains = light_state, (blue, green, red)
        self._gains = cv2.resize((gains * _UNIT_GAIN).astype(np.uint8), (WIDTH_PX, HEIGHT_PX))


def _merge_boxes(boxes: list[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in boxes:
        while overlapping := [other for other in merged if other.is_overlapping(box)]:
            for other in overlapping:
                merged.remove(other)
                box = box.unite(other)
        merged.append(box)
    return [box.intersect(FULL_FRAME) for box in merged if box.is_overlapping(FULL_FRAME)]
