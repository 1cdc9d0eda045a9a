"""Which column or field is proposed as `cluster_by`."""

import pytest

from docscore.tools.init.proposal import propose_settings
from tests.transforms.read.sources.saving import Run, as_parquet


def propose(folder, label, prediction):
    """Each side is a function from a document's number to its columns."""
    sides = [
        {"a.parquet": as_parquet([{"document_id": f"d{n}", **shape(n)} for n in range(60)])}
        for shape in (label, prediction or label)
    ]
    plain = Run(folder, *sides)
    draft = propose_settings(str(folder / "truth"), str(folder / "predicted"))
    assert "Secret" not in draft.to_toml()
    if name := draft.settings().cluster_by:
        run = Run(folder, *sides, cluster_by=name)
        assert len({row["cluster"] for row in run.documents}) == 12
        assert run.outcomes == plain.outcomes
    return name


def sender(n):
    return f"Secret {n % 12}"


def header(n, **fields):
    return {"header": {"total": f"{n}.5", **fields}}


@pytest.mark.parametrize(
    ("label", "prediction", "expected"),
    [
        (lambda n: header(n, VendorName=sender(n), vendor_tax_id=n % 15), None, "VendorName"),
        (lambda n: header(n, supplier={"name": sender(n)}), None, "supplier.name"),
        (lambda n: {"total": f"{n}.5", "Lieferant": sender(n)}, None, "Lieferant"),
        (header, lambda n: header(n) | {"template_id": n % 12}, "template_id"),
        (lambda n: header(n) | {"sender": sender(n)}, header, "sender"),
        (lambda n: header(n, supplier=f"Secret {n}"), None, None),  # never recurs
        (lambda n: header(n, supplier=sender(n % 3)), None, None),  # too few
        (lambda n: header(n, supplier=sender(n) if n < 25 else None), None, None),
        (lambda n: header(n, supplier_country=sender(n), currency=sender(n)), None, None),
        (lambda n: header(n) | {"line_items": [{"supplier": sender(n)}]}, None, None),
    ],
)
def test_a_sender_whose_values_recur_is_proposed(tmp_path, label, prediction, expected):
    assert propose(tmp_path, label, prediction) == expected
