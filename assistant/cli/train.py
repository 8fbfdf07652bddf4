"""`dealer-assistant train`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import print_line
from assistant.cli.recognition import require_train_extra


def run_train(
    data_directory: Annotated[
        Path, typer.Argument(metavar="data", help="Artwork and photos, laid out as datasets/README.md describes.")
    ],
    output_directory: Annotated[
        Path, typer.Argument(metavar="out", help="The run's folder. A stopped run goes on from what is there.")
    ],
    minutes: Annotated[float, typer.Option(min=0.01, max=100_000, help="Training time for the whole run.")] = 240,
    fonts_directory: Annotated[
        Path | None, typer.Option("--fonts", exists=True, file_okay=False, help="Fonts for invented styles.")
    ] = None,
    checkpoint_directory: Annotated[
        Path | None, typer.Option("--start", help="A folder of checkpoints to go on from, such as models.")
    ] = None,
    backbone_path: Annotated[
        Path | None, typer.Option("--backbone", help="ResNet-18 weights (.pth) to start a new reader from.")
    ] = None,
    network_names: Annotated[
        list[str] | None, typer.Option("--only", help="Train only the network of this name.")
    ] = None,
    thread_count: Annotated[int, typer.Option("--threads", min=1, max=256)] = min(16, os.cpu_count() or 1),
) -> None:
    """Train the networks, on a GPU if there is one. Needs the train extra."""
    from assistant.simulate.scenes.artwork import load_artwork

    artwork = load_artwork(data_directory)
    with require_train_extra():
        from assistant.training.fonts import add_fonts
        from assistant.training.run import train_networks
    if fonts_directory:
        add_fonts(artwork, fonts_directory)
    train_networks(
        artwork,
        output_directory,
        60 * minutes,
        network_names=network_names or [],
        checkpoint_directory=checkpoint_directory,
        backbone_path=backbone_path,
        thread_count=thread_count,
        log=print_line,
    )
