"""Storage of the crops whose face a user corrected."""

import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import tomli_w
from pydantic import BaseModel

from assistant.dataset.yolo_export import LabeledImage
from assistant.errors import InputError
from assistant.files import read_model, write_atomically
from assistant.paths import get_user_directory
from assistant.vision.image_io import load_image, save_image
from assistant.vision.recognition.types import CARDS, FACES, TILES, Array, Box, PieceType

MAX_CORRECTION_COUNT = 5000


class _CorrectionLabel(BaseModel):
    version: Literal[1]
    face: str
    box: Box


def save_correction(frame_crop: Array, box: Box, face: str) -> Path:
    """Store the crop at `box` of `frame_crop` as `face`, and delete the oldest beyond `MAX_CORRECTION_COUNT`.

    Only a thin margin is kept, so that the crop contains no unlabeled or hidden neighbor.
    """
    if face not in (*CARDS, *TILES):
        raise InputError("no card or tile is named {face}", face=face)
    margin = 0.2 * max(box[2] - box[0], box[3] - box[1]) * np.array([-1, -1, 1, 1])
    x1, y1, x2, y2 = np.clip(box + margin, 0, frame_crop.shape[1::-1] * 2).round().astype(int)
    if x2 <= x1 or y2 <= y1:
        raise InputError("the box of the corrected piece is outside its image")
    directory = get_user_directory("reads")
    piece_type = (
        "cards" if face in CARDS else "tiles"
    )  # in the file name, because `read_model` folds 2S and 2s together
    path = directory / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}-{piece_type}.png"
    save_image(path, frame_crop[y1:y2, x1:x2])
    label = {"version": 1, "face": face, "box": np.subtract(box, (x1, y1, x1, y1)).tolist()}
    write_atomically(path.with_suffix(".toml"), tomli_w.dumps(label).encode())
    for expired_path in sorted(directory.glob("*.toml"))[:-MAX_CORRECTION_COUNT]:
        expired_path.unlink()
        expired_path.with_suffix(".png").unlink(missing_ok=True)
    return path


def load_corrections(piece_type: PieceType) -> Iterator[LabeledImage]:
    faces_by_lowercase = {face.lower(): face for face in FACES[piece_type]}
    for path in sorted(get_user_directory("reads").glob(f"*-{piece_type}.toml")):
        label = read_model(path, _CorrectionLabel)
        if label.face in faces_by_lowercase:
            yield LabeledImage(load_image(path.with_suffix(".png")), [(faces_by_lowercase[label.face], label.box)])
