"""`dealer-assistant dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import GameOption, print_line
from assistant.errors import InputError


def run_dataset(
    output_directory: Annotated[Path, typer.Argument(metavar="out", help="A new or empty folder.")],
    game: GameOption,
    scene_count: Annotated[int, typer.Option("--scenes", min=2, max=1_000_000, help="How many scenes to draw.")] = 1000,
    artwork_directory: Annotated[
        Path | None, typer.Option("--data", help="Artwork to draw with, beside the project's own.")
    ] = None,
    seed: int = 0,
    use_corrections: Annotated[
        bool, typer.Option("--corrected", help="Write the table's corrected reads instead.")
    ] = False,
) -> None:
    """Write pictures and labels that Ultralytics can train on."""
    from assistant.dataset.corrections import load_corrections
    from assistant.dataset.yolo_export import write_dataset
    from assistant.simulate.scenes import generate_labeled_images
    from assistant.simulate.scenes.artwork import create_builtin_artwork, load_artwork

    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        raise InputError("{path}: already holds something; name a new folder", path=output_directory)
    if use_corrections:
        images = load_corrections(game.piece_type)
    else:
        images = generate_labeled_images(
            load_artwork(artwork_directory) if artwork_directory else create_builtin_artwork(),
            game.piece_type,
            scene_count,
            seed,
        )
    image_count = write_dataset(output_directory, game.piece_type, images)
    print_line(
        f"Wrote {image_count} pictures. Train with: yolo detect train data={output_directory / 'data.yaml'} fliplr=0"
    )
