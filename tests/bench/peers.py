"""Installs UDPipe and spaCy, and trains UDPipe. Finished steps are kept, so it can resume."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("NCRF_PEERS", HERE.parents[1] / ".cache/peers")).resolve()
PYTHON = CACHE / "venv/bin/python"
SPACY_PYTHON = CACHE / "spacy/bin/python"
UDPIPE = [PYTHON, HERE / "udpipe_peer.py"]
SPACY = [SPACY_PYTHON, HERE / "spacy_peer.py"]
SPACY_PACKAGES = ["spacy", "spacy-model-en_core_web_sm"]

TOKENIZED = ["fr-sequoia", "it-partut", "tr-imst", "wo-wtb", "vi-vtb", "th-tud"]
SPACES_IN_WORDS = {"vi-vtb"}
UDPIPE_DEFAULTS = {"iterations": 20, "epochs": 100}
UPOS_ONLY = ";".join(
    f"{verb}_{column}=0" for column in ("lemma", "xpostag", "feats") for verb in ("use", "provide")
)


def udpipe_model(job: str, treebank: str) -> Path:
    return CACHE / f"udpipe-{job}-{treebank}.udpipe"


def udpipe_record(job: str, treebank: str) -> dict | None:
    """The settings and test scores of a model, or None until it is trained and scored."""
    path = udpipe_model(job, treebank).with_suffix(".json")
    return json.loads(path.read_text()) if path.exists() else None


def beside_default(record: dict, setting: str) -> str:
    default = UDPIPE_DEFAULTS[setting]
    if record[setting] < default:
        return f"its default is higher, {default}, and may score better"
    return f"its default is {default}"


def _ask(*command) -> dict:
    return json.loads(subprocess.check_output(command))


def install_python_packages() -> None:
    wanted, installed = HERE / "requirements.txt", CACHE / "venv/requirements.txt"
    if installed.exists() and installed.read_bytes() == wanted.read_bytes():
        return
    subprocess.check_call([sys.executable, "-m", "venv", CACHE / "venv"])
    quiet = ["--quiet", "--disable-pip-version-check"]
    subprocess.check_call([PYTHON, "-m", "pip", "install", *quiet, "-r", wanted])
    shutil.copyfile(wanted, installed)


def install_spacy() -> None:
    if SPACY_PYTHON.exists():
        return
    create = ["micromamba", "create", "-qy", "-p", CACHE / "spacy", "-c", "conda-forge"]
    if not shutil.which("micromamba") or subprocess.call([*create, *SPACY_PACKAGES]) != 0:
        print("spaCy is left out: it needs micromamba and conda-forge", file=sys.stderr)


def train_udpipe(job: str, folder: Path, effort: dict, more_options: str) -> None:
    options = ";".join([*(f"{key}={value}" for key, value in effort.items()), more_options])
    if (udpipe_record(job, folder.name) or {}).get("options") == options:
        return
    print(f"Training UDPipe's {job} on {folder}", file=sys.stderr)
    model = udpipe_model(job, folder.name)
    record, draft = model.with_suffix(".json"), model.with_suffix(".draft")
    record.unlink(missing_ok=True)
    found = _ask(*UDPIPE, f"train-{job}", folder, model, options)
    found |= _ask(*UDPIPE, f"score-{job}", folder, model)
    draft.write_text(json.dumps({"options": options, **effort, **found}, indent=2) + "\n")
    draft.replace(record)


def add_options(parser: argparse.ArgumentParser) -> None:
    add, data = parser.add_argument, os.environ.get("NCRF_DATA")
    add("--data", type=Path, default=data, required=not data, help="holds ud-1.4/, ud-2/ and raw/")
    add("--udpipe-iterations", type=int, default=7, help="of its tagger; about a minute each")
    add("--udpipe-epochs", type=int, default=30, help="of each tokenizer; about 5 seconds each")


def prepare(options: argparse.Namespace) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    install_python_packages()
    effort = {"iterations": options.udpipe_iterations}
    train_udpipe("tagger", options.data / "ud-1.4/en", effort, f"models=1;{UPOS_ONLY}")
    for name in TOKENIZED:
        effort, spaces = {"epochs": options.udpipe_epochs}, int(name in SPACES_IN_WORDS)
        train_udpipe("tokenizer", options.data / "ud-2" / name, effort, f"allow_spaces={spaces}")
    install_spacy()


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    add_options(command_line)
    prepare(command_line.parse_args())
