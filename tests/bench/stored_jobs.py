"""A daemon and a queue that holds many jobs, and what each use of them costs."""

import contextlib
import http.client
import json
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

TOKEN = "growth-0123456789abcdef"
MODELS = 10
CALLS = 30
IDLE_SECONDS = 2


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def median_ms(call: Callable) -> float:
    def once() -> float:
        started = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - started)

    return statistics.median(once() for _ in range(CALLS))


class Queue(contextlib.ExitStack):
    """Its files are in memory, so that the disk's syncs do not hide the queue's own work."""

    def __init__(self, ncrf: Path, ncrfd: Path, kind: str):
        super().__init__()
        self._ncrf, self._ncrfd, self._kind = ncrf, ncrfd, kind
        self._pids: list[int] = []
        self._stored = 0

    def start(self) -> None:
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self._url = f"sqlite:{self._folder}/jobs.db"
        if self._kind == "Redis":
            port = free_port()
            self._url = f"redis://127.0.0.1:{port}"
            flags = ["--bind", "127.0.0.1", "--port", port, "--dir", self._folder]
            self._start("redis-server", *flags, "--appendonly", "yes", stdout=subprocess.DEVNULL)
        port = free_port()
        flags = ["--models", self._folder, "--listen", f"127.0.0.1:{port}", "--queue", self._url]
        settings = {"NCRF_ADMIN_TOKEN": TOKEN, "NCRF_LOG_LEVEL": "error"}
        self._start(self._ncrfd, *flags, env=os.environ | settings)
        self._client = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self.callback(self._client.close)
        for _ in range(600):
            with contextlib.suppress(ConnectionError):
                if b"ncrf_queue_up 1" in self._call("GET", "/metrics"):
                    return
            self._client.close()
            time.sleep(0.05)
        raise SystemExit(f"ncrfd did not reach its queue in {self._kind}")

    def _start(self, *command, **options) -> None:
        self._pids.append(self.enter_context(running(*command, **options)).pid)

    def _call(self, method: str, path: str, body: str | None = None) -> bytes:
        self._client.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"})
        reply = self._client.getresponse()
        if reply.status not in (200, 202):
            raise SystemExit(f"{method} {path} gave {reply.status}")
        return reply.read()

    def _submit(self) -> str:
        self._stored += 1
        job = {"model": f"m{self._stored % MODELS}", "train": ["missing.conllu"]}
        return json.loads(self._call("POST", "/v1/jobs", json.dumps(job)))["id"]

    def fill(self, count: int) -> None:
        """Half of the jobs wait, and half have ended."""
        while self._stored < count:
            self._submit()
            self._call("DELETE", f"/v1/jobs/{self._submit()}")

    def _claim_ms(self) -> float:
        """A job fails as soon as it has started, since its file is missing."""
        flags = ["--models", self._folder / ".models", "--data-root", self._folder]
        command = [self._ncrf, "worker", "--queue", self._url, *flags, "--set", "nice=0"]
        with running(*command, stderr=subprocess.PIPE) as worker:
            ends = (line for line in worker.stderr if b'"job_ended"' in line)
            return median_ms(lambda: next(ends))

    def _processor_ms(self) -> float:
        threads = (path for pid in self._pids for path in Path(f"/proc/{pid}/task").iterdir())
        return sum(int((path / "schedstat").read_text().split()[0]) for path in threads) / 1e6

    def _idle_ms(self) -> float:
        before = self._processor_ms()
        time.sleep(IDLE_SECONDS)
        return (self._processor_ms() - before) / IDLE_SECONDS

    def costs(self) -> dict[str, float]:
        """In milliseconds."""
        job = self._submit()
        return {
            "submit": median_ms(self._submit),
            "show": median_ms(lambda: self._call("GET", f"/v1/jobs/{job}")),
            "list 50": median_ms(lambda: self._call("GET", "/v1/jobs")),
            "claim and end": self._claim_ms(),
            "a second of metrics": self._idle_ms(),
        }

    def peak_mib(self) -> float:
        texts = (Path(f"/proc/{pid}/status").read_text() for pid in self._pids)
        return sum(int(re.search(r"VmHWM:\s*(\d+)", text)[1]) for text in texts) / 1024
