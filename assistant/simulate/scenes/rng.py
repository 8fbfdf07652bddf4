"""A seeded random generator with the distributions that scenes use."""

import math
import random

import numpy as np

Color = tuple[float, float, float]


class SceneRandom(random.Random):
    def __init__(self, seed: int | None = None) -> None:
        super().__init__(seed)
        self.numpy = np.random.default_rng(self.getrandbits(64))

    def sample_bool(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def sample_color(self, low: float = 0, high: float = 255) -> Color:
        return self.uniform(low, high), self.uniform(low, high), self.uniform(low, high)

    def sample_angle(self) -> float:
        """Return a uniform angle, or in 45% of calls one close to a multiple of 90°."""
        if self.sample_bool(0.55):
            return self.uniform(0, math.tau)
        return self.randrange(4) * math.pi / 2 + self.gauss(0, 0.08)
