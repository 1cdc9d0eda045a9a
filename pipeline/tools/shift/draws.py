"""Random numbers that depend on the seed and the page, never on the worker or the batch."""

import hashlib
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.batch import Array


def mix(keys: Array, salt: Array | int) -> Array:
    """New 64-bit keys, unrelated to the old ones (SplitMix64)."""
    step = np.atleast_1d(np.asarray(salt).astype(np.uint64)) + np.uint64(1)
    mixed = keys + step * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    result: Array = mixed ^ (mixed >> np.uint64(31))
    return result


@dataclass(frozen=True)
class Draws:
    """The chance of one copy. The strength is no part of it, so a stronger shift does more of
    what a weaker one does."""

    seed: int
    kind: str
    copy: int

    def uniform(self, keys: Array, purpose: str) -> Array:
        """A number in [0, 1) for each key."""
        return (mix(keys, self._salt(purpose)) >> np.uint64(11)) / 2.0**53

    def _salt(self, purpose: str) -> int:
        text = f"{self.seed} {self.kind} {self.copy} {purpose}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
