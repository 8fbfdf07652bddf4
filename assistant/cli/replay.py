"""`dealer-assistant replay`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import JsonOption, print_error, print_json, print_line
from assistant.errors import InputError


def run_replay(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Scenario files.")], as_json: JsonOption = False
) -> None:
    """Referee scenario files with no camera, and print what each one pays."""
    from assistant.replay.scenario import read_scenario
    from assistant.replay.scenario_runner import run_scenario

    has_failed = False
    for path in paths:
        try:
            scenario = read_scenario(path)
            result = run_scenario(scenario)
        except InputError as error:
            print_error(str(error))
            if as_json:
                print_json({"paid": [], "open_question": False, "error": str(error)})
            has_failed = True
            continue
        if as_json:
            question = {"question": str(result.question)} if result.question else {}
            print_json({"paid": result.paid, "open_question": bool(result.question), **question})
            continue
        hands = [", ".join(f"{name} {points:+}" for name, points in net.items()) for net in result.paid]
        parts = [*[result.classify(scenario.expected)] * bool(scenario.expected), *(hands or ["nothing paid"])]
        print_line(f"{path}: {'; '.join([*parts, *[str(result.question)] * bool(result.question)])}")
    if has_failed:
        raise typer.Exit(2)
