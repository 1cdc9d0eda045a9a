"""The values in the `result` list of a Label Studio annotation or prediction."""

from typing import Any

from .members import keys, listed
from .place import Place

RESULT_KEYS = keys(
    """id type from_name to_name value score origin readonly hidden source original_width
    original_height original_length image_rotation item_index"""
)
# For each type of result that holds values, the member that holds them.
INPUTS = {
    "textarea": "text",
    **{kind: kind for kind in ("choices", "number", "datetime", "rating", "taxonomy")},
}
LABELS = keys(
    """labels rectanglelabels polygonlabels ellipselabels keypointlabels brushlabels ocrlabels
    hypertextlabels paragraphlabels"""
)
SHAPES = keys("rectangle polygon ellipse keypoint brush")
POSITION_KEYS = keys(
    """x y width height rotation points closed radiusX radiusY format rle pageIndex start end
    startOffset endOffset globalOffsets"""
)
VALUE_KEYS = POSITION_KEYS | LABELS | {*INPUTS.values(), "ocrtext"}

Result = dict[str, Any]


def add_results(header: Place, results: list[Result], scored: bool, score: float | None) -> None:
    """`score` serves the results that have none. An annotation's scores are a model's leavings."""
    regions: dict[object, list[Result]] = {}
    for number, result in enumerate(results):
        kind = result["type"].lower()
        if kind not in INPUTS and kind not in LABELS and kind not in SHAPES:
            header.report(f"type {kind}")
            continue
        header.check({key: None for key in result if result[key] is not None}, RESULT_KEYS)
        header.check(result["value"], VALUE_KEYS, "value.")
        confidence = score if result.get("score") is None else result["score"]
        region = regions.setdefault(result.get("id") or (number,), [])
        region.append({**result, "type": kind, "score": confidence if scored else None})
    for region in regions.values():
        _add_region(header, region)


def _add_region(header: Place, region: list[Result]) -> None:
    inputs = [result for result in region if result["type"] in INPUTS]
    labels = [
        (label, result)
        for result in region
        if result["type"] in LABELS
        for label in listed(result["value"][result["type"]])
    ]
    if not labels:
        for result in inputs:
            _add_input(header, result["from_name"], result)
        if not inputs:
            header.report_no_value(region[0]["from_name"])
    typed = [result for result in inputs if result["type"] == "textarea"]
    for label, result in labels:
        value, transcription = result["value"], None
        text = value.get("ocrtext") or value.get("text")
        if result["type"] == "labels" and type(value.get("start")) is int:
            header.add_entity(label, text, result["score"], value["start"], value["end"])
        elif len(typed) == 1 and _values(typed[0]):
            transcription = typed[0]  # what was typed corrects what was selected
            _add_input(header, label, transcription)
        elif text:
            for line in text if isinstance(text, list) else [text]:
                header.add(label, line, result["score"])
        else:
            header.report_no_value(label)
        for other in inputs:
            if other is not transcription:
                _add_input(header, f"{label}.{other['from_name']}", other)


def _add_input(header: Place, name: str, result: Result) -> None:
    for value in _values(result):
        header.add(name, value, result["score"])


def _values(result: Result) -> list[Any]:
    held = result["value"][INPUTS[result["type"]]]
    if result["type"] == "taxonomy":
        return ["/".join(listed(path)) for path in listed(held)]
    return [value for value in (held if isinstance(held, list) else [held]) if value != ""]


def results_of_short_form(row: dict[str, Any]) -> list[Result] | None:
    """The results behind a row of JSON-MIN. None if it has boxes, whose ids that form drops."""
    results = []
    for name, held in row.items():
        for value in held if isinstance(held, list) else [held]:
            if not isinstance(value, dict):
                value = {"text": value}
            if value.keys() & {"x", "points", "rle"}:
                return None
            kinds = [kind for kind in sorted(LABELS) if kind in value]
            kinds += [kind for kind, key in INPUTS.items() if key in value]
            results.append({"type": (kinds or [name])[0], "from_name": name, "value": value})
    return results
