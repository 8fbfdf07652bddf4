"""Export of checkpoints to the 8-bit quantized ONNX files that inference uses."""

import itertools
import logging
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime import quantization

from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.rng import SceneRandom
from assistant.training.networks import BUILDERS, migrate_weights
from assistant.training.trainer import TRAINING_CONFIGS
from assistant.vision.recognition.inference import create_input_batch
from assistant.vision.recognition.types import Array

CALIBRATION_BATCH_COUNT = 6


def write_onnx(model: Any, example: torch.Tensor, path: Path, dynamic_axes: dict[int, str]) -> None:
    """Export a plain module, or an Ultralytics detector with its box decoding."""
    model.eval()
    if hasattr(model, "fuse"):
        head = model.fuse(verbose=False).model[-1]
        head.export, head.dynamic, head.format = True, bool(dynamic_axes), "onnx"
    with warnings.catch_warnings(action="ignore"):
        axes = {"images": dynamic_axes}
        torch.onnx.export(
            model, (example,), path, input_names=["images"], dynamic_axes=axes, opset_version=17, dynamo=False
        )


def export_network(name: str, run_directory: Path, artwork: Artwork) -> None:
    """Convert `name`.pt in `run_directory` to `name`.onnx."""
    model, config = BUILDERS[name](), TRAINING_CONFIGS[name]
    model.load_state_dict(migrate_weights(torch.load(run_directory / f"{name}.pt")))
    batches = config.generate_batches(artwork, SceneRandom(0), config.batch_size // 2, run_directory)
    inputs = [create_input_batch(list(batch[0])) for batch in itertools.islice(batches, CALIBRATION_BATCH_COUNT)]
    dynamic_axes = {0: "count", 2: "height", 3: "width"} if name == "finder" else {0: "count"}
    with tempfile.TemporaryDirectory(dir=run_directory) as directory:
        float_path, quantized_path = Path(directory, "float.onnx"), Path(directory, "quantized.onnx")
        write_onnx(model, torch.from_numpy(inputs[0][:2]), float_path, dynamic_axes)
        _quantize_model(float_path, quantized_path, inputs)
        quantized_path.replace(run_directory / f"{name}.onnx")


class _CalibrationReader:
    def __init__(self, inputs: list[Array]) -> None:
        self._inputs: Iterator[Array] = iter(inputs)

    def get_next(self) -> dict[str, Array] | None:
        return next(({"images": batch} for batch in self._inputs), None)


def _quantize_model(float_path: Path, quantized_path: Path, inputs: list[Array]) -> None:
    logging.getLogger().setLevel(logging.ERROR)  # the quantizer logs warnings to the root logger
    quantization.quantize_static(
        float_path,
        quantized_path,
        _CalibrationReader(inputs),
        nodes_to_quantize=_find_quantizable_nodes(onnx.load(float_path).graph),
        per_channel=True,
        reduce_range=True,  # 7-bit weights: on x86 without VNNI, 8-bit sums overflow
        activation_type=quantization.QuantType.QUInt8,
    )


def _find_quantizable_nodes(graph: onnx.GraphProto) -> list[str]:
    """Return the nodes from the first convolution to the last. Preprocessing and output heads need float precision."""
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    downstream = {node.output[0] for node in convolutions}
    upstream = {node.input[0] for node in convolutions if "dfl" not in node.name}
    upstream |= {node.output[0] for node in convolutions if "body" in node.name}
    for node in graph.node:
        if downstream & set(node.input):
            downstream |= set(node.output)
    for node in reversed(graph.node):
        if upstream & set(node.output):
            upstream |= set(node.input)
    inner_tensors = downstream & upstream
    return [node.name for node in graph.node if inner_tensors & set(node.output)]
