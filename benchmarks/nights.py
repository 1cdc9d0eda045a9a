"""Generated traffic as the monitor meets it: morning by morning, with labels as they arrive."""

from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from docscore.transforms.aggregate.collect import sum_up
from docscore.transforms.aggregate.merge import merge_day
from docscore.transforms.core.days import EVERY_DAY
from docscore.transforms.join.joined import join
from docscore.transforms.monitor.nightly import monitor_days
from docscore.transforms.monitor.profile import reduce_day
from docscore.transforms.read.plan import plan_reading
from docscore.transforms.read.sources.memory import table_input
from docscore.transforms.read.tasks import read_tasks
from docscore.transforms.schema.sums import CLUSTER_KINDS, MONITORED_KINDS
from docscore.transforms.score.scorer import score
from docscore.transforms.settings.models import Settings

LOOKBACK = 7
SETTINGS = Settings(
    slices=("customer",), cluster_by="supplier", monitor={"holidays": ["DE", "12-24", "12-31"]}
)


def day_of(traffic, number):
    return date.fromisoformat(traffic.first_day) + timedelta(number)


def daily_sums(labels, predictions, settings=SETTINGS):
    """Read, join, score and sum two tables as the job does, and return the sums by day."""
    tables = {"ground_truth": labels, "predictions": predictions}
    inputs = {side: table_input(side, [table]) for side, table in tables.items()}
    plan = plan_reading(inputs, settings, EVERY_DAY)
    sides = (
        [*read_tasks(t, settings, EVERY_DAY)] for t in (plan.label_tasks, plan.prediction_tasks)
    )
    return sum_up(score(join(*sides, settings, EVERY_DAY, ()), settings), settings)


def seen_by(traffic, mornings, first=0):
    """Return the (day, age) that the runs after these days score, from day number `first` on."""
    pairs = ((number - age, age) for number in mornings for age in range(LOOKBACK + 1))
    return {(day_of(traffic, number), age) for number, age in pairs if number >= first}


def profiles(tables, wanted, clustered=(True,)):
    """Return each wanted day's profile, with the labels of its age: {clustered: {key: profile}}."""
    labels, predictions = tables["labels"], tables["predictions"]

    def on_days(table, days, chosen):
        return table.filter(pc.is_in(days, pa.array(chosen, pa.date32())))

    days = predictions["processed_at"].cast(pa.date32())
    row = pc.index_in(labels["document_id"], predictions["document_id"].combine_chunks())
    delay = pc.days_between(days.take(row), labels["labeled_at"].cast(pa.date32())).to_numpy()
    # Sums add up, so the documents that never get a label are scored once.
    has_label = pc.is_in(predictions["document_id"], labels["document_id"].combine_chunks())
    others = pc.invert(has_label)
    unlabeled = on_days(predictions.filter(others), days.filter(others), [d for d, _ in wanted])
    rest = daily_sums(labels[:0], unlabeled) if len(unlabeled) else {}
    found = {one: {} for one in clustered}
    for age in range(LOOKBACK + 1):
        chosen = [day for day, other in wanted if other == age]
        due = on_days(predictions.filter(has_label), days.filter(has_label), chosen)
        arrived = on_days(labels.filter(delay <= age), days.take(row).filter(delay <= age), chosen)
        labeled = daily_sums(arrived, due) if len(due) else {}
        for day in set(chosen) & {*labeled, *rest}:
            for one in clustered:
                kinds = (*MONITORED_KINDS, *(CLUSTER_KINDS if one else ()))
                parts = (sums[day].only(*kinds) for sums in (labeled, rest) if day in sums)
                found[one][day, age] = reduce_day(merge_day(parts), SETTINGS.hash)
    return found


class Output:
    """What an output folder holds for the monitor, in memory."""

    def __init__(self, settings=SETTINGS, profiles=(), tables=()):
        self.settings, self.profiles, self.tables = settings, dict(profiles), dict(tables)
        self.acknowledgements = []

    def copy(self):
        return Output(self.settings, self.profiles, self.tables)

    def monitor(self, fresh, publish=True):
        """Monitor {day: profile} as one run would, and return each day's result."""
        profiles = self.profiles | fresh

        def stored(table, day):
            return self.tables.get((table.name, day))

        arguments = fresh, self.profiles, profiles.get, stored, self.settings, self.acknowledgements
        results = list(monitor_days(*arguments))
        if publish:
            self.profiles = profiles
            for result in results:
                self.tables["drift", result.day] = result.drift
                self.tables["alerts", result.day] = result.alerts
        return results

    def morning_after(self, day, seen):
        """Run `--date day --lookback 7`, and return the results."""
        keys = ((day - timedelta(age), age) for age in range(LOOKBACK + 1))
        return self.monitor({key[0]: seen[key] for key in keys if key in seen})

    def add_history(self, before, seen):
        self.profiles |= {d: p for (d, age), p in seen.items() if age == LOOKBACK and d < before}


def new_alerts(results):
    return [alert for result in results for alert in result.new_alerts.to_pylist()]
