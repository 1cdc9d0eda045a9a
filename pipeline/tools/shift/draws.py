"""Random numbers that depend on the seed and the page, never on the worker or the batch."""

import hashlib
from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.hashing import combine


@dataclass(frozen=True)
class Draws:
    """The random numbers for one copy. They do not depend on the strength, so a stronger shift
    does more of what a weaker one does."""

    seed: int
    kind: str
    copy: int

    def uniform(self, keys: Array, purpose: str) -> Array:
        """Return a number in [0, 1) for each key."""
        text = f"{self.seed} {self.kind} {self.copy} {purpose}"
        salt = int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])
        return (combine(keys, salt) >> np.uint64(11)) / 2.0**53
