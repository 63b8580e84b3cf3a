import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from svmbench.report.formats import Table, TableCell, to_latex, to_markdown
from svmbench.report.text import file_stem, latex, one_line, parameter, significant, spreadsheet

awkward = st.text("ab1 _*`|\\<>&[]()!~$#=-+^{}%.\n", max_size=12)


@given(awkward)
def test_markdown_shows_any_text_as_it_is(text):
    page = MarkdownIt("js-default", {"html": True}).render(
        to_markdown(Table("", "", ["x"], [[TableCell(text)]]))
    )
    (shown,) = re.findall("<td[^>]*>(.*)</td>", page)
    assert "<" not in shown
    assert html.unescape(shown) == one_line(text)


@given(st.text(), st.text())
def test_file_stems_are_safe_and_distinct(first, second):
    assert re.fullmatch("[a-z0-9_-]{0,49}", file_stem(first))
    assert (file_stem(first) == file_stem(second)) == (first == second)


def test_names_that_differ_by_case_get_different_files():
    assert file_stem("heart") == "heart" != file_stem("Heart")


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_is_quoted_for_spreadsheets(text):
    assert spreadsheet(text) == "'" + text


@pytest.mark.parametrize("text", ["-1", "+1", "-1.0", "-1e-3", "spam", "a=b", ""])
def test_labels_keep_their_spelling(text):
    assert spreadsheet(text) == text


def test_latex_escapes():
    assert latex(r"50%_x \input{y} γ") == r"50\%\_x \textbackslash{}input\{y\} \ensuremath{\gamma}"


def test_a_long_latex_table_goes_on_to_another_page():
    page = to_latex(Table("Long", "", ["x"], [[TableCell(f"row {n};")] for n in range(90)]))
    assert page.count(r"\begin{table}") == 3
    assert all(page.count(f"row {n};") == 1 for n in range(90))


def test_numbers():
    assert [significant(x) for x in (0, 0.0012345, 12.345, 12345.6)] == ["0", "0.00123", "12.3", "12,346"]
    assert [parameter(x) for x in (2.0**-10, 0.125, 1024.0, 0.001, "rbf")] == [
        "2^-10",
        "0.125",
        "1024",
        "0.001",
        "rbf",
    ]
