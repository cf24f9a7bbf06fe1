"""Run a lesson once in a fresh kernel, and keep the results until its code or inputs change."""

import ast
import json
import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import nbformat
from jupyter_core.utils import ensure_event_loop
from nbclient import NotebookClient
from traitlets.config import Config

from . import reads
from .lesson import INLINE, Code, Lesson, Prose, walk
from .outputs import Explorer, Figure, Frame, Text, convert
from .project import BUILD, ROOT, BuildError, digest, write_files

CACHE = BUILD / "executed"
WORKERS = min(os.cpu_count() or 1, 8)
PREAMBLE = """
%config InlineBackend.figure_format = "retina"
import logging as _logging
_logging.getLogger("matplotlib.font_manager").addFilter(lambda r: "font cache" not in r.msg)
__import__("matplotlib.font_manager")  # now, so that its cache is not taken for an input
__import__("sitekit.reads").reads.watch(get_ipython())
"""
KERNEL_SETTINGS = {
    "OMP_NUM_THREADS": "1",  # lessons run side by side, and one thread gives repeatable sums
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONPATH": str(ROOT),
    "TQDM_DISABLE": "1",
}

Shown = list[dict[str, Any]]


class Kernel:
    """Runs one lesson's code. An error or a warning stops it; failed checks are collected."""

    def __init__(self, lesson: Lesson, client: NotebookClient) -> None:
        self.lesson, self.client = lesson, client
        self.faults: list[BuildError] = []

    def run(self, source: str, line: int) -> Shown:
        cell = nbformat.v4.new_code_cell(source)
        self.client.nb.cells = [cell]
        self.client.execute_cell(cell, 0, store_history=False)
        for item in cell.outputs:
            if item.get("ename") == "AssertionError":
                message = f'with these data, this sentence no longer holds: "{item.evalue}"'
                self.faults.append(self.lesson.fault(line, message))
            elif item.output_type == "error":
                raise self.lesson.fault(line, f"{item.ename}: {item.evalue}")
            if item.get("name") == "stderr":
                raise self.lesson.fault(line, f"this code gave a warning:\n{item.text}")
        return cell.outputs

    def value(self, expression: str, line: int) -> Any:
        """The value of an expression, which must be plain enough for JSON."""
        source = f"print(__import__('json').dumps({expression}, default=lambda x: x.tolist()))"
        return json.loads(self.run(source, line)[0]["text"])


def private_sockets(folder: str) -> Config:
    """Kernels that start together can pick the same TCP port. Only Windows has to risk that."""
    local = {"transport": "ipc", "ip": f"{folder}/kernel"}
    return Config({"KernelManager": {} if os.name == "nt" else local})


@contextmanager
def fresh_kernel(lesson: Lesson) -> Iterator[Kernel]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        client = NotebookClient(
            nbformat.v4.new_notebook(),
            kernel_name="python3",
            allow_errors=True,
            coalesce_streams=True,
            extra_arguments=["--log-level=ERROR", "--HistoryManager.enabled=False"],
            config=private_sockets(scratch),
        )
        environment = os.environ | KERNEL_SETTINGS | {"IPYTHONDIR": scratch, "TMPDIR": scratch}
        # nbclient gives each thread an event loop, and would leave it open.
        with closing(ensure_event_loop()), client.setup_kernel(cwd=scratch, env=environment):
            kernel = Kernel(lesson, client)
            try:
                kernel.run(PREAMBLE, 1)
                yield kernel
            except BuildError as fault:
                kernel.faults.append(fault)
    if kernel.faults:
        raise BuildError("\n".join(map(str, kernel.faults)))


def execute_all(lessons: list[Lesson]) -> None:
    """Fill in the lessons' outputs and inline values, running only those that changed."""
    inputs = _inputs()
    longest_first = sorted(lessons, key=lambda lesson: -len(_steps(lesson)))
    pool = ThreadPoolExecutor(WORKERS)
    try:
        runs = [pool.submit(execute, lesson, inputs) for lesson in longest_first]
        faults = [fault for run in runs if (fault := run.exception())]
    finally:
        pool.shutdown(cancel_futures=True)
    for fault in faults:
        if not isinstance(fault, BuildError):
            raise fault
    if faults:
        raise BuildError("\n".join(sorted(map(str, faults))))


def execute(lesson: Lesson, inputs: str) -> None:
    steps = _steps(lesson)
    if not steps:
        return
    key = digest([inputs, *map(_recipe, steps)])
    name = f"{lesson.path}.json"
    saved = json.loads((CACHE / name).read_bytes()) if (CACHE / name).exists() else {}
    if saved.get("key") != key or not reads.unchanged(saved["reads"]):
        print(f"Running {lesson.path}\n", end="", flush=True)  # one write: threads share the line
        with fresh_kernel(lesson) as kernel:
            saved = {"key": key, "results": [_run(kernel, step) for step in steps]}
            saved["reads"] = kernel.value("__import__('sitekit.reads').reads.seen", 1)
        write_files(CACHE, {name: json.dumps(saved).encode()})
    for step, result in zip(steps, saved["results"], strict=True):
        if isinstance(step, Prose):
            _fill_prose(step, result)
        elif not step.hidden:
            _fill_code(lesson, step, result)


def everything_read() -> dict[str, dict[str, str]]:
    """The present state of all that the lessons read when they last ran."""
    records = (json.loads(path.read_bytes()).get("reads", {}) for path in CACHE.rglob("*.json"))
    found: dict[str, dict[str, str]] = {}
    for record in records:
        for how, names in record.items():
            found.setdefault(how, {}).update(names)
    return reads.now(found)


def _inputs() -> str:
    """A digest of what every lesson's results depend on. `reads` finds what each one adds."""
    files = [
        *sorted((ROOT / "helpers").rglob("*.py")),
        *sorted(path for path in (ROOT / "data").glob("*.*") if path.suffix != ".md"),
        ROOT / "requirements.txt",
        Path(__file__),
        Path(reads.__file__),
    ]
    installed = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    settings = [sys.version, os.environ.get("COURSE_DATA", ""), *sorted(p.name for p in installed)]
    return digest([*settings, *(path.read_bytes() for path in files if path.is_file())])


def _steps(lesson: Lesson) -> list[Prose | Code]:
    return [
        node
        for node, _ in walk(lesson.body)
        if (isinstance(node, Code) and node.options.get("eval", True))
        or (isinstance(node, Prose) and INLINE.search(node.text))
    ]


def _recipe(step: Prose | Code) -> str:
    if isinstance(step, Prose):
        return json.dumps(INLINE.findall(step.text))
    return json.dumps([step.source, step.options.get("values"), step.probe])


def _run(kernel: Kernel, step: Prose | Code) -> Any:
    if isinstance(step, Prose):
        listed = ", ".join(f"str({expression})" for expression in INLINE.findall(step.text))
        return kernel.value(f"[{listed}]", step.line)
    if step.hidden:  # statement by statement, so that one failed check does not hide the next
        for statement in ast.parse(step.source).body:
            kernel.run(ast.unparse(statement), step.line + len(step.options) + statement.lineno)
        return None
    if "values" not in step.options:
        shown = kernel.run(step.source, step.line)
        return {"shown": shown, "probed": step.probe and kernel.value(step.probe, step.line)}
    # An explorer: run the cell for each value of the variable that its first line sets.
    variable, start, rest = _slider(kernel.lesson, step)
    values = kernel.value(f"list({step.options['values']})", step.line)
    if start not in values:
        raise kernel.lesson.fault(step.line, f"{variable} starts at {start}, not among its values.")
    ending_on_start = sorted(values, key=lambda value: value == start)
    drawn = {v: kernel.run(f"{variable} = {v!r}\n{rest}", step.line) for v in ending_on_start}
    return {"start": values.index(start), "frames": [[value, drawn[value]] for value in values]}


def _slider(lesson: Lesson, code: Code) -> tuple[str, float, str]:
    first = re.match(r"(\w+) = (-?[\d.]+)[ \t]*(?:#.*)?\n", code.source)
    if not first or "slider" not in code.options:
        raise lesson.fault(code.line, "an explorer has a slider label and starts: name = number")
    return first[1], ast.literal_eval(first[2]), code.source[first.end() :]


def _fill_prose(prose: Prose, values: list[str]) -> None:
    typeset = (re.sub(r"^-(?=\d)", "−", value) for value in values)
    prose.text = INLINE.sub(lambda _: next(typeset), prose.text)


def _fill_code(lesson: Lesson, code: Code, result: Any) -> None:
    if "values" in code.options:
        frames = [_frame(lesson, code, value, shown) for value, shown in result["frames"]]
        code.outputs = [Explorer(code.options["slider"], frames, result["start"])]
    else:
        code.outputs, code.probed = convert(result["shown"], code.options), result["probed"]
    if code.options.get("output") is False:
        code.outputs = []
    figures = [output for output in code.outputs if isinstance(output, Figure | Explorer)]
    if len(figures) > 1 or (figures and not {"fig-cap", "fig-alt"} <= code.options.keys()):
        raise lesson.fault(code.line, "a cell draws one figure, with a fig-cap and a fig-alt.")


def _frame(lesson: Lesson, code: Code, value: float, shown: Shown) -> Frame:
    outputs = convert(shown, code.options)
    figures = [output for output in outputs if isinstance(output, Figure)]
    readout = " ".join(output.text for output in outputs if isinstance(output, Text))
    if len(figures) != 1 or not readout:
        raise lesson.fault(code.line, "an explorer draws one figure and prints its numbers.")
    return Frame(value, figures[0], readout)
