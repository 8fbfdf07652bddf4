"""Training labels derived from the user's corrections."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from assistant.night.table import Table
from assistant.rules.moves import Hit, Move, Show
from assistant.vision.observation import Observation

if TYPE_CHECKING:
    from assistant.vision.recognition.types import Array


def find_corrected_crops(
    table: Table, old_moves: Sequence[Move], new_moves: Sequence[Move], observation: Observation
) -> Iterator[tuple[Array, str]]:
    """Yield the crop and the corrected face of each changed piece that matches exactly one piece in `observation`."""
    for old_move, new_move in zip(old_moves, new_moves, strict=True) if len(old_moves) == len(new_moves) else ():
        if isinstance(old_move, Hit | Show) and isinstance(new_move, Hit | Show) and old_move.piece != new_move.piece:
            zones = {table.get_person(old_move.name).seat, "dealer" if old_move.name == table.dealer else None}
            misread_pieces = [
                piece
                for piece in observation.pieces
                if piece.face == old_move.piece and not zones.isdisjoint(piece.zones)
            ]
            if len(misread_pieces) == 1 and misread_pieces[0].crop is not None:
                yield misread_pieces[0].crop, new_move.piece
