"""Cut a lesson's text into prose, cells and div fences, leaving out its comments.

Markup that could hide something, and that is not read here as Pandoc reads it, is refused.
"""

import re
from collections.abc import Iterator
from typing import Literal

from bs4 import BeautifulSoup

from . import divs

Piece = tuple[Literal["prose", "cell", "fence"], str, int]
"""What it is, its text and its first line. A fence's text is its attributes, if it has any."""

INDENT = r"(?:[ \t>]|(?:[-*+:~]|\(?\w+[.)]|\[\^\w+\]:)[ \t])*"  # of a list, quotation or note
CODE_FENCE = re.compile(rf"({INDENT})(?:(`{{3,}})([^`]*)|(~{{3,}})(.*))$")
DIV_FENCE = re.compile(rf"({INDENT}):{{3,}}\s*(.*?)\s*:*\s*$")
SAME_PARAGRAPH = rf"(?:[^\n]|\n(?!{INDENT}(?:\n|:::|```)))"
INLINE = re.compile(
    r"(?P<comment><!--(?s:.*?)(?:-->|\Z))"
    rf"|(?P<literal>(?P<ticks>`++){SAME_PARAGRAPH}+?(?<!`)(?P=ticks)(?!`)|\\[\\`<{{:])"
    r"|(?P<end>\n|\Z)"
    r"|(?P<tag><[A-Za-z][\w-]*\s(?=(?P<inside>(?:\"[^\"]*\"|'[^']*'|(?!\n\n)[^<>$\"'])*>)))"
    r"|(?P<attributes>(?<![\w^}])\{(?=(?P<listed>\s*(?:[.#]|[\w-]+=)[^{}]*\})))"
    r"|(?P<other>(?<!\w):::|\\begin\{(?:solution|answer|comment)|\\iffalse"
    r"|(?m:^) *\[[^\]\n]*\]: *(?:#|<>)(?=\s))"
)
INCLUDE = re.compile(r"(?<!\{)\{\{<\s*(include|embed)\b")
RAW = re.compile(r"(?i)`+[^`]*`+|(?:<(/?)(?=(?:div|pre|script|style)\b)|\\(?:begin|(end))\{)(\w+)")
SETTINGS = re.compile(r"(?<=\n\n)---[ \t]*\n[ \t]*\S")


class Unclear(Exception):
    """Holds a line's number, and what is wrong there."""


def pieces(text: str, start: int) -> Iterator[Piece]:
    nested: list[int] = []  # the lines of open divs in lists and quotations, which stay prose
    opened: list[tuple[str, int]] = []  # the other divs, and the HTML and TeX that is open
    while start < len(text):
        number = text.count("\n", 0, start) + 1
        line = text[start:].partition("\n")[0]
        piece: Piece | None
        if fence := CODE_FENCE.match(line):
            piece, end = _code(text, start, fence, number)
        elif fence := DIV_FENCE.match(line):
            piece, end = _fence(fence, nested, number), start + len(line) + 1
            if piece[0] == "fence":
                _check_overlap(opened, bool(piece[1]), number)
        elif SETTINGS.match(text, start):
            raise Unclear(number, "settings go in the header. For a rule, put a blank line below.")
        else:
            prose, end = _prose(text, start)
            _follow_raw(opened, prose, number)
            piece = ("prose", prose, number) if prose.strip() or not line.strip() else None
        if piece and (found := INCLUDE.search(piece[1])):
            raise Unclear(number, f"a lesson is one file, so write out what you would {found[1]}.")
        if piece:
            yield piece
        start = end
    if nested:
        raise Unclear(nested[-1], "this ::: is never closed at its own indentation.")


def _follow_raw(opened: list[tuple[str, int]], prose: str, number: int) -> None:
    for slash, end, name in RAW.findall(prose):
        if name and not (slash or end):
            opened.append((name.lower(), number))
        elif opened and opened[-1][0] == name.lower():
            opened.pop()


def _check_overlap(opened: list[tuple[str, int]], opens: bool, number: int) -> None:
    """Pandoc reads past a ::: inside HTML or TeX, so a passage would end somewhere else."""
    name, line = opened[-1] if opened else (":::", number)
    if name != ":::" and not (opens and name == "div"):
        raise Unclear(line, f"close this {name} before the ::: on line {number}.")
    if opens:
        opened.append((":::", number))
    elif opened:
        opened.pop()


def _fence(fence: re.Match[str], nested: list[int], number: int) -> Piece:
    indent, written = fence.groups()
    if written:
        if (attributes := divs.read(written)) is None:
            raise Unclear(number, "a div opens with ::: name or ::: {.name}, alone on its line.")
        if objection := divs.objection(attributes, in_margin=not indent):
            raise Unclear(number, objection)
    if not indent:
        if nested:
            raise Unclear(nested[-1], "this ::: is never closed at its own indentation.")
        return "fence", written, number
    if written:
        nested.append(number)
    elif nested:
        nested.pop()
    else:
        raise Unclear(number, "this ::: closes nothing at its own indentation.")
    return "prose", fence[0], number


def _code(text: str, start: int, fence: re.Match[str], number: int) -> tuple[Piece, int]:
    indent, marks, info = fence[1], fence[2] or fence[4], (fence[3] or fence[5] or "").strip()
    margin = rf"[ \t>]{{0,{len(indent) + 3}}}" if indent else " {0,3}"
    closing = re.compile(rf"(?m)^{margin}{marks}{marks[0]}*[ \t]*$")
    if not (close := closing.search(text, start + len(fence[0]))):
        raise Unclear(number, "this code block is never closed.")
    block, held = text[start : close.end()], text[start + len(fence[0]) + 1 : close.start()]
    after_text = fence[4] and not re.search(r"(\n|:::.*)\n\Z", text[:start])
    if (after_text or re.match(r"[^{\s]+\s+[^{\s]", info)) and re.search(":::|<!--", held):
        raise Unclear(number, "put a blank line before this code block, and one word after ```.")
    if indent and re.search(r"(?m)^(:::|<!--)", held):
        raise Unclear(number, "this code block is never closed at its own indentation.")
    if info == "{python}" and fence[2] and not indent.strip():
        return ("cell", held, number), close.end() + 1
    if re.match(r"\{\s*python\b", info):
        raise Unclear(
            number, "a cell opens with ```{python} alone, and has its options in #| lines."
        )
    unrun = re.match(r"\{\w", info) and re.search(r"\binclude\s*[:=]", block)
    if unrun or divs.HIDING.search(re.sub(r'"[^"]*"', "", info)):
        raise Unclear(number, divs.CANNOT_HIDE)
    if info == "{=html}":
        end = close.start()
        parts, start = [fence[0]], start + len(fence[0]) + 1
        while start < end:
            part, start = _prose(text[:end], start)
            parts.append(part)
        block = "\n".join([*parts, close[0]])
    return ("prose", block, number), close.end() + 1


def _prose(text: str, start: int) -> tuple[str, int]:
    """A line without its comments, and where the next starts. A comment or `code` may run on."""
    kept = ""
    for found in INLINE.finditer(text, start):
        if found["end"] is not None:
            break
        if objection := _objection(found):
            raise Unclear(text.count("\n", 0, found.start()) + 1, objection)
        if found["comment"]:
            kept, start = kept + text[start : found.start()], found.end()
    line = kept + text[start : found.start()]
    if CODE_FENCE.match(line):
        raise Unclear(text.count("\n", 0, start) + 1, "start this code block on a line of its own.")
    return line, found.end()


def _objection(found: re.Match[str]) -> str | None:
    if comment := found["comment"]:
        closed = comment.endswith("-->") and "<!--" not in comment[1:]
        return None if closed else "this comment is never closed, or has another inside it."
    if found["tag"]:
        if not (tag := BeautifulSoup(found["tag"] + found["inside"], "html.parser").find()):
            return None
        # In "if n<k there is no solution, but n>k", the words are not attributes: none has a value.
        named = [key for key, value in tag.attrs.items() if value]
        named += ["hidden"] * (set(tag.attrs) - set(named) == {"hidden"})
        attributes = {key: " ".join(tag.get_attribute_list(key)) for key in named}
        if tag.name in ("div", "section"):
            return divs.objection(attributes, in_margin=False)
        return divs.CANNOT_HIDE if divs.hides(attributes) else None
    if found["attributes"]:
        listed = divs.read("{" + found["listed"]) or {"class": found["listed"]}
        return divs.CANNOT_HIDE if divs.hides(listed) else None
    return divs.CANNOT_HIDE if found["other"] else None
