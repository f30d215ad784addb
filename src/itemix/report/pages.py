"""Self-contained HTML pages. The template escapes every piece of text."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from itemix.report.tables import MISS_VERDICT, format_table, is_numeric_column, typeset_minus


@dataclass(frozen=True)
class Provenance:
    """What produced an exhibit."""

    command: str  # the shell command that rebuilds it
    function: str  # the last rule's function, with its file
    graph: Markup  # the SVG graph of its rules
    facts: dict[str, str]  # by label: each rule's code, the settings and the checksums
    downloads: dict[str, bytes]  # by file name


@dataclass(frozen=True)
class Exhibit:
    """A table, figure or chart, with its caption and provenance."""

    title: str
    caption: str = ""
    table: pd.DataFrame | None = None
    png: bytes | None = None
    phone_png: bytes | None = None
    chart: Markup | None = None  # scales to any width
    alt: str = ""
    anchor: str = ""
    notice: str = ""  # a warning, shown above the table or figure
    short_title: str = ""  # its entry in the contents, if it has one
    links: dict[str, str] = field(default_factory=dict)  # anchors, by the text of the cells that link to them
    provenance: Provenance | None = None


@dataclass(frozen=True)
class Point:
    """A list item: a statement, its supporting detail, a short tag, and the anchor of its evidence."""

    statement: str
    detail: str = ""
    tag: str = ""
    link: str = ""
    note: str = ""  # in small print, after the link


Part = str | list[Point] | Exhibit


@dataclass(frozen=True)
class Section:
    """A titled sequence of paragraphs, lists and exhibits."""

    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Page:
    """A study's page: the headline, a summary of the other results, and a section of evidence for each."""

    title: str
    headline: str
    answers: list[Point]
    notices: list[str]
    sections: list[Section]

    def html(self) -> str:
        """Return the page as an HTML document."""
        summary: list[str | list[Point]] = [self.headline, self.answers, *map(Notice, self.notices)]
        return render_page(self.title, [], summary, self.sections)

    def text(self) -> str:
        """Return the headline, answers and notices as text, one to a line."""
        answers = (f"{point.statement} {point.detail}" for point in self.answers)
        return "\n".join([self.headline, *answers, *self.notices])


class Notice(str):
    """A paragraph of the summary that is styled as a warning."""

    style = "caution"


def render_page(
    title: str,
    notices: list[str],
    summary: Sequence[str | list[Point]],
    sections: list[Section],
    pin_contents: bool = False,
) -> str:
    """Return an HTML document: `notices`, `summary` with its first item as headline, then `sections`.

    With `pin_contents`, the contents stay in view while the page scrolls.
    """
    page = templates().get_template("page.html")
    return page.render(
        title=title, summary=summary, notices=notices, sections=sections, pin_contents=pin_contents
    )


@cache
def templates() -> Environment:
    """Return the Jinja environment of the package's templates, with autoescaping."""
    environment = Environment(
        loader=PackageLoader("itemix.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["miss_verdict"] = MISS_VERDICT
    environment.filters |= {
        "format_table": format_table,
        "typeset_minus": typeset_minus,
        "is_numeric_column": is_numeric_column,
        "encode_base64": lambda content: base64.b64encode(content).decode(),
    }
    return environment
