"""`dealer-assistant recover`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import JsonOption, print_json, print_line


def run_recover(
    damaged_path: Annotated[Path, typer.Argument(metavar="DAMAGED", help="A damaged night. It is never changed.")],
    output_path: Annotated[Path, typer.Argument(metavar="OUTPUT", help="The new night's file, which must not exist.")],
    as_json: JsonOption = False,
) -> None:
    """Write the verifiable hands of a damaged night to a new file, and report what is missing."""
    from assistant.night.recovery import recover_night

    report = recover_night(damaged_path, output_path)
    if as_json:
        print_json(asdict(report) | {"last_entry_time": report.last_entry_time.isoformat(timespec="seconds")})
    else:
        for line in report.format_lines():
            print_line(line)
