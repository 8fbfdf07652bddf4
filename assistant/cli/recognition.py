"""Options and helpers for the commands that recognize pieces."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.errors import InputError
from assistant.rules.game import Game

if TYPE_CHECKING:
    from assistant.vision.recognition import Recognizer

SetOption = Annotated[str | None, typer.Option("--set", metavar="NAME", help="A set that `teach` has saved.")]
ModelOption = Annotated[
    Path | None, typer.Option("--model", help="Your own Ultralytics model (.onnx or .pt), or a folder from `train`.")
]


@contextmanager
def require_train_extra() -> Iterator[None]:
    """Convert a failed import of `assistant.training` to an InputError."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError("this needs {package}: install dealer-assistant[train]", package=error.name) from error


def resolve_model_path(model_path: Path | None) -> Path | None:
    """Return a path that `Recognizer` can load. A .pt file is converted to ONNX, and the result is cached."""
    if model_path is None or model_path.suffix.lower() != ".pt":
        return model_path
    with require_train_extra():
        from assistant.training.ultralytics_models import convert_checkpoint
    return convert_checkpoint(model_path)


def open_recognizer(game: Game, set_name: str | None, model_path: Path | None, thread_count: int = 1) -> "Recognizer":
    from assistant.vision.recognition import Recognizer

    return Recognizer(game.piece_type, set_name, resolve_model_path(model_path), thread_count)
