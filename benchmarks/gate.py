"""How often the release gate passes good, bad and disguised candidates, at its defaults.

Every trial scores fresh documents with the real scorer and runs the real gate on the tables.

    uv run python -m benchmarks.gate [--trials N] [--documents 5000] [SCENARIO ...]
"""

import argparse
import dataclasses
import tempfile
from collections import Counter

import numpy as np

from benchmarks.gate_models import HEADER, SETTINGS, make_documents, read, store
from docscore.tools.compare.gate import compare

AUDIT_RATE = 0.1
TRIALS = 50
CLOSE_CALLS = {"equal": 200, "at_tolerance": 200}  # these need more trials


def _shadowed(documents, old, new, answered=None):
    return documents.rows(), old.rows("old"), new.rows("new", live=False, only=answered)


def equal(rng, documents):
    """Equally good"""
    return _shadowed(documents, read(rng, documents), read(rng, documents))


def better(rng, documents):
    """A quarter fewer errors"""
    return _shadowed(documents, read(rng, documents), read(rng, documents, 0.015))


def overconfident(rng, documents):
    """The same values, every confidence raised to 1"""
    old = read(rng, documents)
    sure = dataclasses.replace(old, confidence=np.ones(len(old.confidence)))
    return _shadowed(documents, old, sure)


def drops_hardest(rng, documents):
    """Equally good, but no answer for the hardest 5%"""
    easy = documents.difficulty <= np.quantile(documents.difficulty, 0.95)
    return _shadowed(documents, read(rng, documents), read(rng, documents), easy)


def _reviewed(rng, documents, error_rate, audit_rate):
    old, new = read(rng, documents), read(rng, documents, error_rate)
    labeled = ~old.automated | (rng.random(len(documents)) < audit_rate)
    truth, *predictions = _shadowed(documents, old, new)
    return truth.filter(labeled[documents.owner]), *predictions


def worse_on_review_queue(rng, documents):
    """Half as many errors again, labels from the baseline's review queue"""
    return _reviewed(rng, documents, 0.03, 0)


def worse_with_audit(rng, documents):
    """The same, with a 10% audit sample"""
    return _reviewed(rng, documents, 0.03, AUDIT_RATE)


def better_with_audit(rng, documents):
    """Half the errors, the review queue and a 10% audit sample"""
    return _reviewed(rng, documents, 0.01, AUDIT_RATE)


def at_tolerance(rng, documents):
    """Equally good, but 0.5% of documents unanswered: Q is at its tolerance"""
    answered = rng.random(len(documents)) > 0.005 / 0.98
    return _shadowed(documents, read(rng, documents), read(rng, documents), answered)


def harms_slice(rng, documents):
    """A quarter fewer errors, but four times as many for a customer with 5% of the documents"""
    rate = np.where(documents.customer[documents.owner] == 5, 0.08, 0.015)
    return _shadowed(documents, read(rng, documents), read(rng, documents, rate))


def harms_field(rng, documents):
    """A quarter fewer errors, but three times as many in one header field"""
    rate = np.where(documents.field == HEADER.index("total"), 0.06, 0.015)
    return _shadowed(documents, read(rng, documents), read(rng, documents, rate))


def _split(rng, documents, error_rate, chance):
    to_new = rng.random(len(documents)) < chance
    old, new = read(rng, documents), read(rng, documents, error_rate)
    return documents.rows(), old.rows("old", only=~to_new), new.rows("new", only=to_new)


def split_equal(rng, documents):
    """Unpaired: equally good, on half of the traffic"""
    return _split(rng, documents, 0.02, 0.5)


def split_worse_on_easy_traffic(rng, documents):
    """Unpaired: half as many errors again, given mostly the easy customers"""
    return _split(rng, documents, 0.03, np.where(documents.customer < 4, 0.8, 0.2))


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        *(equal, better, overconfident, drops_hardest),
        *(worse_on_review_queue, worse_with_audit, better_with_audit),
        *(at_tolerance, harms_slice, harms_field, split_equal, split_worse_on_easy_traffic),
    )
}


def trial(name, seed, documents=5_000):
    rng = np.random.default_rng([seed, *name.encode()])
    tables = SCENARIOS[name](rng, make_documents(rng, documents))
    audited = SETTINGS.automation.model_copy(update={"audit_rate": AUDIT_RATE})
    settings = SETTINGS.model_copy(update={"automation": audited} if "audit" in name else {})
    with tempfile.TemporaryDirectory() as folder:
        store(folder, *tables, settings=settings)
        return compare(folder, "old", "new", paired=not name.startswith("split"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--trials", type=int)
    parser.add_argument("--documents", type=int, default=5_000)
    given = parser.parse_args()
    if unknown := set(given.scenarios) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    print("| candidate | trials | pass | fail | inconclusive | change in Q | commonest reason |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for name in given.scenarios or SCENARIOS:
        trials = given.trials or CLOSE_CALLS.get(name, TRIALS)
        results = [trial(name, seed, given.documents) for seed in range(trials)]
        verdicts = Counter(result.verdict for result in results)
        reasons = Counter(result.reasons[0].subject for result in results if result.reasons)
        cells = (
            SCENARIOS[name].__doc__,
            str(trials),
            *(f"{verdicts[v] / trials:.1%}" for v in ("pass", "fail", "inconclusive")),
            f"{np.mean([result.measures['q'].difference for result in results]):+z.4f}",
            "".join(subject for subject, _ in reasons.most_common(1)),
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
