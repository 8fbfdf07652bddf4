"""`dealer-assistant export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer


def run_export(
    night_path: Annotated[Path, typer.Argument(metavar="night", help="A night's file.")],
    export_format: Annotated[Literal["json", "csv", "html"], typer.Option("--format", case_sensitive=False)] = "json",
) -> None:
    """Print a night's hands, balances and transfers."""
    from assistant.night.export import ExportFormat, export_night
    from assistant.night.night import Night

    with Night(night_path, is_writable=False) as night:
        sys.stdout.buffer.write(export_night(night, ExportFormat(export_format)))
    sys.stdout.flush()
