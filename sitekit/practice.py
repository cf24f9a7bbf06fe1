"""Problem sets: blanks and checks made from the worked solutions, which can then be withheld."""

import pprint
import re
import shutil

from . import divs
from .lesson import Code, Div, Lesson, Node, Prose, prose_of, public_nodes, walk
from .project import BUILD, SITE, BuildError, config, write_files

SETTINGS = {"publish": True, "withhold": False}
# "Solution to question 3" and "Show the answer" head one. "Buffer solution" does not.
ANSWER = (
    r"[^\w\n]*((show|see|reveal|click|for|the|an?|worked|model|suggested) )*(solution|answer)s?\b"
)
FOLDED = re.compile(rf"(?im)<summary[^>]*>(<\w+>)*{ANSWER}")
HEADED = re.compile(rf"(?im)(\A|^#+ ){ANSWER}(\W*$| (to|for|key)\b| ?\d)")
CHECKER = """\
# Sets up check(). It holds hints and scrambled answers, so there is nothing here to read.
from helpers.practice import Checker

check = Checker(
{keys}
)"""


def solutions_published() -> bool:
    setting = config().get("solutions")
    if setting not in SETTINGS:
        raise BuildError(f"_quarto.yml: solutions is {setting!r}; use publish or withhold.")
    return SETTINGS[setting]


def clear_published_solutions() -> None:
    """Before writing to _site: remove it, if it may hold solutions that are now withheld.

    A build of one page or of the slides, or a failed one, would leave them there.
    """
    record = BUILD / "solutions"
    setting = b"publish" if solutions_published() else b"withhold"
    clean = record.exists() and record.read_bytes() == b"withhold"
    if setting == b"withhold" and not clean and SITE.exists():
        shutil.rmtree(SITE)
    write_files(BUILD, {record.name: setting})


def refuse_open_answers(lesson: Lesson) -> None:
    """A callout, tab or fold that is headed as an answer would not be withheld."""
    for node in public_nodes(lesson) if lesson.kind == "practice" else ():
        if isinstance(node, Prose):
            found = FOLDED.search(node.text)
            line = node.line + node.text.count("\n", 0, found.start()) if found else 0
        elif isinstance(node, Div) and node.kind not in divs.OURS:
            title = (divs.read(node.attributes) or {}).get("title", "")
            line = node.line * any(map(HEADED.search, [title, prose_of(node.children)]))
        else:
            continue
        if line and not solutions_published():
            raise lesson.fault(line, divs.CANNOT_HIDE)


def answers(nodes: list[Node]) -> list[Code]:
    """The cells that work out an answer."""
    return [node for node, _ in walk(nodes) if isinstance(node, Code) and "answer" in node.options]


def ask_for_keys(lesson: Lesson) -> None:
    """Before the lesson runs: have each answer's cell report its key."""
    names = set()
    for node, inside in walk(lesson.body):
        if isinstance(node, Code) and (name := node.options.get("answer")):
            if "solution" not in inside or name in names:
                raise lesson.fault(node.line, "an answer has its own name, inside ::: solution.")
            names.add(name)
            mistakes = node.options.get("mistakes", [])
            hints = ", ".join(f"{slip['hint']!r}: ({slip['value']})" for slip in mistakes)
            arguments = f"{name!r}, {name}, {node.options.get('decimals', 2)}, {{{hints}}}"
            node.probe = f"__import__('helpers.practice').practice.make_key({arguments})"


def set_problems(lesson: Lesson) -> None:
    """After it has run: put a blank before each solution and a check after it.

    Withheld solutions leave the lesson here, so no format can publish them.
    """
    keys = {code.options["answer"]: code.probed for code in answers(lesson.body)}
    if keys:
        written = pprint.pformat(keys, width=92, sort_dicts=False).replace("\n", "\n    ")
        checker = Code(CHECKER.format(keys="    " + written), {"folded": True})
        lesson.body.insert(0, Div("notebook-only", [checker]))
    lesson.body = _with_blanks(lesson.body, solutions_published())


def _with_blanks(nodes: list[Node], published: bool) -> list[Node]:
    made: list[Node] = []
    for node in nodes:
        if not isinstance(node, Div):
            made.append(node)
        elif node.kind != "solution":
            made.append(Div(node.attributes, _with_blanks(node.children, published), node.line))
        else:
            names = [code.options["answer"] for code in answers(node.children)]
            blank = Code("\n".join(f"{name} = ..." for name in names))
            check = Code("\n".join(f"check({name}={name})" for name in names))
            made.append(Div("blank", [blank if names else Prose("*Write your answer here.*")]))
            made += [node] if published else []
            made += [Div("notebook-only", [check])] if names else []
    return made
