"""Running programs on chosen cores, and reading their time and memory."""

import contextlib
import http.client
import json
import os
import platform
import re
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

READY_TIMEOUT = 30


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    output: str = ""


@contextlib.contextmanager
def pinned(count: int):
    """Keeps this process, and those that it starts, on `count` cores."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < count:
        raise SystemExit(f"this measurement needs {count} cores")
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(*command) -> Run:
    """Linux starts a child's peak memory at its parent's, so the parent is the small GNU time."""
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        timed = ["time", "--format=%M", f"--output={peak_kib.name}", *map(str, command)]
        started = time.perf_counter()
        result = subprocess.run(timed, stdout=subprocess.PIPE, text=True, check=False)
        seconds = time.perf_counter() - started
        if result.returncode != 0:
            raise SystemExit(f"{command[0]} ended with status {result.returncode}")
        return Run(seconds, int(peak_kib.read()) / 1024, result.stdout)


def _status(port: int, method: str, path: str, body: str | None = None) -> int | None:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as client:
        try:
            client.request(method, path, body)
            reply = client.getresponse()
            reply.read()
        except ConnectionError:
            return None
        return reply.status


def serve(ncrfd: Path, models: Path, name: str, sentences: list[list[str]]) -> Run:
    """The seconds until ncrfd is ready, and its peak memory once it has tagged `sentences`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = time.perf_counter()
    with subprocess.Popen([ncrfd, "--models", models, "--listen", f"127.0.0.1:{port}"]) as daemon:
        try:
            while _status(port, "GET", "/readyz") != 200:
                if daemon.poll() is not None or time.perf_counter() - started > READY_TIMEOUT:
                    raise SystemExit("ncrfd did not become ready")
                time.sleep(0.002)
            seconds = time.perf_counter() - started
            for first in range(0, len(sentences), 64):
                body = json.dumps({"model": name, "sentences": sentences[first : first + 64]})
                if _status(port, "POST", "/v1/tag", body) != 200:
                    raise SystemExit("ncrfd refused a request")
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())
            return Run(seconds, int(peak[1]) / 1024)
        finally:
            daemon.terminate()


def hardware() -> str:
    about = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", about)
    widest = next((f for f in ("avx512f", "avx2", "asimd") if f in about.split()), "no known SIMD")
    return f"{name[1] if name else platform.machine()} ({widest})"
