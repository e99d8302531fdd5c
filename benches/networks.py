"""The shipped 8-bit networks in tract, against the same networks in float and in other runtimes.

Usage: python -m benches.networks. The float networks have the shipped shapes and the backbone's
weights with untrained heads, which does for timing.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnxruntime
import torch
from onnxruntime import quantization
from onnxruntime.transformers.optimizer import optimize_model

from quantize.anatomy import AnatomyNetwork
from quantize.canvases import SIDE
from quantize.export import INPUTS, Networks, write_bundle
from quantize.findings import FindingsNetwork
from quantize.heads import ShippedAnatomy, ShippedFindings, Strangeness

BACKBONE = "facebook/dinov2-small"
WINDOW_S = 2.0
THREADS = (1, 2)
#: Holds tract to the kernels of a CPU that has nothing newer than AVX2.
AVX2_ONLY = {"TRACT_CPU_ISA": "-avx512f,-avx512vnni,-avxvnni,-amx-int8"}

Work = Callable[[], object]


def median_ms(work: Work) -> float:
    times = []
    end = time.perf_counter() + WINDOW_S
    while (start := time.perf_counter()) < end:
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def best_ms(make: Callable[[int], Work], threads: int) -> float:
    """The time a study, with the threads inside one study or each on its own, whichever is faster."""
    inside = median_ms(make(threads))
    if threads == 1:
        return inside
    with ThreadPoolExecutor(threads) as pool:
        return min(inside, 1 / sum(1 / ms for ms in pool.map(median_ms, [make(1)] * threads)))


def float_networks() -> Networks:
    anatomy, findings = AnatomyNetwork(BACKBONE), FindingsNetwork(BACKBONE)
    anatomy.encoder.fast = findings.encoder.fast = False
    tokens = torch.randn(1000, anatomy.encoder.width)
    guard = Strangeness(tokens, tokens, 1.0)
    canvas, crop = torch.rand(1, SIDE, SIDE), torch.tensor([[0.1, 0.1, 0.8, 0.8]])
    return {
        "anatomy": (ShippedAnatomy(anatomy, guard).eval(), (canvas,)),
        "findings": (ShippedFindings(findings, guard, 1.0, 1.0).eval(), (canvas, crop, torch.tensor([0.5]))),
    }


def tract_ms(bundle: Path, threads: int, variables: dict[str, str] | None = None) -> float:
    command = ["cargo", "bench", "-q", "--bench", "stages", "--", "--model", str(bundle), "--networks", str(threads)]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | (variables or {})).stdout)


def eager(networks: Networks, threads: int) -> Work:
    @torch.inference_mode()
    def work() -> object:
        torch.set_num_threads(threads)
        return [network(*inputs) for network, inputs in networks.values()]

    return work


def feed(networks: Networks, name: str) -> dict[str, object]:
    return {key: tensor.numpy() for key, tensor in zip(INPUTS[name], networks[name][1], strict=True)}


def runtime(networks: Networks, folder: Path, threads: int) -> Work:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    sessions = [(onnxruntime.InferenceSession(folder / f"{n}.onnx", options), feed(networks, n)) for n in networks]
    return lambda: [session.run(None, inputs) for session, inputs in sessions]


def int8_forms(networks: Networks, floats: Path) -> list[Path]:
    """onnxruntime's ways to quantize a transformer: dynamic, dynamic after its own fusions, and static."""

    class Sample(quantization.CalibrationDataReader):  # type: ignore[misc]
        def __init__(self, name: str) -> None:
            self.left = [feed(networks, name)]

        def get_next(self) -> dict[str, object] | None:
            return self.left.pop() if self.left else None

    dynamic, fused, static = folders = [floats / form for form in ("dynamic", "fused", "static")]
    for folder in folders:
        folder.mkdir()
    for name in networks:
        file = f"{name}.onnx"
        quantization.quantize_dynamic(floats / file, dynamic / file, per_channel=True)
        optimize_model(str(floats / file), "vit", opt_level=0).save_model_to_file(str(fused / file))
        quantization.quantize_dynamic(fused / file, fused / file, extra_options={"DefaultTensorType": 1})
        quantization.quantize_static(
            floats / file,
            static / file,
            Sample(name),
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["MatMul"],
        )
    return folders


def table() -> str:
    networks = float_networks()
    with tempfile.TemporaryDirectory() as folder:
        floats = Path(folder)
        write_bundle(floats, "float", networks, int8=False)
        forms = int8_forms(networks, floats)

        def in_runtime(form: Path, threads: int) -> float:
            return best_ms(lambda inside: runtime(networks, form, inside), threads)

        best = min(forms, key=lambda form: in_runtime(form, 1))
        rows: dict[str, Callable[[int], float]] = {
            "Overread: int8 in tract": lambda threads: tract_ms(Path("models"), threads),
            "f32 in tract": lambda threads: tract_ms(floats, threads),
            "f32 in PyTorch eager": lambda threads: best_ms(lambda inside: eager(networks, inside), threads),
            f"int8 in onnxruntime ({best.name})": lambda threads: in_runtime(best, threads),
            "Overread, AVX2 kernels only": lambda threads: tract_ms(Path("models"), threads, AVX2_ONLY),
            "f32 in tract, AVX2 kernels only": lambda threads: tract_ms(floats, threads, AVX2_ONLY),
        }
        times = {name: [measure(threads) for threads in THREADS] for name, measure in rows.items()}
    ours = next(iter(times.values()))
    lines = ["| Both networks, ms a study | 1 thread | 2 threads |", "|---|---|---|"]
    for name, row in times.items():
        cells = (f"{ms:.1f} ({ms / own:.2f}x)" for ms, own in zip(row, ours, strict=True))
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(table())
