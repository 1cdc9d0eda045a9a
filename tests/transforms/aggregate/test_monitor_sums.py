import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docscore.transforms.aggregate import monitor_sums as traits
from docscore.transforms.aggregate.merge import merge
from docscore.transforms.schema.sums import LEVEL_SUMS, SCRIPTS, SIGNAL_SUMS, TRAIT_SUMS
from docscore.transforms.settings.models import Settings
from tests.transforms.monitor.helpers import sums_of


def traits_of(*values):
    (row,) = sums_of([], [{"header": {"name": list(values)}}], Settings())[TRAIT_SUMS].to_pylist()
    return row


@pytest.mark.parametrize(
    ("text", "scripts"),
    [
        ("Order 17 – 5 × 3 € ™ ½", []),
        ("Müller", ["accented"]),
        ("Ωmega", ["greek"]),
        ("Jоhn", ["cyrillic"]),
        ("שלום مرحبا", ["arabic_hebrew"]),
        ("東京 é", ["accented", "east_asian"]),
        ("𠀀", ["east_asian"]),
        ("ไทย", ["other_script"]),
        ("a\ufffdb", ["unreadable"]),
        ("a\u200bb", ["unreadable"]),
        ("a\x00b", ["unreadable"]),
    ],
)
def test_scripts(text, scripts):
    row = traits_of(text, text)
    assert {name: row[name] for name in SCRIPTS if row[name]} == dict.fromkeys(scripts, 1)


@settings(max_examples=25)
@given(st.lists(st.text("ab1 -é東Ж€𠀀", min_size=1), min_size=1, max_size=4))
def test_shapes_count_characters_and_not_bytes(values):
    row, text = traits_of(*values), "".join(values)
    assert row["length_sum"] == pytest.approx(len(text) / len(values))
    assert row["digits_sum"] == pytest.approx(sum(map(str.isdigit, text)) / len(text))
    assert row["letters_sum"] == pytest.approx(sum(map(str.isalpha, text)) / len(text))


def test_the_longest_values_do_not_overflow_the_counts():
    row = traits_of(*["1" * 100_000] * 22, *["𠀀" * 100_000] * 22)
    shape = row["length_sum"], row["digits_sum"], row["letters_sum"]
    assert shape == pytest.approx((100_000, 0.5, 0.5))


def test_confidences_are_averaged_within_the_document_first():
    row = traits_of(("a", 0.5), ("b", 0.8), ("c", 0.99), ("d", 1.0), "e")
    assert row["confidence_sum"] == pytest.approx(3.29 / 4)
    assert row["confidence_squares"] == pytest.approx((3.29 / 4) ** 2)
    assert (row["low_confidence_sum"], row["high_confidence_sum"]) == (0.25, 0.5)


def test_overconfidence_is_weighted_and_covers_checked_values_only():
    truth = [{"header": {"a": "x", "b": "y"}, "sample_weight": 3.0}]
    predicted = [{"header": {"a": ("x", 0.9), "b": ("z", 0.6)}}, {"header": {"a": ("x", 0.1)}}]
    (row,) = sums_of(truth, predicted, Settings())[SIGNAL_SUMS].to_pylist()
    assert row["overconfidence_numerator"] == pytest.approx(3 * (1.5 - 1))
    assert row["overconfidence_denominator"] == 6


def test_each_of_several_slicings_gets_the_sums_it_would_get_alone():
    predicted = [
        {"header": {f"f{n % 4}": ("é" * (n % 3) + "7", n / 40)}, "a": f"{n % 5}", "b": f"{n % 3}"}
        for n in range(40)
    ]
    both, alone = (
        merge([sums_of(predicted[:30], predicted, Settings(slices=slices))])
        for slices in (("a", "b"), ("b",))
    )
    for kind in (TRAIT_SUMS, SIGNAL_SUMS, LEVEL_SUMS):
        rows = [row for row in both[kind].to_pylist() if row["slice_name"] != "a"]
        assert rows == [pytest.approx(row) for row in alone[kind].to_pylist()]


def test_taking_the_groups_one_at_a_time_gives_the_same_sums(monkeypatch):
    predicted = [
        {"header": {f"f{n % 4}": ("é" * (n % 3) + "7", n / 40)}, "customer": f"{n % 5}"}
        for n in range(40)
    ]
    at_once = sums_of([], predicted)[TRAIT_SUMS]
    monkeypatch.setattr(traits, "_ROWS_IN_CACHE", 0)
    assert sums_of([], predicted)[TRAIT_SUMS].to_pylist() == at_once.to_pylist()
