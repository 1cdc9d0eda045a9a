"""The monitor's false alerts, what it catches, and how well it estimates Q without labels.

uv run python -m benchmarks.monitoring [quiet] [failing] [incidents] [lasting] [decay] [estimate]
"""

import statistics
import sys
import time
from collections import Counter

import numpy as np

from benchmarks.monitoring_days import CUSTOMERS, HARD, Fault, Store, World
from benchmarks.monitoring_pool import FAULTY_FIELD

HISTORY = 35  # days before the first that counts
CUSTOMER = 4  # sends about 1,000 of 25,000 documents
FAILING = 0.02


def quiet_days(seed, documents, nights, failing=0.0, pool_size=1000):
    """Return every day with all its labels, and the last `nights` as their first run sees them."""
    world = World(seed, documents, failing, pool_size)
    days = [world.day(number) for number in range(HISTORY + nights)]
    return days, {n: world.first_night(days[n]) for n in range(HISTORY, len(days))}


def quiet_nights(*world, **options):
    """Count the nights with an alert. Each run scores the day, and yesterday's late labels."""
    (days, first_nights), store, alarms = quiet_days(*world, **options), Store(), 0
    store.add_history({number: days[number].sums() for number in range(HISTORY)})
    for number, day in first_nights.items():
        late, first = store.run({number - 1: days[number - 1].sums(), number: day.sums()})
        alarms += bool(len(first.alerts) or len(late.new_alerts))
    return alarms


def incidents(world, small_world, number):
    """Yield each incident's name, world, day, and the slice and field that its alert must name."""
    customer, sizes, labels = CUSTOMERS[CUSTOMER], {CUSTOMER: 1000}, {CUSTOMER: 500}
    healthy, misread = (world.pool[name].units["q"].mean() for name in ("healthy", "misread"))

    def first_night(fault=None, **changes):
        return world.first_night(world.day(number, fault, sizes=sizes, **changes), labels)

    fault = Fault("misread", 0.02 / (healthy - misread), CUSTOMER)
    yield "Q down 2 points through one field", world, first_night(fault), customer, FAULTY_FIELD
    fault = Fault("vanished", 1, CUSTOMER)
    yield "a field vanishes", world, first_night(fault), customer, FAULTY_FIELD
    day = first_night(Fault("cyrillic", 0.05, CUSTOMER)).unlabeled()
    yield "Cyrillic in 5%, one customer", world, day, customer, FAULTY_FIELD
    day = small_world.day(number, Fault("cyrillic", 0.05)).unlabeled()
    yield "Cyrillic in 5%, 1,000 documents in all", small_world, day, "all", FAULTY_FIELD
    yield "inflated confidences", world, first_night(Fault("inflated")), "all", None
    shift = np.where(np.arange(len(CUSTOMERS)) == CUSTOMER, -0.02, 0)
    day = first_night(q_shift=shift)
    yield "Q down 2 points, spread over all fields", world, day, customer, ...


def first_day_catches(seed, trials, failing=0.0, pool_size=1000):
    """Count, by incident, the trials that gave just one alert, with the right slice and field."""
    worlds = [World(seed, documents, failing, pool_size) for documents in (25_000, 1_000)]
    stores = {world: Store() for world in worlds}
    caught, number = Counter(), 0
    while trials:
        if number >= HISTORY and number % 7 < 5:  # the customer has 1,000 documents on weekdays
            trials -= 1
            for name, world, day, slice_value, field in incidents(*worlds, number):
                alerts = stores[world].run({number: day.sums()}, publish=False)[0].new_alerts
                named = [(a["slice_value"], field is ... or a["field"]) for a in alerts.to_pylist()]
                caught[name] += named == [(slice_value, field is ... or field)]
        for world, store in stores.items():
            store.add_history({number: world.day(number).sums()})
        number += 1
    return caught


def lasting_fault(seed, fault, days=35, pool_size=1000):
    """Count new alerts, days with one open during the fault, and such days in the week after."""
    world, store = World(seed, 10_000, pool_size=pool_size), Store()
    store.add_history({number: world.day(number).sums() for number in range(HISTORY)})
    faults = enumerate([fault] * days + [None] * 7, HISTORY)
    results = store.run({number: world.day(number, each).sums() for number, each in faults})
    is_open = [len(result.alerts) > 0 for result in results]
    return sum(len(r.new_alerts) for r in results), sum(is_open[:days]), sum(is_open[days:])


def slow_decay(seed, per_day=0.0002, days=100, pool_size=1000):
    """Return how far Q has sunk at the first alert, and how many alerts there are in all."""
    world, store = World(seed, 10_000, pool_size=pool_size), Store()
    store.add_history({number: world.day(number).sums() for number in range(HISTORY)})
    sums = {HISTORY + n: world.day(HISTORY + n, q_shift=-per_day * n).sums() for n in range(days)}
    new = [len(result.new_alerts) for result in store.run(sums)]
    return next((per_day * n for n, count in enumerate(new) if count), np.inf), sum(new)


def estimate_errors(seed, trials, pool_size=1000):
    """For unlabelled days of hard customers, return Q's move, the error, and the band's cover."""
    world, store, past, rows = World(seed, 10_000, pool_size=pool_size), Store(), [], []
    mix = np.ones(len(CUSTOMERS))
    mix[HARD] = 15
    for number in range(HISTORY + trials):
        if number >= HISTORY:
            day = world.day(number, mix=mix).unlabeled()
            whole = store.run({number: day.sums()}, publish=False)[0].estimates.to_pylist()[0]
            q = day.mean(lambda units: units["q"])
            covered = whole["estimated_q_low"] <= q <= whole["estimated_q_high"]
            rows.append((abs(q - np.mean(past[-28:])), abs(whole["estimated_q"] - q), covered))
        day = world.day(number)
        past.append(day.mean(lambda units: units["q"]))
        store.add_history({number: day.sums()})
    return np.array(rows)


def report_quiet(failing=0.0, worlds=10):
    for documents in (1_000, 1_000_000):
        alarms = sum(quiet_nights(seed, documents, 100, failing) for seed in range(worlds))
        print(
            f"{documents:>9,} documents a day, {failing:.0%} failing badly: "
            f"alerts on {alarms} of {100 * worlds:,} quiet nights"
        )


def report_failing():
    report_quiet(FAILING, worlds=5)


def report_incidents():
    for failing in (0, FAILING):
        caught = Counter()
        for seed in range(100, 110):
            caught.update(first_day_catches(seed, 20, failing))
        for name, count in caught.items():
            print(f"{name}, {failing:.0%} failing badly: one right alert in {count} of 200 trials")


def report_lasting():
    shares = {"misread": 0.15, "failed": 0.05, "vanished": 0.5, "cyrillic": 0.05, "inflated": 0.5}
    faults = [Fault(*each, customer) for each in shares.items() for customer in (None, 1)] * 2
    new, during, after = np.array([lasting_fault(*trial) for trial in enumerate(faults, 400)]).T
    print(
        f"{len(faults)} faults of 35 days: exactly one alert in {(new == 1).sum()}, open on "
        f"{during.sum()} of {35 * len(faults)} days and on {after.sum()} days after the fix"
    )


def report_decay():
    sunk, alerts = zip(*(slow_decay(seed) for seed in range(200, 210)), strict=True)
    print(
        f"Q sinking by 0.0002 a day, 10 trials: first alert at a median of "
        f"{statistics.median(sunk):.4f} (worst {max(sunk):.4f}); {sum(alerts)} alerts in all"
    )


def report_estimate():
    moves, errors, covered = np.vstack([estimate_errors(seed, 20) for seed in range(300, 310)]).T
    large = moves >= 0.02
    print(
        f"estimated_q on {large.sum()} days whose true Q moved by 0.02 or more "
        f"(mean {moves[large].mean():.3f}): off by {errors[large].mean():.4f} on average, "
        f"{errors[large].max():.4f} at worst; inside the band on {covered[large].mean():.0%}"
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("quiet", "failing", "incidents", "lasting", "decay", "estimate"):
        globals()[f"report_{part}"]()
    print(f"{time.process_time():.0f} CPU-seconds")
