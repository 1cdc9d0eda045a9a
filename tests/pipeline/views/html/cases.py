"""Small outputs of the real job, one for each kind of data that the report must cope with."""

from datetime import datetime

from tests.pipeline.views.html.pages import HOSTILE
from tests.transforms.publish.nights import Nights, label, labels, prediction, predictions
from tests.transforms.ranking.contests import vendors


def _days(nights, count, documents=40, **columns):
    for on in range(count):
        nights.write(labels(documents, on), predictions(documents, on, **columns), name=on)
    return nights


def one_day(nights):
    nights.write(labels(40), [*predictions(39), prediction(39, total="11")]).run()


def quiet(nights):
    _days(nights, 16).run()


def no_labels(nights):
    nights.write(labels(1, on=9), [row for on in range(3) for row in predictions(40, on)])
    nights.run("--date=2026-03-04", "--lookback=2")


def late_labels(nights):
    _days(nights, 2, documents=600).write(None, predictions(50, on=2, confidence=0.5), name=2).run()


def no_confidences(nights):
    _days(nights, 2, header={"total": "3", "po": "A"}).run()


def entities_only(nights):
    def document(number, *types):
        spans = [{"type": kind, "start": 5 * n, "end": 5 * n + 3} for n, kind in enumerate(types)]
        return {
            "document_id": number,
            "processed_at": datetime(2026, 3, 2 + number % 2),
            "entities": spans,
        }

    truth = [document(number, "person", "place") for number in range(8)]
    nights.write(truth, [document(number, "person", "group") for number in range(8)]).run()


def shadow_only(nights):
    _days(nights, 2, shadow=True).run()


def only_doubtful_reviewed(nights):
    for on in range(2):
        sure = [prediction(number, on) for number in range(100, 400)]
        doubtful = predictions(100, on, total="3", confidence=0.4)
        nights.write(labels(100, on), sure + doubtful, name=on)
    nights.run(nights.config('slices = ["model_version"]'))


def last_day_rejected(nights):
    _days(nights, 1).write(None, predictions(2, on=1, confidence=7.0), name=1).run()


def hostile(nights):
    """Every name is hostile, and an incident on the last day puts them into an alert too."""
    for on in range(9):
        truth, predicted = [], []
        for number in range(240):
            name = HOSTILE[number % len(HOSTILE)]
            own = {"document_id": f"{name}{on}-{number}", "customer": name}
            values = dict.fromkeys(HOSTILE, "<b>right</b>")
            broken = {name: "<i>wrong</i>"} if on == 8 and number % 8 < 6 else {}
            cells = {f: {"value": v, "confidence": 0.9} for f, v in (values | broken).items()}
            truth.append(label(number, on, header=values, **own))
            predicted.append(
                prediction(number, on, header=cells, model_version=HOSTILE[on > 0], **own)
            )
        nights.write(truth, predicted, name=on)
    nights.run(nights.config('slices = ["customer"]'))


def three_vendors(nights):
    vendors(nights).run()


def vendors_on_three_days(nights):
    vendors(nights, (0, 1, 2)).run()


CASES = (
    *(one_day, quiet, no_labels, late_labels, no_confidences, entities_only),
    *(shadow_only, only_doubtful_reviewed, last_day_rejected, hostile),
    *(three_vendors, vendors_on_three_days),
)


def scored(case, folder):
    case(nights := Nights(folder))
    return nights
