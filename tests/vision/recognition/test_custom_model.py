import numpy as np
import pytest

from assistant.errors import InputError
from assistant.vision.recognition import Detection, Recognizer, recognize_pieces
from assistant.vision.recognition.custom_model import normalize_class_name

NAMES = {0: "ten of hearts", 1: "joker", 2: "Qs"}
# Two corners of one card, a joker, and a queen, in the pixels of a 320 × 320 input.
DETECTIONS = [(20, 30, 0, 0.9), (60, 80, 0, 0.8), (150, 30, 1, 0.9), (250, 30, 2, 0.3)]


@pytest.mark.parametrize(
    ("label", "piece_type", "name"),
    [
        ("10h", "cards", "10H"),
        ("Td", "cards", "10D"),
        ("Queen_of_Spades", "cards", "QS"),
        ("joker", "cards", None),
        ("5C", "tiles", "5m"),
        ("5s", "tiles", "5s"),
        ("5pr", "tiles", "0p"),
        ("red dragon", "tiles", "7z"),
        ("1F", "tiles", None),
    ],
)
def test_class_name_aliases_are_normalized(label, piece_type, name):
    assert normalize_class_name(label, piece_type) == name


def write_constant_detector(path, is_end_to_end):
    onnx = pytest.importorskip("onnx")
    if is_end_to_end:
        rows = np.array([(x - 4, y - 10, x + 4, y + 10, score, kind) for x, y, kind, score in DETECTIONS])
    else:
        rows = np.array([(x, y, 8, 20, *np.eye(3)[kind] * score) for x, y, kind, score in DETECTIONS]).T
    value = onnx.numpy_helper.from_array(rows[None].astype(np.float32))
    inputs_and_outputs = [
        [onnx.helper.make_tensor_value_info(name, 1, shape)]
        for name, shape in [("images", (1, 3, 320, 320)), ("out", None)]
    ]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Constant", [], ["out"], value=value)], "detector", *inputs_and_outputs
    )
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.helper.set_model_props(model, {"names": str(NAMES), "task": "detect"})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("is_end_to_end", [False, True])
def test_custom_model_detects_and_classifies(tmp_path, is_end_to_end):
    recognizer = Recognizer("cards", model=write_constant_detector(tmp_path / "own.onnx", is_end_to_end))
    frame = np.zeros((360, 640, 3), np.uint8)
    ten, queen = recognize_pieces(recognizer, frame)
    assert (ten.face, ten.is_confident, ten.box) == ("10H", True, (32, 40, 48, 80))
    assert [
        result.face
        for result in recognizer.classify(frame, [Detection(ten.box, False, 1), Detection((0, 0, 9, 9), False, 1)])
    ] == ["10H"]
    assert (queen.face, queen.is_confident) == ("QS", False)


def test_model_for_the_other_piece_type_is_rejected(tmp_path):
    with pytest.raises(InputError, match="none of its classes"):
        Recognizer("tiles", model=write_constant_detector(tmp_path / "own.onnx", False))
