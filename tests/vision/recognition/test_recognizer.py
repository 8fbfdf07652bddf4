import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from assistant.errors import InputError
from assistant.paths import get_resource_directory
from assistant.vision.image_io import load_image
from assistant.vision.recognition import BACK, Detection, Recognizer, recognize_pieces
from assistant.vision.recognition.crops import compute_up_vector, get_box_center
from assistant.vision.recognition.rectification import RectifiedView
from assistant.vision.recognition.tile_context import apply_tile_context, measure_base_color
from assistant.vision.recognition.types import FACES, DetectionKind


@pytest.mark.parametrize("piece_type", FACES)
@pytest.mark.parametrize("angle", [0, 0.7, 4.4])
def test_full_set_is_recognized_at_table_scale(recognizers, render_table, piece_type, angle):
    names = [*FACES[piece_type], BACK]
    frame, centers = render_table(piece_type, names, angle)
    recognizer = recognizers[piece_type]
    confident_results = [
        result for result in recognizer.read_pieces(frame, recognizer.detect(frame)) if result.is_confident
    ]
    for result in confident_results:
        assert result.face == names[np.argmin(np.hypot(*(centers - get_box_center(result.box)).T))]
    assert {result.face for result in confident_results} == set(names)


def test_index_has_an_up_vector_and_normalized_probabilities(recognizers, render_table):
    frame, (center,) = render_table("cards", ["6H"], 1.0)
    recognizer = recognizers["cards"]
    results = recognizer.classify(frame, [d for d in recognizer.detect(frame) if d.kind is DetectionKind.CARD_INDEX])
    top, bottom = sorted(results, key=lambda index: -np.dot(get_box_center(index.box) - center, compute_up_vector(1.0)))
    assert np.dot(top.up, compute_up_vector(1.0)) > 0.97
    assert np.dot(bottom.up, compute_up_vector(1.0)) < -0.97
    assert len(top.probabilities) == len(recognizer.faces) + 1
    assert top.probabilities.sum() == pytest.approx(1, abs=1e-4)
    assert recognizer.faces[top.probabilities.argmax()] == "6H"


def test_rectified_region_returns_frame_coordinates(recognizers, render_table):
    frame, centers = render_table("tiles", ["1m", "2m", "3m", "4m", "5m"])
    recognizer, (x, y) = recognizers["tiles"], centers[3] * (1, 0.5)
    view = RectifiedView(cv2.resize(frame, None, fx=1, fy=0.5), (x - 38, y - 500, x + 38, y + 25), 2)
    (tile,) = map(view.convert_to_frame, recognizer.read_pieces(view.image, recognizer.detect(view.image)))
    assert (tile.face, get_box_center(tile.box)) == ("4m", pytest.approx((x, y), abs=4))
    assert recognizer.detect(RectifiedView(frame, (5000, 0, 6000, 100)).image) == []


@pytest.mark.parametrize(
    ("piece_type", "names"), [("cards", ["10H", "QS", "2C", "8D"]), ("tiles", ["4p", "3m", "7s", "1z"])]
)
def test_photo_from_a_low_angle_is_rectified(recognizers, render_table, piece_type, names):
    image = render_table(piece_type, names, 0.5, column_count=2)[0]
    image = cv2.resize(image, None, fx=1.6, fy=1.6 / 2.6, interpolation=cv2.INTER_AREA)
    pieces = recognize_pieces(recognizers[piece_type], image)
    assert sorted(piece.face for piece in pieces if piece.is_confident) == sorted(names)
    assert all(piece.box[3] <= image.shape[0] for piece in pieces)


def test_printed_boxes_are_not_backs(recognizers):
    image = np.full((720, 1280, 3), (50, 100, 30), np.uint8)
    for x in range(150, 1100, 160):
        cv2.rectangle(image, (x, 280), (x + 110, 434), (225, 235, 235), 4)
    assert recognize_pieces(recognizers["cards"], image) == []


def test_model_directory_without_card_classifier_reads_indices(render_table, tmp_path):
    for name in ("finder", "turner", "reader"):
        shutil.copy(get_resource_directory("models") / f"{name}.onnx", tmp_path)
    names = ["10H", "QS", BACK]
    pieces = recognize_pieces(Recognizer("cards", model=tmp_path), render_table("cards", names, column_count=3)[0])
    assert sorted(piece.face for piece in pieces) == names


@pytest.mark.parametrize(
    ("name", "expected"),
    [("printed-mat.jpg", []), ("jokers.jpg", ["7H", "JS"]), ("aces-indexed-1.jpg", ["AC", "AD", "AH", "AS"])],
)
def test_reported_pictures(recognizers, shared, name, expected):
    pieces = recognize_pieces(recognizers["cards"], load_image(shared / "data" / "reports" / name))
    assert sorted((piece.face, piece.is_confident) for piece in pieces) == [(face, True) for face in expected]


def test_background_box_is_classified_as_none(recognizers, render_table):
    frame, _ = render_table("cards", ["AS"])
    assert recognizers["cards"].classify(frame, [Detection((600, 100, 612, 130), DetectionKind.CARD_INDEX, 0.9)]) == []
    assert recognizers["cards"].classify(frame, []) == []


def test_white_chip_is_not_a_white_dragon(recognizers, render_table):
    frame, _ = render_table("tiles", ["7z", "5z", BACK])
    for x in (290, 370, 450):
        cv2.circle(frame, (x, 60), x // 12, (235, 235, 235), cv2.FILLED, cv2.LINE_AA)
    recognizer = recognizers["tiles"]
    confident_results = sorted(
        (result.box, result.face)
        for result in recognizer.classify(frame, recognizer.detect(frame))
        if result.is_confident
    )
    assert [face for _, face in confident_results] == ["7z", "5z", BACK]


@pytest.mark.parametrize(("piece_type", "occluder_box"), [("cards", (-70, -46, 70, 90)), ("tiles", (-25, 4, 25, 30))])
@pytest.mark.parametrize("start_index", range(4))
def test_half_covered_piece_is_never_confidently_misclassified(
    recognizers, render_table, piece_type, occluder_box, start_index
):
    frame, centers = render_table(piece_type, FACES[piece_type], column_count=10)
    for center in centers[start_index::4]:
        cv2.rectangle(
            frame,
            (center + occluder_box[:2]).tolist(),
            (center + occluder_box[2:]).tolist(),
            (130, 160, 210),
            cv2.FILLED,
        )
    recognizer = recognizers[piece_type]
    results = recognizer.read_pieces(frame, recognizer.detect(frame))
    true_faces = [FACES[piece_type][np.argmin(np.hypot(*(centers - get_box_center(piece.box)).T))] for piece in results]
    confusions = {
        (piece.face, name)
        for piece, name in zip(results, true_faces, strict=True)
        if piece.is_confident and piece.face != name
    }
    assert not confusions


@pytest.mark.parametrize("zoom", [1, 4])
def test_photo_gives_one_result_per_piece_at_any_scale(recognizers, render_table, zoom):
    for piece_type, names in [("cards", ["10H", "QS", BACK]), ("tiles", ["4p"] * 5 + ["0s"])]:
        image = cv2.resize(render_table(piece_type, names, 0.3, column_count=3)[0], None, fx=zoom, fy=zoom)
        assert sorted(piece.face for piece in recognize_pieces(recognizers[piece_type], image)) == sorted(names)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (40, 40)])
def test_any_image_shape_is_accepted(recognizers, shape):
    assert not any(
        piece.is_confident for piece in recognize_pieces(recognizers["cards"], np.zeros((*shape, 3), np.uint8))
    )


def test_missing_or_invalid_model_is_rejected(tmp_path):
    (tmp_path / "model.onnx").write_text("not a model")
    for model in (tmp_path / "absent.onnx", tmp_path / "model.onnx", tmp_path):
        with pytest.raises(InputError, match="model"):
            Recognizer("cards", model=model)


def test_recognition_does_not_import_torch():
    code = (
        "import sys, assistant.vision.recognition.labeling as t; t.LabelingBatch('cards'); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("color", "neighbor", "face"),
    [((215, 235, 240), "1m", "5z"), ((245, 205, 220), "1m", BACK), ((215, 235, 240), BACK, "5z")],
)
def test_blank_tile_is_classified_by_the_color_of_its_neighbors(create_classification, color, neighbor, face):
    frame = np.full((100, 300, 3), (40, 160, 230) if neighbor == BACK else (215, 235, 240), np.uint8)
    frame[:, :70] = color
    others = [
        create_classification(np.array([x, 50]), piece_type="tiles", **{f"_{neighbor}": 1}) for x in (100, 150, 200)
    ]
    blank = create_classification(np.array([40, 50]), piece_type="tiles", _5z=0.5, _back=0.48)
    blank, *others = (replace(tile, base_color=measure_base_color(frame, tile)) for tile in (blank, *others))
    probabilities = apply_tile_context(blank, frame, others)
    assert probabilities[[*FACES["tiles"], BACK].index(face)] > 0.9
