"""Named conditions that make a simulated video harder. None of them changes the night, its keys or its timing."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Literal

from assistant.errors import InputError


@dataclass(frozen=True)
class Conditions:
    """Each number but `slant_degrees` is the strength of an effect in `effects`: 0 is off, and 1 is nominal."""

    slant_degrees: float = 0  # from vertical; 0 keeps the seed's slant of 5 to 15 degrees
    cloth: Literal["red", "white", "patterned"] | None = None
    has_mat: bool = False
    has_sleeves: bool = False
    has_gloves: bool = False
    has_resting_arms: bool = False
    shadows: float = 0
    glare: float = 0
    vibration: float = 0
    wide_angle: float = 0
    autofocus: float = 0
    flicker: float = 0
    auto_exposure: float = 0
    low_light: float = 0
    side_bars: float = 0
    hd720: float = 0
    stream: float = 0

    @property
    def frame_size_px(self) -> tuple[int, int]:
        return (1280, 720) if self.hd720 else (1920, 1080)

    @property
    def is_stateful(self) -> bool:
        """True if a frame depends on the frames that were rendered before it."""
        return bool(self.auto_exposure or self.autofocus)


CONDITIONS = {
    "control": Conditions(),
    "auto_exposure": Conditions(auto_exposure=1),
    "autofocus": Conditions(autofocus=1),
    "flicker": Conditions(flicker=1),
    "low_light": Conditions(low_light=1),
    "glare": Conditions(glare=1),
    "shadows": Conditions(shadows=1),
    "oblique": Conditions(slant_degrees=35),
    "hd720": Conditions(hd720=1),
    "stream": Conditions(stream=1),
    "vibration": Conditions(vibration=1),
    "wide_angle": Conditions(wide_angle=1),
    "living_room": Conditions(
        slant_degrees=20, shadows=0.7, glare=0.5, autofocus=0.8, flicker=0.5, auto_exposure=1, low_light=0.5
    ),
    **{f"slant_{degrees}": Conditions(slant_degrees=degrees) for degrees in range(20, 61, 10)},
    "side_bars": Conditions(side_bars=1),
    "mat": Conditions(has_mat=True),
    "red_cloth": Conditions(cloth="red"),
    "white_cloth": Conditions(cloth="white"),
    "patterned_cloth": Conditions(cloth="patterned"),
    "sleeves": Conditions(has_sleeves=True),
    "gloves": Conditions(has_gloves=True),
    "resting_arms": Conditions(has_resting_arms=True),
}


def combine_conditions(names: Iterable[str]) -> Conditions:
    """Return the strongest value of each field among the conditions `names`."""
    selected = []
    for name in names:
        if name not in CONDITIONS:
            raise InputError("unknown condition {name}; expected one of {names}", name=name, names=" ".join(CONDITIONS))
        selected.append(CONDITIONS[name])
    if len(cloths := {condition.cloth for condition in selected if condition.cloth}) > 1:
        raise InputError("expected at most one cloth, got {cloths}", cloths=" and ".join(sorted(cloths)))
    values = {field.name: [getattr(condition, field.name) for condition in selected] for field in fields(Conditions)}
    return Conditions(**{name: max(filter(None, options)) for name, options in values.items() if any(options)})
