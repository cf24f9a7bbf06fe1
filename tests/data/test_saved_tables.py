"""Save a random table as people do, and get back that table or a refusal, never another.

SAVED_TABLES=5000 in the environment runs a longer search.
"""

import csv
import io
import os
import statistics
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, event, given, note, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from helpers import ModelSelectionError, read_table

pytestmark = pytest.mark.filterwarnings("ignore:.*is not UTF-8")
SEARCH = settings(
    max_examples=int(os.environ.get("SAVED_TABLES", 150)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
NAMES = ["plot", "site é", "dry weight", "Height (cm)", "pH", "seeds", "N", "total", "bio12"]
LABELS = [
    ["north", "south", "Old Barn Field", "Évora", "Top Field by the old gate"],
    ["Davis, CA", 'the "long" one', "a;b", "12 in. pot", "wet\nthen dry", "Ely"],
    ["N", "P", "K", "None", "SE"],
    ["#1", "#2", "Site: east", "Site: west"],
]
TITLES = ["Barley trial", "Barley trial, 2024", "Barley, Davis, June 2024", "# plots; by site"]
PLAIN_NOTES = ["Source: field book", "Note: weighed in June, then dried", "* dry weights"]
LOOSE_NOTES = ["Weighed after drying", "Checked by Ann, 2024", "All plots were cut by hand."]
SUMMARIES = {
    "Total": sum,
    "SUBTOTAL": sum,
    "Block total": sum,
    "Mean": statistics.mean,
    "Average:": statistics.mean,
    "SD": statistics.stdev,
    "Min": min,
}
HAZARDS = ["thousands", "slip", "text numbers", "loose note", "bare record", "short rows"]
HAZARDS += ["summary", "subtotals", "unlabelled total", "dittos", "no header", "units", "cp1252"]


@dataclass
class Saving:
    names: list
    records: list  # of text, numbers and None
    sep: str | None  # None for a workbook
    mark: str
    hazards: set  # what a reader may refuse
    random: object

    @property
    def numeric(self):
        return [j for j, cell in enumerate(self.records[0]) if not isinstance(cell, str)]

    def table(self):
        table = pd.DataFrame(self.records, columns=self.names).fillna(np.nan)
        return table.astype({self.names[j]: float for j in self.numeric})

    def typed(self, cell, mark):
        if cell is None or isinstance(cell, str):
            return cell or ""
        written = f"{cell:,}" if "thousands" in self.hazards else str(cell)
        return written.translate(str.maketrans(".,", ",.")) if mark == "," else written

    def chance(self, probability):
        return self.random.random() < probability


@st.composite
def savings(draw, hazards):
    # A seeded generator gives measurements, where Hypothesis would favour 0, 1 and their sums.
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    sep, mark = draw(
        st.sampled_from(
            [(",", "."), (",", ","), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]
            + [(None, "."), (None, ",")]
        )
    )
    hazards, height = draw(hazards), draw(st.integers(4, 12))
    kinds = draw(st.lists(st.sampled_from(["label", "id", 0, 1, 2, 3]), min_size=1, max_size=4))
    kinds.insert(draw(st.integers(0, len(kinds))), draw(st.integers(1, 3)))
    columns = []
    for kind in kinds:
        if kind == "id":
            column = [f"P{i}" for i in range(height)]
        elif kind == "label":
            column = random.choice(LABELS[random.integers(len(LABELS))], height).tolist()
        else:
            values = random.uniform(10, 90, height) * random.choice([1, 10, 100, -0.1])
            column = [round(value, kind or None) for value in values.tolist()]
            if kind == 3 and not hazards:
                column[0] = round(column[0]) + 0.5  # or else 1,125 could be in the thousands
        if kind != "id" and columns:
            column[3:] = [None if random.random() < 0.2 else cell for cell in column[3:]]
        columns.append(column)
    names = random.choice(NAMES, len(kinds), replace=False).tolist()
    records = [list(record) for record in zip(*columns, strict=True)]
    if not hazards:  # a closing row with nothing but a label could be a note
        records[-1] = [
            old if new is None else new for old, new in zip(records[0], records[-1], strict=True)
        ]
    if "bare record" in hazards and isinstance(records[0][0], str):
        records.append(["Far Barn Field", *[None] * (len(kinds) - 1)])
    return Saving(names, records, sep, mark, hazards, random)


def summary(saving, records, label, statistic):
    row = [None] * len(saving.names)
    for j in saving.numeric:
        values = [record[j] for record in records if record[j] is not None]
        row[j] = round(statistic(values), 3) if len(values) > 1 else None
    places = [j for j in range(len(row)) if j not in saving.numeric]
    if label:
        row[places[-1] if places else 0] = label
    return row


def body(saving):
    records, hazards = saving.records, saving.hazards
    rows = [list(record) for record in records]
    if "dittos" in hazards:
        j = saving.random.integers(len(saving.names))
        for i in range(1, len(rows)):
            if records[i][j] == records[i - 1][j] is not None:
                rows[i][j] = '"'
    label = saving.random.choice(list(SUMMARIES)).item()
    if "subtotals" in hazards:
        half = len(rows) // 2
        rows.insert(half, summary(saving, records[:half], "Total", sum))
        rows.append(summary(saving, records[half:], "Total", sum))
    if "summary" in hazards:
        rows.append(summary(saving, records, label, SUMMARIES[label]))
    if "unlabelled total" in hazards:
        rows.insert(0 if saving.chance(0.2) else len(rows), summary(saving, records, None, sum))
    if "units" in hazards and "no header" not in hazards:
        rows.insert(0, ["kg" if j in saving.numeric else None for j in range(len(saving.names))])
    for _ in range(saving.random.integers(3)):
        rows.insert(saving.random.integers(len(rows) + 1), [])
    return rows


def header(saving):
    """The header's rows and its merged ranges. A group renames the columns beneath it."""
    names, width = list(saving.names), len(saving.names)
    if "no header" in saving.hazards:
        return [], []
    if saving.chance(0.6):
        return [names], []
    if width - 1 not in saving.numeric or width < 3:
        return [names, [None] * width], [(0, j, 1, j) for j in range(width)]
    saving.names[-2:] = [f"Harvest {name}" for name in names[-2:]]
    rows = [[*names[:-2], "Harvest", None], [*[None] * (width - 2), *names[-2:]]]
    return rows, [(0, j, 1, j) for j in range(width - 2)] + [(0, width - 2, 0, width - 1)]


def save(saving, folder):
    above, below = [], []
    if saving.chance(0.5) and "no header" not in saving.hazards:  # or it would be the header
        above = [[saving.random.choice(TITLES).item()], *[[]] * saving.chance(0.5)]
    if "loose note" in saving.hazards or saving.chance(0.4):
        notes = LOOSE_NOTES if "loose note" in saving.hazards else PLAIN_NOTES
        below = [*[[]] * saving.chance(0.5), [saving.random.choice(notes).item()]]
    names, merges = header(saving)
    rows = [*above, *names, *body(saving), *below]
    if saving.sep:
        return save_text(saving, rows, folder / "table.csv")
    book = openpyxl.Workbook()
    share = saving.random.choice([0.2, 1]) * ("text numbers" in saving.hazards)
    for row in rows:
        book.active.append(
            [saving.typed(c, saving.mark) if saving.chance(share) else c for c in row]
        )
        note([cell.value for cell in book.active[book.active.max_row]] if row else [])
    for top, left, bottom, right in merges:
        book.active.merge_cells(
            None, len(above) + top + 1, left + 1, len(above) + bottom + 1, right + 1
        )
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def save_text(saving, rows, path):
    out, padded = io.StringIO(), saving.chance(0.5)
    end = saving.random.choice(["\n", "\r\n", "\r"]).item()
    quoting = csv.QUOTE_ALL if saving.chance(0.2) else csv.QUOTE_MINIMAL
    writer = csv.writer(out, delimiter=saving.sep, quoting=quoting)
    slip = saving.random.integers(len(rows)) if "slip" in saving.hazards else None
    for i, row in enumerate(rows):
        cells = [saving.typed(cell, saving.mark) for cell in row]
        if (
            i == slip
        ):  # one cell with the other decimal mark, which no rule could take for thousands
            for j, cell in enumerate(row):
                if isinstance(cell, float) and cell == round(cell, 2):
                    cells[j] = str(cell).replace(".", ",") if saving.mark == "." else str(cell)
                    break
        if len(cells) < 2 and not padded:  # typed in an editor
            out.write("".join(cells) + "\r\n")
            continue
        cells += [""] * (len(saving.names) - len(cells))
        while "short rows" in saving.hazards and cells and not cells[-1]:
            cells.pop()
        writer.writerow(cells)
    text = out.getvalue().replace('""""', '"').replace("\r\n", end)
    note(text.replace("\r", "\n"))
    encodings = ["cp1252"] if "cp1252" in saving.hazards else ["utf-8", "utf-8-sig", "utf-16"]
    path.write_bytes(text.encode(saving.random.choice(encodings)))
    return path


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("saved")


@SEARCH
@given(savings(st.just(set())))
def test_an_ordinary_saving_gives_back_its_table(scratch, saving):
    table = read_table(save(saving, scratch))
    assert_frame_equal(table, saving.table(), check_dtype=False, check_exact=True)


@SEARCH
@given(savings(st.sets(st.sampled_from(HAZARDS), min_size=1, max_size=2)))
def test_an_awkward_saving_gives_back_its_table_or_a_refusal(scratch, saving):
    try:
        table = read_table(save(saving, scratch))
    except ModelSelectionError:
        event("refused")
    else:
        event("read")
        assert_frame_equal(table, saving.table(), check_dtype=False, check_exact=True)
