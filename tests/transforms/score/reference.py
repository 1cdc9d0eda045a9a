"""The definitions, written plainly: every permutation is tried, and no code is shared."""

import functools
from itertools import permutations


def distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (x != y)))
    return row[-1]


@functools.cache
def similarity(a, b):
    return 1 - distance(a, b) / max(len(a), len(b))


def pairings(true, predicted):
    """Every way to pair as many as the shorter list has. The rest stand against None."""
    size = max(len(true), len(predicted))
    true, predicted = (list(side) + [None] * (size - len(side)) for side in (true, predicted))
    return [list(zip(true, order, strict=True)) for order in permutations(predicted)]


def value_score(true, predicted, compare, settings):
    if predicted is None:
        return 0
    text, confidence = predicted
    confidence = 1 if confidence is None else confidence
    if compare == "levenshtein":
        return 0 if true is None else similarity(true, text)
    alpha, gamma = settings.quality.alpha, settings.quality.gamma
    return confidence if true == text else alpha * (1 - confidence) ** gamma


def group_score(true, predicted, section, settings):
    """Groups map a field to a list: of texts if true, of (text, confidence) if predicted."""
    total = weights = 0
    for field in true.keys() | predicted.keys():
        given = getattr(settings, section).get(field)
        free_text = section == "header" or "description" in field.lower()
        compare = (given and given.compare) or ("levenshtein" if free_text else "exact")
        weight = given.weight if given else 1
        options = pairings(true.get(field, []), predicted.get(field, []))
        total += weight * max(
            sum(value_score(t, p, compare, settings) for t, p in pairs) for pairs in options
        )
        weights += weight * len(options[0])
    return total / weights if weights else None


def rows_of(document):
    return [row for row in document.get("line_items", []) if any(row.values())]


def total_score(pairs, settings):
    return sum(group_score(t, p, "line_items", settings) for t, p in pairs if t and p)


def q(true, predicted, settings):
    header = group_score(true["header"], predicted["header"], "header", settings)
    options = pairings(rows_of(true), rows_of(predicted))
    if not options[0]:
        return header, header, None
    rows = max(total_score(pairs, settings) for pairs in options) / len(options[0])
    beta = settings.quality.beta
    return (rows if header is None else beta * header + (1 - beta) * rows), header, rows


def group_outcomes(true, predicted):
    """Correct, wrong, missing and spurious values, and the total similarity of the wrong."""
    counts = [0] * 5
    for field in true.keys() | predicted.keys():
        missed, extra = list(true.get(field, [])), []
        for text, _ in predicted.get(field, []):
            if text in missed:
                missed.remove(text)
                counts[0] += 1
            else:
                extra.append(text)
        wrong = min(len(missed), len(extra))
        counts[1] += wrong
        counts[2] += len(missed) - wrong
        counts[3] += len(extra) - wrong
        counts[4] += max(
            sum(similarity(t, p) for t, p in pairs if t and p) for pairs in pairings(missed, extra)
        )
    return counts


def allowed_outcomes(true, predicted, settings):
    """The totals of each assignment with the most equal values, then the highest score."""
    ranked = []
    for pairs in pairings(rows_of(true), rows_of(predicted)):
        groups = [(true["header"], predicted["header"]), *pairs]
        counts = [group_outcomes(t or {}, p or {}) for t, p in groups]
        totals = tuple(map(sum, zip(*counts, strict=True)))
        ranked.append((totals[0], total_score(pairs, settings), totals))
    most, best, _ = max(ranked)
    return [totals for equal, score, totals in ranked if equal == most and score > best - 1e-9]
