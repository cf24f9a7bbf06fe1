"""The course's lessons, read and run, ready for any format."""

from pathlib import Path

from helpers import datasets

from . import practice, reference
from .execute import execute_all
from .lesson import Lesson, read
from .project import ROOT, UNLISTED, BuildError, config, sources


def _read(path: Path) -> Lesson:
    practice.refuse_open_answers(lesson := read(path))
    return lesson


def read_course() -> list[Lesson]:
    """Every page, in the order of the sidebar."""
    if config()["website"].get("drafts"):
        raise BuildError(f"_quarto.yml: drafts would be published; {UNLISTED}")
    lessons = map(_read, sources())
    return sorted(lessons, key=lambda lesson: (lesson.path.parent, lesson.meta.get("order", 0)))


def choose(names: list[str]) -> list[Lesson]:
    """The lessons named as `part-a`, `week5/part-a` or `week5/part-a.qmd`."""
    known = {path.relative_to(ROOT).with_suffix("").as_posix(): path for path in sources()}
    chosen: list[Lesson] = []
    for name in names:
        wanted = name.replace("\\", "/").removesuffix(".qmd")
        found = [path for key, path in known.items() if wanted in (key, key.partition("/")[2])]
        if not found:
            raise BuildError(f"There is no lesson {name!r}. Choose from: {', '.join(known)}.")
        chosen += map(_read, found)
    return chosen


def run(lessons: list[Lesson]) -> list[Lesson]:
    """Fill the lessons in with their results."""
    for name in datasets.NAMES:
        datasets.load(name)  # a bad file is refused once, and before anything runs
    for lesson in lessons:
        reference.add_entries(lesson)
        practice.ask_for_keys(lesson)
    execute_all(lessons)
    for lesson in lessons:
        practice.set_problems(lesson)
    return lessons
