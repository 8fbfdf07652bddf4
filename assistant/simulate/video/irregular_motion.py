"""Irregular handling of pieces. Each action advances `time` like those of `PlayerMotion`."""

from typing import NamedTuple

from assistant.simulate.video.arms import TREMOR_MM
from assistant.simulate.video.gestures import carry_object, grasp_objects, move_held_objects, stand_on_edge
from assistant.simulate.video.ground_truth import Peek
from assistant.simulate.video.motion import FACE_DOWN, FACE_UP, Pose
from assistant.simulate.video.objects import SceneObject
from assistant.simulate.video.player_motion import PlayerMotion
from assistant.simulate.video.table import SeatState


class _HeldPiece(NamedTuple):
    piece: SceneObject
    start_time: float


class IrregularMotion(PlayerMotion):
    _held: _HeldPiece | None = None

    def deal_to_wrong_seat(self, seat: SeatState, face: str) -> None:
        """Deal `face` to the nearest other player's row, and move it to the row of `seat` after 0.8 to 10 s."""
        row = self._get_row(seat)
        other_rows = [other for owner, other in self._rows.items() if owner is not seat and other.pieces]
        wrong_row = min(other_rows, key=lambda other: abs(other.zone.center - seat.piece_zone.center))
        self._draw_piece(self.dealer.arm, wrong_row, face, FACE_UP)
        self.time += self.rng.choice([self.rng.uniform(0.8, 3), self.rng.uniform(3, 10)])
        self._move_to_row_end(seat, piece := wrong_row.pieces.pop(), FACE_UP)
        self._record_public_piece(seat, row, piece, face)

    def take_back_hit(self, seat: SeatState, face: str) -> None:
        """Deal `face` to `seat`, and return it to the stock after 0.8 to 5 s."""
        row = self._rows[seat]
        self._draw_piece(self.dealer.arm, row, face, FACE_UP)
        self.add_pause(0.8, 5)
        piece = row.pieces.pop()
        self.time = carry_object(self.dealer.arm, piece, self.table.choose_stock_pose(), self.time, 0.6, self._grip_mm)
        piece.removal_time = self.time

    def show_hidden_piece(self, seat: SeatState) -> None:
        """Lay the hidden piece face up for 0.8 to 5 s, and turn it down again."""
        row = self._rows[seat]
        for flip, max_seconds in ((FACE_UP, 5), (FACE_DOWN, 1)):
            pose = row.sample_nearby_pose(0, 0.1, self._allocate_layer())._replace(flip=flip)
            self.time = carry_object(seat.arm, row.pieces[0], pose, self.time + 0.3, 0.45, self._grip_mm)
            self.add_pause(0.8, max_seconds)

    def replace_row(self, seat: SeatState) -> None:
        """Pick up the whole row, and lay its pieces down again one by one, in the same order at new positions."""
        row = self._rows[seat]
        pieces, poses, row.pieces = row.pieces, row.poses, []
        held_poses = [
            pose.move_to(row.zone.center + row.zone.outward * 30)._replace(z=45 - index * 0.4)
            for index, pose in enumerate(poses)
        ]
        if self._has_tiles:  # tiles are held side by side, and cards as a stack
            offsets = (23 * (index - len(poses) / 2) * row.zone.right for index in range(len(poses)))
            held_poses = [
                pose.move_to(pose.position + offset)._replace(angle=row.zone.angle)
                for pose, offset in zip(held_poses, offsets, strict=True)
            ]
        self.time = grasp_objects(seat.arm, pieces, self.time + 0.3, self._grip_mm)
        for seconds in (0.4, self.rng.uniform(0.5, 2)):
            self.time = move_held_objects(seat.arm, pieces, held_poses, self.time + seconds, self._grip_mm)
        for index, piece in enumerate(pieces):
            # The other hand holds the rest of the row.
            if remaining := pieces[index + 1 :]:
                grasp_objects(seat.other_arm, remaining, self.time, self._grip_mm)
            self._move_to_row_end(seat, piece, poses[index].flip)

    def reveal_at_row_end(self, seat: SeatState, face: str) -> None:
        row = self._rows[seat]
        self.add_pause(0.3, 0.8)
        self._move_to_row_end(seat, piece := row.pieces.pop(0), FACE_UP)
        self._record_public_piece(seat, row, piece, face)

    def pick_up_hidden_piece(self, seat: SeatState) -> None:
        """Hold the hidden piece above the player's edge of the zone. Call `extend_hold` after each later action."""
        piece = self._rows[seat].pieces.pop(0)
        zone = seat.piece_zone
        position = zone.convert_to_table(complex(-60, zone.half_size.imag * self.rng.uniform(0.5, 1.1)))
        flip = self.rng.choice([self.rng.uniform(0.9, 1.5), self.rng.uniform(2, 2.8)])
        pose = Pose(position.real, position.imag, zone.angle, flip, z=35, tremor_mm=TREMOR_MM)
        self.time = grasp_objects(seat.other_arm, [piece], self.time + 0.3, self._grip_mm)
        self.time = move_held_objects(seat.other_arm, [piece], [pose], self.time + 0.4, self._grip_mm)
        self._held = _HeldPiece(piece, self.time)

    def extend_hold(self, seat: SeatState) -> None:
        assert self._held
        piece = self._held.piece
        move_held_objects(seat.other_arm, [piece], [piece.trajectory.last_pose], self.time, self._grip_mm)

    def put_down_hidden_piece(self, seat: SeatState) -> None:
        assert self._held
        self.add_pause(0.5, 1.5)
        self.extend_hold(seat)
        row, (piece, start_time), self._held = self._rows[seat], self._held, None
        pose = row.sample_next_pose(FACE_DOWN, self._allocate_layer())
        self.time = move_held_objects(seat.other_arm, [piece], [pose], self.time + 0.45, self._grip_mm)
        row.pieces.insert(0, piece)
        self.peeks.append(Peek(self.deal_number, seat.number, start_time, self.time, False))

    def clear_seat(self, seat: SeatState) -> None:
        self.add_pause(1, 3)
        self.time = self._discard_pieces(seat.arm, self._rows.pop(seat).pieces, self.time)

    def stand_hidden_tile(self, seat: SeatState) -> float:
        """Stand the hidden tile on its edge while play continues, and return the time at which it is flat again.

        In two of three calls, it stands 40 to 70 mm in front of or behind the row.
        """
        row, rng = self._rows[seat], self.rng
        offset = rng.choice([0, 1, -1]) * complex(rng.gauss(0, 25), rng.uniform(40, 70)) * row.zone.right
        start_time, end_time = stand_on_edge(seat.other_arm, row.pieces[0], self.time, self._grip_mm, rng, offset)
        self.peeks.append(Peek(self.deal_number, seat.number, start_time, end_time, True))
        return end_time

    def _move_to_row_end(self, seat: SeatState, piece: SceneObject, flip: float) -> None:
        row = self._rows[seat]
        pose = row.sample_next_pose(flip, self._allocate_layer())
        self.time = carry_object(seat.arm, piece, pose, self.time, self.rng.uniform(0.4, 0.6), self._grip_mm)
        row.pieces.append(piece)

    def _add_idle_action(self) -> None:
        if not self._held:  # an idle action could need the arm that holds the piece
            super()._add_idle_action()
