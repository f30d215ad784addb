"""LaTeX tables, and a document of tables and figures. All text is escaped."""

from dataclasses import dataclass
from math import ceil
from string import digits

import pandas as pd

from itemix.report.tables import MISS_VERDICT, format_table, is_numeric_column, typeset_minus

SPECIAL_CHARACTERS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as the length of the line break before
    "*": "{*}",
    "−": "$-$",
    "²": "$^2$",
    "₀": "$_0$",
    "Σ": r"$\Sigma$",
    "†": r"$^\dagger$",
    "“": "``",
    "”": "''",
}
GREEK_LETTERS = {
    "α": "alpha",
    "β": "beta",
    "θ": "theta",
    "λ": "lambda",
    "μ": "mu",
    "π": "pi",
    "σ": "sigma",
    "τ": "tau",
}
ESCAPES = str.maketrans(
    SPECIAL_CHARACTERS | {letter: f"$\\{name}$" for letter, name in GREEK_LETTERS.items()}
)

NARROW_LINE_WIDTH = 345  # points, as in the default article class
PADDING = 2.5  # points on each side of a cell: the widest table then fits the appendix
FONT_SCALES = {"small": 1.09, "footnotesize": 1.0}  # character widths relative to footnotesize
# Upper bounds on the widths of Computer Modern's characters at footnotesize, in points.
CHARACTER_WIDTHS = (
    dict.fromkeys(" ijlf.,:;'-", 2.9)
    | dict.fromkeys("rst()", 3.4)
    | dict.fromkeys(digits + "acegoz", 4.3)
    | dict.fromkeys("bdhknpquvxy", 4.8)
    | dict.fromkeys("MW", 8.8)
)
DEFAULT_CHARACTER_WIDTH = 7.1  # points: capitals, m, w and symbols
MAX_CELL_WIDTH = 250  # points: longer cells wrap, and get no more of the width
MIN_DEFICIT = 15  # points: every column gets some spare width, so that its header wraps less
MAX_UNBROKEN_ROWS = 20  # a longer table may not fit on one page
NEW_PAGE = r"\clearpage"
PREAMBLE = r"""% Compile with pdflatex, in this directory.
\documentclass[a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage[margin=25mm]{geometry}
\usepackage{lmodern,array,booktabs,longtable,graphicx}
\setcounter{secnumdepth}{0}
\setlength{\parindent}{0pt}
\setlength{\emergencystretch}{3em}
"""


@dataclass(frozen=True)
class Entry:
    """A table or figure. `file` is its path relative to the document, without the extension."""

    file: str
    section: str
    title: str
    note: str
    is_figure: bool
    notice: str = ""


def escape_latex(text: str) -> str:
    """Return `text` with LaTeX commands for its special characters."""
    return text.translate(ESCAPES)


def to_latex(table: pd.DataFrame, name: str, title: str, note: str, notice: str = "") -> str:
    """Return `table` as a longtable with the caption `title`, the label tab:<name>, `notice` and `note`.

    Captions carry the papers' own numbers, so LaTeX adds none.
    """
    text = format_table(table)
    font_size, min_width, columns = _compute_layout(text)
    header = " & ".join(map(escape_latex, text.columns)) + r" \\"
    body = [" & ".join(map(_format_cell, row)) + r" \\" for row in text.to_numpy()]
    # A star forbids a page break after its row: anywhere in a short table, and near the end of a long one.
    first_starred = 0 if len(body) <= MAX_UNBROKEN_ROWS else len(body) - 2
    body[first_starred:] = [f"{row}*" for row in body[first_starred:]]
    full_width = rf"\multicolumn{{{len(columns)}}}{{@{{}}p{{\linewidth}}@{{}}}}"
    footer = rf"{full_width}{{\raggedright {_format_note(note, notice)}}}" if note or notice else ""
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}.",
        rf"\begingroup\{font_size}\setlength{{\tabcolsep}}{{{PADDING}pt}}\setlength{{\LTcapwidth}}{{\linewidth}}",
        r"% On a line narrower than its contents, the table extends equally into both margins.",
        rf"\edef\tablewidth{{\ifdim\linewidth<{min_width:.0f}pt {min_width:.0f}pt\else\the\linewidth\fi}}",
        r"\setlength{\LTleft}{\dimexpr(\linewidth-\tablewidth)/2\relax plus 1fill}",
        r"\setlength{\LTright}{\LTleft}",
        rf"\begin{{longtable}}{{{''.join(columns)}}}",
        rf"\caption*{{\normalsize\bfseries {escape_latex(title)}}}\label{{tab:{name}}} \\",
        *(r"\toprule", header, r"\midrule\endfirsthead"),
        *(r"\toprule", header, r"\midrule\endhead"),
        *(r"\bottomrule", footer, r"\endlastfoot"),
        *body,
        r"\end{longtable}\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _format_cell(text: str) -> str:
    """Return the cell `text` as LaTeX, in bold if it is the verdict on a miss."""
    escaped = escape_latex(typeset_minus(text))
    return rf"\textbf{{{escaped}}}" if text == MISS_VERDICT else escaped


def _format_note(note: str, notice: str) -> str:
    """Return `notice` in bold and then `note`, as LaTeX."""
    warning = rf"\textbf{{{escape_latex(notice)}}} " if notice else ""
    return rf"\emph{{Note.}} {warning}{escape_latex(note)}"


def _measure_text(text: str) -> float:
    """Return an upper bound on the width of `text` at footnotesize, in points."""
    return sum(CHARACTER_WIDTHS.get(character, DEFAULT_CHARACTER_WIDTH) for character in typeset_minus(text))


def _compute_layout(text: pd.DataFrame) -> tuple[str, float, list[str]]:
    """Return the font size for `text`, the width in points at which each word fits, and the column specs."""
    columns: list[list[str]] = [[str(name), *text[name]] for name in text]  # each with its header first
    min_widths = pd.Series(
        [max(map(_measure_text, " ".join(column).split()), default=1) for column in columns]
    )
    longest_cells = pd.Series([max(map(_measure_text, column[1:]), default=0) for column in columns])
    deficits = (longest_cells.clip(upper=MAX_CELL_WIDTH) - min_widths).clip(lower=MIN_DEFICIT)

    padding = 2 * PADDING * len(columns)
    fits_small = FONT_SCALES["small"] * min_widths.sum() + padding <= NARROW_LINE_WIDTH
    font_size = "small" if fits_small else "footnotesize"
    min_widths = (min_widths * FONT_SCALES[font_size]).map(ceil)
    min_width = min_widths.sum() + padding

    column_specs = []
    for name, width, fraction in zip(text, min_widths, deficits / deficits.sum(), strict=True):
        alignment = "raggedleft" if is_numeric_column(text[name]) else "raggedright"
        # Each column gets a fraction of the spare width, rounded down so that the sum cannot exceed it.
        spare_width = rf"(\tablewidth-{min_width:.0f}pt)*{int(1000 * fraction)}/1001"
        column_specs.append(
            rf">{{\{alignment}\arraybackslash}}p{{\dimexpr{width:.0f}pt+{spare_width}\relax}}"
        )
    return font_size, min_width, column_specs


def render_document(title: str, notices: list[str], entries: list[Entry]) -> str:
    """Return a LaTeX document with `title`, `notices` and then `entries`, a new page for each section."""
    lines = [PREAMBLE, r"\begin{document}", rf"{{\LARGE\raggedright {escape_latex(title)}\par}}\bigskip"]
    lines += [rf"{{\raggedright {escape_latex(notice)}\par}}\medskip" for notice in notices]
    section = None
    for entry in entries:
        if entry.section != section:
            page_break = "" if section is None else NEW_PAGE
            section = entry.section
            lines.append(rf"{page_break}\section{{{escape_latex(section)}}}")
        if not entry.is_figure:
            lines.append(rf"\input{{{entry.file}.tex}}")
            continue
        lines += [
            r"\begin{center}\begin{minipage}{\linewidth}",
            rf"\centering\textbf{{{escape_latex(entry.title)}}}\label{{fig:{entry.file.rpartition('/')[2]}}}\par\medskip",
            rf"\includegraphics[width=\linewidth]{{{entry.file}.pdf}}\par",
            rf"\raggedright\small {_format_note(entry.note, entry.notice)}",
            r"\end{minipage}\end{center}\medskip",
        ]
    return "\n".join([*lines, r"\end{document}"]) + "\n"
