"""Storage of taught sets (patches, labels and adaptation weights) by name in the user directory."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from assistant.errors import InputError, MalformedError
from assistant.files import create_file_stem, write_atomically
from assistant.paths import get_user_directory
from assistant.vision.recognition.adaptation import PATCH_SIZE_PX, Adaptation, fit_adaptation
from assistant.vision.recognition.crops import EMBEDDING_SIZE
from assistant.vision.recognition.inference import Network
from assistant.vision.recognition.types import FACES, Array, PieceType

FORMAT_VERSION = 1
MAX_PATCHES_PER_FACE = 16
MAX_NAME_LENGTH = 60
MAX_FILE_BYTES = 64 << 20


def list_taught_sets(piece_type: PieceType) -> list[str]:
    """Return the sorted names of the stored sets. Unreadable files are skipped."""
    names = []
    for path in get_user_directory("sets").glob(f"*.{piece_type}.npz"):
        try:
            with _open_archive(path) as archive:
                names.append(str(archive["name"]))
        except InputError:
            continue
    return sorted(names)


def delete_set(name: str, piece_type: PieceType) -> None:
    _get_existing_path(name, piece_type).unlink()


def save_set(
    name: str,
    piece_type: PieceType,
    model_directory: Path,
    patches: Array,
    labels: Array,
    on_progress: Callable[[float], None],
) -> Adaptation:
    """Add `patches` to the set `name`, and refit it. Of each face, the first `MAX_PATCHES_PER_FACE` are kept."""
    path = get_set_path(name, piece_type)
    if path.exists():
        with _open_archive(path) as archive:
            stored_samples = _read_samples(archive, piece_type)
        patches, labels = np.concatenate([patches, stored_samples[0]]), np.concatenate([labels, stored_samples[1]])
    selected = np.concatenate([np.flatnonzero(labels == label)[:MAX_PATCHES_PER_FACE] for label in np.unique(labels)])
    adaptation = fit_adaptation(
        Network(model_directory / "reader.onnx"), piece_type, patches[selected], labels[selected], on_progress
    )
    file = io.BytesIO()
    fields: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "name": name.strip(),
        "reader": _compute_model_checksum(model_directory),
        "columns": adaptation.face_indices,
        "weights": adaptation.weights,
    }
    np.savez_compressed(file, patches=patches[selected], labels=labels[selected], **fields)
    write_atomically(path, file.getvalue())
    return adaptation


def load_set(name: str, piece_type: PieceType, model_directory: Path) -> Adaptation:
    """Return the adaptation of the set `name`. If it was fitted to another classifier, refit and save it first."""
    with _open_archive(_get_existing_path(name, piece_type)) as archive:
        if archive["reader"] == _compute_model_checksum(model_directory):
            face_indices = _validate_face_indices(archive["columns"], piece_type)
            return Adaptation(
                face_indices, archive["weights"].reshape(len(face_indices) + 1, EMBEDDING_SIZE).astype(float)
            )
    return save_set(
        name,
        piece_type,
        model_directory,
        np.empty((0, PATCH_SIZE_PX, PATCH_SIZE_PX, 3), np.uint8),
        np.empty(0, int),
        lambda _: None,
    )


def get_set_path(name: str, piece_type: PieceType) -> Path:
    if not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise InputError("a set's name must have 1 to {maximum} characters", maximum=MAX_NAME_LENGTH)
    return get_user_directory("sets") / f"{create_file_stem(name.strip().casefold())}.{piece_type}.npz"


def _get_existing_path(name: str, piece_type: PieceType) -> Path:
    if not (path := get_set_path(name, piece_type)).exists():
        raise InputError(
            "no set of {piece_type} is named {name}; taught so far: {names}",
            piece_type=piece_type,
            name=name,
            names=", ".join(list_taught_sets(piece_type)) or "none",
        )
    return path


def _compute_model_checksum(model_directory: Path) -> int:
    return zlib.crc32((model_directory / "reader.onnx").read_bytes())


def _validate_face_indices(values: Array, piece_type: PieceType) -> Array:
    face_indices: Array = np.arange(len(FACES[piece_type]))[values]
    return face_indices


def _read_samples(archive: Any, piece_type: PieceType) -> tuple[Array, Array]:
    labels = _validate_face_indices(archive["labels"], piece_type)
    return archive["patches"].reshape(len(labels), PATCH_SIZE_PX, PATCH_SIZE_PX, 3).astype(np.uint8), labels


@contextmanager
def _open_archive(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if archive.zip and sum(member.file_size for member in archive.zip.infolist()) > MAX_FILE_BYTES:
                raise MalformedError(
                    "{path}: larger than the limit of {limit} MB", path=path, limit=MAX_FILE_BYTES >> 20
                )
            if archive["version"] > FORMAT_VERSION:
                raise MalformedError("{path}: taught by a newer dealer-assistant; update this one", path=path)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise MalformedError("{path}: this taught set is damaged; forget it and teach it again", path=path) from error
