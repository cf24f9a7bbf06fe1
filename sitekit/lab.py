"""Give a student their own copies of the notebooks, and open JupyterLab on them."""

import json
import subprocess
import sys
from pathlib import Path

from . import course, notebooks
from .notebooks import SOLUTIONS
from .project import ROOT, BuildError, Files, digest, write_files

COPIES = ROOT / "my-notebooks"
RECORD = ".handed-out.json"


def hand_out(books: Files, folder: Path) -> list[str]:
    """Write the notebooks that are missing or untouched. Returns edited ones now out of date."""
    record = json.loads((folder / RECORD).read_bytes()) if (folder / RECORD).exists() else {}
    for name in [name for name in record if name.endswith(SOLUTIONS) and name not in books]:
        if (folder / name).exists() and digest([(folder / name).read_bytes()]) == record[name]:
            (folder / name).unlink()  # withheld since, and it holds no work of the student's
    behind = []
    for name, content in books.items():
        path, latest = folder / name, digest([content])
        if not path.exists() or digest([path.read_bytes()]) in (record.get(name), latest):
            write_files(folder, {name: content})
            record[name] = latest
        elif record.get(name) != latest:
            behind.append(name)
    write_files(folder, {RECORD: json.dumps(record, indent=1).encode()})
    return behind


def refresh_copies() -> None:
    lessons = course.run([lesson for lesson in course.read_course() if lesson.kind != "page"])
    books = {
        path.replace("downloads/", ""): content
        for path, content in notebooks.files(lessons).items()
        if path.endswith(".ipynb")
    }
    for name in hand_out(books, COPIES):
        print(f"Kept your {name}. The course has a newer one: rename yours to get it next time.")


def open_lab(options: list[str]) -> int:
    try:
        refresh_copies()
    except BuildError as error:
        if not COPIES.exists():
            raise
        print(f"Your notebooks are as you left them; updating them failed.\n{error}")
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=COPIES)
    while True:
        try:
            return server.wait()
        except KeyboardInterrupt:
            continue  # JupyterLab gets Ctrl+C too, and asks before it quits
