"""Checks that includes only go down the layers, and that the daemon includes no training code."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORE = ["include", "base", "text", "lattice", "model", "infer", "train"]
SERVING = {f"core/{layer}" for layer in CORE if layer != "train"}

# What each folder may include, beside itself.
ALLOWED = {f"core/{layer}": {f"core/{low}" for low in CORE[:i]} for i, layer in enumerate(CORE)}
ALLOWED["server/jobs"] = SERVING
ALLOWED["server/daemon"] = SERVING | {"server/jobs"}
ALLOWED["server/cli"] = SERVING | {"server/jobs", "core/train"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def layer_of(path: Path) -> str:
    return "/".join(path.resolve().relative_to(ROOT).parts[:2])


def faults(source: Path):
    layer = layer_of(source)
    if layer not in ALLOWED:
        yield f"{source}: give {layer} its place among the layers in {Path(__file__).name}"
        return
    search = [source.parent, ROOT / "core", ROOT / "core/include", ROOT / "server"]
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            header = next((d / match[1] for d in search if (d / match[1]).is_file()), None)
            if header and layer_of(header) not in ALLOWED[layer] | {layer}:
                yield f"{source}:{number}: {layer} may not include {layer_of(header)}"


def main() -> int:
    files = (path for top in ("core", "server") for path in (ROOT / top).rglob("*"))
    sources = sorted(path for path in files if path.suffix in {".c", ".h", ".cu", ".cuh"})
    found = [fault for source in sources for fault in faults(source)]
    print("\n".join(found) or f"{len(sources)} files include only what their layer may")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
