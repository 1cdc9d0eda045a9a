"""A smooth bending of the page that keeps its edges in place."""

from dataclasses import dataclass

import numpy as np

from docscore.transforms.core.arrays import Array

from .draws import Draws
from .layout import in_units
from .pages import Pages

_WAVES = np.array([(1, 1), (1, 2), (2, 1), (2, 3)]) * np.pi  # half-waves along and across a push
# At strength 1 the slopes of a push add up to less than 1, so the page never folds over itself.
_HEIGHTS = 0.8 / len(_WAVES) / _WAVES.sum(axis=1)
_STEPS = 16
_OUTLINE = np.array([(x, y) for x in np.linspace(0, 1, 5) for y in (0, 1)] + [(0, 0.5), (1, 0.5)])


@dataclass(frozen=True)
class Warp:
    """The warp of each page. Points are x and y as shares of the page's width and height."""

    strength: float
    phases: Array  # page, axis, wave

    @classmethod
    def draw(cls, pages: Pages, strength: float, draws: Draws) -> "Warp":
        turns = [draws.uniform(pages.keys, f"phase {n}") for n in range(2 * len(_WAVES))]
        return cls(strength, 2 * np.pi * np.column_stack(turns).reshape(len(pages), 2, -1))

    def source(self, points: Array, page: Array | int) -> Array:
        """Return where the ink at `points` of the warped page came from."""
        along, across = points[..., None], points[..., ::-1, None]
        waves = np.sin(along * _WAVES[:, 0]) * np.cos(across * _WAVES[:, 1] + self.phases[page])
        return np.asarray(points + self.strength * (waves @ _HEIGHTS))

    def boxes(self, pages: Pages) -> Array:
        """Return the box around each word's bent outline."""
        boxes, sizes = pages.content.boxes, pages.sizes[pages.page_of_word]
        outlines = (boxes[:, :2] + _OUTLINE[:, None] * (boxes[:, 2:] - boxes[:, :2])) / sizes
        points = outlines
        for _ in range(_STEPS):
            points = points + outlines - self.source(points, pages.page_of_word)
        return in_units(pages, np.hstack([points.min(axis=0) * sizes, points.max(axis=0) * sizes]))
