"""The whole program's speed. Each function measures one thing, and gives a table with its method."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benches.drive import Piped, Service, keep_busy, peer, run_batch
from benches.inputs import Inputs, Study

ROUNDS = 3


@dataclass
class Bench:
    overread: str
    inputs: Inputs
    seconds: float

    def count(self, per_second: int) -> int:
        return max(1, round(per_second * self.seconds))


def table(head: Sequence[str], rows: Iterable[Sequence[object]], method: str) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines) + f"\n{method}"


def versus(ours: float, theirs: float) -> list[str]:
    return [f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.2f}x"]


def megabytes(studies: list[Study]) -> str:
    return f"{statistics.mean(Path(study['image']).stat().st_size for study in studies) / 1e6:.1f} MB"


def batch(bench: Bench) -> str:
    studies = bench.inputs.pngs[: bench.count(60)]

    def forward_ms(*peers: Piped) -> float:
        return keep_busy([process.ask for process in peers], studies, bench.seconds).ms_a_study

    def our_ms(threads: int) -> float:
        return 1e3 * run_batch(bench.overread, threads, studies)[0] / len(studies)

    # In turns, since a shared host's speed drifts.
    with peer(1, 2) as shared, peer(1, 1) as first, peer(1, 1) as second:
        rounds = [
            (our_ms(1), forward_ms(first), our_ms(2), forward_ms(first, second), forward_ms(shared))
            for _ in range(ROUNDS)
        ]
    one, alone, two, apart, inside = map(statistics.median, zip(*rounds, strict=True))
    return table(
        ["Threads", "`overread batch`, ms a study", "DenseNet-121 in PyTorch, ms an image", "Ratio"],
        [[1, *versus(one, alone)], [2, *versus(two, min(inside, apart))]],
        f"Two threads give {one / two:.2f}x the throughput of one. Overread corrects {len(studies)} studies with "
        "1,024 px PNGs, and its start is counted. PyTorch is warm and only decodes, resizes to 224 px and runs the "
        f"network; its figure for two is the better of two threads ({inside:.1f}) and two processes ({apart:.1f}). "
        f"Each is the median of {ROUNDS} rounds, taken in turns.",
    )


def http(bench: Bench) -> str:
    kinds = {"uncompressed": bench.inputs.uncompressed, "JPEG 2000": bench.inputs.jpeg2000}
    names = [f"{name} ({megabytes(studies)}), ms a study" for name, studies in kinds.items()] + ["peak memory, MiB"]

    def measure(server: Service | Piped, clients: int) -> list[float]:
        with server:
            runs = [keep_busy([server.ask] * clients, studies, bench.seconds) for studies in kinds.values()]
            return [*(run.ms_a_study for run in runs), server.peak_mib()]

    rows: list[list[object]] = []
    # The ways to use so many threads in one Python process: studies at a time, and PyTorch's threads in each.
    for threads, ways in {1: [(1, 1)], 2: [(2, 1), (1, 2)]}.items():
        ours = measure(Service(bench.overread, threads), threads)
        peers = [measure(peer(workers, inside, "--reports"), workers) for workers, inside in ways]
        for name, own, *theirs in zip(names, ours, *peers, strict=True):
            rows.append([threads, name, *versus(own, min(theirs))])
    return table(
        ["Threads", "3,000 px 16-bit DICOM", "`overread serve`", "pydicom, DenseNet-121 and medspaCy", "Ratio"],
        rows,
        "Overread gets each study over HTTP on loopback, from one client for each thread. The Python stack is one warm "
        "process that reads the file itself; each of its figures for two is the better of two studies at a time and "
        "two threads in one. The JPEG 2000 is lossless. Memory is the peak resident size over both kinds.",
    )


def start(bench: Bench) -> str:
    study = bench.inputs.uncompressed[0]

    def first_answer_ms(launch: Callable[[], Service | Piped]) -> float:
        began = time.perf_counter()
        with launch() as server:
            server.ask(study)
            return 1e3 * (time.perf_counter() - began)

    def row(threads: int) -> list[object]:
        launches = partial(Service, bench.overread, threads), partial(peer, 1, threads, "--reports")
        ours, theirs = (statistics.median(first_answer_ms(launch) for _ in range(ROUNDS)) for launch in launches)
        return [threads, *versus(ours, theirs)]

    return table(
        ["Threads", "`overread serve`, ms", "pydicom, DenseNet-121 and medspaCy, ms", "Ratio"],
        [row(1), row(2)],
        f"From starting the process to its answer for an uncompressed 3,000 px DICOM; the median of {ROUNDS} starts.",
    )


def load(bench: Bench) -> str:
    def row(name: str, studies: list[Study], clients: int, journal: bool = False) -> list[object]:
        options = [f"--data-dir={bench.inputs.folder / 'journal'}"] if journal else []
        with Service(bench.overread, 2, *options) as service:
            run = keep_busy([service.ask] * clients, studies, 1.5 * bench.seconds)
            peak_mib = service.peak_mib()
        waits = statistics.quantiles(run.waits_ms, n=100, method="inclusive")
        figures = 1e3 / run.ms_a_study, waits[49], waits[98], peak_mib
        return [name, clients, len(run.waits_ms), *(f"{figure:,.0f}" for figure in figures)]

    pngs, films = bench.inputs.pngs, bench.inputs.uncompressed
    return table(
        ["Image", "Clients", "Studies", "Studies a second", "p50, ms", "p99, ms", "Peak memory, MiB"],
        [
            row("1,024 px PNG", pngs, 2),
            row("1,024 px PNG", pngs, 16),
            row("3,000 px DICOM", films, 2),
            row("3,000 px DICOM", films, 16),
            row("3,000 px DICOM, with a journal", films, 16, journal=True),
        ],
        "`overread serve` on two threads. The clients share its cores, and each sends again as soon as it is answered.",
    )


def scaling(bench: Bench) -> str:
    inputs, samples = bench.inputs, bench.count(5)

    def reports(joined: int) -> tuple[str, float, float]:
        texts = ["\n".join((inputs.reports[at * joined :] + inputs.reports)[:joined]) for at in range(samples)]
        with Service(bench.overread, 1) as service:
            service.ask(inputs.pngs[0])
            before_s = service.stage_s("text")
            for study, text in zip(inputs.pngs, texts, strict=False):
                service.ask({**study, "report": text})
            ms = 1e3 * (service.stage_s("text") - before_s) / samples
            return f"A report of {statistics.mean(map(len, texts)):,.0f} characters", ms, service.peak_mib()

    def studies(count: int) -> tuple[str, float, float]:
        seconds, peak_mib = run_batch(bench.overread, 2, inputs.pngs[:count])
        return f"A batch of {count} studies", 1e3 * seconds, peak_mib

    rows = []
    for series in ([reports(n) for n in (1, 10, 100)], [studies(n * bench.count(10)) for n in (1, 10)]):
        for at, (name, ms, peak_mib) in enumerate(series):
            rows.append([name, f"{ms:,.2f}", f"{ms / series[at - 1][1]:.1f}x" if at else "", f"{peak_mib:.0f}"])
    return table(
        ["Work", "ms", "Against the row above", "Peak memory, MiB"],
        rows,
        f"A report is 1, 10 or 100 of Open-i's joined; its time is the service's `text` stage, the mean of {samples}. "
        "A batch is timed whole, on two threads.",
    )
