import math
import shutil
from collections import Counter

import numpy as np
import pytest

from assistant.errors import InputError
from assistant.paths import get_resource_directory
from assistant.vision.recognition import Recognizer, adaptation, adaptation_store
from assistant.vision.recognition.labeling import (
    LabelingBatch,
    assign_faces,
    delete_set,
    get_full_inventory,
    list_taught_sets,
)
from assistant.vision.recognition.types import TILES

NAMES = ["1m", "5p", "9s", "7z"]


@pytest.fixture(autouse=True)
def reduce_view_count(monkeypatch):
    monkeypatch.setattr(adaptation, "MAX_VIEWS_PER_PATCH", 16)


@pytest.fixture
def labeling_batch(render_table):
    labeling_batch = LabelingBatch("tiles")
    labeling_batch.add_image(render_table("tiles", NAMES, column_count=4)[0])
    return labeling_batch


def recognize_sorted(recognizer, frame):
    return sorted(recognizer.classify(frame, recognizer.detect(frame)), key=lambda result: result.box)


def test_fifth_copy_gets_its_second_most_likely_face(create_classification):
    tiles = [create_classification(np.zeros(2), piece_type="tiles", _2m=0.99)] * 4 + [
        create_classification(np.zeros(2), piece_type="tiles", _2m=0.7, _3m=0.29)
    ]
    assert assign_faces(tiles, "tiles", get_full_inventory("tiles")) == [("2m", True)] * 4 + [("3m", True)]


def test_inventory_cannot_make_an_improbable_face_confident(create_classification):
    assert assign_faces([create_classification(np.zeros(2), _2S=0.9999)], "cards", Counter(["3S"]))[0] != ("3S", True)


def test_card_face_is_shared_by_its_corners_but_not_by_another_card(create_classification):
    probabilities = {"_6H": 0.7, "_9H": 0.3}
    indices = [
        create_classification(np.zeros(2), _6H=1),
        create_classification(np.array([80, 100]), math.pi, **probabilities),
        create_classification(np.array([900, 0]), **probabilities),
    ]
    assert [face for face, _ in assign_faces(indices, "cards", get_full_inventory("cards"))] == ["6H", "6H", "9H"]


def test_set_is_saved_listed_used_and_deleted(labeling_batch, render_table):
    assert sorted(proposal.face for proposal in labeling_batch.proposals) == sorted(NAMES)
    assert labeling_batch.missing_faces == [name for name in TILES if name not in NAMES]
    progress_values = []
    assert labeling_batch.teach_set("祖母の/牌", progress_values.append) == 4
    assert progress_values == [0.25, 0.5, 0.75, 1]
    assert (list_taught_sets("tiles"), list_taught_sets("cards")) == (["祖母の/牌"], [])
    results = recognize_sorted(Recognizer("tiles", "祖母の/牌"), render_table("tiles", NAMES, 2.0)[0])
    assert [(tile.face, tile.is_confident) for tile in results] == [(name, True) for name in NAMES]
    delete_set("祖母の/牌", "tiles")
    with pytest.raises(InputError, match="no set of tiles"):
        Recognizer("tiles", "祖母の/牌")


def test_correction_is_learned(labeling_batch, render_table, recognizers):
    frame = render_table("tiles", ["1m"], 0.5)[0]
    proposed = [proposal.face for proposal in labeling_batch.proposals]
    labeling_batch.correct_proposal(proposed.index("1m"), "５Ｐ")
    labeling_batch.correct_proposal(proposed.index("5p"), "1m")
    labeling_batch.teach_set("odd")
    assert [tile.face for tile in recognize_sorted(recognizers["tiles"], frame)] == ["1m"]
    assert [tile.face for tile in recognize_sorted(Recognizer("tiles", "odd"), frame)] == ["5p"]


def test_untaught_faces_are_classified_as_before(labeling_batch, render_table, recognizers):
    labeling_batch.teach_set("few")
    frame = render_table("tiles", ["2m", "0p", "6s", "5z"])[0]
    before, after = recognize_sorted(recognizers["tiles"], frame), recognize_sorted(Recognizer("tiles", "few"), frame)
    assert [(tile.face, tile.is_confident) for tile in after] == [(tile.face, tile.is_confident) for tile in before]
    assert len(after) == 4


def test_interrupted_teaching_saves_nothing(labeling_batch):
    with pytest.raises(ZeroDivisionError):
        labeling_batch.teach_set("stopped", lambda progress: progress / 0)
    assert list_taught_sets("tiles") == []


def modify_stored_set(name, **changes):
    path = adaptation_store.get_set_path(name, "tiles")
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | changes)
    return path


def test_set_is_refitted_for_a_different_classifier(labeling_batch):
    labeling_batch.teach_set("old")
    path = modify_stored_set("old", reader=0, weights=np.zeros(1))
    Recognizer("tiles", "old")
    with np.load(path) as archive:
        assert len(archive["weights"]) - 1 == len(archive["patches"]) == 4


@pytest.mark.parametrize(
    ("changes", "message"), [({"version": 2}, "newer"), ({"columns": [99]}, "damaged"), ({"weights": [1]}, "damaged")]
)
def test_newer_or_damaged_set_is_rejected(labeling_batch, changes, message):
    labeling_batch.teach_set("set")
    modify_stored_set("set", **changes)
    with pytest.raises(InputError, match=message):
        Recognizer("tiles", "set")


def test_v1_set_opens(v1, render_table):
    shutil.copy(v1 / "ours.tiles.npz", adaptation_store.get_set_path("ours", "tiles"))
    assert list_taught_sets("tiles") == ["ours"]
    assert [
        TILES[column]
        for column in adaptation_store.load_set("ours", "tiles", get_resource_directory("models")).face_indices
    ] == [
        "1m",
        "7z",
    ]
    results = recognize_sorted(Recognizer("tiles", "ours"), render_table("tiles", ["7z", "1m"])[0])
    assert [(tile.face, tile.is_confident) for tile in results] == [("7z", True), ("1m", True)]


def test_truncated_set_is_skipped_in_the_list(labeling_batch):
    labeling_batch.teach_set("good")
    adaptation_store.get_set_path("bad", "tiles").write_bytes(
        adaptation_store.get_set_path("good", "tiles").read_bytes()[:500]
    )
    assert list_taught_sets("tiles") == ["good"]


def test_blank_name_unknown_face_and_empty_batch_are_rejected(labeling_batch):
    for attempt in (
        lambda: labeling_batch.teach_set(" "),
        lambda: labeling_batch.correct_proposal(0, "10H"),
        lambda: LabelingBatch("tiles").teach_set("x"),
    ):
        with pytest.raises(InputError):
            attempt()
