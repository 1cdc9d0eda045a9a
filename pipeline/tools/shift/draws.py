"""Random numbers that depend on the seed and the page, never on the worker or the batch."""

import hashlib
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.hashing import combine


@dataclass(frozen=True)
class Draws:
    """The chance of one copy. The strength is no part of it, so a stronger shift does more of
    what a weaker one does."""

    seed: int
    kind: str
    copy: int

    def uniform(self, keys: Array, purpose: str) -> Array:
        """A number in [0, 1) for each key."""
        return (combine(keys, self._salt(purpose)) >> np.uint64(11)) / 2.0**53

    def _salt(self, purpose: str) -> int:
        text = f"{self.seed} {self.kind} {self.copy} {purpose}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
