"""spaCy's small English tagger, as a program for its own Python.

`spacy_peer.py TEXT` tags the given tokens of each line, and prints one JSON object.
"""

import itertools
import json
import sys
import time

import spacy
from spacy.tokens import Doc

UNUSED = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]


def speed(text: str) -> dict:
    """Times tok2vec and the tagger alone, in batches of the model's own size."""
    nlp = spacy.load("en_core_web_sm", exclude=UNUSED)
    tokens, seconds = 0, 0.0
    with open(text, encoding="utf-8") as lines:
        while batch := list(itertools.islice(lines, nlp.batch_size)):
            docs = [Doc(nlp.vocab, words=line.split()) for line in batch]
            started = time.perf_counter()
            tagged = list(nlp.pipe(docs))
            seconds += time.perf_counter() - started
            tokens += sum(bool(token.tag) for doc in tagged for token in doc)
    return {"tokens_per_second": tokens / seconds, "version": spacy.__version__}


if __name__ == "__main__":
    print(json.dumps(speed(sys.argv[1])))
