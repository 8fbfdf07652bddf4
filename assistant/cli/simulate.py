"""`dealer-assistant simulate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import GameOption, print_line

MAX_ROUND_COUNT = 10_000
FacesOption = Annotated[
    Path | None, typer.Option("--faces", help="Photos for the pieces, named like 10H.jpg or 0p.png.")
]
ConditionsOption = Annotated[
    list[str] | None,
    typer.Option("--condition", metavar="NAME", help="A harder video, such as living_room or slant_60. Repeatable."),
]
IrregularOption = Annotated[
    bool, typer.Option("--irregular", help="In half the hands, people mishandle pieces or the dealer mistypes.")
]


def run_simulate(
    output_directory: Annotated[
        Path, typer.Argument(metavar="out", help="The folder to write. It must not hold a night.db.")
    ],
    game: GameOption,
    seed: Annotated[int, typer.Option(help="The same seed plays the same night.")] = 1,
    round_count: Annotated[
        int, typer.Option("--rounds", min=1, max=MAX_ROUND_COUNT, help="How many hands are settled.")
    ] = 10,
    people_count: Annotated[int, typer.Option("--people", help="How many sit at the table, the dealer included.")] = 5,
    faces_directory: FacesOption = None,
    render_video: Annotated[bool, typer.Option("--video/--no-video", help="Render table.mp4.")] = True,
    conditions: ConditionsOption = None,
    is_irregular: IrregularOption = False,
) -> None:
    """Play a made-up night, and write its video, layout, keys and true hands."""
    import cv2
    from rich.console import Console
    from rich.progress import Progress

    from assistant.simulate.bots import check_output_directory
    from assistant.simulate.photos import load_faces
    from assistant.simulate.video import FPS, Simulation
    from assistant.simulate.video.output import VIDEO_FILE_NAME, write_night, write_video

    check_output_directory(output_directory)
    # Rendering has its own threads, so OpenCV's thread pool would only busy-wait.
    cv2.setNumThreads(1)
    photos = load_faces(faces_directory, game.piece_type) if faces_directory else {}
    simulation = Simulation(
        game, seed, round_count, people_count, photos, conditions=conditions or (), irregular=is_irregular
    )
    write_night(simulation, output_directory)
    if render_video:
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
            task = progress.add_task("Rendering", total=simulation.duration_seconds * FPS)
            write_video(
                simulation, output_directory / VIDEO_FILE_NAME, lambda frame_count: progress.advance(task, frame_count)
            )
    faces_note = f", {len(photos)} faces from photos" if faces_directory else ""
    print_line(
        f"{output_directory}: {round_count} hands in {simulation.duration_seconds:.0f} seconds of play{faces_note}"
    )
