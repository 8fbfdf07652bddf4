"""Poses and keyframed trajectories. Table coordinates are millimeters from the center: x right, y down, z up."""

import math
from bisect import bisect_right
from typing import NamedTuple

FACE_UP, ON_EDGE, FACE_DOWN = 0.0, math.pi / 2, math.pi


class Pose(NamedTuple):
    x: float
    y: float
    angle: float = 0  # clockwise; at 0, a piece is upright in the image
    flip: float = FACE_UP  # rotation about the object's left-right axis; the far end rises first
    z: float = 0
    layer: float = 0  # the drawing order of objects at the same `z`
    tremor_mm: float = 0  # nonzero while a hand holds the object

    @property
    def position(self) -> complex:
        return complex(self.x, self.y)

    def move_to(self, position: complex) -> Pose:
        return self._replace(x=position.real, y=position.imag)


class Trajectory:
    """Keyframes in ascending order of time, interpolated with `smoothstep`."""

    def __init__(self, time: float, pose: Pose) -> None:
        self.times, self.poses = [time], [pose]

    @property
    def last_pose(self) -> Pose:
        return self.poses[-1]

    @property
    def end_time(self) -> float:
        return self.times[-1]

    def add_keyframe(self, time: float, pose: Pose) -> None:
        self.times.append(max(time, self.end_time))
        self.poses.append(pose)

    def hold_until(self, time: float) -> None:
        self.add_keyframe(time, self.last_pose)

    def remove_last_keyframe(self) -> None:
        del self.times[-1], self.poses[-1]

    def get_pose(self, time: float) -> Pose:
        index = bisect_right(self.times, time)
        before, after = self.poses[max(index - 1, 0)], self.poses[min(index, len(self.poses) - 1)]
        pose = before
        if before != after:
            fraction = smoothstep((time - self.times[index - 1]) / (self.times[index] - self.times[index - 1]))
            pose = Pose(*(a + (b - a) * fraction for a, b in zip(before, after, strict=True)))
        return pose.move_to(pose.position + pose.tremor_mm * _compute_tremor(time)) if pose.tremor_mm else pose


def smoothstep(fraction: float) -> float:
    return fraction * fraction * (3 - 2 * fraction)


def _compute_tremor(time: float) -> complex:
    """Return a unit-scale offset: a slow oscillation plus smaller, faster ones."""
    return complex(
        0.8 * math.sin(4.3 * time) + 0.35 * math.sin(11.9 * time + 1) + 0.15 * math.sin(53 * time),
        0.8 * math.cos(3.1 * time) + 0.35 * math.sin(14.3 * time + 2) + 0.15 * math.sin(59 * time),
    )
