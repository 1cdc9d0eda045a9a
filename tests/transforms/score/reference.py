"""The definitions, written plainly: every permutation is tried, and no code is shared.

A group maps each field to a list: of texts if it is true, and of (text, confidence) if predicted.
Its keys among TABLES hold lists of groups instead. A document has its group under `header`, and
its tables beside that.
"""

import functools
from itertools import permutations, product

TABLES = ("line_items", "taxes", "parts")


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


def fields_of(*groups):
    return {name for group in groups for name in group if name not in (*TABLES, "header")}


def has_values(group):
    return any(group[name] for name in fields_of(group)) or any(rows_of(group, t) for t in TABLES)


def rows_of(group, table):
    return [row for row in group.get(table, []) if has_values(row)]


def tables_of(true, predicted, section):
    """Yield the section of each table that either group holds, and all pairings of its rows."""
    for table in TABLES:
        options = pairings(rows_of(true, table), rows_of(predicted, table))
        if options[0]:
            yield f"{section}.{table}" if section else table, options


def group_score(true, predicted, section, settings):
    total = weights = 0
    for field in fields_of(true, predicted):
        named = getattr(settings, section, {}) if "." not in section else {}
        given = named.get(field) or settings.tables.get(f"{section}.{field}")
        free_text = section == "header" or "description" in field.lower()
        compare = (given and given.compare) or ("levenshtein" if free_text else "exact")
        weight = given.weight if given else 1
        options = pairings(true.get(field, []), predicted.get(field, []))
        total += weight * max(
            sum(value_score(t, p, compare, settings) for t, p in pairs) for pairs in options
        )
        weights += weight * len(options[0])
    for table, options in tables_of(true, predicted, section):
        total += max(total_score(pairs, table, settings) for pairs in options) / len(options[0])
        weights += 1
    return total / weights if weights else None


def total_score(pairs, section, settings):
    return sum(group_score(t, p, section, settings) for t, p in pairs if t and p)


def q(true, predicted, settings):
    header = group_score(true["header"], predicted["header"], "header", settings)
    tables = list(tables_of(true, predicted, ""))
    if not tables:
        return header, header, None
    total = sum(max(total_score(p, name, settings) for p in options) for name, options in tables)
    rows, beta = total / sum(len(options[0]) for _, options in tables), settings.quality.beta
    return (rows if header is None else beta * header + (1 - beta) * rows), header, rows


def group_outcomes(true, predicted):
    """Correct, wrong, missing and spurious values, and the total similarity of the wrong."""
    counts = [0] * 5
    for field in fields_of(true, predicted):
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


def added(choices):
    """Every total that comes of taking one of each set of totals."""
    return {tuple(map(sum, zip(*chosen, strict=True))) for chosen in product(*choices)}


def allowed_outcomes(true, predicted, settings, section=""):
    """The totals of each assignment with the most equal values, then the highest score."""
    own = (true, predicted) if section else (true["header"], predicted["header"])
    choices = [{tuple(group_outcomes(*own))}]
    for table, options in tables_of(true, predicted, section):
        ranked = []
        for pairs in options:
            totals = added(allowed_outcomes(t or {}, p or {}, settings, table) for t, p in pairs)
            ranked.append((max(totals)[0], total_score(pairs, table, settings), totals))
        most, best = max(one[:2] for one in ranked)
        choices.append(
            {t for n, score, ts in ranked if n == most and score > best - 1e-9 for t in ts}
        )
    return added(choices)
