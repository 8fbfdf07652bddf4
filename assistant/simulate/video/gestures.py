"""Motions of one arm and the objects that it holds.

Each gesture starts as early as possible after `time`, and returns its end time. `grip_mm` is the distance from the
objects' center to the fingertips, toward the shoulder.
"""

import cmath
import math
from collections.abc import Sequence
from random import Random

from assistant.simulate.video.arms import TREMOR_MM, Arm
from assistant.simulate.video.motion import ON_EDGE, Pose
from assistant.simulate.video.objects import SceneObject

_GRASP_SECONDS = 0.07


def grasp_objects(
    arm: Arm, objects: Sequence[SceneObject], time: float, grip_mm: float, *, is_pinching: bool = True
) -> float:
    """Move the hand to `objects`."""
    position = _get_grip_position(arm, [scene_object.trajectory.last_pose for scene_object in objects], grip_mm)
    time = max(arm.get_arrival_time(position, time), *(scene_object.trajectory.end_time for scene_object in objects))
    arm.move_to(time, position, is_pinching=is_pinching)
    for scene_object in objects:
        scene_object.trajectory.hold_until(time)
    return time


def move_held_objects(
    arm: Arm,
    objects: Sequence[SceneObject],
    poses: Sequence[Pose],
    time: float,
    grip_mm: float,
    *,
    is_pinching: bool = True,
) -> float:
    """Move the grasped `objects` to `poses`, arriving at `time`. Beyond the arm's reach, they slide on their own."""
    arm.continue_to(time, _get_grip_position(arm, poses, grip_mm), is_pinching=is_pinching)
    for scene_object, pose in zip(objects, poses, strict=True):
        scene_object.trajectory.add_keyframe(time, pose)
    return time


def carry_object(
    arm: Arm, scene_object: SceneObject, pose: Pose, time: float, duration_seconds: float, grip_mm: float
) -> float:
    """Lift `scene_object` and put it down in `pose`."""
    time, start_pose = grasp_objects(arm, [scene_object], time, grip_mm), scene_object.trajectory.last_pose
    lift_height = max(start_pose.z, pose.z) + 9
    move_held_objects(
        arm, [scene_object], [start_pose._replace(z=lift_height, layer=pose.layer)], time + _GRASP_SECONDS, grip_mm
    )
    move_held_objects(
        arm, [scene_object], [pose._replace(z=lift_height)], time + duration_seconds - _GRASP_SECONDS, grip_mm
    )
    return move_held_objects(arm, [scene_object], [pose], time + duration_seconds, grip_mm)


def push_objects(
    arm: Arm, objects: Sequence[SceneObject], poses: Sequence[Pose], time: float, duration_seconds: float
) -> float:
    """Slide `objects` along the table under an open hand."""
    time = grasp_objects(arm, objects, time, -8, is_pinching=False)
    return move_held_objects(arm, objects, poses, time + duration_seconds, -8, is_pinching=False)


def peek_at_piece(
    arm: Arm, scene_object: SceneObject, final_pose: Pose, time: float, grip_mm: float, rng: Random
) -> tuple[float, float]:
    """Tilt a hidden piece so far that the camera sees its face. Return the reveal time and the end time."""
    time, start_pose = grasp_objects(arm, [scene_object], time, grip_mm), scene_object.trajectory.last_pose
    held_pose = start_pose.move_to(
        start_pose.position + arm.get_shoulder_direction(start_pose.position) * rng.uniform(0, 22)
    )._replace(
        angle=start_pose.angle + rng.gauss(0, 0.15),
        flip=rng.choice([rng.uniform(0.15, 0.5), rng.uniform(0.4, 1.1)]),
        z=rng.uniform(8, 45),
        tremor_mm=TREMOR_MM,
    )
    reveal_time = move_held_objects(arm, [scene_object], [held_pose], time + 0.22, grip_mm)
    time = move_held_objects(arm, [scene_object], [held_pose], reveal_time + rng.uniform(0.35, 1.3), grip_mm)
    return reveal_time, move_held_objects(arm, [scene_object], [final_pose], time + 0.22, grip_mm)


def stand_on_edge(
    arm: Arm, scene_object: SceneObject, time: float, grip_mm: float, rng: Random, offset: complex = 0
) -> tuple[float, float]:
    """Stand a hidden tile at `offset`, facing its owner, and later lay it back. Return the reveal and end times."""
    flat_pose = scene_object.trajectory.last_pose
    owner_angle = cmath.phase(arm.get_shoulder_direction(flat_pose.position)) - math.pi / 2 + rng.gauss(0, 0.5)
    angle = flat_pose.angle + math.remainder(owner_angle - flat_pose.angle, math.tau)
    standing_pose = flat_pose.move_to(flat_pose.position + offset)._replace(angle=angle, flip=ON_EDGE)
    reveal_time = carry_object(arm, scene_object, standing_pose, time, 0.35, grip_mm)
    return reveal_time, carry_object(arm, scene_object, flat_pose, reveal_time + rng.uniform(1.5, 5), 0.3, grip_mm)


def hover_hand(arm: Arm, position: complex, time: float, duration_seconds: float, rng: Random) -> float:
    """Hold the hand above `position` for `duration_seconds`."""
    time, is_pointing = arm.get_arrival_time(position, time), rng.random() < 0.4
    position -= arm.get_shoulder_direction(position) * rng.uniform(40, 130)
    arm.move_to(time, position, is_pinching=is_pointing)
    arm.continue_to(
        time + duration_seconds, position + complex(rng.gauss(0, 14), rng.gauss(0, 14)), is_pinching=is_pointing
    )
    return time + duration_seconds


def _get_grip_position(arm: Arm, poses: Sequence[Pose], grip_mm: float) -> complex:
    center = sum(pose.position for pose in poses) / len(poses)
    return center + arm.get_shoulder_direction(center) * grip_mm
