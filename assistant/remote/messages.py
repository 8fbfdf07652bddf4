"""The JSON messages that a phone sends. The server answers each with a whole page."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from assistant.presentation.i18n import Language
from assistant.rules.fields import FrozenModel, PositivePoints

ShortText = Annotated[str, Field(max_length=64)]


class Hello(FrozenModel):
    """Sent on connecting, and to change language. The phone generates `seat_token`, and keeps it for the night."""

    type: Literal["hello"]
    language: Language
    seat_token: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class Tap(FrozenModel):
    """The button at index `button` of the page with `state`, or else that page's amount with the value `points`."""

    type: Literal["tap"]
    id: ShortText
    state: ShortText
    button: Annotated[int, Field(ge=0)] | None = None
    points: PositivePoints | None = None


MESSAGE_ADAPTER: TypeAdapter[Hello | Tap] = TypeAdapter(Annotated[Hello | Tap, Field(discriminator="type")])
