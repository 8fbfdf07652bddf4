from collections import Counter

import cv2
import numpy as np
import pytest

from assistant.rules.game import Game
from assistant.simulate.faces import TILE_SIZE_PX, render_face
from assistant.simulate.photos import extract_face, load_faces
from assistant.simulate.video import Simulation


@pytest.mark.parametrize("game", Game)
def test_night_has_peeks_bumps_and_occlusion_and_keys_contain_no_piece(game):
    simulation = Simulation(game, 3, 12, 6)
    piece_counts = Counter(piece.deal_number for piece in simulation.public_pieces)
    assert len(simulation.hands) == 12
    assert len({peek.deal_number for peek in simulation.peeks}) >= 3
    assert simulation.bump_times
    occluded_deals = {
        p.deal_number
        for p in simulation.public_pieces
        if any(p.is_occluded(p.visible_time + t / 2) for t in range(1, 8))
    }
    assert occluded_deals >= {hand for hand in piece_counts if piece_counts[hand] > 1}
    assert not any("piece" in key.event.model_dump() for key in simulation.keys)
    assert [key.time for key in simulation.keys] == sorted(key.time for key in simulation.keys)


def test_frame_depends_only_on_seed_and_time():
    sequential, random_access = Simulation(Game.TOPPAN, 5, 1), Simulation(Game.TOPPAN, 5, 1)
    for second in range(12):
        sequential.render_frame(second)
    assert sequential.render_frame(12).shape == (1080, 1920, 3)
    assert np.array_equal(sequential.render_frame(12), random_access.render_frame(12))
    assert not np.array_equal(sequential.render_frame(12), Simulation(Game.TOPPAN, 6, 1).render_frame(12))


def test_load_faces_extracts_the_piece_and_ignores_other_files(tmp_path):
    face, photo = render_face("10H"), np.full((700, 600, 3), (40, 70, 110), np.uint8)
    photo[150 : 150 + face.shape[0], 200 : 200 + face.shape[1]] = face
    rotated = cv2.warpAffine(photo, cv2.getRotationMatrix2D((300, 350), 12, 1), (600, 700), borderValue=(40, 70, 110))
    for name in ("10h.PNG", "holiday.png"):
        (tmp_path / name).write_bytes(cv2.imencode(".png", rotated)[1])
    (tmp_path / "AS.txt").write_text("not a picture")
    ((name, loaded_face),) = load_faces(tmp_path, "cards").items()
    assert name == "10H"
    assert cv2.absdiff(loaded_face, face).mean() < 14


def test_extract_face_ignores_part_of_an_adjacent_tile():
    face = render_face("8s")
    photo, (height, width) = cv2.convertScaleAbs(face, alpha=0.7), face.shape[:2]
    photo[-height // 4 :, -width // 4 :] = 255
    cv2.circle(photo, (width * 7 // 8, height * 7 // 8), 3, (0, 0, 0), -1)
    assert cv2.absdiff(extract_face(photo, TILE_SIZE_PX), face)[: height // 2].mean() < 25
