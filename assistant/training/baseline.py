"""The baseline of the speed benchmark: a stock YOLO11n that runs on every frame."""

from pathlib import Path

import torch
from ultralytics.nn.tasks import DetectionModel

from assistant.training.export import write_onnx

WIDTH_PX, HEIGHT_PX = 960, 544


def export_baseline(path: Path) -> None:
    """Write a stock YOLO11n, built untrained from its yaml. Its input `images` is 1 × 3 × 544 × 960, float32."""
    model = DetectionModel("yolo11n.yaml", verbose=False)  # type: ignore[no-untyped-call]
    write_onnx(model, torch.zeros(1, 3, HEIGHT_PX, WIDTH_PX), path, {})
