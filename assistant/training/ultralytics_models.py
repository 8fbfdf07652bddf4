"""Conversion of a user's Ultralytics checkpoint to ONNX, which runs without torch."""

import hashlib
import math
from pathlib import Path

import numpy as np
import onnx
import torch
from ultralytics import YOLO  # type: ignore[attr-defined]

from assistant.errors import MalformedError
from assistant.files import write_atomically
from assistant.paths import get_user_directory
from assistant.training.export import write_onnx


def convert_checkpoint(checkpoint: Path) -> Path:
    """Return the path of an ONNX export of `checkpoint`, cached in the user directory by content hash."""
    with checkpoint.open("rb") as file:
        output_path = get_user_directory("models") / f"{hashlib.file_digest(file, 'sha256').hexdigest()[:20]}.onnx"
    if output_path.exists():
        return output_path
    try:
        model = YOLO(checkpoint.resolve())
    except Exception as error:  # unpickling can raise anything
        raise MalformedError("{path}: not an Ultralytics checkpoint", path=checkpoint) from error
    if model.task != "detect":
        raise MalformedError("{path}: a model for {task}, not for detection", path=checkpoint, task=model.task)
    size, temporary_path = model.overrides.get("imgsz", 640), output_path.with_suffix(".draft")
    side_px = 32 * math.ceil(np.asarray(size).max() / 32)
    write_onnx(model.model, torch.zeros(1, 3, side_px, side_px), temporary_path, {})
    graph = onnx.load(temporary_path)
    temporary_path.unlink()
    onnx.helper.set_model_props(graph, {"names": str(model.names), "task": "detect"})
    write_atomically(output_path, graph.SerializeToString())
    return output_path
