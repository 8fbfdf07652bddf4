"""ONNX Runtime sessions without telemetry or idle spinning, and decoding of their outputs."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from assistant.errors import MalformedError
from assistant.vision.recognition.crops import HEADING_BIN_COUNT
from assistant.vision.recognition.types import Array

BATCH_SIZE = 16  # larger batches are no faster, and their memory is never released


class Network:
    def __init__(self, path: Path, thread_count: int = 1) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = thread_count, 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would cache an allocation plan for every input size
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class
            raise MalformedError("{path}: not a valid ONNX model", path=path) from error
        self._input_name = self.session.get_inputs()[0].name

    def __call__(self, images: Sequence[Array]) -> list[Array]:
        """Run the network on 8-bit `images` of equal size, and return each of its outputs."""
        batches = (
            create_input_batch(images[start : start + BATCH_SIZE]) for start in range(0, len(images), BATCH_SIZE)
        )
        batch_outputs = [self.session.run(None, {self._input_name: batch}) for batch in batches]
        return [np.concatenate(output) for output in zip(*batch_outputs, strict=True)]


def create_input_batch(images: Sequence[Array]) -> Array:
    batch: Array = np.multiply(np.stack(images).transpose(0, 3, 1, 2), np.float32(1 / 255), order="C")
    return batch


def softmax(logits: Array) -> Array:
    probabilities: Array = np.exp(logits - logits.max(-1, keepdims=True))
    probabilities /= probabilities.sum(-1, keepdims=True)
    return probabilities


def decode_headings(logits: Array) -> Array:
    """Return a heading in radians for each row of `logits`: the weighted mean of five bins around the maximum."""
    bin_width = 2 * np.pi / HEADING_BIN_COUNT
    nearby_bins = logits.argmax(1)[:, None] + np.arange(-2, 3)
    weights = softmax(np.take_along_axis(logits, nearby_bins % HEADING_BIN_COUNT, 1))
    headings: Array = (weights * nearby_bins).sum(1) * bin_width
    return headings
