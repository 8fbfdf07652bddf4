"""`dealer-assistant settle`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.output import JsonOption, print_error, print_json, print_line, print_settlement
from assistant.errors import InputError


def run_settle(files: Annotated[list[Path], typer.Argument(help="Hand files.")], as_json: JsonOption = False) -> None:
    """Rule on finished hands."""
    from assistant.night.hand_file import read_hand
    from assistant.rules import record

    has_failed = False
    for path in files:
        try:
            settlement = record.settle_record(read_hand(path))
        except InputError as error:
            has_failed, cause = True, str(error).removeprefix(f"{path}: ")
            print_error(f"{path}: {cause}")
            if as_json:
                print_json({"error": cause})
            continue
        if as_json:
            print_json(settlement.to_json())
        else:
            print_line(str(path))
            print_settlement(settlement)
    if has_failed:
        raise typer.Exit(2)
