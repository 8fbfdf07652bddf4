"""Validated field types for moves, house rules and hand files."""

import unicodedata
from operator import not_
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from assistant.errors import FieldError
from assistant.rules.game import MAX_POINTS

DEALER = "dealer"
MAX_NAME_LENGTH = 100
MAX_NOTE_LENGTH = 200
# For a field that format 1 lacks: a value without it is stored exactly as that format stored it.
OMIT_IF_EMPTY = Field(exclude_if=not_)


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def normalize_name(name: str) -> str:
    """Return a comparison key for `name` that ignores case and character width."""
    return unicodedata.normalize("NFKC", name).casefold()


def _reject_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise FieldError("expected a whole number")
    return value


def _reject_reserved_name(name: str) -> str:
    if normalize_name(name) == DEALER:
        raise FieldError('nobody may be named "dealer"')
    return name


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH)]
Name = Annotated[Text, AfterValidator(_reject_reserved_name)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NOTE_LENGTH)]
Amount = Annotated[int, Field(ge=-MAX_POINTS, le=MAX_POINTS), BeforeValidator(_reject_boolean)]
Points = Annotated[int, Field(ge=0, le=MAX_POINTS), BeforeValidator(_reject_boolean)]
PositivePoints = Annotated[int, Field(ge=1, le=MAX_POINTS), BeforeValidator(_reject_boolean)]
PiecesText = Annotated[str, StringConstraints(max_length=600)]
