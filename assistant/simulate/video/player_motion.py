"""The players' actions, as trajectories of arms, pieces and chips."""

import math
from collections.abc import Sequence
from random import Random

from assistant.simulate.video.arms import TRAVEL_SECONDS, Arm, Lean
from assistant.simulate.video.gestures import (
    carry_object,
    grasp_objects,
    hover_hand,
    move_held_objects,
    peek_at_piece,
    push_objects,
    stand_on_edge,
)
from assistant.simulate.video.ground_truth import ChipBet, Peek, PublicPiece
from assistant.simulate.video.motion import FACE_DOWN, FACE_UP, Pose
from assistant.simulate.video.objects import Cylinder, Piece, SceneObject
from assistant.simulate.video.table import DECK_HEIGHT_MM, SeatState, TableScene
from assistant.simulate.video.zones import PieceRow, arrange_chip_stack, arrange_flat_chips, generate_tile_poses

_RED_CHIP_POINTS, _MAX_STACK_HEIGHT, _MAX_PILE_CARD_COUNT = 5, 10, 12


class PlayerMotion:
    """Each action advances `time` to its end. No random choice depends on the face of a piece."""

    def __init__(self, table: TableScene, rng: Random, *, has_peeks: bool, lean_rng: Random | None = None) -> None:
        """With `lean_rng`, players rest an arm on the table."""
        self._has_peeks, self._lean_rng = has_peeks, lean_rng
        self.table, self.rng, self.time = table, rng, 0.5
        self.dealer, self.deal_number = table.seats[0], 0
        self.public_pieces: list[PublicPiece] = []
        self.bets: list[ChipBet] = []
        self.peeks: list[Peek] = []
        self._has_tiles = table.piece_set.piece_type == "tiles"
        self._grip_mm = 11 if self._has_tiles else 30
        self._rows: dict[SeatState, PieceRow] = {}
        self._chips: dict[SeatState, list[SceneObject]] = {}
        self._used_pieces: list[SceneObject] = []
        self._used_tile_poses = generate_tile_poses(table.used_zone, rng)
        self._indicator: SceneObject | None = None
        self._layer, self._peek_deal_number, self._has_hovered = 0, 0, False

    def add_pause(self, min_seconds: float, max_seconds: float) -> None:
        self.time += self.rng.uniform(min_seconds, max_seconds)

    def place_ante(self, seat: SeatState, points: int) -> None:
        if not self._has_tiles:
            chips = self._choose_chips(points)[:_MAX_STACK_HEIGHT]
            self._push_chips(seat, chips, arrange_chip_stack(seat.get_rim_position(-0.2), len(chips), self.rng))
        self.add_pause(0.1, 0.35)

    def deal_hand(self, hidden: Sequence[tuple[SeatState, str]]) -> None:
        """Deal a face-down piece to each seat in `hidden`. In one of every three deals, a player then peeks."""
        if self.deal_number % 3 == 0:
            self._peek_deal_number = self.deal_number + self.rng.randint(1, 3)
        self.deal_number, self._has_hovered = self.deal_number + 1, False
        for seat, face in hidden:
            self._draw_piece(self.dealer.arm, self._get_row(seat), face, FACE_DOWN)
        if self._has_peeks and self.deal_number == self._peek_deal_number:
            for seat, _ in self.rng.sample(hidden, min(self.rng.choice([1, 1, 2]), len(hidden))):
                self._peek_at_piece(seat)
        if self._lean_rng:
            for seat, _ in hidden:
                self._add_lean(seat, self._lean_rng)

    def deal_hit(self, seat: SeatState, face: str) -> None:
        self.add_pause(0.1, 0.6)
        row, is_drawn_by_player = self._get_row(seat), self.rng.random() < (0.5 if self._has_tiles else 0.15)
        self._record_public_piece(
            seat, row, self._draw_piece((seat if is_drawn_by_player else self.dealer).arm, row, face, FACE_UP), face
        )
        self._add_idle_action()

    def pause_to_decide(self) -> None:
        self.add_pause(0.2, 0.7)
        self._add_idle_action()

    def reveal_piece(self, seat: SeatState, face: str) -> None:
        row = self._rows[seat]
        piece, pose = row.pieces[0], row.sample_nearby_pose(0, 0.16, self._allocate_layer())
        self.add_pause(0.3, 0.8)
        self.time = carry_object(
            seat.arm, piece, pose._replace(flip=FACE_UP), self.time, self.rng.uniform(0.35, 0.6), self._grip_mm
        )
        self._record_public_piece(seat, row, piece, face)
        self._add_idle_action()

    def place_bet(self, seat: SeatState, points: int) -> None:
        self.add_pause(0.2, 0.6)
        if self._has_tiles:
            self.add_pause(0.3, 0.6)
            return
        chips = self._choose_chips(points)
        flat_poses = arrange_flat_chips(seat.bet_zone, len(chips), self.rng) if len(chips) <= 9 else None
        if len(chips) > 1 and self.rng.random() < 0.15:
            flat_poses = None
        # A stack cannot be counted from above, so its height is capped.
        poses = flat_poses or arrange_chip_stack(
            seat.bet_zone.sample_position(self.rng, 22), min(len(chips), 2 * _MAX_STACK_HEIGHT), self.rng
        )
        self.time = self._push_chips(seat, chips[: len(poses)], poses)
        red_count, positions = chips.count(self.table.red_chip), [pose.position for pose in poses]
        self.bets.append(
            ChipBet(
                self.deal_number,
                seat.number,
                self.time,
                positions,
                self.table.arms,
                len(chips) - red_count,
                red_count,
                bool(flat_poses),
            )
        )

    def reveal_indicator(self, face: str) -> None:
        """Discard the previous indicator, and turn up `face` as the new one."""
        self.discard_indicator()
        row = PieceRow(self.table.dora_zone, "tiles", self.rng)
        self._indicator = self._draw_piece(self.dealer.arm, row, face, FACE_UP)
        self._record_public_piece(self.dealer, row, self._indicator, face)
        self.add_pause(1.2, 2)

    def discard_indicator(self) -> None:
        if self._indicator:
            self.time = self._discard_pieces(self.dealer.arm, [self._indicator], self.time)
            self._indicator = None

    def pause_for_result(self) -> None:
        """Wait until all arms have left the table, and then for another 1.1 to 2 s."""
        if self._rows and not self._has_hovered:
            self._hover_over_piece()
        self.time = max(self.time, *(arm.idle_time for arm in self.table.arms)) + TRAVEL_SECONDS
        self.add_pause(1.1, 2)

    def clear_table(self) -> None:
        """Move all pieces to the used zone and all chips off the table, concurrently."""
        end_times = [self.time]
        for seat, row in self._rows.items():
            position = row.pieces[0].trajectory.last_pose.position
            is_dealer_clearing = self.rng.random() < 0.25 and self.dealer.arm.clamp_to_reach(position) == position
            arm = (self.dealer if is_dealer_clearing else seat).arm
            end_times.append(self._discard_pieces(arm, row.pieces, self.time + self.rng.uniform(TRAVEL_SECONDS, 1)))
        for seat, chips in self._chips.items():
            target_poses = [chip.trajectory.last_pose.move_to(seat.other_arm.rest_position) for chip in chips]
            end_times.append(
                push_objects(seat.other_arm, chips, target_poses, self.time + self.rng.uniform(TRAVEL_SECONDS, 1), 0.45)
            )
            for chip in chips:
                chip.removal_time = end_times[-1]
        self._rows, self._chips, self.time = {}, {}, max(end_times)
        if not self._has_tiles:
            for card in self._used_pieces[:-_MAX_PILE_CARD_COUNT]:
                card.removal_time = self.time
            del self._used_pieces[:-_MAX_PILE_CARD_COUNT]
        self.add_pause(0.2, 0.6)

    def shuffle_pieces(self) -> None:
        """Turn the used pieces face down, mix them and return them to the stock."""
        used, arm, zone, rng = self._used_pieces, self.dealer.arm, self.table.used_zone, self.rng
        self._used_pieces, self._used_tile_poses = [], generate_tile_poses(zone, rng)
        time = self.time + TRAVEL_SECONDS
        if used:
            time = grasp_objects(arm, used, time, 0, is_pinching=False)
            time = move_held_objects(
                arm, used, [piece.trajectory.last_pose._replace(flip=FACE_DOWN) for piece in used], time + 0.3, 40
            )
            for _ in range(2):
                poses = [piece.trajectory.last_pose for piece in used]
                mixed_poses = [
                    pose.move_to(zone.sample_position(rng, 45))._replace(angle=pose.angle + rng.gauss(0, 1))
                    for pose in poses
                ]
                time = move_held_objects(arm, used, mixed_poses, time + 0.3, rng.uniform(-90, 60), is_pinching=False)
            time = move_held_objects(
                arm, used, [self.table.choose_stock_pose() for _ in used], time + 0.45, 0, is_pinching=False
            )
            for piece in used:
                piece.removal_time = time
        self.time = hover_hand(arm, self.table.stock_zone.center, time, 0.5, rng)

    def _get_row(self, seat: SeatState) -> PieceRow:
        if seat not in self._rows:
            zone = (
                self.table.dealer_zone.orient_toward(seat.piece_zone.outward)
                if seat is self.dealer
                else seat.piece_zone
            )
            self._rows[seat] = PieceRow(zone, self.table.piece_set.piece_type, self.rng)
        return self._rows[seat]

    def _allocate_layer(self) -> int:
        """Return a layer above every earlier card. Tiles never overlap, so they all share one layer."""
        self._layer += not self._has_tiles
        return self._layer

    def _draw_piece(self, arm: Arm, row: PieceRow, face: str, flip: float) -> SceneObject:
        stock_pose, pose = self.table.choose_stock_pose(), row.sample_next_pose(flip, self._allocate_layer())
        stock_pose = stock_pose._replace(angle=pose.angle + math.remainder(stock_pose.angle - pose.angle, math.pi))
        time = arm.get_arrival_time(
            stock_pose.position, max(self.time + 0.2, *(piece.trajectory.end_time - 0.4 for piece in row.pieces[1:]), 0)
        )
        piece = self.table.add_object(Piece(self.table.piece_set, face), time, stock_pose)
        duration_seconds = (
            self.rng.uniform(0.3, 0.42) + abs(pose.position - stock_pose.position) / 5000 + 0.15 * (flip == FACE_UP)
        )
        self.time = carry_object(arm, piece, pose, time, duration_seconds, self._grip_mm)
        row.pieces.append(piece)
        return piece

    def _record_public_piece(self, seat: SeatState, row: PieceRow, piece: SceneObject, face: str) -> None:
        pose = piece.trajectory.last_pose
        positions = [pose.position, *row.get_corners(pose)]
        seat_number = None if seat is self.dealer else seat.number
        self.public_pieces.append(
            PublicPiece(self.deal_number, seat_number, self.time, positions, self.table.arms, face)
        )

    def _peek_at_piece(self, seat: SeatState) -> None:
        row, time = self._rows[seat], self.time + self.rng.uniform(0.2, 1.5)
        piece, is_on_edge = row.pieces[0], self._has_tiles and self.rng.random() < 0.45
        if is_on_edge:
            start_time, end_time = stand_on_edge(seat.other_arm, piece, time, self._grip_mm, self.rng)
        else:
            final_pose = row.sample_nearby_pose(0, 0.06, piece.trajectory.last_pose.layer)
            start_time, end_time = peek_at_piece(
                seat.other_arm, piece, final_pose, time, self._grip_mm * 1.35, self.rng
            )
        self.peeks.append(Peek(self.deal_number, seat.number, start_time, end_time, is_on_edge))

    def _add_lean(self, seat: SeatState, rng: Random) -> None:
        """Sometimes rest `seat.other_arm` for 15 to 60 s, with the fingertips on or near the hidden piece."""
        arm, position = seat.other_arm, self._rows[seat].poses[0].position
        if seat is not self.dealer and rng.random() < 0.4 and not (arm.leans and arm.leans[-1].end_time > self.time):
            gap_mm = rng.choice([rng.uniform(4, 12), rng.uniform(25, 70)])
            position += arm.get_shoulder_direction(position) * (self.table.piece_set.size_mm[1] / 2 + gap_mm)
            arm.leans.append(Lean(self.time, self.time + rng.uniform(15, 60), position))

    def _add_idle_action(self) -> None:
        """Sometimes hover, straighten a row or drink, without advancing `time`."""
        sample, seat = self.rng.random(), self.rng.choice(self.table.seats)
        if sample < 0.13 and self._rows:
            self._hover_over_piece()
        elif sample < 0.3 and seat in self._rows:
            row = self._rows[seat]
            if max(piece.trajectory.end_time for piece in row.pieces) <= self.time:
                push_objects(
                    seat.arm, row.pieces, row.sample_aligned_poses(), self.time + 0.6, self.rng.uniform(0.25, 0.6)
                )
        elif sample > 0.94 and seat.cup and seat.other_arm.idle_time < self.time:
            cup_pose = seat.cup.trajectory.last_pose
            time = carry_object(
                seat.other_arm, seat.cup, cup_pose.move_to(seat.other_arm.rest_position), self.time + 0.5, 0.6, 30
            )
            carry_object(seat.other_arm, seat.cup, cup_pose, time + self.rng.uniform(0.8, 1.6), 0.6, 30)

    def _hover_over_piece(self) -> None:
        owner, row = self.rng.choice(list(self._rows.items()))
        position = self.rng.choice(row.poses).position
        arms_in_reach = [
            seat.other_arm for seat in self.table.seats if seat.other_arm.clamp_to_reach(position) == position
        ]
        arm = self.rng.choice([arm for arm in arms_in_reach if arm.idle_time < self.time] or [owner.other_arm])
        hover_hand(arm, position, self.time + TRAVEL_SECONDS, self.rng.uniform(0.6, 2.2), self.rng)
        self._has_hovered = True

    def _choose_chips(self, points: int) -> list[Cylinder]:
        red_count = points // _RED_CHIP_POINTS
        red_count -= red_count > 0 and points % _RED_CHIP_POINTS < 2 and self.rng.random() < 0.15
        return [self.table.red_chip] * red_count + [self.table.white_chip] * (points - _RED_CHIP_POINTS * red_count)

    def _push_chips(self, seat: SeatState, chips: Sequence[Cylinder], poses: Sequence[Pose]) -> float:
        arm = seat.arm
        time = arm.get_arrival_time(arm.rest_position, self.time)
        objects = [
            self.table.add_object(chip, time, pose.move_to(arm.rest_position))
            for chip, pose in zip(chips, poses, strict=True)
        ]
        self._chips.setdefault(seat, []).extend(objects)
        time = grasp_objects(arm, objects, time, 10)
        # Lift the chips over the seat's cards.
        time = move_held_objects(
            arm, objects, [pose._replace(z=pose.z + 5) for pose in poses], time + self.rng.uniform(0.35, 0.55), 10
        )
        return move_held_objects(arm, objects, poses, time + 0.1, 10)

    def _discard_pieces(self, arm: Arm, objects: list[SceneObject], time: float) -> float:
        self._used_pieces += objects
        if self._has_tiles:
            target_poses = [next(self._used_tile_poses) for _ in objects]
            poses = [
                pose._replace(
                    flip=old_pose.flip, angle=old_pose.angle + math.remainder(pose.angle - old_pose.angle, math.pi)
                )
                for old_pose, pose in zip((piece.trajectory.last_pose for piece in objects), target_poses, strict=True)
            ]
            return push_objects(arm, objects, poses, time, self.rng.uniform(0.5, 0.8))
        first_pose, pile_position = objects[0].trajectory.last_pose, self.table.used_zone.center
        time = push_objects(
            arm, objects, [piece.trajectory.last_pose.move_to(first_pose.position) for piece in objects], time, 0.22
        )
        poses = [
            piece.trajectory.last_pose.move_to(
                pile_position + complex(self.rng.gauss(0, 22), self.rng.gauss(0, 11))
            )._replace(flip=FACE_DOWN, z=DECK_HEIGHT_MM, layer=self._allocate_layer())
            for piece in objects
        ]
        time = move_held_objects(arm, objects, poses, time + self.rng.uniform(0.45, 0.65), self._grip_mm)
        return move_held_objects(arm, objects, [pose._replace(z=0) for pose in poses], time + 0.06, self._grip_mm)
