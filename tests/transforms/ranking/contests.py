"""Several models' answers to the same labels. A document has two values, and `total` may err."""

from datetime import datetime, time

from tests.transforms.publish.nights import day


def labels(ids, weight=None, **columns):
    return [
        {"document_id": str(n), "header": {"total": "aaaa", "po": "A"}, **columns}
        | ({"sample_weight": weight(n)} if weight else {})
        for n in ids
    ]


def answers(model, ids, on=None, *, wrong=(), rejected=(), shadow=False, **columns):
    """Without `on`, the predictions carry no date. A wrong total makes Q and F1 0.5."""
    when = {} if on is None else {"processed_at": datetime.combine(day(on), time(12))}
    return [
        {
            "document_id": str(n),
            "model_version": model,
            "shadow": shadow,
            "header": {
                "total": "xxxx" if n in wrong else "aaaa",
                "total_confidence": 7.0 if n in rejected else 0.9,
                "po": "A",
                "po_confidence": 0.9,
            },
            **when,
            **columns,
        }
        for n in ids
    ]


def write(nights, truth, *predictions):
    return nights.write(truth, [row for rows in predictions for row in rows])


def vendors(nights, on=(None, None, None)):
    """`easy` is flawless on the 40 that it answers, and 3 answers of `sloppy` are rejected."""
    every = range(50)
    return write(
        nights,
        labels(every),
        answers("easy", range(40), on[0]),
        answers("steady", every, on[1], wrong=range(45, 50)),
        answers("sloppy", every, on[2], wrong=range(30), rejected=range(47, 50)),
    )
