import itertools
import os
import random
import subprocess
import sys

import cv2
import numpy as np
import pytest

from assistant.errors import InputError
from assistant.paths import get_resource_directory
from assistant.simulate.faces import render_face
from assistant.simulate.scenes.artwork import create_builtin_artwork
from assistant.vision.image_io import load_image, save_image
from assistant.vision.recognition import Recognizer
from assistant.vision.recognition.crops import SQUARE_CROP_SIZE_PX, UPRIGHT_HEIGHT_PX, UPRIGHT_WIDTH_PX
from assistant.vision.recognition.inference import Network, create_input_batch
from assistant.vision.recognition.types import TILES

torch = pytest.importorskip("torch")
pytest.importorskip("assistant.training")

# The hook blocks and records each socket call, because libraries suppress the resulting errors.
AUDIT_SCRIPT = """
import sys
attempts = []
def audit(event, arguments):
    if event.startswith(("socket.connect", "socket.getaddrinfo", "socket.gethostby", "socket.send", "urllib.")):
        attempts.append(event)
        raise PermissionError(event)
sys.addaudithook(audit)
{}
print("attempts:", attempts)
"""
TRAIN_SCRIPT = """
from dataclasses import replace
from assistant.cli import build_app
from assistant.training.trainer import TRAINING_CONFIGS
TRAINING_CONFIGS.update({name: replace(config, batch_size=4) for name, config in TRAINING_CONFIGS.items()})
build_app("train")(["train", "data", "run", "--minutes", "0.01", "--threads", "1"], standalone_mode=False)
"""
RECOGNITION_SCRIPT = """
from assistant.cli import build_app
build_app("teach")(["teach", "--game", "toppan", "ours", "a.png"], standalone_mode=False)
build_app("detect")(["detect", "--game", "toppan", "--set", "ours", "a.png"], standalone_mode=False)
"""


def run_with_network_audit(code, directory):
    # Ultralytics disables analytics under pytest and in CI, so hide both from the subprocess.
    prefixes = ("PYTEST", "YOLO", "ORT_", "CI", "GITHUB")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}
    command = [sys.executable, "-c", AUDIT_SCRIPT.format(code)]
    return subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=True).stdout


def test_audit_hook_detects_a_connection(tmp_path):
    code = "try: sys.audit('socket.connect', None, None)\nexcept OSError: pass"
    assert "attempts: ['socket.connect']" in run_with_network_audit(code, tmp_path)


def test_training_opens_no_connection_and_exports_a_working_model(tmp_path):
    (tmp_path / "data/art").mkdir(parents=True)
    assert run_with_network_audit(TRAIN_SCRIPT, tmp_path).splitlines()[-1] == "attempts: []"
    recognizer, frame = Recognizer("tiles", model=tmp_path / "run"), np.zeros((64, 64, 3), np.uint8)
    detections = recognizer.detect(frame, min_score=0)
    assert detections
    assert len(recognizer.classify(frame, detections)) <= len(detections)


def test_detect_and_teach_open_no_connection(tmp_path):
    save_image(tmp_path / "a.png", np.pad(render_face("7z"), ((60, 60), (60, 60), (0, 0)), constant_values=60))
    assert run_with_network_audit(RECOGNITION_SCRIPT, tmp_path).splitlines()[-2:] == ["a.png: 7z", "attempts: []"]


@pytest.mark.parametrize("name", ["turner", "reader"])
def test_shipped_checkpoint_matches_shipped_onnx(name):
    from assistant.training.networks import BUILDERS
    from assistant.training.run import load_matching_weights

    model = BUILDERS[name]().eval()
    load_matching_weights(model, torch.load(get_resource_directory("models") / f"{name}.pt"))
    size = (SQUARE_CROP_SIZE_PX, SQUARE_CROP_SIZE_PX) if name == "turner" else (UPRIGHT_WIDTH_PX, UPRIGHT_HEIGHT_PX)
    crops = [cv2.resize(render_face(tile), size, interpolation=cv2.INTER_AREA) for tile in TILES]
    float_logits = model(torch.from_numpy(create_input_batch(crops)))[0].detach().numpy()
    assert (
        np.corrcoef(float_logits.ravel(), Network(get_resource_directory("models") / f"{name}.onnx")(crops)[0].ravel())[
            0, 1
        ]
        > 0.99
    )


def test_checkpoint_with_earlier_layer_names_loads_strictly():
    from assistant.training.networks import Classifier, migrate_weights

    weights = torch.load(get_resource_directory("models") / "reader.pt")
    weights = migrate_weights(weights)
    weights["naming.traits.bias"] = weights.pop("class_head.attribute_head.bias") + 1
    model = Classifier()
    model.load_state_dict(migrate_weights(weights))
    assert torch.equal(model.class_head.attribute_head.bias, weights["naming.traits.bias"].float())


def test_classifier_loads_resnet_weights_as_bgr():
    from torchvision.models import resnet18

    from assistant.training.networks import Classifier

    resnet, classifier, rgb = resnet18().eval(), Classifier().eval(), torch.randn(1, 3, 64, 48)
    classifier.load_resnet_weights(resnet.state_dict())
    expected = torch.nn.Sequential(*list(resnet.children())[:7])(rgb)
    assert torch.allclose(classifier.body(classifier.stem(rgb.flip(1))), expected, atol=1e-4)


def test_invalid_image_is_rejected_after_importing_ultralytics(tmp_path):
    (tmp_path / "a.jpg").write_text("no picture")
    with pytest.raises(InputError, match="not a JPEG"):
        load_image(tmp_path / "a.jpg")


def test_training_runs_with_worker_processes(tmp_path):
    from dataclasses import replace

    from assistant.training.networks import create_detector
    from assistant.training.trainer import TRAINING_CONFIGS, train_network

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(TRAINING_CONFIGS, "finder", replace(TRAINING_CONFIGS["finder"], batch_size=2))
        train_network("finder", create_detector(), create_builtin_artwork(), tmp_path, 1e-6, 4, print)
    assert torch.load(tmp_path / "finder.state")[0] == 1


@pytest.mark.parametrize("batch_size", [16, 640, 5000])
def test_sample_pool_reuses_samples_at_any_batch_size(batch_size):
    from assistant.training.pool import SamplePool

    counter = itertools.count()
    pool = SamplePool(lambda: [next(counter)], capacity=1200, reuse_count=4, rng=random.Random(0))
    for _ in range(10):
        pool.draw_samples(batch_size)
    generated_before = next(counter)
    assert len(pool.draw_samples(batch_size)) == batch_size
    assert next(counter) - generated_before - 1 == batch_size / 4


def test_checkpoint_with_fewer_classes_initializes_the_detector():
    from assistant.training.networks import OrientationNet, create_detector
    from assistant.training.run import load_matching_weights

    key, source, model = "model.18.cv3.0.2.weight", create_detector().state_dict(), create_detector()
    load_matching_weights(model, source | {key: source[key][:4]})
    assert torch.equal(model.state_dict()[key][:4], source[key][:4])
    with pytest.raises(ValueError, match="tensors"):
        load_matching_weights(OrientationNet(), source)


def test_interrupted_run_resumes_from_its_last_step(tmp_path):
    from assistant.training.networks import OrientationNet
    from assistant.training.trainer import train_network

    (tmp_path / "finder.onnx").write_bytes((get_resource_directory("models") / "finder.onnx").read_bytes())
    states = []
    for _ in range(2):
        train_network("turner", OrientationNet(), create_builtin_artwork(), tmp_path, 1e-6, 1, print)
        states.append(torch.load(tmp_path / "turner.state"))
    (step, _, weights, *_), (next_step, _, next_weights, *_) = states
    assert step == next_step == 1
    assert all(torch.equal(weights[key], next_weights[key]) for key in weights)


@pytest.mark.parametrize(("kernel_size", "stride"), [(3, 1), (3, 2), (1, 1), (1, 2)])
def test_fast_convolution_matches_reference_gradients(kernel_size, stride):
    from assistant.training.fast_conv import replace_convolutions

    torch.manual_seed(0)
    layer, image, results = torch.nn.Conv2d(8, 16, kernel_size, stride, kernel_size // 2), torch.randn(3, 8, 8, 7), []
    for _ in range(2):
        output = layer(image.requires_grad_())
        results.append((output, *torch.autograd.grad(output.square().sum(), (image, layer.weight, layer.bias))))
        replace_convolutions(layer)
    for plain, fast in zip(*results, strict=True):
        assert 0 < (plain - fast).norm() / plain.norm() < 0.02


def test_ultralytics_checkpoint_is_converted_once(tmp_path):
    from assistant.training.networks import create_detector
    from assistant.training.ultralytics_models import convert_checkpoint

    model = create_detector()
    model.names = dict(enumerate(["AS", "2S", "3S", "4S", "back"]))
    torch.save({"model": model, "train_args": {"imgsz": 90}}, tmp_path / "own.pt")
    path = convert_checkpoint(tmp_path / "own.pt")
    modified_time = path.stat().st_mtime_ns
    assert Recognizer("cards", model=path).detect(np.zeros((50, 50, 3), np.uint8), min_score=0)
    assert convert_checkpoint(tmp_path / "own.pt").stat().st_mtime_ns == modified_time
    (tmp_path / "own.pt").write_text("no checkpoint")
    with pytest.raises(InputError, match="not an Ultralytics checkpoint"):
        convert_checkpoint(tmp_path / "own.pt")


def test_baseline_is_a_stock_yolo11n(tmp_path):
    from assistant.training.baseline import export_baseline

    export_baseline(tmp_path / "baseline.onnx")
    (rows,) = Network(tmp_path / "baseline.onnx")([np.zeros((544, 960, 3), np.uint8)])
    assert rows.shape == (1, 4 + 80, 120 * 68 + 60 * 34 + 30 * 17)
