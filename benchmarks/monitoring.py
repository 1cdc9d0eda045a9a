"""The monitor's false alerts and what it catches, on generated traffic whose labels come late.

uv run python -m benchmarks.monitoring [CASE ...] [--seeds FIRST COUNT] [--days N]
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.nights import LOOKBACK, SETTINGS, Output, day_of, new_alerts, profiles, seen_by
from benchmarks.traffic import Incident, Traffic, generate
from docscore.transforms.core.holidays import is_holiday

HISTORY = 35  # days before the first that counts
APART = 12  # days between trials, which are each set into the quiet traffic by themselves
FIELDS = ("total", "invoice_date", "invoice_number", "supplier")
OTHER = {  # traffic that nothing was tuned on
    "customers": 25,
    "templates": 15,
    "largest_burst": 60,
    "risk": -9.8,
    "confidences": "rounded",
    "audit_rate": 0.1,
    "label_delay": 1.0,
    "reviewer_misses": 0.3,
}


class Trial(NamedTuple):
    """`fault` gives the incident of a trial's number and day; `named` what its alert must say."""

    title: str
    fault: Callable
    named: Callable
    working_days: int  # in which it must be caught
    watched: int  # days, in which there must be no second alert
    alter: Callable | None = None  # a fault that the generator does not have


def broken(size, customers):
    def fault(number, day):
        field = FIELDS[number % len(FIELDS)]
        return Incident("broken_field", day, size=size, customer=number % customers, field=field)

    return fault


def by_place(alert, fault):
    customer = "all" if fault.customer is None else f"c{fault.customer}"
    return (alert["slice_value"], alert["field"]) == (customer, fault.field)


def by_volume(alert, fault):
    return (alert["slice_value"], alert["signal"]) == ("all", "volume")


def by_model(alert, fault):
    return (alert["model_version"], alert["slice_value"], alert["field"]) == ("v2", "all", None)


def with_cyrillic(predictions):
    """Put a Cyrillic letter into one invoice number in twenty."""
    header = predictions["header"].combine_chunks()
    cells = dict(zip(header.type.names, header.flatten(), strict=True))
    value, confidence = cells["invoice_number"].flatten()
    struck = np.arange(len(value)) % 20 == 0
    value = pc.if_else(struck, pc.utf8_replace_slice(value, 0, 1, "о"), value)
    cells["invoice_number"] = pa.StructArray.from_arrays(
        [value, confidence], ["value", "confidence"]
    )
    header = pa.StructArray.from_arrays([*cells.values()], [*cells])
    return predictions.set_column(predictions.schema.get_field_index("header"), "header", header)


def vanished(number, day):
    return Incident("missing_field", day, size=1, customer=number % 5, field=FIELDS[number % 3])


CYRILLIC = Trial(
    "a Cyrillic letter in 5% of one field's values",
    lambda number, day: Incident("none", day, field="invoice_number"),
    *(by_place, 1, 2, with_cyrillic),
)
TRIALS = {
    5000: [
        Trial("a field wrong in 30% of a top-five customer's", broken(0.3, 5), by_place, 3, 9),
        Trial(
            "a half-day outage", lambda n, day: Incident("outage", day, day + 1), by_volume, 1, 3
        ),
        Trial(
            "a worse model", lambda n, day: Incident("new_model", day, size=0.52), by_model, 5, 10
        ),
        Trial("a top-five customer's field vanishes", vanished, by_place, 1, 3),
        CYRILLIC,
    ],
    300: [Trial("the largest customer's field wholly wrong", broken(1, 1), by_place, 3, 9)],
}


def working_days(traffic, first):
    days = ((number, day_of(traffic, number)) for number in range(first, traffic.days))
    return [
        n for n, day in days if day.weekday() < 5 and not is_holiday(day, SETTINGS.monitor.holidays)
    ]


def quiet_profiles(traffic):
    wanted = seen_by(traffic, range(HISTORY, traffic.days))
    wanted |= {(day_of(traffic, number), LOOKBACK) for number in range(HISTORY)}
    return profiles(generate(traffic)[0], wanted, (False, True))


def quiet_mornings(traffic, seen, starts=()):
    """Return each morning's new alerts, and the output as it stood before each of `starts`."""
    output, found, before = Output(), [], {}
    output.add_history(day_of(traffic, HISTORY), seen)
    for number in range(HISTORY, traffic.days):
        if number in starts:
            before[number] = output.copy()
        found.append(new_alerts(output.morning_after(day_of(traffic, number), seen)))
    return found, before


def run_trials(traffic, trial, quiet, before):
    """Yield each trial's fault, its new alerts, and whether the first came in time."""
    faults = [trial.fault(traffic.seed + n, start) for n, start in enumerate(before)]
    faults = [replace(f, fixed=min(f.fixed, f.start + trial.watched)) for f in faults]
    tables, facts = generate(replace(traffic, incidents=tuple(faults)))
    if trial.alter:
        tables["predictions"] = trial.alter(tables["predictions"])
    watched = {fault: range(fault.start, fault.start + trial.watched) for fault in faults}
    wanted = {fault: seen_by(traffic, days, fault.start) for fault, days in watched.items()}
    faulty = profiles(tables, set().union(*wanted.values()))[True]
    for fault, days in watched.items():
        during = np.isin(facts["day"], days)
        senders = facts["customer"][facts["day"] == fault.start]
        if fault.customer is not None and fault.customer not in senders:
            continue  # that customer has left, or has yet to come
        output, seen = before[fault.start].copy(), quiet | {k: faulty[k] for k in wanted[fault]}
        found = [new_alerts(output.morning_after(day_of(traffic, n), seen)) for n in days]
        deadline = working_days(traffic, fault.start)[trial.working_days - 1] - fault.start
        in_time = [alert for alerts in found[: deadline + 1] for alert in alerts]
        flawed = facts["flawed"][during].mean(), facts["flawed"][facts["day"] < HISTORY].mean()
        yield fault, [alert for alerts in found for alert in alerts], in_time, flawed


def measure(traffics, trials, verbose):
    alerts, mornings, results = defaultdict(Counter), Counter(), defaultdict(list)
    for traffic in traffics:
        quiet = quiet_profiles(traffic)
        starts = [working_days(traffic, n)[0] for n in range(HISTORY, traffic.days - 16, APART)]
        for clustered, seen in quiet.items():
            found, before = quiet_mornings(traffic, seen, starts)
            mornings[clustered] += sum(map(bool, found))
            for alert in (alert for of_morning in found for alert in of_morning):
                is_lost = (alert["signal"], alert["today"]) == ("volume", 0)
                alerts[clustered]["a customer sent nothing" if is_lost else alert["signal"]] += 1
                if verbose:
                    print("   ", traffic.seed, clustered, alert["first_day"], alert["message"])
        for trial in trials:
            for fault, found, in_time, flawed in run_trials(traffic, trial, quiet[True], before):
                caught = any(trial.named(alert, fault) for alert in in_time)
                results[trial.title].append((caught and len(found) == 1, caught, *flawed))
                if verbose and not (caught and len(found) == 1):
                    print(
                        "   ", traffic.seed, fault, [(a["first_day"], a["message"]) for a in found]
                    )
    days = sum(traffic.days - HISTORY for traffic in traffics)
    for clustered, title in ((True, "holidays and cluster_by"), (False, "holidays alone")):
        count = mornings[clustered]
        print(
            f"  {title}: {count} of {days:,} quiet mornings ({count / days:.1%})",
            {**alerts[clustered]},
        )
    for title, rows in results.items():
        once, caught, after, before = np.array(rows).T
        print(
            f"  {title}: in time and rightly named in {caught.sum():.0f} of {len(rows)}, and "
            f"once in {once.sum():.0f}; flawed documents {before.mean():.1%} to {after.mean():.1%}",
            flush=True,
        )


def main():
    cases = ["100", "300", "5000", "other-300", "other-5000"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=cases, metavar="CASE", help=", ".join(cases))
    parser.add_argument("--seeds", nargs=2, type=int, default=(101, 3), metavar=("FIRST", "COUNT"))
    parser.add_argument("--days", type=int, default=235, help="of each seed, with 35 of history")
    parser.add_argument("--quiet-only", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print false alerts and misses")
    given = parser.parse_args()
    for case in given.cases:
        documents, changes = int(case.rpartition("-")[2]), OTHER if "other" in case else {}
        seeds = range(given.seeds[0], sum(given.seeds))
        traffics = [
            Traffic(s, days=given.days, weekday_documents=documents, **changes) for s in seeds
        ]
        print(f"{documents:,} documents a weekday{', other parameters' if changes else ''}")
        measure(traffics, [] if given.quiet_only else TRIALS.get(documents, []), given.verbose)
    print(f"{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    main()
