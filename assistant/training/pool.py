"""A cache of generated samples. Rendering a scene costs much more than augmenting a part of it."""

import random
from collections.abc import Callable

from assistant.vision.recognition.types import Array

Batch = tuple[Array, ...]  # images, then targets


class SamplePool[T]:
    """Holds the newest `capacity` samples, and generates one new sample for every `reuse_count` that are drawn."""

    def __init__(self, generate: Callable[[], list[T]], capacity: int, reuse_count: float, rng: random.Random) -> None:
        self._generate, self._capacity, self._reuse_count, self._rng = generate, capacity, reuse_count, rng
        self._samples: list[T] = []
        self._deficit = 0.0

    def draw_samples(self, count: int) -> list[T]:
        """Return `count` random samples. Reuse starts once the pool holds several batches, or is a third full."""
        is_warm = len(self._samples) >= min(8 * count, self._capacity // 3)
        self._deficit += count / self._reuse_count if is_warm else count
        while self._deficit > 0:
            new_samples = self._generate()
            self._samples += new_samples
            self._deficit -= len(new_samples)
        del self._samples[: -self._capacity]
        return self._rng.choices(self._samples, k=count)
