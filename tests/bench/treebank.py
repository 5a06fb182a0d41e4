"""Just enough CoNLL-U for the peers, independent of the reader under test."""

from pathlib import Path

Sentence = list[tuple[str, str]]


def _blocks(path: Path) -> list[str]:
    return [block for block in path.read_text(encoding="utf-8").split("\n\n") if block.strip()]


def read(path: Path) -> list[Sentence]:
    """Each word with its UPOS tag. Comments, ranges and empty nodes are left out."""
    tables = ([line.split("\t") for line in block.split("\n")] for block in _blocks(path))
    return [[(row[1], row[3]) for row in table if row[0].isdigit()] for table in tables]


def copy_head(source: Path, target: Path, sentences: int) -> None:
    target.write_text("".join(f"{b}\n\n" for b in _blocks(source)[:sentences]), encoding="utf-8")


def raw_text(path: Path) -> str:
    """The `# text` lines as running prose, with a blank line before each paragraph or document."""
    text = []
    for line in path.read_text(encoding="utf-8").split("\n"):
        if line.startswith(("# newpar", "# newdoc")) and text:
            text[-1] = "\n\n"
        elif line.startswith("# text ="):
            text += [line.removeprefix("# text =").strip(), " "]
    return "".join(text)
