"""Notebooks and `# %%` scripts, with the tags kept and no Quarto markup left."""

import posixpath
import re
from collections.abc import Collection

import jupytext
import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from . import citations, package
from .lesson import Code, Lesson, Prose, tag_of, walk
from .project import ASSETS, Files, site_url

PAGE_ONLY = {"quiz", "page-only"}
SOLUTIONS = "-solutions.ipynb"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def _set_up() -> str:
    """The first cell: it fetches the helpers that the notebook's prose was worked out with."""
    wheel = site_url() + package.wheel_path()
    arguments = {"name": package.name(), "wheel": wheel, "build": package.build_id()}
    listed = "".join(f'    {key}="{value}",\n' for key, value in arguments.items())
    return f"{(ASSETS / 'first_cell.py').read_text('utf-8')}\n\nset_up(\n{listed})"


def notebook(lessons: list[Lesson], without: Collection[str] = ("solution",)) -> NotebookNode:
    """The lessons, one after another, without the named kinds of div."""
    folded = {"tags": ["core"], "jupyter": {"source_hidden": True}}
    set_up = new_code_cell(_set_up(), metadata=folded)
    title, *rest = [cell for lesson in lessons for cell in _cells(lesson, {*without, *PAGE_ONLY})]
    cells = [title, set_up, *rest]
    written = [cell for cell in cells if cell.cell_type == "markdown"]
    if references := citations.bibliography("\n".join(cell.source for cell in written)):
        cells.append(new_markdown_cell(references))
    for cell in written:
        cell.source = citations.resolve(cell.source)
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # random ids would make every build differ
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _cells(lesson: Lesson, without: set[str]) -> list[NotebookNode]:
    cells = [new_markdown_cell(f"# {lesson.title}\n\n{lesson.meta.get('description', '')}".strip())]
    for node, inside in walk(lesson.body):
        if without.intersection(inside):
            continue
        tag = tag_of(inside)
        metadata: dict[str, object] = {"tags": [tag]} if tag else {}
        if isinstance(node, Prose):
            cells.append(new_markdown_cell(_plain(node, inside, lesson), metadata=metadata))
        elif isinstance(node, Code) and not node.hidden:
            if node.options.get("folded", tag == "demo" and "slider" not in node.options):
                metadata["jupyter"] = {"source_hidden": True}
            cells.append(new_code_cell(node.source, metadata=metadata))
    return cells


def _plain(prose: Prose, inside: tuple[str, ...], lesson: Lesson) -> str:
    def published(link: re.Match[str]) -> str:
        page = posixpath.normpath(lesson.path.parent / (link[1] or lesson.path.name))
        return f"]({site_url()}{page.removesuffix('.qmd')}.html{link[2] or ''})"

    text = re.sub(r"^(#+ .*?) *\{.*\}$", r"\1", prose.text.strip(), flags=re.MULTILINE)
    text = re.sub(r"\]\(([\w./-]+\.qmd)?(#[\w-]+)?\)", published, text)
    if tag := tag_of(inside):
        text = re.sub(r"\A### ", f"### {tag.title()} · ", text)
    if "takeaway" in inside:
        text = "> **Take away.** " + " ".join(text.split())
    return text


def ipynb(book: NotebookNode) -> bytes:
    return (nbformat.writes(book) + "\n").encode()


def script(book: NotebookNode) -> bytes:
    keep = {"notebook_metadata_filter": "-all", "cell_metadata_filter": "tags,-all"}
    bare = nbformat.v4.new_notebook(cells=book.cells, metadata={"jupytext": keep})
    return jupytext.writes(bare, "py:percent").encode()


def week_download(week: str, suffix: str) -> str:
    return f"{week}/downloads/{week}{suffix}"


def parts_by_week(lessons: list[Lesson]) -> dict[str, list[Lesson]]:
    weeks: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        if lesson.kind == "part":
            weeks.setdefault(lesson.week, []).append(lesson)
    return weeks


def files(lessons: list[Lesson]) -> Files:
    """Every notebook and script, by its path in the site."""
    made = {}
    for lesson in lessons:
        if lesson.kind != "page":
            book = notebook([lesson])
            made[lesson.download(".ipynb")] = ipynb(book)
            made[lesson.download(".py")] = script(book)
        if any("solution" in inside for _, inside in walk(lesson.body)):
            made[lesson.download(SOLUTIONS)] = ipynb(notebook([lesson], ["blank"]))
    for week, parts in parts_by_week(lessons).items():
        book = notebook(parts)
        made[week_download(week, ".ipynb")] = ipynb(book)
        made[week_download(week, ".py")] = script(book)
        made[week_download(week, "-core.py")] = script(notebook(parts, ["handy", "demo"]))
    return made
