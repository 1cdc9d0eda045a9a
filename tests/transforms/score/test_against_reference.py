import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from docscore.transforms.score.tables import document_rows, error_rows
from docscore.transforms.settings.models import Settings
from tests.builders import scored
from tests.transforms.score import reference

TEXTS = st.sampled_from(["a", "b", "ab", "abc", "äb", "a long text", "a long test", "😀b"])
CONFIDENCES = st.sampled_from([None, 0.0, 0.1, 0.3, 0.5, 0.9, 0.999999, 1.0])
SETTINGS = st.sampled_from(
    [
        Settings(),
        Settings(
            quality={"beta": 0.3, "alpha": 1, "gamma": 0.7},
            header={"x": {"compare": "exact", "weight": 3}},
            line_items={"x": {"compare": "levenshtein"}, "y": {"weight": 0.25}},
        ),
    ]
)


def documents(values):
    cells = st.one_of(st.lists(values, min_size=1, max_size=1), st.lists(values, max_size=3))
    group = st.dictionaries(st.sampled_from(["x", "y", "Description"]), cells)
    return st.fixed_dictionaries({"header": group, "line_items": st.lists(group, max_size=4)})


PAIRS = st.lists(
    st.tuples(documents(TEXTS), documents(st.tuples(TEXTS, CONFIDENCES))), min_size=1, max_size=3
)


def number(value):
    return pytest.approx(np.nan if value is None else value, abs=1e-9, nan_ok=True)


@settings(max_examples=200)
@given(PAIRS, SETTINGS)
def test_q_and_outcomes_equal_those_of_trying_every_permutation(pairs, chosen):
    result = scored(*zip(*pairs, strict=True), chosen)
    for index, (unit, (true, predicted)) in enumerate(zip(result.units, pairs, strict=True)):
        expected = reference.q(true, predicted, chosen)
        assert [unit["q"], unit["q_header"], unit["q_line_items"]] == [*map(number, expected)]
        similarity = result.errors["similarity"][result.errors["unit"] == index].sum()
        totals = (*unit[["correct", "wrong", "missing", "spurious"]].tolist(), number(similarity))
        assert totals in reference.allowed_outcomes(true, predicted, chosen)


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    if isinstance(value, list):
        return [shuffled(item, rng) for item in rng.sample(value, len(value))]
    return value


@settings(max_examples=60)
@given(PAIRS, SETTINGS, st.integers(0, 99))
def test_no_order_changes_any_bit_of_the_result(pairs, chosen, seed):
    sides = [
        [d | {"document_id": str(n)} for n, d in enumerate(s)] for s in zip(*pairs, strict=True)
    ]
    before = scored(*sides, chosen)
    after = scored(*(shuffled(side, random.Random(seed)) for side in sides), chosen)
    assert document_rows(before, chosen) == document_rows(after, chosen)
    positions = ["line_item", "predicted_line_item"]
    errors = [error_rows(s, chosen).drop_columns(positions) for s in (before, after)]
    assert errors[0] == errors[1]


def random_rows(rng, count, confident):
    def cell(stem, kinds):
        texts = [f"{stem}{rng.randrange(kinds)}" for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))]
        return [(text, rng.randrange(101) / 100) if confident else text for text in texts]

    return [
        {
            "description": cell("item ", 12),
            "description2": cell("a", 20),
            "x": cell("", 3) or [("y", 1) if confident else "y"],
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize(("true_rows", "predicted_rows"), [(110, 110), (101, 130), (130, 101)])
def test_long_documents_get_the_assignment_of_the_full_matrix(true_rows, predicted_rows):
    rng = random.Random(true_rows)
    true, predicted = random_rows(rng, true_rows, False), random_rows(rng, predicted_rows, True)
    plain = Settings()
    matrix = np.array(
        [[reference.group_score(t, p, "line_items", plain) for p in predicted] for t in true]
    )
    best = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    unit = scored([{"line_items": true}], [{"line_items": predicted}]).units[0]
    assert unit["q"] == number(best / max(true_rows, predicted_rows))


@pytest.mark.parametrize("compare", ["levenshtein", "exact"])
def test_a_field_repeated_many_times_gets_the_best_pairing(compare):
    rng, chosen = random.Random(1), Settings(header={"x": {"compare": compare}})
    true = [str(rng.randrange(150)) for _ in range(30)]
    predicted = [(str(rng.randrange(150)), rng.randrange(101) / 100) for _ in range(40)]
    padded = true + [None] * 10
    matrix = np.array(
        [[reference.value_score(t, p, compare, chosen) for p in predicted] for t in padded]
    )
    unit = scored([{"header": {"x": true}}], [{"header": {"x": predicted}}], chosen).units[0]
    assert unit["q"] == number(matrix[linear_sum_assignment(matrix, maximize=True)].mean())
