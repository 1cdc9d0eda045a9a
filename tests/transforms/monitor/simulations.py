"""Quiet nights, incidents, slow decay and the estimate, on the days of `World`."""

from collections import Counter

import numpy as np

from tests.transforms.monitor.pool import FAULTY_FIELD
from tests.transforms.monitor.world import CUSTOMERS, HARD, Fault, Store, World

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
