"""`dealer-assistant detect`."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.output import GameOption, JsonOption, print_error, print_json, print_line
from assistant.cli.recognition import ModelOption, SetOption, open_recognizer
from assistant.errors import InputError

if TYPE_CHECKING:
    from assistant.vision.recognition import Classification
    from assistant.vision.recognition.types import Array

MAX_THREAD_COUNT = 4


def run_detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="JPEG, PNG, HEIC, WebP or BMP files.")],
    game: GameOption,
    as_json: JsonOption = False,
    annotation_directory: Annotated[
        Path | None, typer.Option("--annotate", metavar="DIR", help="Save marked copies in this folder.")
    ] = None,
    set_name: SetOption = None,
    model_path: ModelOption = None,
) -> None:
    """Name the cards or tiles in pictures, one line a picture."""
    from assistant.vision.image_io import load_image, save_without_overwriting
    from assistant.vision.recognition import recognize_pieces
    from assistant.vision.recognition.annotation import annotate_image

    recognizer, has_failed, decoding_lock = open_recognizer(game, set_name, model_path), False, Lock()

    def read_image(name: str) -> tuple[Array, list[Classification]] | InputError:
        try:
            with decoding_lock:  # a very large file needs much memory until it is reduced
                image = load_image(Path(name))
        except InputError as error:
            return error
        return image, sorted(recognize_pieces(recognizer, image), key=lambda piece: piece.box)

    thread_count = min(MAX_THREAD_COUNT, os.process_cpu_count() or 1)
    with ThreadPoolExecutor(thread_count) as executor:
        for name, result in zip(images, executor.map(read_image, images, buffersize=thread_count + 1), strict=True):
            if isinstance(result, InputError):
                print_error(str(result))
                if as_json:
                    print_json({"image": name, "pieces": [], "error": str(result)})
                has_failed = True
                continue
            image, pieces = result
            if as_json:
                print_json({"image": name, "pieces": [_serialize_piece(piece, image.shape) for piece in pieces]})
            else:
                faces = " ".join(piece.face + "?" * (not piece.is_confident) for piece in pieces)
                print_line(f"{name}: {faces or 'no pieces'}")
            if annotation_directory:
                save_without_overwriting(annotation_directory / f"{Path(name).stem}.jpg", annotate_image(image, pieces))
    if has_failed:
        raise typer.Exit(2)


def _serialize_piece(piece: Classification, shape: tuple[int, ...]) -> dict[str, object]:
    box = [min(max(0, round(edge)), limit) for edge, limit in zip(piece.box, shape[1::-1] * 2, strict=True)]
    return {"face": piece.face, "confidence": round(piece.confidence, 3), "sure": bool(piece.is_confident), "box": box}
