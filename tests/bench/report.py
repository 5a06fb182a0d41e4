"""Tables, and the marked sections of docs/performance.md that hold them."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import measure

DOCS = Path(__file__).resolve().parents[2] / "docs"
MISSING = "not measured"


@dataclass(frozen=True)
class Row:
    """One of our figures, and the one that it is held against."""

    what: str
    unit: str  # A format, such as "{:.1f} s".
    ours: float
    other: float | None
    target: str = ""
    met: bool | None = None  # None if there is nothing to meet.

    def cells(self) -> list[str]:
        other = "" if self.other is None else self.unit.format(self.other)
        ratio = "" if self.other is None else f"{self.ours / self.other:.2f}"
        return [
            self.what,
            self.unit.format(self.ours),
            other,
            ratio,
            self.target,
            verdict(self.met),
        ]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[str]
    notes: list[str]
    met: bool

    def __str__(self) -> str:
        notes = [*self.notes, f"Measured by `tests/run.sh bench` on {measure.hardware()}."]
        wrapper = textwrap.TextWrapper(100, "- ", "  ", break_on_hyphens=False)
        method = "\n".join(map(wrapper.fill, notes))
        return "\n\n".join([f"## {self.title}", *self.blocks, method]) + "\n"


def at_least(times: float, what: str, ours: float, other: float) -> Row:
    return Row(what, "{:,.0f}", ours, other, f"{times} times or more", ours >= times * other)


def verdict(met: bool | None) -> str:
    return {True: "yes", False: "**no**", None: ""}[met]


def all_met(rows: list[Row]) -> bool:
    return all(row.met is not False for row in rows)


def table(head: list[str], rows: list[list[str]], words_last: int = 0) -> str:
    """The first column and the `words_last` last ones hold words, and the others figures."""
    rule = ["---", *["--:"] * (len(head) - 1 - words_last), *["---"] * words_last]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, rule, *rows])


def comparison(head: list[str], rows: list[Row]) -> str:
    return table([*head, "ratio", "target", "met"], [row.cells() for row in rows], words_last=2)


def write(name: str, section: Section) -> None:
    """Replaces the page's section of that name, or adds one at its end."""
    page, begin, end = DOCS / "performance.md", f"<!-- {name}:begin -->", f"<!-- {name}:end -->"
    marked = f"{begin}\n{section}{end}"
    text = page.read_text(encoding="utf-8")
    text, found = re.subn(f"{begin}.*{end}", lambda _: marked, text, flags=re.DOTALL)
    page.write_text(text if found else f"{text}\n{marked}\n", encoding="utf-8")
