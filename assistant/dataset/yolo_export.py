"""Export of labeled images in the YOLO directory layout."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from assistant.errors import InputError
from assistant.files import write_atomically
from assistant.vision.image_io import save_image
from assistant.vision.recognition.types import BACK, FACES, Array, Box, PieceType

VALIDATION_INTERVAL = 10


@dataclass(frozen=True)
class LabeledImage:
    image: Array
    pieces: list[tuple[str, Box]]


def write_dataset(output_directory: Path, piece_type: PieceType, samples: Iterable[LabeledImage]) -> int:
    """Write images, labels and data.yaml, with one image in ten as validation data. Return the image count."""
    names, image_count = [*FACES[piece_type], BACK], 0
    for image_count, sample in enumerate(samples, 1):
        split = "val" if image_count % VALIDATION_INTERVAL == 2 else "train"
        size, lines = sample.image.shape[1::-1] * 2, []
        for face, box in sample.pieces:
            x1, y1, x2, y2 = np.divide(box, size).clip(0, 1)
            lines.append(f"{names.index(face)} {(x1 + x2) / 2:.5f} {(y1 + y2) / 2:.5f} {x2 - x1:.5f} {y2 - y1:.5f}\n")
        for subdirectory in ("images", "labels"):
            (output_directory / subdirectory / split).mkdir(parents=True, exist_ok=True)
        save_image(output_directory / "images" / split / f"{image_count:06}.jpg", sample.image)
        write_atomically(output_directory / "labels" / split / f"{image_count:06}.txt", "".join(lines).encode())
    if not image_count:
        raise InputError("no reads of {piece_type} have been corrected yet", piece_type=piece_type)
    validation_split = "val" if image_count > 1 else "train"
    description = f"train: images/train\nval: images/{validation_split}\nnames: {json.dumps(names)}\n"
    write_atomically(output_directory / "data.yaml", description.encode())
    return image_count
