"""Starts Overread and its peer as processes of their own, keeps them busy, and reads their memory."""

import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from typing import Any, Self

from benches.inputs import Study

BOUNDARY = "overread-benchmark"


class Process:
    def __init__(self, command: Sequence[str], **streams: Any) -> None:
        self.name = " ".join(command)
        self.process = subprocess.Popen(command, text=True, bufsize=1, **streams)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


class Piped(Process):
    """A process that answers each JSON line with another."""

    def __init__(self, command: Sequence[str]) -> None:
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sending, self.receiving = threading.Lock(), threading.Lock()

    def send(self, study: Study) -> None:
        with self.sending:
            print(json.dumps(study), file=self.process.stdin, flush=True)

    def receive(self) -> Any:
        assert self.process.stdout
        with self.receiving:
            line = self.process.stdout.readline()
        if not line:
            raise SystemExit(f"`{self.name}` ended")
        return json.loads(line)

    def ask(self, study: Study) -> None:
        self.send(study)
        self.receive()


def peer(workers: int, threads: int, *options: str) -> Piped:
    return Piped([sys.executable, "-m", "benches.peer", f"--workers={workers}", f"--threads={threads}", *options])


def require_checked(result: Any) -> None:
    """A refused study skips the larger network, so its time would flatter."""
    if not result.get("image", {}).get("checked"):
        raise SystemExit(f"Overread did not check a study: {result.get('image', result)}")


@cache
def file_bytes(path: str) -> bytes:
    return Path(path).read_bytes()


class Service(Process):
    """`overread serve` on a free loopback port."""

    def __init__(self, overread: str, threads: int, *options: str) -> None:
        command = [overread, "serve", "--listen=127.0.0.1:0", f"--threads={threads}", *options]
        super().__init__(command, stderr=subprocess.PIPE)
        log = self.process.stderr
        assert log
        seen = ""
        for line in log:
            seen += line
            if port := re.search(r'"url":"http://127.0.0.1:(\d+)"', line):
                self.port = int(port[1])
                threading.Thread(target=log.read, daemon=True).start()
                return
        raise SystemExit(f"`{self.name}` did not start:\n{seen}")

    def request(self, method: str, path: str, body: Sequence[bytes] = ()) -> bytes:
        headers = {
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
            "Content-Length": str(sum(map(len, body))),
        }
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, headers)
            return connection.getresponse().read()

    def ask(self, study: Study) -> None:
        def head(name: str) -> bytes:
            return f'\r\n--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode()

        start = head("report") + study["report"].encode() + head("image")
        body = [start, file_bytes(study["image"]), f"\r\n--{BOUNDARY}--\r\n".encode()]
        require_checked(json.loads(self.request("POST", "/v1/correct", body)))

    def stage_s(self, stage: str) -> float:
        """The time that all studies so far have spent in a stage."""
        metrics = self.request("GET", "/metrics").decode()
        return float(metrics.split(f'overread_stage_seconds_sum{{stage="{stage}"}}')[1].split()[0])


@dataclass
class Run:
    ms_a_study: float
    waits_ms: list[float]


def keep_busy(clients: Sequence[Callable[[Study], None]], studies: list[Study], seconds: float) -> Run:
    """Each client sends a study as soon as its last is answered. One study each comes first, untimed."""
    warm = threading.Barrier(len(clients))

    def client(index: int) -> list[float]:
        mine = cycle(studies[index :: len(clients)])
        try:
            clients[index](next(mine))
        finally:
            warm.wait()
        waits: list[float] = []
        while sum(waits) < 1e3 * seconds:
            start = time.perf_counter()
            clients[index](next(mine))
            waits.append(1e3 * (time.perf_counter() - start))
        return waits

    with ThreadPoolExecutor(len(clients)) as pool:
        each = list(pool.map(client, range(len(clients))))
    return Run(1 / sum(len(waits) / sum(waits) for waits in each), [wait for waits in each for wait in waits])


def run_batch(overread: str, threads: int, studies: list[Study]) -> tuple[float, float]:
    """The seconds from starting `overread batch` to its last result, and its peak memory in MiB."""
    start = time.perf_counter()
    with ThreadPoolExecutor(1) as sender, Piped([overread, "batch", "-", f"--threads={threads}"]) as batch:
        for study in studies:
            sender.submit(batch.send, study)
        for _ in studies:
            require_checked(batch.receive())
        return time.perf_counter() - start, batch.peak_mib()
