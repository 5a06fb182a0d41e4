"""Sums gcovr's --json-summary by folder, and fails if too few lines ran."""

import json
import sys
from collections import defaultdict
from pathlib import Path

LEAST_SHARE_OF_LINES = 0.9


def cell(files: list[dict], kind: str) -> str:
    covered, total = (sum(file[f"{kind}_{key}"] for file in files) for key in ("covered", "total"))
    return f"{covered:>8}/{total:<6}{covered / total:7.1%}" if total else ""


def main(path: str) -> str | None:
    summary = json.loads(Path(path).read_text())
    folders = defaultdict(list)
    for file in summary["files"]:
        folders[str(Path(file["filename"]).parent)].append(file)
    print(f"{'':24}{'lines':>22}{'branches':>22}")
    for name, files in [*sorted(folders.items()), ("total", summary["files"])]:
        print(f"{name:24}{cell(files, 'line')}{cell(files, 'branch')}")
    if summary["line_covered"] <= LEAST_SHARE_OF_LINES * summary["line_total"]:
        return f"The tests should run more than {LEAST_SHARE_OF_LINES:.0%} of the lines."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
