"""What counts as one piece of evidence: a document, or a day's documents of one cluster."""

import pytest

from docscore import Settings
from docscore.tools.compare.gate import compare
from tests.pipeline.tools.compare.outputs import answers, labels, output

BY_SUPPLIER = Settings(cluster_by="supplier", slices=("customer",))


def with_rows(rows, sizes, value):
    """Add rows of `article` to the documents of `sizes`."""
    firsts = {row["document_id"]: row for row in rows}
    return rows + [
        firsts[str(n)] | {"field": "article", "line_item": line, "value": value(n, line)}
        for n, size in sizes.items()
        for line in range(size)
    ]


@pytest.mark.parametrize(
    ("sizes", "broken", "harmed"),
    [
        ({49: 10}, [49], False),
        ({47: 1, 48: 1, 49: 10}, [49], False),
        (dict.fromkeys(range(49), 1) | {49: 10}, [49], False),
        (dict.fromkeys(range(40, 50), 10), range(40, 50), True),
    ],
)
def test_ten_broken_rows_of_one_document_are_no_evidence(tmp_path, sizes, broken, harmed):
    def right(_, line):
        return f"A-{line}"

    ids = range(50)
    truth = with_rows(labels(ids), sizes, right)
    old = with_rows(answers("a", ids, wrong=range(30)), sizes, right)
    new = with_rows(answers("b", ids), sizes, lambda n, line: "?" if n in broken else f"A-{line}")
    result = compare(output(tmp_path, truth, old, new), "a", "b")
    assert [field.field for field in result.fields if field.harmed] == ["article"] * harmed
    assert (result.verdict == "fail") == harmed


def supplied(folder, day_of, settings):
    """Twenty suppliers send 20 documents each. The candidate breaks those of the first."""
    predictions = (
        answers(m, [n], day_of(n), wrong=wrong, supplier=f"s{n // 20}", customer="one")
        for m, wrong in (("a", ()), ("b", range(20)))
        for n in range(400)
    )
    return output(folder, labels(range(400)), *predictions, settings=settings)


@pytest.mark.parametrize("paired", [True, False])
def test_one_burst_neither_fails_nor_passes(tmp_path, paired):
    def gate(settings):
        return compare(supplied(tmp_path, lambda _: 0, settings), "a", "b", paired=paired)

    plain, clustered = gate(Settings()), gate(BY_SUPPLIER)
    assert (plain.verdict, plain.fields[0].harmed, plain.clustered) == ("fail", True, False)
    assert (clustered.verdict, clustered.clustered) == ("inconclusive", True)
    if paired:
        # Only `total` errs, so its F1 is 1 less the flawed documents.
        field, flawed = clustered.fields[0].f1, clustered.measures["flawed_rate"]
        assert field.low == pytest.approx(-flawed.high, rel=0.01)


def test_a_supplier_that_fails_day_after_day_is_evidence(tmp_path):
    result = compare(supplied(tmp_path, lambda n: n % 10, BY_SUPPLIER), "a", "b")
    assert result.verdict == "fail"
