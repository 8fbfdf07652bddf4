import json

import numpy as np
import pytest

from assistant.errors import InputError
from assistant.simulate.faces import render_face
from assistant.simulate.scenes import generate_photo_scene, generate_scene
from assistant.simulate.scenes.artwork import create_builtin_artwork, load_artwork
from assistant.simulate.scenes.camera import apply_camera_effects
from assistant.simulate.scenes.canvas import Canvas, Viewpoint, create_rectangle
from assistant.simulate.scenes.card_styles import choose_card_style
from assistant.simulate.scenes.print_effects import recolor_red
from assistant.simulate.scenes.rng import SceneRandom
from assistant.vision.image_io import save_image
from assistant.vision.recognition import Detection, Recognizer
from assistant.vision.recognition.types import CARDS, FACES, DetectionKind


@pytest.fixture
def data_directory(tmp_path):
    deck, photos = tmp_path / "art/cards/ours", tmp_path / "train/tray-jp"
    deck.mkdir(parents=True)
    photos.mkdir(parents=True)
    for name in CARDS:
        save_image(deck / f"{name}.png", render_face(name))
    box = (np.array(create_builtin_artwork().decks[0].index_box) / (240, 336, 240, 336)).tolist()
    (deck / "deck.json").write_text(json.dumps({"corners": 2, "index_box": box, "index_box_10": box}))
    save_image(photos / "a.png", np.hstack([render_face("5p"), render_face("1s")]))
    row = {"image": "a.png", "tiles": ["5p", "flower"], "boxes": [[0, 0, 120, 160], [120, 0, 240, 160]]}
    (photos / "labels.jsonl").write_text(json.dumps(row))
    return tmp_path


def test_scene_is_deterministic_for_a_seed():
    first, repeated, other = (
        generate_scene(create_builtin_artwork(), "tiles", SceneRandom(seed)).image for seed in (1, 1, 2)
    )
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("piece_type", FACES)
def test_labels_match_classifier_results(data_directory, piece_type):
    kind = DetectionKind.from_piece_type(piece_type, is_back=False)
    artwork, recognizer, matches = load_artwork(data_directory), Recognizer(piece_type), []
    for seed in range(8):
        scene = generate_scene(artwork, piece_type, SceneRandom(seed))
        names = {label.box: label.name for label in scene.labels if label.visible_fraction == 1 and label.kind is kind}
        results = recognizer.classify(scene.image, [Detection(box, kind, 1) for box in names])
        matches += [piece.face == names[piece.box] for piece in results]
    assert len(matches) > 50
    assert np.mean(matches) > 0.9


def test_visible_fraction_accounts_for_occlusion_and_image_edges():
    canvas = Canvas(np.zeros((100, 100, 3), np.uint8), Viewpoint((50, 50)))
    for box in [(0, 0, 40, 40), (20, 0, 60, 40), (80, 60, 120, 100), (62, 44, 70, 52)]:
        canvas.add_layer(render_face("1m"), create_rectangle(*box), 0, 0)
        canvas.add_label(DetectionKind.TILE_FACE, "1m", create_rectangle(*box))
    canvas.fill_hull(create_rectangle(61, 42, 75, 55), (9, 9, 9))
    assert [label.visible_fraction for label in canvas.compute_visible_labels()] == [0.5, 1, 0.5]


def test_procedural_decks_use_glyphs_of_collected_decks(data_directory):
    artwork = load_artwork(data_directory)
    assert len(artwork.card_letters) == 2
    assert len({choose_card_style(artwork, SceneRandom(seed))("QH").image.tobytes() for seed in range(8)}) > 3


def test_photo_scenes_recolor_fives_and_label_flowers_as_none(data_directory):
    artwork = load_artwork(data_directory)
    assert {label.name for seed in range(60) for label in generate_photo_scene(artwork, SceneRandom(seed)).labels} == {
        "5p",
        "0p",
        "none",
    }


def test_some_training_images_have_flicker_bands():
    gray = np.full((400, 40, 3), 128, np.uint8)
    row_means = [apply_camera_effects(gray, SceneRandom(seed)).mean((1, 2)) for seed in range(200)]
    assert 8 < sum(means.std() > 0.015 * means.mean() and means[1:-1].std() > 2.5 for means in row_means) < 40


def test_recolor_red_changes_ink_but_not_background():
    plain = render_face("5s")
    recolored, ink = recolor_red(plain, SceneRandom(0)).astype(int), plain.max(2) < 130
    assert (recolored[ink, 2] > recolored[ink, 1] + 80).all()
    assert np.abs(recolored[2, 2] - plain[2, 2]).max() < 3


def test_incomplete_deck_or_wrong_directory_is_rejected(data_directory):
    (data_directory / "art/cards/ours/7D.png").unlink()
    for directory, cause in [(data_directory, "7D"), (data_directory / "art", "neither")]:
        with pytest.raises(InputError, match=cause):
            load_artwork(directory)
