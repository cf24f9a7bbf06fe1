"""The rules for writing a lesson, and the messages an author gets for breaking them."""

import re

import pytest

from sitekit import citations, execute, markup, notebooks
from sitekit.lesson import parse
from sitekit.outputs import Table, convert
from sitekit.project import BuildError

HEADER = "---\ntitle: Trial\nkind: lesson\n---\n"


def cell(source):
    return f"```{{python}}\n{source}\n```\n"


def block(content, tag="core"):
    return f"::: {tag}\n### Headline\n\n{content}:::\n"


def hidden(source):
    return cell(f"#| include: false\n{source}")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(execute, "CACHE", tmp_path)

    def run(body):
        lesson = parse(HEADER + body, "week5/trial.qmd")
        execute.execute_all([lesson])
        return lesson

    return run


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (cell("1"), "trial.qmd:5: this code has no tag"),
        (block(cell("1"), "coer"), "no div called coer"),
        (block(block(cell("1"), "demo")), "a block has one tag"),
        ("::: core\nNo headline\n:::\n", "starts with its headline"),
        ("::: core\n### Headline\n", "never closed"),
        (":::\n", "closes nothing"),
        ("```{python}\n1\n", "never closed"),
        ("Heat wins.\n\n" + hidden("assert True, 'Rain wins'"), "'Rain wins' is not on it"),
        (hidden("assert True"), "must quote the page"),
        (block(cell("#| fig-cap: a: b\n1")), "not valid YAML"),
    ],
)
def test_a_broken_rule_is_named_with_its_line(body, message):
    with pytest.raises(BuildError, match=re.escape(message)):
        parse(HEADER + body, "week5/trial.qmd")


def test_every_sentence_that_no_longer_holds_is_named(run):
    checks = "assert 1 > 2, 'Heat wins'\nassert True, 'Soil is fine'\nassert 1 > 3, 'Rain loses'"
    with pytest.raises(BuildError) as stopped:
        run("Heat wins. Soil is fine. Rain loses.\n\n" + hidden(checks))
    assert re.findall(r':(\d+): .*no longer holds: "(.*)"', str(stopped.value)) == [
        ("9", "Heat wins"),
        ("11", "Rain loses"),
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import warnings; warnings.warn('careful')", "gave a warning"),
        ("import matplotlib.pyplot as plt; plt.plot([1]); plt.show()", "fig-alt"),
    ],
)
def test_errors_warnings_and_figures_without_alt_text_stop_the_build(run, source, message):
    with pytest.raises(BuildError, match=message):
        run(block(cell(source)))


def test_inline_values_reach_page_and_notebook_and_hidden_cells_do_not(run):
    lesson = run(hidden("secret = -3") + block(cell("print(2)") + "It is `{python} secret * 2`.\n"))
    for text in markup.nodes(lesson.body), notebooks.ipynb(notebooks.notebook([lesson])).decode():
        assert "It is −6." in text
        assert "secret" not in text


def test_a_cell_can_keep_its_results_off_the_page(run):
    page = markup.nodes(run(block(cell("#| output: false\nprint(6 * 7)"))).body)
    assert "6 * 7" in page and "42" not in page


def test_text_in_a_table_stays_text():
    html = "<table><tr><th>a|b</th></tr><tr><td>&lt;script&gt; *x* $y$</td></tr></table>"
    [table] = convert([{"data": {"text/html": html}}], {})
    assert table == Table(["a|b"], [["<script> *x* $y$"]])
    assert table.markdown().splitlines()[::2] == [r"| a\|b |", r"| \<script\> \*x\* \$y\$ |"]


def test_citations_are_spelt_out_for_notebooks():
    text = "@akaike1974 and [@hurvich1989; @tredennick2021]"
    expected = "Akaike (1974) and (Hurvich and Tsai 1989; Tredennick et al. 2021)"
    assert citations.resolve(text) == expected
    with pytest.raises(BuildError, match="nobody1999"):
        citations.resolve("@nobody1999")
