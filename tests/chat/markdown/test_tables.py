import pytest
from bs4 import BeautifulSoup

from chat.markdown import render_markdown


def page(text):
    return BeautifulSoup(render_markdown(text), "html.parser")


def cells(row):
    return page(f"| a | b | c |\n|---|---|---|\n{row}").select("td")


@pytest.mark.parametrize(
    ("row", "texts"),
    [
        ("| `ls | wc` | 2 | 3 |", ["ls | wc", "2", "3"]),
        ("|`a || b`|`|`|``x`|`y``|", ["a || b", "|", "x`|`y"]),
        ("| `ls | wc` | 2 |", ["ls | wc", "2", ""]),
        (r"| `a \| b` | c \| d | 3 |", ["a | b", "c | d", "3"]),
        ("| $P(A|B)$ | $|x|$ | 3 |", ["P(A|B)", "|x|", "3"]),
        (r"\( a|b \) | $$|x|$$ | 3", ["a|b", "|x|", "3"]),
        (r"| $\|x\|$ | $P(A\|B)$ | 3 |", ["‖x‖", "P(A|B)", "3"]),
        ("| P(A|B) | 2 | 3 |", ["P(A|B)", "2", "3"]),
        ("| $5 | $P(A|B)$ | $10 |", ["$5", "P(A|B)", "$10"]),
        ("|$|$|3|", ["$", "$", "3"]),
        ("| ` | `a|b` | ` |", ["`", "a|b", "`"]),
        ("| (1 | 2) | 3 |", ["(1", "2)", "3"]),
        ("| 1 | 2 | 3 | 4 |", ["1", "2", "3 | 4"]),
        ("| 1 | 2 | 3 | |", ["1", "2", "3"]),
    ],
)
def test_no_cell_is_lost_or_shifted(row, texts):
    assert [cell.text for cell in cells(row)] == texts


@pytest.mark.parametrize("margin", ["", "> ", "  "])
def test_header_may_hold_a_bar_too(margin):
    lines = ["Odds:", "| $P(A|B)$ | `a|b` |", "|---|---|", "| 1 | `c|d` |", "# `e|f`"]
    found = page("- List\n\n" + "".join(f"{margin}{line}\n" for line in lines))
    assert [one.text for one in found.select("th, td, h1")] == ["P(A|B)", "a|b", "1", "c|d", "e|f"]


def test_br_breaks_a_line_only_as_markup_in_a_cell():
    row = cells("| a<br>b<BR/>**c<br />d** | `<br>` &lt;br&gt; | <br onclick=x> |")
    assert [len(cell.select("br")) for cell in row] == [3, 0, 0]
    assert [cell.text for cell in row[1:]] == ["<br> <br>", "<br onclick=x>"]
    assert page("a<br>b").text.strip() == "a<br>b"
