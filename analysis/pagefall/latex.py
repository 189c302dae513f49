"""Tables as LaTeX that needs no package, in which users' text stays text."""

import unicodedata

from . import text
from .latex_layout import GAP, Entry, parts_of
from .paper import SCREEN, UNITS, Paper
from .tables import Table

SPECIAL = (
    {character: "\\" + character for character in "#%&_{}"}
    # After a row's end, LaTeX would read a bracket or a star as an argument.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "$": r"\symbol{36}",  # A small installation has only a bitmap font for \$.
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "×": r"$\times$",
        "µ": r"$\mu$",
        "–": "--",
        "“": "``",
        "”": "''",
        "ß": r"\ss{}",
        "\ufffd": "?",
    }
)
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
ARTICLE_POINTS = 345  # The text of LaTeX's `article`, which tables fit unless a width is given.
MOST_LINES = 40  # A float cannot break across pages, so a longer table becomes several.
MOST_FLOATS = 8  # LaTeX can hold only so many back.


def table_latex(table: Table, paper: Paper) -> str:
    caption = ". ".join(filter(None, [table.title, table.subtitle, str(table.platform), table.key]))
    points = ARTICLE_POINTS if paper.inches == SCREEN.inches else paper.inches / UNITS["pt"]
    kind = "table*" if points > ARTICLE_POINTS else "table"  # The first spans two columns.
    floats: list[str] = []
    for numeric, (headings, *body) in parts_of(table, points):
        sides = ["r" if each else "l" for each in numeric]
        for rows in _pages(body):
            title = _escaped(caption) + (" (continued)." if floats else ".")
            lines = [
                rf"\begin{{{kind}}}",
                rf"\sloppy\caption{{{title}}}",
                r"\smallskip\centering\fontsize{8}{9.5}\selectfont\frenchspacing",
                rf"\tabcolsep={GAP // 2}pt",
                rf"\begin{{tabular}}{{{''.join(sides)}}}",
                r"\hline",
                _line(headings, sides, "b"),
                r"\hline",
                *(_line(row, sides, "t") for row in rows),
                r"\hline",
                r"\end{tabular}",
                rf"\end{{{kind}}}",
            ]
            if len(floats) % MOST_FLOATS == MOST_FLOATS - 1:
                lines.append(r"\clearpage")
            floats.append("\n".join(lines) + "\n")
    return "".join(floats)


def _pages(rows: list[list[Entry]]) -> list[list[list[Entry]]]:
    pages: list[list[list[Entry]]] = [[]]
    used = 0.0
    for row in rows:
        lines = max(entry.height for entry in row)
        if used and used + lines > MOST_LINES:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += lines
    return pages


def _line(row: list[Entry], sides: list[str], anchor: str) -> str:
    entries = (_entry(entry, side, anchor) for entry, side in zip(row, sides, strict=True))
    return " & ".join(entries) + r" \\"


def _entry(entry: Entry, side: str, anchor: str) -> str:
    lines = [rf"\textbf{{{w}}}" if entry.cell.best else w for w in map(_escaped, entry.lines)]
    if len(lines) == 1 and not entry.aside:
        return lines[0]
    small = (rf"\\[-3pt]\fontsize{{5}}{{6}}\selectfont {_escaped(w)}" for w in entry.aside)
    stacked = r"\\".join(lines) + "".join(small)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _escaped(words: str) -> str:
    return "".join(map(_character, text.one_line(words)))


def _character(character: str) -> str:
    """pdflatex stops at most characters beyond ASCII, so those become their numbers."""
    if character in SPECIAL or character.isascii():
        return SPECIAL.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"
