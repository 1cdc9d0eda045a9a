"""The signals that the monitor watches. Each is a mean or a share over documents."""

import functools
from dataclasses import dataclass, replace
from typing import Literal

from ..schema import metrics
from ..schema.metrics import Metric
from ..schema.sums import HIGH_CONFIDENCE, SCRIPTS

# How the smallest effect that alerts is scaled: not at all, by the reference, for a field that may
# be rare, or for a script that may be the usual one.
Scale = Literal["absolute", "relative", "presence", "script"]


@dataclass(frozen=True)
class Signal:
    name: str
    subject: str  # for messages; {} stands for the field
    effect: str  # its entry in `[monitor.effects]`
    style: str = ".3f"
    scale: Scale = "absolute"
    is_rate: bool = False  # each document counts 0 or 1
    labeled: bool = False  # it needs labels
    ideal: float | None = None  # if there is one, only a move away from it alerts
    faults: tuple[int, ...] = (-1, 1)  # the directions that are kept out of the reference
    by_threshold: bool = False  # days with another threshold cannot be compared
    decays: bool = False  # it is also tested for slow decay, by its `trend`
    share: float = 1  # of the day's allowance for false alerts
    slice_share: float | None = None  # if the slices together get less than the whole
    notes: tuple[int, ...] = ()  # the directions that are only a note, unless quality moves too

    @property
    def is_trend(self) -> bool:
        return self.name.endswith("_trend")

    @property
    def sides(self) -> int:
        """In how many directions a change can raise an alert."""
        return 1 if self.ideal is not None or len(self.notes) == 1 else 2

    @property
    def daily(self) -> "Signal":
        return SIGNALS[self.name.removesuffix("_trend")]

    @property
    def trend(self) -> "Signal":
        """The same signal over the last week, compared with the oldest days on record."""
        ideal = 1 if self.ideal is None else self.ideal
        return replace(
            self,
            name=f"{self.name}_trend",
            ideal=ideal,
            faults=(),
            share=self.share / 4 if self.labeled else self.share,
        )


_rate = functools.partial(Signal, style=".1%", is_rate=True)
_minor = functools.partial(Signal, notes=(-1, 1))  # these change with who happens to be sending


def _quality(metric: Metric, subject: str, share: float) -> Signal:
    """Watch a metric that needs labels. Only a move in its bad direction alerts."""
    signal = (_rate if metric.percent else Signal)(metric.name, subject, metric.name)
    return replace(
        signal, labeled=True, ideal=int(metric.higher_is_better), decays=True, share=share
    )


Q = _quality(metrics.Q, "Q", share=10)
F1 = _quality(metrics.F1, "F1 of {}", share=4)
OVERCONFIDENCE = _quality(metrics.OVERCONFIDENCE, "mean confidence less accuracy", share=2)
OVERCONFIDENCE = replace(OVERCONFIDENCE, notes=(-1,))
SILENT_ERRORS = _quality(metrics.SILENT_ERROR_RATE, "the silent error rate", share=2)
SILENT_ERRORS = replace(SILENT_ERRORS, by_threshold=True)
CONFIDENT_ERRORS = _rate(
    "confident_errors",
    "the share of labelled documents with a confident error in {}",
    "confident_errors",
    labeled=True,
    ideal=0,
    share=12,
)
AUTOMATION = _rate(
    "automation_rate",
    "the automation rate",
    "automation_rate",
    faults=(-1,),
    decays=True,
    share=2,
    by_threshold=True,
)
ESTIMATE_GAP = Signal(
    "estimate_gap",
    "labelled Q less its estimate",
    "estimate_gap",
    labeled=True,
    faults=(-1,),
    notes=(1,),
    by_threshold=True,
)
LINE_ITEMS = _minor("line_items", "the mean number of line items", "line_items", ".1f", "relative")
PRESENCE = _rate(
    "presence", "the share of documents with {}", "presence", scale="presence", faults=(-1,)
)
SCRIPT_SIGNALS = tuple(
    _rate(
        name,
        f"the share of documents with {what} in {{}}",
        "script",
        scale="script",
        notes=(-1, 1) if name == "accented" else (),
    )
    for name, what in SCRIPTS.items()
)
TRAIT_SIGNALS = (
    Signal("confidence", "the mean confidence of {}", "confidence"),
    Signal(
        "low_confidence",
        "the share of {} below the threshold",
        "confidence_share",
        ".1%",
        by_threshold=True,
    ),
    Signal(
        "high_confidence",
        f"the share of {{}} with a confidence of {HIGH_CONFIDENCE} or more",
        "confidence_share",
        ".1%",
    ),
    _minor("length", "the mean length of {}", "length", ".1f", "relative"),
    _minor("digits", "the share of digits in {}", "characters", ".1%"),
    _minor("letters", "the share of letters in {}", "characters", ".1%"),
)
CONFIDENCE_SIGNALS = TRAIT_SIGNALS[:3]

NO_PREDICTION = _rate(
    "no_prediction_rate", "the share of unanswered documents", "no_prediction_rate", ideal=0
)
REJECTS = _rate("reject_rate", "the share of rejected documents", "reject_rate", ideal=0)
VOLUME = Signal(
    "volume",
    "the number of documents",
    "volume",
    ",.0f",
    "relative",
    faults=(-1,),
    share=24,
    slice_share=1,
    notes=(1,),
)
MIX = _minor("mix", "the share of all documents", "mix", ".1%", faults=())

SLICE_SIGNALS = (OVERCONFIDENCE, Q, SILENT_ERRORS, AUTOMATION, LINE_ITEMS, ESTIMATE_GAP)
FIELD_SIGNALS = (PRESENCE, *SCRIPT_SIGNALS, F1, CONFIDENT_ERRORS, *TRAIT_SIGNALS)
TRAFFIC_SIGNALS = (NO_PREDICTION, REJECTS, VOLUME, MIX)

_DAILY = (*TRAFFIC_SIGNALS, *FIELD_SIGNALS, *SLICE_SIGNALS)
_TRENDS = tuple(signal.trend for signal in _DAILY if signal.decays)
# An alert leads with the first of these that it has, so causes stand before their consequences.
SIGNALS = {signal.name: signal for signal in (*_DAILY, *_TRENDS)}
