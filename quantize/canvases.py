"""Images as the binary prepares them, so that training and checking see the same pixels."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

SIDE = 320
RECORD = np.dtype([("frame", "<f4", 4), ("pixels", "u1", (SIDE, SIDE))])


class Canvases:
    """The output of `overread prepare` for a list of images, kept in a file and mapped."""

    def __init__(self, binary: Path, images: Sequence[Path], cache: Path) -> None:
        if not cache.exists() or cache.stat().st_size != len(images) * RECORD.itemsize:
            paths = "".join(f"{path}\n" for path in images).encode()
            with cache.open("wb") as out:
                subprocess.run([binary, "prepare"], input=paths, stdout=out, check=True)
        self.records = np.memmap(cache, RECORD, "r")

    def __len__(self) -> int:
        return len(self.records)

    def pixels(self, index: int) -> Tensor:
        """Grey levels from 0 to 1."""
        return torch.from_numpy(self.records["pixels"][index].astype(np.float32) / 255)

    def frame(self, index: int) -> Tensor:
        """The part of the image that the canvas shows, as x, y, w, h."""
        return torch.tensor(self.records["frame"][index])


def relative(box: Tensor, frame: Tensor) -> Tensor:
    """`box` in fractions of `frame`; both are x, y, w, h in the last dimension."""
    return torch.cat([box[..., :2] - frame[..., :2], box[..., 2:]], -1) / torch.cat([frame[..., 2:]] * 2, -1)
