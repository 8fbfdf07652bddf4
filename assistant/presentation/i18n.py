"""Translation and formatting of user-facing text. An English template is the key to its translation.

The language is the process default, unless `use_language` overrides it for the current thread or task.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

from assistant.errors import InputError
from assistant.night import notes
from assistant.night.notes import format_signed as format_signed
from assistant.rules.cards import SUITS
from assistant.rules.game import Game
from assistant.rules.notation import SUIT_SYMBOLS
from assistant.rules.tiles import ANY_SUIT

Language = Literal["en", "ja"]
TEXTS_DIRECTORY = Path(__file__).parents[1] / "ui" / "texts"
_default_language: Language = "en"
_current_game = Game.KYUTENHAN
# Where the games share a text, the catalog has Kyūtenhan's word. Toppan's players use these instead.
_TOPPAN_TERMS = {"シャッフル": "洗牌", "バースト": "バスト"}
_scoped_language: ContextVar[Language | None] = ContextVar("language", default=None)


def get_language() -> Language:
    return _scoped_language.get() or _default_language


def set_default_language(language: Language) -> None:
    global _default_language
    _default_language = language


def set_current_game(game: Game) -> None:
    """Choose the game whose terms `translate` uses."""
    global _current_game
    _current_game = game


@contextmanager
def use_language(language: Language) -> Iterator[None]:
    """Translate into `language` inside this block. Other threads and tasks are unaffected."""
    with _scoped_language.set(language):
        yield


@cache
def load_catalog(language: Language) -> Mapping[str, str]:
    """Return the translations by English template. `scripts/translations.py` maintains the files."""
    return {} if language == "en" else json.loads((TEXTS_DIRECTORY / f"{language}.json").read_bytes())


def translate(template: str) -> str:
    text = load_catalog(get_language()).get(template) or str(template)
    for term, toppan_term in _TOPPAN_TERMS.items() if _current_game is Game.TOPPAN else ():
        text = text.replace(term, toppan_term)
    return text


def tr(template: str, /, **values: object) -> str:
    """Translate `template` and fill in `values`. Integers get thousands separators."""
    return translate(template).format(
        **{key: f"{value:,}" if isinstance(value, int) else value for key, value in values.items()}
    )


def format_sentence(template: str, values: dict[str, object]) -> str:
    """Translate `template` and any errors in `values`. Capitalize the result unless a placeholder starts it."""
    text = _format_template(template, values)
    return text if translate(template).startswith("{") else text[:1].upper() + text[1:]


def _format_template(template: str, values: dict[str, object]) -> str:
    formatted_values = dict(values)
    for key, value in values.items():
        if isinstance(value, InputError):
            formatted_values[key] = _format_template(value.template, value.values)
        elif key == "piece":
            formatted_values[key] = format_piece(str(value))
    return tr(template, **formatted_values)


def format_amount(points: int) -> str:
    return f"{points:,}".replace("-", "−")


def format_game_name(game: Game) -> str:
    return notes.format_game_name(game, translate)


def format_piece(name: str) -> str:
    rank, suit = name[:-1], name[-1:]
    if name in ("?", "back"):
        return tr("face down")
    if suit in SUITS:
        return name.translate(SUIT_SYMBOLS)
    if suit == "z":
        winds = (tr("East"), tr("South"), tr("West"), tr("North"))
        return (*winds, tr("white dragon"), tr("green dragon"), tr("red dragon"))[int(rank) - 1]
    if suit not in ("m", "p", "s"):
        return name.removesuffix(ANY_SUIT)
    number = 5 if rank == "0" else rank
    tile = {"m": tr("{n}m", n=number), "p": tr("{n}p", n=number), "s": tr("{n}s", n=number)}[suit]
    return tr("red {tile}", tile=tile) if rank == "0" else tile
