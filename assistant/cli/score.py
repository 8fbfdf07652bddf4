"""`dealer-assistant score`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import print_error, print_line
from assistant.cli.recognition import ModelOption, SetOption, resolve_model_path
from assistant.errors import InputError


def run_score(
    directories: Annotated[
        list[Path], typer.Argument(metavar="folders", help="Folders of photos, each with a labels.jsonl.")
    ],
    list_misses: Annotated[bool, typer.Option("--misses", help="List each photo that was not wholly right.")] = False,
    sheets_directory: Annotated[
        Path | None, typer.Option("--sheets", metavar="DIR", help="Save a sheet of failures for each.")
    ] = None,
    set_name: SetOption = None,
    model_path: ModelOption = None,
) -> None:
    """Give the recall and precision of sure reads on labelled photos."""
    model_path, has_failed = resolve_model_path(model_path), False
    for directory in directories:
        try:
            _score_directory(directory, set_name, model_path, sheets_directory, list_misses=list_misses)
        except InputError as error:
            print_error(str(error))
            has_failed = True
    if has_failed:
        raise typer.Exit(2)


def _score_directory(
    directory: Path, set_name: str | None, model_path: Path | None, sheets_directory: Path | None, *, list_misses: bool
) -> None:
    from assistant.dataset.labels import read_labels
    from assistant.dataset.metrics import RecognitionScore
    from assistant.vision.image_io import load_image, save_without_overwriting
    from assistant.vision.recognition import Recognizer, recognize_pieces
    from assistant.vision.recognition.annotation import draw_failure_sheet

    rows = read_labels(directory / "labels.jsonl")
    if any(row.cards for row in rows) == any(row.tiles for row in rows):
        raise InputError("{path}: its labels must name either cards or tiles", path=directory)
    totals = RecognitionScore("cards" if any(row.cards for row in rows) else "tiles")
    recognizer = Recognizer(totals.piece_type, set_name, model_path)
    for row in rows:
        image = load_image(directory / row.image)
        missed, extra = totals.add_image(image, row, recognize_pieces(recognizer, image))
        if list_misses and (missed or extra):
            print_line(f"  {row.image}: missed {' '.join(missed) or 'none'}; wrongly named {' '.join(extra) or 'none'}")
    print_line(f"{directory}: {totals}")
    if sheets_directory and totals.failures:
        save_without_overwriting(
            sheets_directory / f"{directory.resolve().name}.png", draw_failure_sheet(totals.failures)
        )
