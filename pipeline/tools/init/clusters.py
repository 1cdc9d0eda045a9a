"""Proposing `cluster_by`: a column or header field that says who sent a document."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from docscore.transforms.core.fields import HEADER, Side
from docscore.transforms.join.clusters import FEWEST_CLUSTERS

from .columns import Roles
from .draft import Draft
from .observed import Both
from .words import fit, words

_LEAST_GIVEN = 0.5  # the share of documents that have a value
_LEAST_RECURRING = 0.1  # low, since a sample of many days holds few documents of one burst


class _Candidate(NamedTuple):
    name: str
    values: Mapping[str | None, str]  # by document


def propose_cluster(roles: Mapping[Side, Roles], seen: Both, draft: Draft) -> None:
    documents = len(seen.predictions.documents)
    usable = []
    for name, values in (*_columns(roles, seen), *_fields(seen)):
        sizes = Counter(values.values()).values()
        recurring = sum(size for size in sizes if size > 1)
        if (
            len(sizes) >= FEWEST_CLUSTERS
            and len(values) >= _LEAST_GIVEN * documents
            and recurring >= _LEAST_RECURRING * len(values)
        ):
            usable.append((name, len(sizes), len(values)))
    if usable:
        name, distinct, given = max(usable, key=lambda one: (fit(one[0], "cluster"), one[2]))
        why = f"{distinct:,} values in {given:,} documents; those that share one may fail together"
        draft.set((), "cluster_by", name, why)


def _names_a_sender(name: str) -> bool:
    """`supplier_id` does, and `supplier_country` does not."""
    others = (word for word in words(name) if not fit(word, "cluster"))
    return bool(fit(name, "cluster")) and all(
        word in ("name", "tax", "vat") or fit(word, "identifier") for word in others
    )


def _columns(roles: Mapping[Side, Roles], seen: Both) -> Iterator[_Candidate]:
    for (side, side_roles), observed in zip(roles.items(), seen, strict=True):
        # Among flat labels it may be a field that was never predicted, which must stay a doubt.
        if side == "ground_truth" and side_roles.flat:
            continue
        scored = {node.name for layout in observed.layouts for node in layout.nodes}
        for column in side_roles.spare(lambda c: not c.nested and _names_a_sender(c.name)):
            texts = side_roles.by_document(column)
            # A document's rows must agree on a column, or it is rejected.
            given = {key: found - {None} for key, found in texts.items() if any(found)}
            if column.name not in scored and all(len(found) == 1 for found in given.values()):
                yield _Candidate(column.name, {key: str(text) for key, [text] in given.items()})


def _fields(seen: Both) -> Iterator[_Candidate]:
    for field in sorted({*seen.labels.values, *seen.predictions.values}):
        if field.kind == HEADER and _names_a_sender(field.name):
            pairs = (pair for side in reversed(seen) for pair in sorted(side.of(field).pairs()))
            yield _Candidate(field.name, dict(pairs))
