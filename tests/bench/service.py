"""A running ncrfd, and load on it from wrk."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import measure

READY_TIMEOUT = 30
CONNECTIONS = 16


@dataclass(frozen=True)
class Load:
    requests_per_second: float
    p50_ms: float
    p99_ms: float
    busy: float  # The share of the time that the daemon ran. Far below 1, wrk was the limit.


class Service:
    def __init__(self, process: subprocess.Popen, port: int):
        self._process, self._port = process, port
        started = time.perf_counter()
        while self._status("GET", "/readyz") != 200:
            if process.poll() is not None or time.perf_counter() - started > READY_TIMEOUT:
                raise SystemExit("ncrfd did not become ready")
            time.sleep(0.002)

    def _status(self, method: str, path: str, body: bytes | None = None) -> int | None:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=30)
        with contextlib.closing(connection):
            try:
                connection.request(method, path, body)
                reply = connection.getresponse()
                reply.read()
            except ConnectionError:
                return None
            return reply.status

    def _about(self, name: str) -> str:
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def _cpu_seconds(self) -> float:
        user, system = self._about("stat").split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_mib(self) -> float:
        return int(re.search(r"VmHWM:\s*(\d+)", self._about("status"))[1]) / 1024

    def tag(self, body: str) -> None:
        if self._status("POST", "/v1/tag", body.encode()) != 200:
            raise SystemExit("ncrfd refused a request")

    def load(self, path: str, seconds: int, body_file: Path | None = None) -> Load:
        """Runs wrk on the first core, which `measure.pinned(1)` leaves free."""
        core, script = min(os.sched_getaffinity(0)), Path(__file__).with_name("cycle.lua")
        command = ["taskset", "-c", core, "wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}"]
        command += ["--script", script, f"http://127.0.0.1:{self._port}{path}"]
        before = self._cpu_seconds()
        output = measure.run(*command, *([body_file] if body_file else [])).output
        found = json.loads(output.splitlines()[-1])
        if found["errors"] or not found["requests"]:
            raise SystemExit(f"ncrfd failed under load:\n{output}")
        busy = (self._cpu_seconds() - before) / found["seconds"]
        return Load(found["requests"] / found["seconds"], found["p50_ms"], found["p99_ms"], busy)


@contextlib.contextmanager
def serve(ncrfd: Path, models: Path, cores: int):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [ncrfd, "--models", models, "--listen", f"127.0.0.1:{port}", "--threads", str(cores)]
    with measure.pinned(cores):
        process = subprocess.Popen([*command, "--set", "log_level=error"])
    with process:
        try:
            yield Service(process, port)
        finally:
            process.terminate()


def bodies(sentences: list[list[str]], size: int) -> list[str]:
    """Requests to the model `en`, with `size` sentences in each but the last."""
    groups = (sentences[first : first + size] for first in range(0, len(sentences), size))
    compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
    return [compact.encode({"model": "en", "sentences": group}) for group in groups]
