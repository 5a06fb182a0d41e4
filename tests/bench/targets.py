"""Measures ncrf's targets beside CRFsuite in one run. Exits with 1 if any is missed."""

import argparse
import json
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import crfsuite_peer
import measure
import treebank

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/performance.md"
BEGIN, END = "<!-- targets:begin -->", "<!-- targets:end -->"
LANGUAGES = {"en": ("English", 94.7), "id": ("Indonesian", 93.6)}
ROUNDS = 5


@dataclass(frozen=True)
class Row:
    what: str
    unit: str  # A format, such as "{:.1f} s".
    ours: float
    peer: float | None
    target: str
    met: bool

    def __str__(self) -> str:
        peer = "" if self.peer is None else self.unit.format(self.peer)
        ratio = "" if self.peer is None else f"{self.ours / self.peer:.3f}"
        cells = [self.what, self.unit.format(self.ours), peer, ratio, self.target]
        return f"| {' | '.join(cells)} | {'yes' if self.met else '**no**'} |"


class Language:
    """One treebank, and the two taggers trained on it."""

    def __init__(self, code: str, options: argparse.Namespace, work: Path):
        self.name, self.target = LANGUAGES[code]
        self.ncrf = options.build / "ncrf"
        self.model, self.peer_model = work / "models" / code, work / f"{code}.crfsuite"
        files = [options.data / f"ud-1.4/{code}/{s}.conllu" for s in ("train", "dev", "test")]
        if options.sentences:
            sources, files = files, [work / f"{code}-{file.name}" for file in files]
            for source, file in zip(sources, files, strict=True):
                treebank.copy_head(source, file, options.sentences)
        train, dev, self.test = files

        print(f"Training on {self.name}: ncrf, then CRFsuite", file=sys.stderr)
        place = ["--models", self.model.parent, "--name", code]
        with measure.pinned(2):
            self.training = measure.run(
                self.ncrf, "train", *place, "--train", train, "--dev", dev, "--threads", 2
            )
            self.peer_training = measure.run(
                sys.executable, crfsuite_peer.__file__, train, self.peer_model
            )

    def ask(self, command: str, *flags) -> dict:
        run = measure.run(self.ncrf, command, "--model", self.model, "--json", *flags, self.test)
        return json.loads(run.output)

    def peer(self) -> crfsuite_peer.Tagger:
        return crfsuite_peer.Tagger(self.peer_model, treebank.read(self.test))


def accuracy_row(language: Language) -> Row:
    score, peer = language.ask("eval"), language.peer()
    if score["tokens"] != peer.tokens:
        raise SystemExit(f"ncrf scored {score['tokens']} tokens, and CRFsuite {peer.tokens}")
    ours, target = 100 * score["accuracy"], language.target
    what = f"{language.name} accuracy"
    return Row(what, "{:.2f}", ours, 100 * peer.accuracy(), f"{target} or more", ours >= target)


def training_rows(language: Language) -> list[Row]:
    ours, peer = language.training, language.peer_training
    report = json.loads(peer.output)
    what = f"{language.name} training"
    limit = report["seconds"]
    target = f"no slower than its {report['iterations']} iterations"
    small = ours.peak_mib < 1024
    return [
        Row(f"{what}, two cores", "{:.1f} s", ours.seconds, limit, target, ours.seconds <= limit),
        Row(f"{what}, memory", "{:.0f} MiB", ours.peak_mib, peer.peak_mib, "under 1 GiB", small),
    ]


def speed_row(language: Language) -> Row:
    """The two take turns, so that a slow spell of the machine falls on both."""
    tagger = language.peer()
    ours = peer = 0.0
    with measure.pinned(1):
        for _ in range(ROUNDS):
            ours = max(ours, language.ask("bench", "--threads", 1)["tokens_per_second"])
            peer = max(peer, *(tagger.tokens_per_second() for _ in range(ROUNDS)))
    what = f"{language.name} tokens a second, one core"
    return Row(what, "{:,.0f}", ours, peer, "10 times or more", ours >= 10 * peer)


def daemon_rows(options: argparse.Namespace, text: Path) -> list[Row]:
    sentences = [[word for word, _ in sentence] for sentence in treebank.read(text)]
    with measure.pinned(2):
        runs = [
            measure.serve(options.build / "ncrfd", options.starter, "en", sentences)
            for _ in range(ROUNDS)
        ]
    seconds, peak = max(run.seconds for run in runs), max(run.peak_mib for run in runs)
    what = "`ncrfd` with the starter model"
    return [
        Row(f"{what}, ready in", "{:.2f} s", seconds, None, "within 1 s", seconds <= 1),
        Row(f"{what}, memory", "{:.0f} MiB", peak, None, "under 150 MiB", peak < 150),
    ]


def render(rows: list[Row]) -> str:
    head = "| what | ncrf | CRFsuite | ratio | target | met |\n|---|--:|--:|--:|---|---|\n"
    settings = crfsuite_peer.PARAMETERS
    return (
        head
        + "".join(f"{row}\n" for row in rows)
        + f"""
Measured by `tests/run.sh bench` on {measure.hardware()}.

- UD 1.4 test sets, gold tokens, default settings, no extra text.
- CRFsuite has the word, its lower case and shape, affixes of 1 to 4 letters, and two words on each
  side; L-BFGS with c1 = {settings["c1"]} and c2 = {settings["c2"]}, which runs on one core.
- ncrf's times cover all its work. CRFsuite's leave out reading the text and building features,
  and its memory includes Python's.
- Tagging speeds are the best of {ROUNDS} alternating rounds. The daemon's figures are the worst of
  {ROUNDS} starts; its memory is the peak once it has tagged the English test set.
"""
    )


def write_page(table: str) -> None:
    """Replaces the page's marked section, or adds one at its end."""
    text = PAGE.read_text(encoding="utf-8") if PAGE.exists() else "# Performance\n"
    section = f"{BEGIN}\n{table}{END}"
    text, found = re.subn(f"{BEGIN}.*{END}", lambda _: section, text, flags=re.DOTALL)
    PAGE.write_text(text if found else f"{text}\n{section}\n", encoding="utf-8")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, env = parser.add_argument, os.environ.get
    add("--data", type=Path, default=env("NCRF_DATA"), help="the folder that holds ud-1.4/")
    add("--build", type=Path, default=env("NCRF_BUILD", ROOT / "build"), help="the build folder")
    add("--starter", type=Path, default=ROOT / "deploy/models", help="a models folder with `en`")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="put the table in docs/performance.md")
    mode.add_argument("--sentences", type=int, help="a trial on this many sentences of each file")
    options = parser.parse_args()
    if options.data is None or not (options.data / "ud-1.4").is_dir():
        parser.error("--data or NCRF_DATA must name a folder that holds ud-1.4/")
    return options


def main() -> int:
    options = parse_options()
    for name in [name for name in os.environ if name.startswith("NCRF_")]:
        del os.environ[name]  # The targets are for the default settings.
    with tempfile.TemporaryDirectory() as work:
        english, indonesian = (Language(code, options, Path(work)) for code in LANGUAGES)
        rows = [accuracy_row(english), accuracy_row(indonesian), *training_rows(english)]
        rows += [speed_row(english), *daemon_rows(options, english.test)]
    table = render(rows)
    print(table)
    if options.write:
        write_page(table)
    if options.sentences:
        print(f"A trial on {options.sentences} sentences: the targets do not apply.")
        return 0
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
