"""Requests that cost the daemon the most for their size. Each is built to a size in bytes."""

import itertools
import json
import string
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

MAX_SENTENCES = 200_000
INFER = "/v2/models/en/infer"


@dataclass(frozen=True)
class Request:
    body: bytes
    path: str = "/v1/tag"
    headers: dict[str, str] = field(default_factory=dict)


Shape = Callable[[int], Request]


def _members(options: dict) -> str:
    return "".join(f"{json.dumps(name)}:{json.dumps(value)}," for name, value in options.items())


def _repeat(item: str, size: int) -> str:
    return item * (size // len(item.encode()))


def _words() -> Iterator[str]:
    """All different, and the shortest first."""
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_letters, repeat=length))


def repeated(start: str, item: str, end: str, **options) -> Shape:
    head = "{" + _members(options) + start
    return lambda size: Request((head + _repeat(item, size - len(head + end)) + end).encode())


def sentence(token: str, **options) -> Shape:
    return repeated('"sentences":[[', f'"{token}",', '""]]}', **options)


def sentences(token: str, length: int, **options) -> Shape:
    item = "[" + ",".join([f'"{token}"'] * length) + "],"
    return repeated('"sentences":[', item, "[]]}", **options)


def text(item: str, **options) -> Shape:
    return repeated('"text":"', item, '"}', **options)


def plain(item: str) -> Shape:
    headers = {"Content-Type": "text/plain"}
    return lambda size: Request(_repeat(item, size).encode(), headers=headers)


def keyed(start: str, value: str) -> Shape:
    def build(size: int) -> Request:
        keys = itertools.islice(_words(), size // len(f'"four":{value},') - 10)
        return Request((start + ",".join(f'"{key}":{value}' for key in keys) + "}}").encode())

    return build


def tensor(item: str, elements: int, binary: bool, **options) -> Shape:
    def build(size: int) -> Request:
        element = _repeat(item, (size - 300) // elements - 4)
        tail = (struct.pack("<I", len(element.encode())) + element.encode()) * elements * binary
        given = {"name": "text", "datatype": "BYTES", "shape": [elements]}
        if binary:
            given["parameters"] = {"binary_data_size": len(tail)}
        else:
            given["data"] = [element] * elements
        head = json.dumps({"inputs": [given], "parameters": options}, separators=(",", ":"))
        headers = {"Inference-Header-Content-Length": str(len(head))}
        return Request(head.encode() + tail, INFER, headers)

    return build
