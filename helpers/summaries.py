"""Refuse rows that sum up the records, as a label or their own numbers show."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from .columns import Column
from .errors import ModelSelectionError

Statistic = Callable[..., Any]
TOTAL = r"(?:sub-?)?tota(?:ls?|le|al)|sum|summe|gesamt|overall"
MEAN = r"means?|averages?|avg|mittelwert|moyenne|promedio|overall"
STATISTICS: dict[str, Statistic] = {
    TOTAL: np.nansum,
    MEAN: np.nanmean,
    "median": np.nanmedian,
    r"s\.?d|std|st\.? ?dev": partial(np.nanstd, ddof=1),
    r"s\.?e\.?m?": lambda x, axis: np.nanstd(x, axis, ddof=1) / np.isfinite(x).sum(axis) ** 0.5,
    "var|variance": partial(np.nanvar, ddof=1),
    "min|minimum": np.nanmin,
    "max|maximum": np.nanmax,
    "n|count": lambda x, axis: np.isfinite(x).sum(axis),
}
# Group 1 is a word that says "summary" by itself. The rest can be a treatment or a name (N, Max).
PLAIN = rf"(?:\w+ ){{0,2}}?({TOTAL}|{MEAN}|median|lsd)(?: \w+)?\W*(?:\(.*\))?"
LABEL = re.compile(rf"{PLAIN}|(?:{'|'.join(STATISTICS)})\W*")
CHECKED = 20  # rows of one kind, at each end of the table


def refuse_summaries(columns: list[Column], numbers: dict[str, np.ndarray]) -> None:
    """`numbers` holds the columns that can be read as numbers."""
    rows = columns[0].rows
    table = np.array(list(numbers.values())).reshape(len(numbers), len(rows)).T
    labels = [column for column in columns if column.name not in numbers] or columns[:1]
    blanks = np.array([column.blanks() for column in labels])
    lacking = blanks[2 * blanks.sum(axis=1) <= len(rows)].any(axis=0)  # a label that most rows have
    groups = np.array(columns[0].cells, object)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
        found = sorted(set(_labelled(columns, table, lacking, groups)))
        found = found or list(_unlabelled(table, lacking, groups, bool(blanks[:, -1].all())))
    if found:
        label = next(filter(None, (column.cells[found[0]] for column in columns)))
        raise ModelSelectionError(
            f"row {rows[found[0]]}, {label!r}, looks like a summary and not a record. Delete every "
            f"such row, or add them to read_table(..., skip={rows[found].tolist()}). If it is a "
            "record, give it another label, or move it among the others."
        )


def _labelled(
    columns: list[Column], table: np.ndarray, lacking: np.ndarray, groups: np.ndarray
) -> Iterator[int]:
    """Rows named as summaries. A name that could be a factor's level needs numbers to match."""
    for position, column in enumerate(columns):
        named = {word: match for word in column.words if (match := LABEL.fullmatch(word.lower()))}
        if not named:
            continue
        cells = np.array(column.cells, object)
        marked = np.isin(cells, list(named))
        factor = len(column.words) - len(named) < np.count_nonzero(~marked)
        for word, match in named.items():
            at = np.flatnonzero(cells == word)
            leads = not any(other.cells[at[0]] for other in columns[:position])
            closes = at[0] == len(cells) - 1
            plain = match[1] and (closes or (leads and (len(at) == 1 or not factor)))
            stated = [
                f for x, f in STATISTICS.items() if re.fullmatch(rf"({x})\W*", match[1] or match[0])
            ]
            tries = list(
                product((marked, marked | lacking, cells == word), stated)
            )  # N or SE may be records
            shown = [any(_sums_up(table, i, x, groups, f) for x, f in tries) for i in at[:CHECKED]]
            if plain or np.mean(shown) >= (0.5 if match[1] else 1):
                yield from at.tolist()


def _unlabelled(
    table: np.ndarray, lacking: np.ndarray, groups: np.ndarray, ends_bare: bool
) -> Iterator[int]:
    """A last row that alone has no label, and totals at either end or where a label is lacking."""
    at, last = np.flatnonzero(lacking).tolist(), len(table) - 1
    for i in sorted({0, *at[:CHECKED], *at[-CHECKED:], last}):
        bare = ends_bare and i == last > 2 and at == [last]
        large = (np.abs(table[i]) >= 10).any() or (table[i] % 1 > 0).any()  # 1, 2, 3, 6 may be luck
        if bare or (large and _sums_up(table, i, lacking, groups, np.nansum)):
            yield i


def _sums_up(
    table: np.ndarray, i: int, marked: np.ndarray, groups: np.ndarray, statistic: Statistic
) -> bool:
    """Whether most of row i is this statistic of the run above it, of its group or of the table."""
    row, others = table[i], np.delete(np.arange(len(table)), i)
    records = others[~marked[others]]
    above = records[records < i]
    run = above[np.flatnonzero(np.diff(above, prepend=-2) > 1)[-1] :] if len(above) else above
    decimals = np.array([len(f"{value:.10g}".partition(".")[2]) for value in row])
    for block in (table[x] for x in (run, records[groups[records] == groups[i]], records, others)):
        if len(block) < 2 + (statistic is np.nansum and not marked[i]):
            continue
        expected = statistic(block, axis=0)
        # Any value is near some statistic of a column that barely varies, so those do not count.
        telling = np.isfinite(row) & (np.nanmax(block, 0) - np.nanmin(block, 0) > 0.1**decimals)
        close = np.abs(row - expected) <= 0.51 * 0.1**decimals + 1e-9 * np.abs(expected)
        if statistic is np.nansum:
            telling = np.isfinite(row) & (np.nansum(block != 0, axis=0) > 1)
            close &= np.abs(row) > np.nanmax(np.abs(block), axis=0)
        if 2 * np.count_nonzero(close & telling) > np.count_nonzero(telling):
            return True
    return False
