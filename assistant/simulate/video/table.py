"""The table: its zones, seats and stock, and every object that is ever on it."""

import cmath
import math
from dataclasses import dataclass
from random import Random

from assistant.simulate.video.arms import Arm, sample_arm_style
from assistant.simulate.video.camera import Camera
from assistant.simulate.video.motion import FACE_DOWN, Pose, Trajectory
from assistant.simulate.video.objects import (
    CHIP_RADIUS_MM,
    CUP_RADIUS_MM,
    TILE_SIZE_MM,
    Deck,
    Model,
    Piece,
    PieceSet,
    SceneObject,
    create_chips,
    create_cup,
)
from assistant.simulate.video.zones import Zone, arrange_chip_stack, generate_tile_poses
from assistant.vision.calibration.layout import Layout

DECK_HEIGHT_MM = 11.5


@dataclass(eq=False)
class SeatState:
    """A seat and its player. `arm` plays; `other_arm` peeks, drinks and collects chips."""

    number: int
    piece_zone: Zone
    bet_zone: Zone
    arm: Arm
    other_arm: Arm
    cup: SceneObject | None = None

    def get_rim_position(self, lateral_offset: float) -> complex:
        """Return a position between `piece_zone` and the table's edge. `lateral_offset` is -1 at the left, 1 at the
        right.
        """
        return self.piece_zone.convert_to_table(
            complex(
                lateral_offset * self.piece_zone.half_size.real, self.piece_zone.half_size.imag + CHIP_RADIUS_MM + 11
            )
        )


class TableScene:
    def __init__(self, layout: Layout, camera: Camera, piece_set: PieceSet, rng: Random) -> None:
        self.piece_set, self._rng = piece_set, rng
        self.objects: list[SceneObject] = []
        self.dealer_zone, self.dora_zone, self.used_zone = (
            Zone.from_polygon(zone, camera, piece_set.size_mm[2]) for zone in (layout.dealer, layout.dora, layout.used)
        )
        self.white_chip, self.red_chip = create_chips(rng)
        self.seats = [
            self._create_seat(
                number,
                Zone.from_polygon(layout_seat.pieces, camera, piece_set.size_mm[2]),
                Zone.from_polygon(layout_seat.bet, camera),
            )
            for number, layout_seat in enumerate(layout.seats, 1)
        ]
        self.stock_zone = Zone(
            self.dora_zone.convert_to_table(complex(0, self.dora_zone.half_size.imag + 62)),
            self.dora_zone.right,
            complex(50, 49),
        )
        self._add_stock()
        for seat in self.seats:
            if piece_set.piece_type == "cards":
                for chip, lateral_offset in (
                    (self.white_chip, 0.55),
                    (self.red_chip, 0.55 + 34 / seat.piece_zone.half_size.real),
                ):
                    for pose in arrange_chip_stack(seat.get_rim_position(lateral_offset), rng.randint(2, 6), rng):
                        self.add_object(chip, 0, pose)
            if rng.random() < 0.6:
                self._add_cup(seat)

    @property
    def arms(self) -> list[Arm]:
        return [arm for seat in self.seats for arm in (seat.other_arm, seat.arm)]

    def add_object(self, model: Model, time: float, pose: Pose) -> SceneObject:
        self.objects.append(SceneObject(model, Trajectory(time, pose)))
        return self.objects[-1]

    def choose_stock_pose(self) -> Pose:
        if self.piece_set.piece_type == "cards":
            return self._deck_pose._replace(flip=FACE_DOWN, z=DECK_HEIGHT_MM)
        return self._rng.choice(self._wall_poses)._replace(z=TILE_SIZE_MM[2])

    def _create_seat(self, number: int, piece_zone: Zone, bet_zone: Zone) -> SeatState:
        piece_zone = piece_zone.orient_toward(piece_zone.center - bet_zone.center)
        style, handedness = sample_arm_style(self._rng), self._rng.choice([1, 1, 1, 1, -1])
        arm, other = (
            Arm(
                piece_zone.convert_to_table(complex(side * 120, piece_zone.half_size.imag + 125)),
                piece_zone.outward,
                style,
            )
            for side in (handedness, -handedness)
        )
        return SeatState(number, piece_zone, bet_zone.orient_toward(piece_zone.outward), arm, other)

    def _add_stock(self) -> None:
        if self.piece_set.piece_type == "cards":
            self._deck_pose = Pose(0, 0, self._rng.uniform(-0.3, 0.3)).move_to(self.stock_zone.center)
            self.add_object(Deck(self.piece_set), 0, self._deck_pose)
            return
        poses = generate_tile_poses(self.stock_zone, self._rng)
        self._wall_poses = [next(poses)._replace(flip=FACE_DOWN) for _ in range(12)]
        for pose in self._wall_poses:
            self.add_object(Piece(self.piece_set, None), 0, pose)

    def _add_cup(self, seat: SeatState) -> None:
        """Place a cup beside `seat`, clear of all zones and other cups, if such a position is found."""
        zones = [zone for other in self.seats for zone in (other.piece_zone, other.bet_zone)] + [
            self.dealer_zone,
            self.dora_zone,
            self.used_zone,
        ]
        cup_positions = [other.cup.trajectory.last_pose.position for other in self.seats if other.cup]
        for _ in range(30):
            distance_mm = seat.piece_zone.half_size.real + self._rng.uniform(20, 90)
            position = seat.piece_zone.center + cmath.rect(
                distance_mm, seat.piece_zone.angle + math.pi - self._rng.uniform(0, 0.9)
            )
            # In perspective, the top of a cup is displaced outward and can occlude a zone.
            is_clear = all(
                zone.compute_signed_distance(top) > CUP_RADIUS_MM + 12
                for zone in zones
                for top in (position, position * 1.09)
            )
            if is_clear and all(abs(position - other) > 2.2 * CUP_RADIUS_MM for other in cup_positions):
                seat.cup = self.add_object(create_cup(self._rng), 0, Pose(position.real, position.imag, z=0.5))
                return
