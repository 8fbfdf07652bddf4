"""`dealer-assistant benchmark`."""

from functools import partial
from typing import Annotated

import typer

from assistant.cli.output import GameOption, JsonOption, print_json, print_line
from assistant.cli.recognition import require_train_extra
from assistant.cli.simulate import MAX_ROUND_COUNT, ConditionsOption, FacesOption, IrregularOption
from assistant.errors import InputError
from assistant.rules.game import Game


def run_benchmark(
    game: GameOption = Game.KYUTENHAN,
    hand_count: Annotated[
        int | None,
        typer.Option("--referee", min=1, max=MAX_ROUND_COUNT, metavar="HANDS", help="Score the referee instead."),
    ] = None,
    hands_per_night: Annotated[
        int, typer.Option("--night", min=1, metavar="HANDS", help="How many of those make one night.")
    ] = 10,
    fault_count: Annotated[
        int | None,
        typer.Option("--faults", min=0, max=8, help="Referee scenarios with this many irregularities each, not video."),
    ] = None,
    conditions: ConditionsOption = None,
    is_irregular: IrregularOption = False,
    seed: Annotated[int, typer.Option(help="Of the first simulated night.")] = 1,
    faces_directory: FacesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure speed beside a stock YOLO11n, which needs the train extra; or score the referee on simulated nights."""
    if not hand_count and (is_irregular or fault_count is not None):
        raise InputError("--faults and --irregular need --referee")
    if hand_count and fault_count is not None:
        from assistant.benchmark.scenarios import measure_scenarios

        metrics = measure_scenarios(game, seed, hand_count, fault_count)
    elif hand_count:
        from assistant.benchmark.refereeing import measure_refereeing
        from assistant.simulate.photos import load_faces
        from assistant.simulate.video import Simulation

        faces = load_faces(faces_directory, game.piece_type) if faces_directory else None
        create_simulation = partial(Simulation, faces=faces, conditions=conditions or (), irregular=is_irregular)
        metrics = measure_refereeing(game, seed, hand_count, hands_per_night, create_simulation)
    else:
        with require_train_extra():
            import assistant.training.baseline  # noqa: F401
        from assistant.benchmark.speed import measure_speed

        metrics = measure_speed(game, seed, faces_directory, conditions or ())
    for metric in metrics:
        if as_json:
            print_json(metric._asdict())
        else:
            print_line(str(metric))
