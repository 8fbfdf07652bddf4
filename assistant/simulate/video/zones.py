"""Layout zones in table coordinates, and randomized placement of pieces and chips in them."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from random import Random

import cv2
import numpy as np

from assistant.simulate.video.camera import HEIGHT_PX, WIDTH_PX, Camera, Points
from assistant.simulate.video.motion import Pose
from assistant.simulate.video.objects import CARD_SIZE_MM, CHIP_RADIUS_MM, CHIP_THICKNESS_MM, TILE_SIZE_MM, SceneObject
from assistant.vision.calibration.layout import Layout, Polygon, Seat
from assistant.vision.calibration.presets import load_preset_layout

# Points that span the top-left index of most decks, relative to the card's center.
_INDEX_POINTS = [complex(x, y) for x in (-30, -24, -18.5) for y in (-42, -31, -19)]
INDEX_CENTER = complex(-25.5, -31)
_TILE_PITCH = complex(TILE_SIZE_MM[0] + 1.6, TILE_SIZE_MM[1] + 1.8)


def sample_layout(seat_count: int, rng: Random) -> Layout:
    """Return a preset layout with a small random perspective distortion, like that of a hand-drawn one."""
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    offsets = np.array([(rng.uniform(0, 0.012), rng.uniform(0, 0.008)) for _ in square])
    warp = cv2.getPerspectiveTransform(square, np.abs(square - offsets).astype(np.float32))

    def warp_polygon(polygon: Polygon | None) -> Polygon:
        return tuple((x, y) for x, y in cv2.perspectiveTransform(np.array([polygon]), warp)[0].round(4).tolist())

    return _map_polygons(load_preset_layout(seat_count), warp_polygon)


def project_layout(layout: Layout, transform: Callable[[Points], Points], segment_count: int) -> Layout:
    """Apply `transform`, a function of rows of pixels, to `layout`. Each edge is split into `segment_count` parts."""

    def project_polygon(polygon: Polygon | None) -> Polygon:
        vertices = np.array(polygon) * (WIDTH_PX, HEIGHT_PX)
        points = np.linspace(vertices, np.roll(vertices, -1, 0), segment_count, endpoint=False, axis=1).reshape(-1, 2)
        return tuple((x, y) for x, y in (transform(points) / (WIDTH_PX, HEIGHT_PX)).round(4).tolist())

    return _map_polygons(layout, project_polygon)


def _map_polygons(layout: Layout, function: Callable[[Polygon | None], Polygon]) -> Layout:
    seats = tuple(Seat(pieces=function(seat.pieces), bet=function(seat.bet)) for seat in layout.seats)
    return Layout(seats=seats, dealer=function(layout.dealer), dora=function(layout.dora), used=function(layout.used))


@dataclass(frozen=True)
class Zone:
    """The rectangle inscribed in a layout quad. Local x increases to the right, and local y toward the player."""

    center: complex
    right: complex
    half_size: complex

    @classmethod
    def from_polygon(cls, polygon: Polygon | None, camera: Camera, height_mm: float = 0) -> Zone:
        """Return the zone in which the top of an object of `height_mm` projects into `polygon`."""
        corners = camera.unproject(np.array(polygon) * (WIDTH_PX, HEIGHT_PX), height_mm)
        a, b, c, d = (complex(x, y) for x, y in corners.tolist())
        center, right = (a + b + c + d) / 4, cmath.rect(1, cmath.phase(b - a + c - d))
        widths, depths = zip(
            *((abs(p.real), abs(p.imag)) for p in ((q - center) / right for q in (a, b, c, d))), strict=True
        )
        return cls(center, right, complex(sum(sorted(widths)[:2]), sum(sorted(depths)[:2])) / 2)

    @property
    def outward(self) -> complex:
        return self.right * 1j

    @property
    def angle(self) -> float:
        return cmath.phase(self.right)

    def orient_toward(self, outward: complex) -> Zone:
        """Return the same rectangle with the local axes of a player who sits in the direction `outward`."""
        quarter_turns = round(cmath.phase(outward / self.outward) / (math.pi / 2))
        half_size = complex(self.half_size.imag, self.half_size.real) if quarter_turns % 2 else self.half_size
        return Zone(self.center, self.right * 1j**quarter_turns, half_size)

    def convert_to_table(self, local: complex) -> complex:
        return self.center + local * self.right

    def convert_to_local(self, position: complex) -> complex:
        return (position - self.center) / self.right

    def compute_signed_distance(self, position: complex) -> float:
        """Return the distance from `position` to the zone's edge: positive outside, negative inside."""
        local = self.convert_to_local(position)
        return max(abs(local.real) - self.half_size.real, abs(local.imag) - self.half_size.imag)

    def sample_position(self, rng: Random, inset_mm: float = 0) -> complex:
        max_x, max_y = (max(half_size - inset_mm, 0) for half_size in (self.half_size.real, self.half_size.imag))
        return self.convert_to_table(complex(rng.uniform(-max_x, max_x), rng.uniform(-max_y, max_y)))


@dataclass
class PieceRow:
    """One player's pieces in the order dealt, with the spacing and alignment that the player uses in this hand."""

    zone: Zone
    piece_type: str
    rng: Random
    pieces: list[SceneObject] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._size = complex(*(TILE_SIZE_MM if self.piece_type == "tiles" else CARD_SIZE_MM)[:2])
        self._angle_sigma = self.rng.choice([0.05, 0.1, 0.1, 0.2, 0.32])
        self._is_at_edge = self.rng.random() < 0.22
        self._max_overhang_mm = (5 if self.piece_type == "tiles" else 10) if self._is_at_edge else 0
        self._spacing = self.rng.choice([1.07, 1.2, 1.6] if self.piece_type == "tiles" else [0.36, 0.5, 0.7, 0.9, 1.12])

    @property
    def poses(self) -> list[Pose]:
        return [piece.trajectory.last_pose for piece in self.pieces]

    def sample_next_pose(self, flip: float, layer: float) -> Pose:
        """Return a pose beside the last piece if there is space, and otherwise anywhere in the zone."""
        poses = self.poses
        for attempt in count():
            angle_offset = self.rng.gauss(0, self._angle_sigma) + math.pi * (self.rng.random() < 0.4)
            position = self._sample_next_position(poses) if attempt < 25 else self.zone.sample_position(self.rng, 12)
            pose = Pose(position.real, position.imag, self.zone.angle + angle_offset, flip, layer=layer)
            if self._is_valid([*poses, pose], [pose], tolerance_mm=max(attempt - 200, 0) / 20):
                return pose
        raise AssertionError

    def sample_nearby_pose(self, index: int, jitter_ratio: float, layer: float) -> Pose:
        """Return a valid pose in `layer` near that of `pieces[index]`, or its current pose if none is found."""
        poses = self.poses
        old_pose = poses[index]
        for _ in range(20):
            moved = old_pose.move_to(old_pose.position + self._sample_offset(jitter_ratio * self._size.real))
            poses[index] = moved._replace(angle=old_pose.angle + self.rng.gauss(0, self._angle_sigma), layer=layer)
            if self._is_valid(poses, [poses[index]]):
                return poses[index]
        return old_pose

    def sample_aligned_poses(self) -> list[Pose]:
        """Return the poses straightened and shifted together, or unchanged if there is no space."""
        for _ in range(12):
            offset, alignment = self._sample_offset(14), self.rng.choice([0, 0.8])
            poses = [
                pose.move_to(pose.position + offset)._replace(
                    angle=pose.angle - alignment * math.remainder(pose.angle - self.zone.angle, math.pi)
                )
                for pose in self.poses
            ]
            if self._is_valid(poses, poses):
                return poses
        return self.poses

    def _sample_next_position(self, poses: list[Pose]) -> complex:
        max_offset, uniform = self.zone.half_size - self._size / 2, self.rng.uniform
        if not poses and self._is_at_edge:
            edge = max_offset + self._max_overhang_mm * uniform(0, 1) * (1 + 1j)
            return self.zone.convert_to_table(complex(-edge.real, self.rng.choice([-1, 0, 1]) * edge.imag))
        if not poses:
            return self.zone.convert_to_table(
                complex(uniform(-0.95, -0.35) * max_offset.real, uniform(-0.7, 0.7) * max_offset.imag)
            )
        last = self.zone.convert_to_local(poses[-1].position)
        step = self._spacing * self._size.real
        if self.piece_type == "cards":
            # The first hit leaves most of the hidden card visible. Later hits overlap more as space runs out.
            step = min(max(step, 48) if len(poses) == 1 else step, max((max_offset.real - last.real) * 0.55, 17))
        return self.zone.convert_to_table(last + step) + self._sample_offset(0.09 * self._size.real)

    def _is_valid(self, poses: Sequence[Pose], moved: Sequence[Pose], tolerance_mm: float = 0) -> bool:
        corners = (corner for pose in moved for corner in self.get_corners(pose))
        if any(self.zone.compute_signed_distance(corner) > self._max_overhang_mm + tolerance_mm for corner in corners):
            return False
        if self.piece_type == "tiles":
            return not any(pose is not other and is_tile_overlap(pose, other) for pose in moved for other in poses)
        return all(find_visible_indices(pose, poses) for pose in poses)

    def get_corners(self, pose: Pose) -> list[complex]:
        rotation, size = cmath.rect(0.5, pose.angle), self._size
        return [pose.position + corner * rotation for corner in (size, -size, size.conjugate(), -size.conjugate())]

    def _sample_offset(self, sigma: float) -> complex:
        return complex(self.rng.gauss(0, sigma), self.rng.gauss(0, sigma))


def find_visible_indices(card: Pose, cards: Sequence[Pose]) -> list[complex]:
    """Return the center of each index of `card` that no higher card covers."""
    above = [(other.position, cmath.rect(1, -other.angle)) for other in cards if other.layer > card.layer]

    def is_covered(position: complex) -> bool:
        offsets = ((position - center) * inverse_rotation for center, inverse_rotation in above)
        return any(
            abs(offset.real) < CARD_SIZE_MM[0] / 2 + 1 and abs(offset.imag) < CARD_SIZE_MM[1] / 2 + 1
            for offset in offsets
        )

    rotations = [cmath.rect(sign, card.angle) for sign in (1, -1)]
    visible_rotations = [
        rotation
        for rotation in rotations
        if not any(is_covered(card.position + point * rotation) for point in _INDEX_POINTS)
    ]
    return [card.position + INDEX_CENTER * rotation for rotation in visible_rotations]


def is_tile_overlap(first: Pose, second: Pose) -> bool:
    """Return True if two flat tiles overlap, by the separating axis test."""
    cos, sin = abs(math.cos(first.angle - second.angle)), abs(math.sin(first.angle - second.angle))
    width, length = TILE_SIZE_MM[:2]
    max_x, max_y = (width + width * cos + length * sin) / 2, (length + length * cos + width * sin) / 2
    offsets = ((second.position - first.position) * cmath.rect(1, -pose.angle) for pose in (first, second))
    return all(abs(offset.real) < max_x and abs(offset.imag) < max_y for offset in offsets)


def generate_tile_poses(zone: Zone, rng: Random) -> Iterator[Pose]:
    """Yield poses in approximate rows. When `zone` is full, start a new level on top."""
    column_count = int(2 * zone.half_size.real / _TILE_PITCH.real)
    row_count = int(2 * zone.half_size.imag / _TILE_PITCH.imag)
    for level in count():
        for row in range(row_count):
            for column in range(column_count):
                local = complex(
                    (column + 0.5 - column_count / 2) * _TILE_PITCH.real, (row + 0.5 - row_count / 2) * _TILE_PITCH.imag
                )
                position = zone.convert_to_table(local + complex(rng.gauss(0, 0.4), rng.gauss(0, 0.6)))
                yield Pose(position.real, position.imag, zone.angle + rng.gauss(0, 0.03), z=level * TILE_SIZE_MM[2])


def arrange_flat_chips(zone: Zone, chip_count: int, rng: Random) -> list[Pose] | None:
    """Return poses for `chip_count` chips side by side in `zone`, or None if they do not fit."""
    for _ in range(6):
        positions = [zone.sample_position(rng, CHIP_RADIUS_MM + 1)]
        for _ in range(40 * chip_count):
            if len(positions) == chip_count:
                return [
                    Pose(position.real, position.imag, rng.uniform(0, math.tau), layer=-1) for position in positions
                ]
            gap = rng.choice([0.1, 0.1, rng.uniform(0, 16)])
            position = rng.choice(positions) + cmath.rect(2 * CHIP_RADIUS_MM + gap, rng.uniform(0, math.tau))
            if zone.compute_signed_distance(position) < -CHIP_RADIUS_MM and all(
                abs(position - other) >= 2 * CHIP_RADIUS_MM for other in positions
            ):
                positions.append(position)
    return None


def arrange_chip_stack(position: complex, chip_count: int, rng: Random) -> list[Pose]:
    poses = []
    for level in range(chip_count):
        poses.append(
            Pose(position.real, position.imag, rng.uniform(0, math.tau), z=level * CHIP_THICKNESS_MM, layer=-1)
        )
        position += complex(rng.gauss(0, 1.2), rng.gauss(0, 1.2))
    return poses
