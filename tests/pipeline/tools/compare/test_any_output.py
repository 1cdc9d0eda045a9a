"""Whatever two models answered, on whichever days, the gate gives a verdict or a clear refusal."""

import dataclasses
import json
import random

import pytest

from docscore import UsageError
from docscore.tools.compare.gate import compare
from docscore.views.html.comparison import as_page
from docscore.views.markdown import as_markdown
from docscore.views.terminal.comparison import print_comparison
from tests.pipeline.tools.compare.outputs import BY_CUSTOMER, answers, day, labels, output

FIELDS = ("number", "total", "note")


def jumble(folder, seed):
    draw = random.Random(seed)
    count, days = draw.choice([1, 3, 12]), draw.choice([1, 3])
    label_rate, answer_rate = draw.choice([0.3, 1]), draw.choice([0.5, 0.9, 1])

    def some_fields():
        return draw.sample(FIELDS, draw.randint(1, 3))

    truth = labels(["unrelated"])
    predictions = {(model, 0, 0): None for model in "ab"}
    for n in range(count):
        on = draw.randrange(days)
        if draw.random() < label_rate:
            weight = draw.choice([1.0, 7.0])
            truth += labels([n], some_fields(), sample_weight=weight, processed_at=day(on))
        for model in "abc":
            if draw.random() < answer_rate:
                predictions[model, n, on if draw.random() < 0.8 else draw.randrange(days)] = None
    rows = [
        answers(
            *(model, [n], on),
            wrong=[n] * (draw.random() < 0.3),
            fields=some_fields(),
            confidence=draw.choice([None, 0.5, 0.99]),
            shadow=draw.random() < 0.3,
            customer=draw.choice(["x", "y", None]),
        )
        for model, n, on in predictions
    ]
    return output(folder, truth, *rows, settings=BY_CUSTOMER)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_a_jumble_of_a_few_documents_never_passes_and_never_crashes(tmp_path, seed):
    folder = jumble(tmp_path, seed)
    for paired in (True, False):
        try:
            result = compare(folder, "a", "b", paired=paired)
        except UsageError as error:
            assert "in common" in str(error) or "share of every slice" in str(error)
            continue
        assert result.verdict == "inconclusive"
        for change in (*result.measures.values(), *(field.f1 for field in result.fields)):
            assert all(
                figure is None or figure > -1e-9 for figure in (change.baseline, change.candidate)
            )
        json.dumps(dataclasses.asdict(result), default=str, allow_nan=False)
        print_comparison(result, [])
        commands = ["docscore explain"] * len(result.worst_documents)
        assert "Inconclusive" in as_markdown(result, commands)
        assert "Inconclusive" in as_page(result, commands)
