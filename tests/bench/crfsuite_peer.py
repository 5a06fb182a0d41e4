"""CRFsuite with the usual features, as the tagger to measure against.

As a program, `crfsuite_peer.py TRAIN MODEL` trains in a process of its own, so that its peak memory
can be read, and prints one JSON object.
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
    """A trained model, and a test set whose features are already built."""

    def __init__(self, model: Path, sentences: list[treebank.Sentence]):
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(model))
        self._items = [features([word for word, _ in sentence]) for sentence in sentences]
        self._gold = [tag for sentence in sentences for _, tag in sentence]
        self.tokens = len(self._gold)

    def accuracy(self) -> float:
        guesses = (tag for items in self._items for tag in self._tagger.tag(items))
        return sum(a == b for a, b in zip(guesses, self._gold, strict=True)) / self.tokens

    def tokens_per_second(self) -> float:
        """One pass of the tagging call alone."""
        tag = self._tagger.tag
        started = time.perf_counter()
        for items in self._items:
            tag(items)
        return self.tokens / (time.perf_counter() - started)


if __name__ == "__main__":
    print(json.dumps(train(treebank.read(Path(sys.argv[1])), Path(sys.argv[2]))))
