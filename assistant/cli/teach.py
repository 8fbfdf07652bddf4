"""`dealer-assistant teach`."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.output import GameOption, print_error, print_line
from assistant.errors import InputError

if TYPE_CHECKING:
    from assistant.vision.recognition import PieceType
    from assistant.vision.recognition.labeling import LabelingBatch


def run_teach(
    game: GameOption,
    name: Annotated[str | None, typer.Argument(help="The set's name. Without it, the taught sets are listed.")] = None,
    photos: Annotated[list[Path] | None, typer.Argument(help="Photos of the set face up, or folders of them.")] = None,
    sheet_path: Annotated[
        Path | None, typer.Option("--sheet", help="Only draw the proposed names in this .png, to check.")
    ] = None,
    corrections: Annotated[
        list[str] | None, typer.Option("--fix", metavar="N=FACE", help="Rename N on the sheet, or N=none.")
    ] = None,
    accept_unsure: Annotated[bool, typer.Option("--accept", help="Learn the unsure proposals too.")] = False,
    should_delete: Annotated[bool, typer.Option("--forget", help="Delete the set.")] = False,
    model_directory: Annotated[
        Path | None, typer.Option("--model", help="A folder from `train`, in place of the shipped model.")
    ] = None,
) -> None:
    """Teach the reader your own set from photos of it. Use it afterwards with --set NAME."""
    from assistant.vision.image_io import save_image
    from assistant.vision.recognition.annotation import draw_proposal_sheet
    from assistant.vision.recognition.labeling import LabelingBatch, delete_set, list_taught_sets

    if name is None:
        for set_name in list_taught_sets(game.piece_type):
            print_line(set_name)
        return
    if should_delete:
        delete_set(name, game.piece_type)
        print_line(f"Forgot {name}.")
        return
    if not photos:
        raise InputError("give the set's name, and then at least one photo of it")
    if sheet_path and (
        sheet_path.suffix.lower() != ".png" or sheet_path.resolve() in [photo.resolve() for photo in photos]
    ):
        raise InputError("{path}: the sheet must be a .png file that is not one of the photos", path=sheet_path)
    labeling_batch = LabelingBatch(game.piece_type, model_directory)
    has_failed = _add_photos(labeling_batch, photos)
    for correction in corrections or []:
        _apply_correction(labeling_batch, correction)
    if accept_unsure:
        labeling_batch.confirm_all()
    unsure_count = sum(not proposal.is_confident for proposal in labeling_batch.proposals)
    if sheet_path:
        proposal_count = len(labeling_batch.proposals)
        save_image(sheet_path, draw_proposal_sheet(labeling_batch.proposals))
        print_line(f"Drew {proposal_count} proposals in {sheet_path}, {unsure_count} unsure. Nothing is saved yet.")
    else:
        crop_count = labeling_batch.teach_set(name)
        print_line(f"Taught {name} from {crop_count} pictures of pieces; {unsure_count} unsure ones were left out.")
    if labeling_batch.missing_faces:
        print_line(f"Not seen for sure: {' '.join(labeling_batch.missing_faces)}")
    if has_failed:
        raise typer.Exit(2)


def _add_photos(labeling_batch: LabelingBatch, photos: list[Path]) -> bool:
    """Add each readable photo to `labeling_batch`. Return True if any photo was unreadable."""
    from assistant.vision.image_io import load_image

    errors = []
    for path, expected_faces in _expand_photo_paths(photos, labeling_batch.piece_type):
        try:
            image = load_image(path)
        except InputError as error:
            errors.append(error)
        else:
            labeling_batch.add_image(image, expected_faces)
    if not labeling_batch.proposals:
        raise (
            errors[0]
            if errors
            else InputError("no {piece_type} were found in the photos", piece_type=labeling_batch.piece_type)
        )
    for photo_error in errors:
        print_error(str(photo_error))
    return bool(errors)


def _expand_photo_paths(photos: list[Path], piece_type: PieceType) -> Iterator[tuple[Path, list[str] | None]]:
    from assistant.dataset.labels import read_labels
    from assistant.vision.image_io import list_images

    for path in photos:
        if (path / "labels.jsonl").is_file():
            for row in read_labels(path / "labels.jsonl"):
                yield path / row.image, getattr(row, piece_type) if row.complete else None
        else:
            yield from ((image_path, None) for image_path in (list_images(path) if path.is_dir() else [path]))


def _apply_correction(labeling_batch: LabelingBatch, correction: str) -> None:
    number, _, face = unicodedata.normalize("NFKC", correction).replace(" ", "").partition("=")
    if not face or number not in map(str, range(1, len(labeling_batch.proposals) + 1)):
        raise InputError(
            "--fix {correction}: expected N=FACE, with N from 1 to {maximum}",
            correction=correction,
            maximum=len(labeling_batch.proposals),
        )
    labeling_batch.correct_proposal(int(number) - 1, None if face.lower() == "none" else face)
