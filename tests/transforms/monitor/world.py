"""Seeded days of 50 customers, and a store that the monitor runs on night after night."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from benchmarks.nights import Output
from docscore.transforms.aggregate.merge import merge
from docscore.transforms.monitor.profile import reduce_day
from tests.builders import DAY
from tests.transforms.monitor.pool import SETTINGS, pool

CUSTOMERS = [f"customer-{number:02}" for number in range(50)]
HARD = slice(10, 15)  # customers whose orders score 0.05 lower
WEEKLY_VOLUME = (1.15, 1.1, 1.05, 1.0, 0.95, 0.4, 0.35)  # from Monday, as DAY is
DAY_DEVIATION = 0.002  # of Q, for all customers together
CUSTOMER_DAY_DEVIATION = 0.001  # and for each on top of that
FIRST_NIGHT_LABELS = {"reviewed": 0.55, "automated": 0.45}  # the rest arrive a day later


@dataclass(frozen=True)
class Fault:
    variant: str
    share: float = 1  # of the documents
    customer: int | None = None


@dataclass(frozen=True)
class Day:
    """Counts [customer, order of the pool] for each variant of the pool."""

    pool: object
    documents: dict
    labeled: dict

    def sums(self, model="v1"):
        parts = [
            self.pool[name].sums(counts - self.labeled[name], self.labeled[name], CUSTOMERS, model)
            for name, counts in self.documents.items()
        ]
        return parts[0] if len(parts) == 1 else merge(parts)

    def unlabeled(self):
        return Day(self.pool, self.documents, {n: 0 * c for n, c in self.documents.items()})

    def mean(self, term):
        """Return the mean of a function of the scorer's units over all documents."""
        totals = [c.sum(0) @ term(self.pool[name].units) for name, c in self.documents.items()]
        return sum(totals) / sum(counts.sum() for counts in self.documents.values())


class World:
    """Customers differ in size, difficulty, row count and weekend habits."""

    def __init__(self, seed, documents, failing=0.0, pool_size=1000):
        self.rng, self.pool = np.random.default_rng(seed), pool(pool_size)
        self.documents, self.failing = documents, failing
        units = self.pool["healthy"].units
        self.q, self.rows = units["q"] - units["q"].mean(), np.log(units["true_line_items"])
        self.shares = 1 / (np.arange(len(CUSTOMERS)) + 3)
        self.weekend = self.rng.lognormal(0, 0.5, len(CUSTOMERS))
        self.row_tilt = self.rng.normal(0, 0.4, len(CUSTOMERS))
        levels = self.rng.normal(0.006, 0.006, len(CUSTOMERS))
        levels[HARD] = -0.045
        self.q_tilt = np.zeros(len(CUSTOMERS))
        for _ in range(20):  # Newton's method
            chances = self._chances(self.q_tilt, self.row_tilt)
            means = chances @ self.q
            self.q_variance = chances @ self.q**2 - means**2
            self.q_tilt += np.clip((levels - means) / self.q_variance, -3, 3)

    def _chances(self, q_tilt, row_tilt):
        odds = np.exp(np.outer(q_tilt, self.q) + np.outer(row_tilt, self.rows))
        return odds / odds.sum(1, keepdims=True)

    def day(self, number, fault=None, q_shift=0.0, mix=1.0, sizes=None):
        """Return a day with all of its labels. `sizes` fixes some customers' document counts."""
        rng, count = self.rng, len(CUSTOMERS)
        shares = self.shares * mix * rng.lognormal(0, 0.1, count)
        shares *= self.weekend if number % 7 >= 5 else 1
        volume = self.documents * WEEKLY_VOLUME[number % 7] * rng.lognormal(0, 0.05)
        documents = rng.poisson(volume * shares / shares.sum())
        for customer, size in (sizes or {}).items():
            documents[customer] = size
        shift = (
            q_shift + rng.normal(0, DAY_DEVIATION) + rng.normal(0, CUSTOMER_DAY_DEVIATION, count)
        )
        row_tilt = self.row_tilt + rng.normal(0, 0.05, count)
        chances = self._chances(self.q_tilt + shift / self.q_variance, row_tilt)
        counts = {"healthy": rng.multinomial(documents, chances)}
        for each in (Fault("failed", self.failing), fault):
            if each and each.share:
                hit = np.arange(count) == each.customer if each.customer is not None else True
                counts[each.variant] = rng.binomial(counts["healthy"].T, each.share * hit).T
                counts["healthy"] = counts["healthy"] - counts[each.variant]
        return Day(self.pool, counts, counts)

    def first_night(self, day, labels=None):
        """Return the day as its first run sees it. `labels` fixes some customers' label counts."""
        names, early = list(day.documents), FIRST_NIGHT_LABELS
        automated = np.concatenate([self.pool[name].units["automated"] for name in names])
        chance = np.where(automated, early["automated"], early["reviewed"])
        counts = np.hstack(list(day.documents.values()))
        labeled = self.rng.binomial(counts, chance)
        for customer, size in (labels or {}).items():
            orders = np.repeat(np.arange(len(chance)), counts[customer])
            odds = chance[orders] / chance[orders].sum()
            picked = self.rng.choice(orders, size, replace=False, p=odds)
            labeled[customer] = np.bincount(picked, minlength=len(chance))
        parts = np.hsplit(labeled, len(names))
        return Day(self.pool, day.documents, dict(zip(names, parts, strict=True)))


class Store(Output):
    """Takes sums, by the number of their day from DAY."""

    def __init__(self, settings=SETTINGS):
        super().__init__(settings)

    def add_history(self, sums):
        self.profiles |= self._reduced(sums)

    def run(self, sums, publish=True):
        return self.monitor(self._reduced(sums), publish)

    def _reduced(self, sums):
        distinct = {id(one): one for one in sums.values()}
        profiles = {key: reduce_day(one, self.settings.hash) for key, one in distinct.items()}
        return {DAY + timedelta(n): profiles[id(one)] for n, one in sums.items()}
