"""An executed lesson as a list of slides: what is shown, and what is left for the speaker."""

import re
import textwrap
from dataclasses import dataclass, field
from html import escape

from bs4 import BeautifulSoup, Tag

from .. import citations, markup
from ..divs import TAGS
from ..lesson import Lesson
from ..project import Files
from . import formulas
from .fit import Item, paginate, plain
from .source import pandoc, taught

SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\bal\.) (?=[A-Z<])")
FULL_STOP = re.compile(r"(?m)^(\$\$[^$]*?)(?<!\\)(?<!\\right)[.,;]?\s*\$\$")
"""A displayed formula, and the punctuation that it needs only as part of a sentence."""


@dataclass
class Slide:
    layout: str
    texts: dict[str, str]
    """The HTML in each of the layout's slots."""
    notes: list[str]
    items: list[Item] = field(default_factory=list)
    tag: str = ""


def _cover(lesson: Lesson, course: str, data: str) -> Slide:
    texts = {"kicker": course, "title": lesson.title, "subtitle": lesson.meta.get("description")}
    escaped = {slot: escape(text) for slot, text in texts.items() if text}
    return Slide("cover", escaped | {"data": data}, [])


def _listed(title: str, footer: str, points: list[str]) -> list[Slide]:
    pages = paginate([[Item("bullets", [[point] for point in points])]])
    return [Slide("idea", {"title": title, "footer": footer}, [], items) for items in pages]


def opening(overview: Lesson, course: str, parts: list[Lesson]) -> list[Slide]:
    """The slides that stand before the Parts in the week's deck."""
    about = [map(escape, (part.title, part.meta.get("description", ""))) for part in parts]
    points = [f"<strong>{title}.</strong> {description}" for title, description in about]
    cover = _cover(overview, course, "Each Part’s title slide says which data it uses.")
    cover.texts.pop("subtitle", None)  # it describes the overview page
    return [cover, *_listed("The week ahead", escape(overview.title), points)]


def make(lesson: Lesson, course: str) -> list[Slide]:
    page, images = _read(lesson)
    data = " ".join(_inner(note.extract()) for note in page.select(".data-note p"))
    start, *sections = _runs(_children(page), "h2")
    name = escape(lesson.title)
    deck = [_cover(lesson, course, data)]
    _add(deck, start, name, name, images)
    for heading, *content in sections:
        number, _, question = re.split(r"(?:^(\w?\d+)(\.) )|^", _inner(heading), maxsplit=1)[1:]
        label = f"Section {number}" if number else ""
        deck.append(Slide("section", {"kicker": label, "title": question}, []))
        _add(deck, content, question, " · ".join(filter(None, [name, label])), images)
    points = [slide.texts["title"] for slide in deck if slide.layout == "takeaway"]
    deck += _listed("What to take away", name, points) if len(points) > 1 else []
    for slide in deck:
        slide.notes = slide.notes or [slide.texts["title"]]
    return deck


def _read(lesson: Lesson) -> tuple[Tag, Files]:
    """The lesson as HTML with MathML, and its pictures: figures by file and formulas by TeX."""
    text = citations.resolve(markup.nodes(taught(lesson.body)))
    text = FULL_STOP.sub(r"\1$$", text)
    page = BeautifulSoup(pandoc(text, "html", "--mathml").decode(), "html.parser")
    for link in page.select("a"):
        link.unwrap()
    for math in page.select("math"):
        math["alttext"] = math.select("annotation")[0].extract().text.strip()
    for operator in page.select(":is(msub, msubsup, munder, munderover) > * + * mo"):
        operator["lspace"] = operator["rspace"] = "0"  # as in TeX; browsers would space i = 1
    shown = [str(math["alttext"]) for math in page.select("math[display=block]")]
    drawn = dict(zip(shown, formulas.pictures(shown), strict=True))
    return page, markup.figure_files(lesson) | drawn


def _children(element: Tag) -> list[Tag]:
    return [child for child in element.children if isinstance(child, Tag)]


def _inner(element: Tag) -> str:
    return re.sub(r"</?p>", "", element.decode_contents()).strip()


def _kind(element: Tag) -> str:
    return (element.get_attribute_list("class") or [element.name])[0]


def _runs(elements: list[Tag], starts: str) -> list[list[Tag]]:
    runs: list[list[Tag]] = [[]]
    for element in elements:
        if element.name == starts:
            runs.append([])
        runs[-1].append(element)
    return runs


def _add(deck: list[Slide], content: list[Tag], question: str, footer: str, images: Files) -> None:
    """Add a section's slides. Words with nothing to show join the notes of the slide before."""
    loose: list[Tag] = []
    headlines: list[str] = []

    def idea(title: str, elements: list[Tag], tag: str = "") -> None:
        groups, notes = _items(elements, tag, images)
        if not groups or not tag:
            deck[-1].notes += notes
        for number, items in enumerate(paginate(groups)):
            spoken = [*([] if number else notes), *(n for item in items for n in item.notes)]
            spoken = list(dict.fromkeys(spoken)) or (deck[-1].notes if number else [])
            deck.append(Slide("idea", {"title": title, "footer": footer}, [*spoken], items, tag))

    for element in content:
        kind = _kind(element)
        if kind not in (*TAGS, "takeaway"):
            loose.append(element)
            continue
        idea(question, loose)
        loose.clear()
        if kind == "takeaway":
            texts = {"kicker": "Take away", "title": _inner(element), "footer": footer}
            deck.append(Slide("takeaway", texts, [f"We asked: {question}", *headlines]))
        else:
            headline, *rest = _children(element)
            headlines.append(f"{_inner(headline)}.")
            idea(_inner(headline), rest, kind)
    idea(question, loose)


def _items(elements: list[Tag], tag: str, images: Files) -> tuple[list[list[Item]], list[str]]:
    """What to show, in groups, each item with the paragraphs after it; and those before any."""
    groups: list[list[Item]] = []
    opening: list[str] = []
    for before, element in zip([None, *elements], elements, strict=False):
        notes = groups[-1][-1].notes if groups else opening
        if _kind(element) == "cell":
            code, *results = _children(element)
            shown = [code, *results] if tag == "core" else results
            items = [item for part in shown for item in _show(part, images)]
            for item in items:  # with no code above it, printed text stands alone on a card
                item.kind = "result" if item.kind == "printed" and tag != "core" else item.kind
            groups += [items] if items else []
        elif items := _show(element, images):
            lead = _lead(notes, items[0]) if before and before.name == "p" else []
            groups += [[*lead, items[0]], *([item] for item in items[1:])]
            if element.name == "p" and len(element.contents) > 1:
                items[-1].notes.append(_inner(element))
        elif words := _inner(element):
            if groups and not notes and groups[-1][-1].kind == "formula":
                groups[-1] += _legend(words)
                notes = groups[-1][-1].notes
            notes.append(words)
    if tag and opening and not groups and not any(_kind(part) == "cell" for part in elements):
        groups = [[Item("bullets", [[sentence] for sentence in SENTENCE_END.split(opening[0])])]]
    return groups, opening


def _lead(notes: list[str], item: Item) -> list[Item]:
    """The unfinished sentence that runs into a list or a formula. It takes its paragraph along."""
    *earlier, sentence = SENTENCE_END.split(notes[-1]) if notes else ["."]
    if item.kind == "table" or plain(sentence).endswith((".", "?", "!")):
        return []
    if earlier and len(plain(sentence).split()) < 3:  # such as "Then"
        sentence = f"{earlier[-1]} {sentence}"
    return [Item("text" if item.kind == "formula" else "lead", [[sentence]], [notes.pop()])]


def _legend(paragraph: str) -> list[Item]:
    """The sentence after a formula, if it is the one that says what the symbols mean."""
    sentence = SENTENCE_END.split(paragraph)[0]
    defines = re.match(r"(Here|where)\b", sentence)
    return [Item("text", [[sentence]])] if defines and len(plain(sentence)) < 240 else []


def _show(element: Tag, images: Files) -> list[Item]:
    if _kind(element) == "explorer" or element.name == "figure":
        still = element.select("img:not([hidden])")[0]
        caption = element.select("figcaption, .figure-caption")[0].extract()
        png, alt = images[str(still["src"])], str(still.get("data-fig-alt") or still["alt"])
        if element.name == "figure":
            return [Item("figure", [[_inner(caption)]], png=png, alt=alt)]
        return [Item("explorer", [], [_inner(caption)], png, alt, slider=_inner(element))]
    if table := element if element.name == "table" else element.select_one("table"):
        rows = [_children(row) for row in table.select("tr")]
        right = ["right" in str(cell.get("style")) for cell in rows[0]]
        return [Item("table", [list(map(_inner, row)) for row in rows], right=right)]
    if code := element.select_one("code.sourceCode"):
        lines = re.sub(r"<span id=[^>]*>(.*)</span>", r"\1", code.decode_contents()).split("\n")
        return [Item("code", [[line] for line in lines])]
    if printed := element.select_one("pre"):
        lines = printed.text.split("\n")  # a long one is a sentence, such as an error's message
        broken = [textwrap.wrap(line, 66) if len(line) > 88 else [line] for line in lines]
        return [Item("printed", [[escape(part)] for line in broken for part in line])]
    if element.name in ("ul", "ol"):
        points = [[_inner(point)] for point in _children(element)]
        return [Item("bullets" if element.name == "ul" else "numbers", points)]
    if _kind(element) == "table-note":
        return [Item("table-note", [[_inner(element)]])]
    return [
        Item("formula", [[str(math)]], png=images[str(math["alttext"])], alt=str(math["alttext"]))
        for math in element.select("math[display=block]")
    ]
