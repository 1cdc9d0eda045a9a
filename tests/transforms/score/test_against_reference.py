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
            tables={"taxes.y": {"weight": 2}, "line_items.parts.x": {"compare": "levenshtein"}},
        ),
    ]
)


def documents(values):
    cells = st.one_of(st.lists(values, min_size=1, max_size=1), st.lists(values, max_size=3))
    group = st.dictionaries(st.sampled_from(["x", "y", "Description"]), cells)
    return st.fixed_dictionaries({"header": group, "line_items": st.lists(group, max_size=4)})


def trees(values):
    """Documents with tables three deep, and so few names that rows are easily confused."""
    fields = {name: st.lists(values, max_size=2) for name in ("x", "Description")}
    row = header = st.fixed_dictionaries({}, optional=fields)
    for inner in (("taxes",), ("parts", "taxes")):
        tables = {name: st.lists(row, max_size=3 if len(inner) > 1 else 2) for name in inner}
        row = st.fixed_dictionaries({}, optional=fields | tables)
    rows = st.lists(row, max_size=3)
    return st.fixed_dictionaries({"header": header, "line_items": rows, "taxes": rows})


def pairs_of(shape):
    sides = shape(TEXTS), shape(st.tuples(TEXTS, CONFIDENCES))
    return st.lists(st.tuples(*sides), min_size=1, max_size=3)


SHAPES = pytest.mark.parametrize("shape", [documents, trees])


def number(value):
    return pytest.approx(np.nan if value is None else value, abs=1e-9, nan_ok=True)


@SHAPES
@settings(max_examples=200)
@given(st.data(), SETTINGS)
def test_q_and_outcomes_equal_those_of_trying_every_permutation(shape, data, chosen):
    pairs = data.draw(pairs_of(shape))
    result = scored(*zip(*pairs, strict=True), chosen)
    for index, (unit, (true, predicted)) in enumerate(zip(result.units, pairs, strict=True)):
        expected = reference.q(true, predicted, chosen)
        assert [unit["q"], unit["q_header"], unit["q_line_items"]] == [*map(number, expected)]
        similarity = result.errors["similarity"][result.errors["unit"] == index].sum()
        totals = (*unit[["correct", "wrong", "missing", "spurious"]].tolist(), number(similarity))
        assert totals in list(reference.allowed_outcomes(true, predicted, chosen))


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    if isinstance(value, list):
        return [shuffled(item, rng) for item in rng.sample(value, len(value))]
    return value


@SHAPES
@settings(max_examples=60)
@given(st.data(), SETTINGS, st.integers(0, 99))
def test_no_order_changes_any_bit_of_the_result(shape, data, chosen, seed):
    pairs = data.draw(pairs_of(shape))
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


def random_tree(rng, depth):
    row = {name: [rng.choice("abc")] for name in ("x", "y") if rng.random() < 0.8}
    tables = rng.sample(["parts", "taxes"], rng.randrange(3)) if depth else []
    return row | {
        t: [random_tree(rng, depth - 1) for _ in range(rng.randrange(1, 4))] for t in tables
    }


def nearly(group, rng):
    """A prediction with a few wrong values, a few rows left out, and the others in any order."""
    return {
        name: [nearly(row, rng) for row in rng.sample(items, len(items)) if rng.random() < 0.9]
        if name in reference.TABLES
        else [(rng.choice("abc") if rng.random() < 0.2 else items[0], rng.choice([0.2, 0.9, 1]))]
        for name, items in group.items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_trees_that_are_nearly_right_get_the_results_of_trying_every_permutation(seed):
    rng, plain = random.Random(seed), Settings()
    truth = [{"line_items": [random_tree(rng, 2) for _ in range(3)]} for _ in range(8)]
    pairs = [(t | {"header": {}}, nearly(t, rng) | {"header": {}}) for t in truth]
    for unit, pair in zip(scored(*zip(*pairs, strict=True)).units, pairs, strict=True):
        assert unit["q"] == number(reference.q(*pair, plain)[0])
        totals = unit[["correct", "wrong", "missing", "spurious"]].tolist()
        assert totals in [allowed[:4] for allowed in reference.allowed_outcomes(*pair, plain)]


def test_a_long_table_with_tables_in_its_rows_gets_the_assignment_of_the_full_matrix():
    rng, plain = random.Random(0), Settings()
    true = {"line_items": [{"y": ["a"]} | random_tree(rng, 1) for _ in range(55)]}
    predicted = nearly(true, rng)
    rows = true["line_items"], predicted["line_items"]
    matrix = np.array(
        [[reference.group_score(t, p, "line_items", plain) for p in rows[1]] for t in rows[0]]
    )
    best = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert scored([true], [predicted]).units[0]["q"] == number(best / 55)
