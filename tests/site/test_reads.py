"""A lesson's results are kept only while everything that it read is as it was."""

import gc
import os
import sqlite3
import warnings
from contextlib import closing
from unittest.mock import Mock

import openpyxl
import pytest

from sitekit import execute, preview
from sitekit.lesson import parse

READER = """
import os, sqlite3, sys
from pathlib import Path
import pandas as pd
from python_calamine import CalamineWorkbook

def at(name):
    return os.environ["TRIAL_FOLDER"] + "/" + name

pd.read_csv(at("table.tsv"), sep="\\t")
CalamineWorkbook.from_path(at("by-rust.xlsx"))
sqlite3.connect(f"file:{at('by-c.db')}", uri=True).execute("select * from t")
(Path(at("optional")) / "appears.csv").exists()
os.path.exists(at("vanishes.csv"))
list(Path(at("many")).glob("*.csv"))
sys.path += [at("code")]
import mine
try:
    import later
except ImportError:
    pass
"""
MODULE = """
from python_calamine import CalamineWorkbook
CalamineWorkbook.from_path(__file__.replace("code/mine.py", "by-module.xlsx"))
"""


class RanAgain(Exception):
    pass


def lesson(code):
    return parse(f"---\ntitle: T\n---\n```{{python}}\n#| include: false\n{code}\n```\n", "w/t.qmd")


def runs_again(code):
    def refuse(_):
        raise RanAgain

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(execute, "fresh_kernel", refuse)
        try:
            execute.execute_all([lesson(code)])
        except RanAgain:
            return True
    return False


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Files outside the course, which the lesson has read once."""
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("code", "many"):
        (folder / name).mkdir()
    for name in ("table.tsv", "table.units", "vanishes.csv", "unread.csv", "many/first.csv"):
        (folder / name).write_text("a\n1\n")
    for name in ("by-rust.xlsx", "by-module.xlsx"):
        openpyxl.Workbook().save(folder / name)
    with closing(sqlite3.connect(folder / "by-c.db")) as base:
        base.execute("create table t (a)")
    (folder / "code/mine.py").write_text(MODULE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(execute, "CACHE", tmp_path_factory.mktemp("cache"))
        patch.setenv("TRIAL_FOLDER", folder.as_posix())
        execute.execute_all([lesson(READER)])
        yield folder


@pytest.mark.parametrize(
    "name",
    ["table.tsv", "table.units", "by-rust.xlsx", "by-c.db", "code/mine.py", "by-module.xlsx"],
)
def test_a_file_that_was_read_changes_and_keeps_its_size_and_date(folder, name):
    path = folder / name
    held, about = path.read_bytes(), path.stat()
    for content, expected in (held[::-1], True), (held, False):
        path.write_bytes(content)
        os.utime(path, ns=(about.st_atime_ns, about.st_mtime_ns))
        assert runs_again(READER) == expected


@pytest.mark.parametrize("name", ["optional/appears.csv", "many/second.csv", "code/later.py"])
def test_a_file_that_was_looked_for_appears(folder, name):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).touch()
    noticed = runs_again(READER)
    (folder / name).unlink()
    if name.startswith("optional"):
        (folder / "optional").rmdir()
    assert noticed


def test_a_file_that_was_looked_for_disappears_and_an_unread_one_changes(folder):
    (folder / "unread.csv").write_text("b\n2\n")
    assert not runs_again(READER)
    (folder / "vanishes.csv").rename(folder / "away")
    noticed = runs_again(READER)
    (folder / "away").rename(folder / "vanishes.csv")
    assert noticed


def test_preview_builds_again_when_a_file_outside_the_course_changes(folder, monkeypatch):
    builds, path = [], folder / "table.tsv"
    held = path.read_bytes()

    def ticks(*_, **__):
        """The watcher sees nothing, since the file is not in its folder."""
        yield from [set()] * 3
        builds.append("edited")
        path.write_text("a\n2\n")
        yield from [set()] * 3
        path.write_bytes(held)
        raise KeyboardInterrupt

    monkeypatch.setattr(preview, "watch", ticks)
    monkeypatch.setattr(preview, "ThreadingHTTPServer", Mock())
    monkeypatch.setattr(preview.subprocess, "call", lambda _: builds.append("built"))
    with pytest.raises(KeyboardInterrupt):
        preview.preview()
    assert builds == ["built", "edited", "built"]


def test_a_variable_that_named_a_file_changes(folder, monkeypatch):
    monkeypatch.setenv("TRIAL_FOLDER", str(folder / "many"))
    assert runs_again(READER)


def test_a_lesson_that_starts_another_program_is_never_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(execute, "CACHE", tmp_path)
    code = "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'pass'])"
    execute.execute_all([lesson(code)])
    assert runs_again(code)


def test_running_a_lesson_leaves_no_event_loop_open(tmp_path, monkeypatch):
    monkeypatch.setattr(execute, "CACHE", tmp_path)
    gc.collect()
    with warnings.catch_warnings(record=True, action="always") as caught:
        execute.execute_all([lesson("print(1)")])
        gc.collect()
    assert [x.message for x in caught if x.category is ResourceWarning] == []
