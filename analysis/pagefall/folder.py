"""A report's folder: its page, and each figure and table in files of its own."""

import re
from collections.abc import Mapping
from pathlib import Path

from . import page, text
from .charts import Section
from .drawing import render
from .latex import table_latex
from .naming import Named
from .paper import Paper
from .reading import BadInput
from .tables import table_csv

MOST_TABLES = 40  # On the page, in each section; the others are in files only.


class Folder:
    """An earlier report there is replaced; any other index.html only with `force`."""

    def __init__(self, path: Path, names: Mapping[Named, str], paper: Paper, force: bool) -> None:
        self.path = path
        self.names = names
        self.paper = paper
        self.stale = _earlier_files(path, force)
        self.files: dict[str, bytes] = {}

    def section_html(self, section: Section, anchor: str) -> list[str]:
        """Also makes the files that it links to."""
        return [
            page.heading("h3", section.title, anchor),
            page.element("p", section.introduction, "soft"),
            page.bullets(section.remarks),
            *self._figures_html(section),
            *self._tables_html(section),
            *self._timelines_html(section),
        ]

    def write(self, html: str) -> Path:
        """Returns the page's path."""
        for name, content in {**self.files, "index.html": html.encode(errors="replace")}.items():
            _write(self.path / name, content)
        for name in self.stale - set(self.files):
            (self.path / name).unlink(missing_ok=True)
        return self.path / "index.html"

    def _timelines_html(self, section: Section) -> list[str]:
        items = []
        for timeline in section.timelines:
            name = f"timelines/{self.names[timeline]}.json"
            self.files[name] = timeline.json().encode()
            words = page.element("span", f"{timeline.title}, {timeline.subtitle}")
            items.append(f"<li>{words} {page.links({'JSON': name})}</li>")
        return ["<ul>", *items, "</ul>"] if items else []

    def _figures_html(self, section: Section) -> list[str]:
        parts = []
        for chart in section.charts:
            stem = f"figures/{self.names[chart]}"
            svg, self.files[stem + ".pdf"] = render(chart, self.paper)
            self.files[stem + ".csv"] = chart.csv().encode()
            parts.append(page.figure(chart, svg, stem, self.paper.titles))
        return ['<div class="figures">', *parts, "</div>"] if parts else []

    def _tables_html(self, section: Section) -> list[str]:
        parts, further = [], []
        for index, table in enumerate(section.tables):
            stem = f"tables/{self.names[table]}"
            self.files[stem + ".csv"] = table_csv(table).encode()
            self.files[stem + ".tex"] = table_latex(table, self.paper).encode()
            if index < MOST_TABLES:
                parts.append(page.table(table, stem))
            else:
                files = page.links({"CSV": stem + ".csv", "LaTeX": stem + ".tex"})
                name = page.element("span", f"{table.title}, {table.subtitle}")
                further.append(f"<li>{name} {files}</li>")
        if further:
            summary = page.element("summary", text.count(len(further), "further table"))
            parts.append(f"<details>{summary}<ul>{''.join(further)}</ul></details>")
        return parts


def _earlier_files(folder: Path, force: bool) -> set[str]:
    """What an earlier report in `folder` links to, which would pass for part of the new one."""
    index = folder / "index.html"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = index.read_text(errors="replace") if index.exists() else page.SIGNATURE
    except OSError as error:
        raise BadInput(f"cannot write into {str(folder)!r}: {error.strerror}") from error
    if page.SIGNATURE in earlier:
        return set(
            re.findall(
                r'href="((?:figures|tables|timelines)/[\w-]+\.(?:pdf|csv|tex|json))"', earlier
            )
        )
    if not force:
        raise BadInput(f"{str(index)!r} is not a Pagefall report; give --force to replace it")
    return set()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    temporary = path.with_name(f".{path.name}.tmp")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
