"""The build from end to end: read, execute, then write each format."""

from concurrent.futures import ThreadPoolExecutor

from filelock import FileLock

from . import course, lectures, links, notebooks, package, pages, practice
from .lesson import Lesson
from .project import BUILD, SITE, BuildError, Files, mirror_files, write_files


def downloads(lessons: list[Lesson]) -> Files:
    books = notebooks.files(lessons)
    wheel = package.wheel()
    zips = {
        notebooks.week_download(week, ".zip"): package.student_zip(week, books, wheel)
        for week in notebooks.parts_by_week(lessons)
    }
    return books | zips | {package.wheel_path(): wheel}


def build_site() -> None:
    """Write _site. It is written only once everything has been made."""
    with FileLock(BUILD / "lock"):  # a second build waits, and then finds little to do
        practice.clear_published_solutions()
        lessons = course.run(course.read_course())
        with ThreadPoolExecutor() as pool:
            rendered = pool.submit(pages.render, lessons)
            files = downloads(lessons) | lectures.files(lessons)
        mirror_files(SITE, links.add(lessons, rendered.result() | files))
    print("The site is in _site: open _site/index.html, or serve it with python run.py preview.")


def build_slides(names: list[str]) -> None:
    """Write the named lessons' decks, or all the decks, and leave the rest of _site as it is."""
    lessons = course.choose(names) if names else course.read_course()
    taught = [lesson for lesson in lessons if lesson.kind in lectures.KINDS]
    if names and len(taught) < len(lessons):
        others = ", ".join(str(lesson.path) for lesson in lessons if lesson not in taught)
        raise BuildError(f"There are no slides for {others}: only a part or a lesson has them.")
    with FileLock(BUILD / "lock"):
        practice.clear_published_solutions()
        course.run(taught)
        decks = lectures.files(lessons, handouts=False)
        write_files(SITE, decks)
    print("The decks are in:", *(f"{SITE.name}/{path}" for path in decks), sep="\n  ")
