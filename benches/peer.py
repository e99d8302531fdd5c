"""The Python stack that Overread is compared with. It answers each {"image", "report"} line of standard input.

It is given every easy advantage: no HTTP, files from the page cache, and a film made small before it is windowed.
TorchXRayVision's DenseNet-121 has random weights, which does for timing.
"""

import argparse
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
import pydicom
import torch
import torchxrayvision
from numpy.typing import NDArray
from PIL import Image
from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut

SIDE_PX = 224


def small(image: Image.Image) -> NDArray[np.float32]:
    return np.asarray(image.resize((SIDE_PX, SIDE_PX), Image.Resampling.BILINEAR, reducing_gap=2), np.float32)


def picture(path: str) -> NDArray[np.float32]:
    """On TorchXRayVision's scale, from -1024 to 1024."""
    if path.endswith(".dcm"):
        dataset = pydicom.dcmread(path)
        stored = small(Image.fromarray(dataset.pixel_array.astype(np.float32)))
        levels = apply_voi_lut(apply_modality_lut(stored, dataset), dataset) / 2**dataset.BitsStored
    else:
        levels = small(Image.open(path).convert("L")) / 255
    return np.asarray(2048 * levels - 1024, np.float32)


def claim_reader(findings: list[str]) -> Callable[[str], list[tuple[str, bool]]]:
    """medspaCy's default pipeline, with one rule for each finding."""
    import loguru
    import medspacy
    from medspacy.ner import TargetRule

    # Its sentence splitter logs every token.
    loguru.logger.remove()
    nlp = medspacy.load()
    rules = [TargetRule(name.lower().replace("_", " "), name) for name in findings]
    nlp.get_pipe("medspacy_target_matcher").add(rules)
    return lambda report: [(entity.label_, entity._.is_negated) for entity in nlp(report).ents]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=1, help="studies at a time")
    parser.add_argument("--threads", type=int, default=1, help="PyTorch's threads in each")
    parser.add_argument("--reports", action="store_true", help="read the report too")
    args = parser.parse_args()

    findings = torchxrayvision.datasets.default_pathologies
    network = torchxrayvision.models.DenseNet(num_classes=len(findings)).eval()
    read_claims = claim_reader(findings) if args.reports else None
    reading = threading.Lock()

    @torch.inference_mode()
    def answer(study: dict[str, str]) -> dict[str, Any]:
        scores = network(torch.from_numpy(picture(study["image"]))[None, None])[0].tolist()
        return {"scores": scores, "claims": read_claims(study["report"]) if read_claims else None}

    def next_line() -> str:
        with reading:
            return sys.stdin.readline()

    def work() -> None:
        torch.set_num_threads(args.threads)
        try:
            for line in iter(next_line, ""):
                os.write(1, f"{json.dumps(answer(json.loads(line)))}\n".encode())
        except Exception:
            traceback.print_exc()
            os._exit(1)

    for _ in range(args.workers):
        threading.Thread(target=work).start()


if __name__ == "__main__":
    main()
