"""Refuse rows that sum up the records, whether a label says so or only the numbers do."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .columns import Column
from .errors import ModelSelectionError


def _count(block: np.ndarray, axis: int) -> np.ndarray:
    return (~np.isnan(block)).sum(axis)


TOTAL = r"(?:sub-?)?tota(?:ls?|le|al|ux)|sum|summ[ae]|somm[ae]|suma|soma|gesamt\w*|insgesamt"
MEAN = r"means?|averages?|avg|mittel(?:wert)?|durchschnitt|moyenne|média|promedio|gemiddelde"
# Labels that can stand beside other words, as in "Block 1 total".
PLAIN = rf"{TOTAL}|{MEAN}|medians?|overall|lsd|hsd|std\.? ?dev|standard (?:deviation|error)"
STATISTICS: dict[str, Callable] = {
    rf"{TOTAL}|all|overall": np.nansum,
    rf"{MEAN}|media|all|overall": np.nanmean,
    r"medians?": np.nanmedian,
    r"s\.?d|std|st\.? ?dev|standard deviation": partial(np.nanstd, ddof=1),
    r"s\.?e\.?m?|std?\.? ?err(?:or)?|standard error": lambda block, axis: (
        np.nanstd(block, axis, ddof=1) / np.sqrt(_count(block, axis))
    ),
    r"var(?:iance)?": partial(np.nanvar, ddof=1),
    r"min(?:imum)?": np.nanmin,
    r"max(?:imum)?": np.nanmax,
    r"n|count": _count,
}
# The others can be a treatment, a state or a name (N, SD, Max), so they need more evidence.
LABEL = re.compile(
    rf"\W*(?:(?:grand )?({PLAIN})|c\.?v|range|{'|'.join(STATISTICS)})\W*(?:\(.*\))?"
    rf"|(?:{PLAIN})\b.*|.* (?:{PLAIN})\W*"
)
CHANCE = 1e-3  # a match that is less likely than this is no coincidence


def refuse_summaries(columns: list[Column], numbers: dict[str, np.ndarray]) -> None:
    """`numbers` holds the columns that can be read as numbers."""
    rows = columns[0].rows
    table = np.array(list(numbers.values())).reshape(len(numbers), len(rows)).T
    table[np.isinf(table)] = np.nan
    # Where each column of labels is empty. Rising numbers in the first column are labels too.
    blanks = [column.blanks() for column in columns if column.name not in numbers]
    if (first := numbers.get(columns[0].name)) is not None:
        known = first[np.isfinite(first)]
        if (np.diff(known) >= 0).all() and not (known % 1).any():
            blanks.append(columns[0].blanks())
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
        found = dict(_labelled(columns, table, blanks))
        for order in (slice(None), slice(None, None, -1)):
            if not found:
                matches = _adding_up(table[order], [blank[order] for blank in blanks])
                found = {range(len(rows))[order][i]: "" for i in matches}
    if found:
        top = min(found)
        sign = repr(found[top]) if found[top] else "which holds other rows' totals or means"
        fix = "give it another label" if found[top] else "label it, or move it among the others"
        raise ModelSelectionError(
            f"row {rows[top]}, {sign}, looks like a summary and not a record. Delete every such "
            f"row, or add them to read_table(..., skip={rows[sorted(found)].tolist()}). "
            f"If it is a record, {fix}."
        )


def _step(values: np.ndarray) -> np.ndarray:
    """For each column, the last decimal place that these rows use."""
    scaled = values * 10.0 ** np.arange(12)[:, None, None]
    uneven = np.abs(scaled - scaled.round()) > 1e-12 * np.abs(scaled)
    return 10.0 ** -uneven.any(axis=1).sum(axis=0)


def _labelled(
    columns: list[Column], table: np.ndarray, blanks: list[np.ndarray]
) -> Iterator[tuple[int, str]]:
    """The rows that are named as summaries, if their place or their numbers bear the name out."""
    for position, column in enumerate(columns):
        words = (word for word in column.words if word.isalpha() or not word.isalnum())  # not P12
        labels = {word: found for word in words if (found := LABEL.fullmatch(word.lower()))}
        if not labels:
            continue
        cells = np.array(column.cells, object)
        where = {label: cells == label for label in labels}
        ordinary = ~np.any(list(where.values()), axis=0)
        groups = np.array(columns[0 if position else -1].cells, object)
        unique = len(column.words) - len(labels) == ordinary.sum() > 0  # so no label is a level
        for label, match in labels.items():
            at, plain = np.flatnonzero(where[label]), bool(match[1])
            closing = not ordinary[at[0] :].any()
            if not (plain or closing) and (np.diff(at) == 1).any():
                continue  # a level, such as the N of Y and N
            heads = closing and not any(other.cells[at[0]] for other in columns[:position])
            named = plain or (heads and re.search(rf"\b({PLAIN}|c\.?v|range)\b", match[0]))
            gap = (plain or heads) and any(b[at].all() and not b[ordinary].any() for b in blanks)
            # Rows labelled N or Max may be summaries too, or records that this one counts.
            shown = (_bears_out(match[0], table, at, r, groups) for r in (ordinary, ~where[label]))
            if (named and (len(at) == 1 or unique)) or gap or any(shown):
                yield from ((i, label) for i in at.tolist())


def _bears_out(
    label: str, table: np.ndarray, at: np.ndarray, records: np.ndarray, groups: np.ndarray
) -> bool:
    """Whether the rows with this label mostly hold the statistic that it names."""
    runs = np.cumsum(~records)  # the same for the records between two summaries
    blocks = []
    for i in at[:8]:
        above = runs[:i][records[:i]].max(initial=-1)
        masks = (records, runs == above, runs == runs[i], groups == groups[i])
        blocks.append([table[records & mask] for mask in masks])
    for pattern, statistic in STATISTICS.items():
        if re.search(rf"\b(?:{pattern})\b", label):
            votes = [
                any(_holds(table[i], statistic, block) for block in choices)
                for i, choices in zip(at, blocks, strict=False)
            ]
            if np.mean(votes) >= (0.5 if statistic is np.nansum else 0.75):
                return True
    return False


def _holds(row: np.ndarray, statistic: Callable, block: np.ndarray) -> bool:
    """Whether most of a row's numbers are this statistic of the block, once rounded."""
    if len(block) < 2:
        return False
    expected, step = statistic(block, axis=0), _step(row[None])
    # A total may have been typed in before a record was corrected.
    slack = np.fmax(0.51 * step, np.abs(expected) / 20 if statistic is np.nansum else 0)
    # Any value is near the SD of a column of zeros and ones.
    least = 0 if statistic in (np.nansum, _count) else step
    telling = ~np.isnan(row) & (np.nanmax(block, axis=0) - np.nanmin(block, axis=0) > least)
    return 2 * (np.abs(row - expected) <= slack)[telling].sum() > telling.sum()


def _adding_up(table: np.ndarray, blanks: list[np.ndarray]) -> Iterator[int]:
    """The rows that hold the totals or the means of all the rows before them."""
    present = ~np.isnan(table)
    values = np.where(present, table, 0)
    sums, counts = values.cumsum(axis=0), present.cumsum(axis=0)
    peaks = np.maximum.accumulate(np.abs(values), axis=0)
    near = (peaks[1:] > peaks[:-1]) & (np.abs(values[1:] - sums[:-1]) < peaks[1:] / 20)
    last = len(table) - 1
    sparse = [blank for blank in blanks if 0 < 2 * blank.sum() <= len(blank)]
    unlabelled = {i for blank in sparse for i in (int(blank.argmax()), last) if blank[i]}
    for i in sorted({*(np.flatnonzero(near.any(axis=1)) + 1).tolist(), *unlabelled, last} - {0}):
        row, total, count, peak = table[i], sums[i - 1], counts[i - 1], peaks[i - 1]
        step = np.maximum(_step(table[max(i - 5, 0) : i + 1]), np.abs(total) * 1e-12)
        slack = np.where(step < 1, np.sqrt(count), 1) * step / 2  # the records may be rounded
        summed = (np.abs(row - total) <= slack) & (np.abs(total) > peak)
        averaged = (np.abs(row - total / count) <= 0.51 * step) & (count > 1)
        # Roughly how often a record would match: the window's width over the room that it has.
        chances = np.where(summed, 2 * slack * peak / total**2, 1)
        if (summed | averaged)[present[i]].all():
            spread = np.abs(values[:i] - total / count).mean(axis=0, where=present[:i])
            chances = np.where(averaged, np.fmin(step / spread / 3, 1), chances)
        # Any row may match by luck, but a last or an unlabelled one is already suspect.
        limit = CHANCE**2 if i < 3 else 10 * CHANCE if i == last and summed.any() else CHANCE
        if i in unlabelled and (all(b[i] for b in blanks) or (summed.any() and i > 2)):
            limit = 0.2 if summed.any() else 0.1
        share = (summed | averaged).sum() / present[i].sum()
        if chances.prod() < limit and share >= (0.5 if i in {last, *unlabelled} else 1):
            yield i
        # A closing total need not add up, since a record may have been corrected or skipped.
        towering = (row > 1.5 * peak) & (count > 2) & (total / 2 < row) & (row < 2 * total)
        if i == last and i in unlabelled and 2 * towering.sum() > present[i].sum():
            yield i
