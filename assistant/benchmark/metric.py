"""One result of a benchmark."""

from typing import NamedTuple


class Metric(NamedTuple):
    name: str
    value: float
    unit: str = ""
    goal: str = ""

    def __str__(self) -> str:
        value = f"{self.value:,.0f}" if self.value >= 100 or self.value == int(self.value) else f"{self.value:.3g}"
        return f"{self.name:<52}{value:>8} {self.unit:<8}{self.goal and f'goal: {self.goal}'}".rstrip()
