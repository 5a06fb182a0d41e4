"""CRFsuite with the usual features, as the tagger to measure against.

It is also a program, so that its peak memory and start-up time can be read:

train TREEBANK MODEL  prints one JSON object
tag TEXT MODEL        tags the tokens of each line
"""

import itertools
import json
import sys
import time
from pathlib import Path

import pycrfsuite

import treebank

PARAMETERS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}


def shape(word: str) -> str:
    """Each run of capitals, letters or digits as one mark: "McKay-2" gives "XxXx-d"."""
    marks = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return "".join(mark for mark, _ in itertools.groupby(marks))


def features(words: list[str]) -> pycrfsuite.ItemSequence:
    """The word, its lower case and shape, affixes of 1 to 4 letters, and two words on each side."""
    padded = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    items = []
    for t, word in enumerate(words):
        lower = padded[t + 2]
        item = ["bias", f"word={word}", f"lower={lower}", f"shape={shape(word)}"]
        for size in range(1, min(4, len(lower)) + 1):
            item += [f"prefix={lower[:size]}", f"suffix={lower[-size:]}"]
        item += [f"{offset:+}={padded[t + 2 + offset]}" for offset in (-2, -1, 1, 2)]
        items.append(item)
    return pycrfsuite.ItemSequence(items)


def train(sentences: list[treebank.Sentence], model: Path) -> dict:
    """Trains by L-BFGS. The seconds leave out building the features, which Python does slowly."""
    trainer = pycrfsuite.Trainer("lbfgs", PARAMETERS, verbose=False)
    for sentence in sentences:
        trainer.append(features([word for word, _ in sentence]), [tag for _, tag in sentence])
    started = time.perf_counter()
    trainer.train(str(model))
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "iterations": len(trainer.logparser.iterations)}


class Tagger:
    """A trained model, and sentences whose features are already built."""

    def __init__(self, model: Path, sentences: list[list[str]]):
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(model))
        self._items = [features(words) for words in sentences]
        self.tokens = sum(map(len, sentences))

    def tags(self) -> list[str]:
        return [tag for items in self._items for tag in self._tagger.tag(items)]

    def tokens_per_second(self) -> float:
        """One pass of the tagging call alone."""
        tag = self._tagger.tag
        started = time.perf_counter()
        for items in self._items:
            tag(items)
        return self.tokens / (time.perf_counter() - started)


def score(model: Path, test: Path) -> dict:
    sentences = treebank.read(test)
    guesses = Tagger(model, [[word for word, _ in sentence] for sentence in sentences]).tags()
    gold = [tag for sentence in sentences for _, tag in sentence]
    right = sum(a == b for a, b in zip(guesses, gold, strict=True))
    return {"accuracy": right / len(gold), "tokens": len(gold)}


def main(command: str, text: str, model: str) -> None:
    if command == "train":
        print(json.dumps(train(treebank.read(Path(text)), Path(model))))
        return
    tagger = pycrfsuite.Tagger()
    with tagger.open(model), open(text, encoding="utf-8") as lines:
        for line in lines:
            print(*tagger.tag(features(line.split())))


if __name__ == "__main__":
    main(*sys.argv[1:])
