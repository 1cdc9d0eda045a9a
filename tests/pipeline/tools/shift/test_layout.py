import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docscore.tools.shift import layout
from docscore.tools.shift.copies import Draws
from docscore.tools.shift.layout import Warp
from tests.pipeline.tools.shift.study import flat, receipt, receipts, word

BOX = st.tuples(*[st.integers(0, 60)] * 2, *[st.integers(0, 12)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)


def pages_of(*pages):
    return flat(
        [
            {
                "document_id": f"d{n}",
                "words": [word("w", box, "f", entity=i) for i, box in enumerate(boxes)],
            }
            for n, boxes in enumerate(pages)
        ]
    )


def gaps(a, b):
    return max(a[0] - b[2], b[0] - a[2]), max(a[1] - b[3], b[1] - a[3])


def merged_slowly(boxes, x, y):
    group = list(range(len(boxes)))
    for i, j in itertools.combinations(range(len(boxes)), 2):
        across, down = gaps(boxes[i], boxes[j])
        if across <= 2 * x and down <= 2 * y:
            group = [group[i] if g == group[j] else g for g in group]
    for own in group:
        x0, y0, x1, y1 = zip(
            *(b for b, g in zip(boxes, group, strict=True) if g == own), strict=True
        )
        yield [min(x0), min(y0), max(x1), max(y1)]


@settings(max_examples=60)
@given(
    st.lists(st.lists(BOX, min_size=1, max_size=10), min_size=1, max_size=3),
    st.integers(0, 5),
    st.integers(0, 5),
)
def test_merge_agrees_with_comparing_every_pair(pages, x, y):
    expected = [box for boxes in pages for box in merged_slowly(boxes, x, y)]
    assert layout.merge(pages_of(*pages), 1, (x, y)).tolist() == expected


def test_merge_grows_by_word_heights_times_the_strength():
    pages = pages_of([(0, 0, 30, 20), (50, 0, 80, 20), (0, 31, 30, 51)])
    assert layout.merge(pages, 1, None).tolist() == [
        [0, 0, 80, 20],
        [0, 0, 80, 20],
        [0, 31, 30, 51],
    ]
    assert layout.merge(pages, 2, None).tolist() == [[0, 0, 80, 51]] * 3


def test_shuffle_gives_each_entity_the_box_of_another_on_its_page():
    pages = flat(receipts(5))
    old, seen = pages.entities.boxes(pages.content.boxes), set()
    for copy in range(10):
        boxes = layout.shuffle(pages, 1, Draws(0, "shuffle", copy))
        new = pages.entities.boxes(boxes)
        assert (old != new).any(axis=1).all()
        for before, after in zip(np.split(old, 5), np.split(new, 5), strict=True):
            assert sorted(before.tolist()) == sorted(after.tolist())
        unlabeled = pages.fields.is_null().to_numpy(zero_copy_only=False)
        assert (boxes[unlabeled] == pages.content.boxes[unlabeled]).all()
        seen.add(boxes.tobytes())
    assert len(seen) == 10


def test_a_page_is_shuffled_the_same_whatever_its_company():
    other = receipt(1) | {"words": receipt(1)["words"][::-1]}
    alone, together = flat([receipt(2)]), flat([other, receipt(2)])
    draws = Draws(0, "shuffle", 1)
    beside = layout.shuffle(together, 1, draws)[together.words_of(1)]
    assert (layout.shuffle(alone, 1, draws) == beside).all()


@pytest.mark.parametrize("seed", range(5))
def test_move_takes_stable_entities_whole_to_empty_space(seed):
    pages = flat([receipt(seed)])
    stable = np.arange(8) % 2 == 0
    old = pages.entities.boxes(pages.content.boxes)
    new = pages.entities.boxes(layout.move(pages, 1, Draws(seed, "move", 1), stable))
    assert ((old != new).any(axis=1) == stable).all()
    assert (new[:, 2:] - new[:, :2] == old[:, 2:] - old[:, :2]).all()
    assert (new >= 0).all() and (new[:, 2:] <= (400, 500)).all()
    pairs = [*itertools.product(new[stable], pages.content.boxes), *itertools.combinations(new, 2)]
    assert all(max(gaps(a, b)) > 0 for a, b in pairs)


def test_on_a_full_page_nothing_moves():
    pages = pages_of([(0, 0, 100, 50), (0, 50, 100, 100)])
    moved = layout.move(pages, 1, Draws(0, "move", 1), np.ones(2, bool))
    assert (moved == pages.content.boxes).all()


def test_the_strongest_warp_neither_folds_the_page_nor_loses_its_edges():
    pages = flat(receipts(20))
    warp = Warp.draw(pages, 1, Draws(0, "warp", 1))
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 40)] * 2, indexing="ij"), axis=-1)
    for page in range(20):
        source = warp.source(grid, page)
        slopes = np.stack(np.gradient(source, axis=(0, 1)), axis=-1)
        assert np.linalg.det(slopes).min() > 0
        assert source.min() == pytest.approx(0) and source.max() == pytest.approx(1)
