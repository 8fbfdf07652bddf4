"""Observations of a simulation by a camera that reads perfectly, but cannot see through arms. Nothing is rendered."""

import math
from dataclasses import dataclass, replace
from itertools import count, takewhile

from assistant.simulate.video.camera import HEIGHT_PX, PIXELS_PER_MM, WIDTH_PX
from assistant.simulate.video.motion import FACE_DOWN, FACE_UP, Pose
from assistant.simulate.video.objects import Piece, SceneObject
from assistant.simulate.video.zones import find_visible_indices
from assistant.vision.calibration.zones import Zones
from assistant.vision.observation import Observation, TrackedPiece

FRAME_SECONDS = 0.1


@dataclass
class IdealTrack:
    scene_object: SceneObject
    pose: Pose
    points: list
    piece: TrackedPiece
    seen_count: int = 1
    miss_count: int = 0


def generate_ideal_observations(simulation):
    frame_count = int(simulation.duration_seconds / FRAME_SECONDS)  # this schedules the whole night
    table, camera = simulation._table, simulation._environment.camera
    zones, ids = Zones(simulation.layout, WIDTH_PX, HEIGHT_PX), count(1)
    is_cards, (_, length_mm, height_mm) = table.piece_set.piece_type == "cards", table.piece_set.size_mm
    objects = [item for item in table.objects if isinstance(item.model, Piece) and item.model.face]
    tracks, arms_by_frame = [], []

    def is_occluded(point, frame_index):
        offsets = ((point - position) / direction for position, direction in arms_by_frame[frame_index])
        return any(offset.real > -35 and abs(offset.imag) < 70 for offset in offsets)

    def is_covered_back(back, poses):
        above = (pose for pose in poses if pose.layer > back.layer and not pose.z)
        return back.flip == FACE_DOWN and any(abs(pose.position - back.position) < 0.25 * length_mm for pose in above)

    def find_zones(point):
        pixel = complex(*camera.project([(point.real, point.imag, height_mm)])[0])
        return zones.find_zones(pixel, length_mm * PIXELS_PER_MM)

    def find_last_visible_time(point, frame_index):
        return FRAME_SECONDS * next((index for index in range(frame_index, -1, -1) if not is_occluded(point, index)), 0)

    for frame_index in range(frame_count):
        time = frame_index * FRAME_SECONDS
        hands = [(arm, arm.trajectory.get_pose(time).position) for arm in table.arms]
        arms_by_frame.append(
            [(p, arm.get_shoulder_direction(p)) for arm, p in hands if abs(p - arm.rest_position) > 10]
        )
        objects = [item for item in objects if item.removal_time > time]
        poses = {item: item.trajectory.get_pose(time) for item in objects if item.trajectory.times[0] <= time}
        poses = {item: pose for item, pose in poses.items() if not (is_cards and is_covered_back(pose, poses.values()))}
        for track in tracks:
            if not all(is_occluded(point, frame_index) for point in track.points):
                is_present = poses.get(track.scene_object) == track.pose
                track.seen_count += is_present
                track.miss_count = 0 if is_present else track.miss_count + 1
                track.piece = replace(track.piece, last_seen_time=time) if is_present else track.piece
        tracks = [track for track in tracks if track.miss_count < 3]
        tracked = {(track.scene_object, track.pose) for track in tracks}
        for item, pose in poses.items():
            is_at_rest = not pose.z and pose == item.trajectory.get_pose(time - FRAME_SECONDS)
            if (item, pose) in tracked or not is_at_rest or pose.flip not in (FACE_UP, FACE_DOWN):
                continue
            face = item.model.face if pose.flip == FACE_UP else "back"
            points = (
                find_visible_indices(pose, list(poses.values())) if is_cards and face != "back" else [pose.position]
            )
            visible_points = [point for point in points if not is_occluded(point, frame_index)]
            if visible_points and table.used_zone.compute_signed_distance(pose.position) >= 0:
                keyframes = zip(item.trajectory.times, item.trajectory.poses, strict=True)
                previous_keyframes = [keyframe for keyframe in keyframes if keyframe[0] <= time][::-1]
                landing_time = min(
                    (t for t, _ in takewhile(lambda k, pose=pose: k[1] == pose, previous_keyframes)), default=time
                )
                absent_time = find_last_visible_time(visible_points[0], math.floor(landing_time / FRAME_SECONDS))
                position, times = pose.position / length_mm, (absent_time, time, time)
                piece = TrackedPiece(next(ids), face, True, {face: 1}, position, find_zones(pose.position), *times)
                tracks.append(IdealTrack(item, pose, points, piece))
        occluded_zones = {
            zone for track in tracks if track.piece.last_seen_time < time for zone in track.piece.zones[:1]
        }
        occluded_zones |= {zone for position, _ in arms_by_frame[frame_index] for zone in find_zones(position)}
        yield Observation(
            time, tuple(track.piece for track in tracks if track.seen_count > 1), frozenset(occluded_zones)
        )
