"""Terminal output, and the options that several commands share."""

import json
import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.rules.game import Game

if TYPE_CHECKING:
    from assistant.rules.payments import Settlement

GameOption = Annotated[Game, typer.Option("--game", case_sensitive=False, help="Which game's pieces and rules.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON lines and nothing else.")]


def escape_control_characters(text: str) -> str:
    """Escape the non-printable characters of `text`, so that user input cannot control the terminal."""
    return "".join(
        character if character.isprintable() or character == "\u3000" else repr(character)[1:-1] for character in text
    )


def print_line(text: str) -> None:
    print(escape_control_characters(text), flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def print_error(text: str) -> None:
    # Remove credentials: an error can quote a stream URL that was passed as another argument.
    text = re.sub(r"(\b(?:rtsps?|rtmp|https?):/+)\S*@", r"\1", text, flags=re.IGNORECASE)
    print(f"dealer-assistant: {escape_control_characters(text)}", file=sys.stderr, flush=True)


def print_settlement(settlement: "Settlement") -> None:
    reasons = {payment.name: payment.format_reason() for payment in settlement.payments}
    for name, points in settlement.net.items():
        print_line(f"{points:>+10,}  {name}  {reasons.get(name, '')}".rstrip())
