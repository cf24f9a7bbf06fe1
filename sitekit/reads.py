"""Record what a lesson reads as it runs, so that its results are kept only while that stands.

`watch` runs in the lesson's kernel. Python reports the files that it opens, but a reader written
in C or Rust does not, so every path that the lesson's own code passes to a call counts as read too.
"""

import ast
import glob
import hashlib
import os
import re
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.machinery import SourceFileLoader
from itertools import islice
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar

from .project import ROOT

Value = TypeVar("Value")
MADE = {"__pycache__", "_build", "_site", "my-notebooks"}
LARGEST_FOLDER = 1000
UNKNOWABLE = "unknowable"
OUT_OF_SIGHT = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect")
LIBRARIES = [*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), site.getusersitepackages()]

seen: dict[str, dict[str, str]] = {"file": {}, "names": {}, "tree": {}, "variable": {}}
"""How each thing was looked at, its name, and its `state` when the lesson first looked."""
_ignored: list[str] = []
_busy = threading.local()


def state(how: str, name: str) -> str:
    """A digest of a variable or file; and of a folder's names or whole tree, if that was read."""
    path = ROOT / name
    try:
        if how == "variable":
            held = repr(os.environ.get(name)).encode()
        elif path.is_file():  # a format such as the shapefile keeps more in files of the same name
            kin = path.parent.glob(f"{glob.escape(path.stem)}.*") if how == "tree" else []
            held = b"".join(_digest(file) for file in sorted({path, *kin}) if file.is_file())
        elif how == "file" or not path.is_dir():
            return "present" if path.exists() else "absent"
        elif how == "names":
            names = (entry.name for entry in path.iterdir())
            held = repr(sorted(n for n in names if n not in MADE and n[0] != ".")).encode()
        else:
            inside = (entry for entry in path.rglob("*") if "__pycache__" not in entry.parts)
            entries = sorted(islice(inside, LARGEST_FOLDER))
            if len(entries) == LARGEST_FOLDER:
                return UNKNOWABLE
            files = ((str(entry), entry.stat()) for entry in entries if entry.is_file())
            held = repr([(n, about.st_size, about.st_mtime_ns) for n, about in files]).encode()
    except (OSError, ValueError):
        return "unreadable"
    return hashlib.sha256(held).hexdigest()


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def now(record: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    return {how: {name: state(how, name) for name in names} for how, names in record.items()}


def unchanged(record: dict[str, dict[str, str]]) -> bool:
    return now(record) == record and not any(UNKNOWABLE in s.values() for s in record.values())


def _note(how: str, path: Any) -> None:
    if not isinstance(path, str | bytes | os.PathLike) or getattr(_busy, "noting", False):
        return
    _busy.noting = True
    try:
        whole = Path(os.fsdecode(path)).absolute()
        plain = os.path.normpath(whole)
        if f"{plain}{os.sep}".startswith(tuple(_ignored)) or "__pycache__" in plain:
            return
        # A course that is moved or copied must look at its own files too.
        names = [whole, whole.relative_to(ROOT)] if whole.is_relative_to(ROOT) else [whole]
        for name in map(str, names):
            if name not in seen[how] and whole != whole.parent:
                seen[how][name] = state(how, name)
    finally:
        _busy.noting = False


def passed(value: Value) -> Value:
    """Note an argument that could name a file, a folder or a variable of the environment."""
    if _ignored and isinstance(value, str | os.PathLike) and len(text := os.fsdecode(value)) < 1000:
        if text.isidentifier() and text.isupper():
            seen["variable"].setdefault(text, state("variable", text))
        if re.fullmatch(r"(https?|ftp|s3)://\S+", text):
            seen["file"]["the network"] = UNKNOWABLE
        text = re.sub(r"^\w\w+:/*(/[^?]*).*", r"\1", text)  # as in sqlite:////trial.db?mode=ro
        _note("tree", Path(text).expanduser() if text[:2] == "~/" else text)
    return value


class _PassThrough(ast.NodeTransformer):
    """Rewrites f(x) as f(passed(x))."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        node.args = [x if isinstance(x, ast.Starred) else self._wrap(x) for x in node.args]
        for keyword in node.keywords:
            keyword.value = self._wrap(keyword.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.Subscript:
        self.generic_visit(node)
        if ast.unparse(node.value).endswith("environ"):
            node.slice = self._wrap(node.slice)
        return node

    def _wrap(self, argument: ast.expr) -> ast.expr:
        function = ast.parse(f"__import__({__name__!r}).reads.passed", mode="eval").body
        return ast.fix_missing_locations(ast.Call(function, [argument], []))


class _Imports:
    """Notes where a module is looked for, since one may yet appear there. It finds none itself."""

    def find_spec(self, name: str, folders: Sequence[str] | None, target: object = None) -> None:
        for folder in sys.path if folders is None else folders:
            for ending in ("", ".py"):
                _note("file", f"{folder or '.'}/{name.rpartition('.')[2]}{ending}")


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not arguments[2] & os.O_WRONLY or event == "sqlite3.connect":
        _note("file", arguments[0])
    elif event in ("os.listdir", "os.scandir"):
        _note("names", arguments[0])
    elif event.startswith(OUT_OF_SIGHT):  # another program or computer could read anything
        seen["file"][event] = UNKNOWABLE


def _noting(look: Callable[..., Value]) -> Callable[..., Value]:
    @wraps(look)
    def noted(path: Any, *arguments: Any, **options: Any) -> Value:
        _note("file", path)
        return look(path, *arguments, **options)

    return noted


def watch(shell: Any) -> None:
    """Start recording. The working folder is scratch, and `execute` answers for the libraries."""
    folders = [Path.cwd(), os.environ["TMPDIR"], *LIBRARIES, "/proc", "/sys", "/dev"]
    _ignored.extend(f"{folder}{os.sep}" for folder in folders)
    compiled = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if loader.path.startswith((*LIBRARIES, f"{ROOT / 'helpers'}{os.sep}")):
            return compiled(loader, name)
        tree = _PassThrough().visit(ast.parse(loader.get_data(loader.path), loader.path))
        return compile(tree, loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    shell.ast_transformers.append(_PassThrough())
    sys.meta_path.insert(0, _Imports())
    for module, name in (os, "stat"), (os, "access"), (os.path, "exists"), (os.path, "isfile"):
        setattr(module, name, _noting(getattr(module, name)))  # Python does not report these
    sys.addaudithook(_audit)
