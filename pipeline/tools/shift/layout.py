"""Layout shifts. Each returns new boxes and leaves the words in their order."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from docscore.transforms.core import segments
from docscore.transforms.core.arrays import Array

from .copies import Draws
from .pages import Pages, joint_boxes

_GROWTH = np.array([0.5, 0.25])  # horizontal and vertical, in word heights
_GRID = 128  # cells each way in which `move` looks for empty space

_WAVES = np.array([(1, 1), (1, 2), (2, 1), (2, 3)]) * np.pi  # half-waves along and across a push
# At strength 1 the slopes of a push add up to less than 1, so the page never folds over itself.
_HEIGHTS = 0.8 / len(_WAVES) / _WAVES.sum(axis=1)
_STEPS = 16
_OUTLINE = np.array([(x, y) for x in np.linspace(0, 1, 5) for y in (0, 1)] + [(0, 0.5), (1, 0.5)])


def merge(pages: Pages, strength: float, distance: tuple[float, float] | None) -> Array:
    """Grow each box on every side by `strength` times the distance. Give those that then touch,
    directly or through others, their joint box."""
    boxes = pages.content.boxes
    growth = _word_heights(pages)[:, None] * _GROWTH if distance is None else np.array(distance)
    grown = boxes + strength * np.concatenate([-growth, growth], axis=-1)
    one, other = _touching(grown, pages.page_of_word)
    links = coo_array((np.ones(len(one), bool), (one, other)), (len(boxes), len(boxes)))
    _, group = connected_components(links, directed=False)
    order = np.argsort(group, kind="stable")
    return np.asarray(joint_boxes(boxes[order], segments.equal_starts(group[order]))[group])


def _word_heights(pages: Pages) -> Array:
    """Return for each word the median height of the words on its page."""
    heights = pages.content.boxes[:, 3] - pages.content.boxes[:, 1]
    middles = (pages.first[:-1] + pages.first[1:]) // 2
    medians: Array = heights[np.lexsort((heights, pages.page_of_word))][middles[pages.page_of_word]]
    return medians


def _touching(boxes: Array, page: Array) -> tuple[Array, Array]:
    """Return the pairs of boxes that touch on a page, by sweeping down all pages at once."""
    order = np.lexsort((boxes[:, 1], page))
    x0, y0, x1, y1 = boxes[order].T
    ones, others = [order[:0]], [order[:0]]
    one, step = np.arange(len(boxes)), 1
    # Each box is tried against the next ones, until they start below its end.
    while len(one := one[one + step < len(boxes)]):
        one = one[(page[one + step] == page[one]) & (y0[one + step] <= y1[one])]
        met = one[(x0[one] <= x1[one + step]) & (x0[one + step] <= x1[one])]
        ones.append(order[met])
        others.append(order[met + step])
        step += 1
    return np.concatenate(ones), np.concatenate(others)


def shuffle(pages: Pages, strength: float, draws: Draws) -> Array:
    """Pick each entity with probability `strength`. Those picked on a page pass their boxes
    round a random ring, so that none keeps its box."""
    leads = pages.entities.leads
    keys, page = pages.word_keys[leads], pages.page_of_word[leads]
    ring = np.flatnonzero(draws.uniform(keys, "whether") < strength)
    ring = ring[np.lexsort((draws.uniform(keys[ring], "order"), page[ring]))]
    starts = segments.equal_starts(page[ring])
    following = np.roll(ring, -1)
    following[np.roll(starts, -1) - 1] = ring[starts]
    old = pages.entities.boxes(pages.content.boxes)
    new = old.copy()
    new[ring] = old[following]
    return _follow_entities(pages, old, new)


def move(pages: Pages, strength: float, draws: Draws, stable: Array) -> Array:
    """Move each stable entity, with probability `strength`, to a place on its page that no word
    holds or held. One that fits nowhere stays."""
    leads = pages.entities.leads
    keys, page = pages.word_keys[leads], pages.page_of_word[leads]
    movers = np.flatnonzero(stable & (draws.uniform(keys, "whether") < strength))
    where = draws.uniform(keys, "where")
    old = pages.entities.boxes(pages.content.boxes)
    new = old.copy()
    for entities in np.split(movers, segments.equal_starts(page[movers]))[1:]:
        words = pages.content.boxes[pages.words_of(page[entities[0]])]
        space = _Space(pages.sizes[page[entities[0]]], words, pages.layout.whole_boxes)
        for entity in entities:
            new[entity] = space.claim(old[entity], where[entity])
    return _follow_entities(pages, old, new)


class _Space:
    """A grid over a page that records which cells are taken."""

    def __init__(self, size: Array, boxes: Array, whole: bool) -> None:
        self._cell = np.ceil(size / _GRID) if whole else size / _GRID
        self._taken = np.zeros((size // self._cell).astype(int), bool)
        for x0, y0, x1, y1 in (boxes // np.tile(self._cell, 2)).clip(0).astype(int).tolist():
            self._taken[x0 : x1 + 1, y0 : y1 + 1] = True

    def claim(self, box: Array, draw: float) -> Array:
        """Return `box` moved to a free place with a margin of one cell, or unmoved if none is."""
        extent = box[2:] - box[:2]
        width, height = (extent // self._cell).astype(int) + 3
        sums = np.zeros(np.add(self._taken.shape, 1), np.int32)
        sums[1:, 1:] = self._taken.cumsum(0, np.int32).cumsum(1)
        strips = sums[width:] - sums[:-width]
        free = strips[:, height:] == strips[:, :-height]
        places = np.flatnonzero(free)
        if not len(places):
            return box
        x, y = divmod(int(places[int(draw * len(places))]), free.shape[1])
        self._taken[x + 1 : x + width - 1, y + 1 : y + height - 1] = True
        corner = np.array([x + 1, y + 1]) * self._cell
        return np.concatenate([corner, corner + extent])


def _follow_entities(pages: Pages, old: Array, new: Array) -> Array:
    """Return the words' boxes, moved and scaled with their entities' from `old` to `new`."""
    entities, boxes = pages.entities, pages.content.boxes.copy()
    entity = segments.owners(np.diff(entities.first))
    moved = (old != new).any(axis=1)[entity]
    words, old, new = entities.words[moved], old[entity[moved]], new[entity[moved]]
    for axis in (0, 1):
        start, extent = old[:, axis], old[:, axis + 2] - old[:, axis]
        scale = (new[:, axis + 2] - new[:, axis]) / np.where(extent > 0, extent, 1)
        for corner in (axis, axis + 2):
            boxes[words, corner] = new[:, axis] + (boxes[words, corner] - start) * scale
    return in_units(pages, boxes)


def in_units(pages: Pages, boxes: Array) -> Array:
    """Round the boxes if the pages' are whole numbers: outwards, so that none vanishes."""
    if not pages.layout.whole_boxes:
        return boxes
    return np.hstack([np.floor(boxes[:, :2] + 1e-6), np.ceil(boxes[:, 2:] - 1e-6)])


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
